// Decides when a map of empty space pays, has the hardware make it, and drops it when it no longer holds.
#include "core/empty-space.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/backend.h"
#include "core/pages.h"
#include "core/session.h"
#include "core/thresholds.h"

namespace dd {

// What a skipped probe saves, in the time that it takes to measure a sample. A strand that ends there saves little.
constexpr double SavingOnTheWay = 16, SavingAtTheEnd = 2;
// Of the probes with a strand's own threshold, only some are skipped, and those one at a time.
constexpr double ShareSavedByBounds = 0.125;
// In the same unit: what a map costs for each sample once the ranges are known, and at any size.
constexpr double MapCostPerSample = 0.25, LeastCostOnHost = 1 << 18, LeastCostOnDevice = 1 << 28;
// What it costs to read a sample of a paged image.
constexpr double ReadingCost = 3;
// With a smaller share of empty blocks, looking them up costs more than it saves.
constexpr double LeastEmptyShare = 0.15;
// Up to these sizes, a block's place is exact as a float and its number fits an int.
constexpr double LongestMappedAxis = 1 << 22, MostMappedBlocks = 1 << 30;

// Measuring reads every sample, which would go through all of a file that is paged because it does not fit in memory.
// A rank is to read only the parts that it needs.
static bool mayReadWhole(const ResidentImage &image, bool isRank) {
  if (image.isOnlyPaged()) return !isRank && Pages::shared().fitEasily();
  if (image.onDevice || image.onHost.memory() == Memory::Heap) return true;
  // A caller's array may be such a file too.
  const Size memory = Size(sysconf(_SC_PHYS_PAGES)) * Size(sysconf(_SC_PAGESIZE));
  return image.onHost.memory() == Memory::Borrowed && image.header.bytes() <= memory / 4;
}

EmptySpace::Policy EmptySpace::chosenPolicy() {
  const char *word = getenv("DBUILD_SKIP_EMPTY");
  if (!word || !*word || strcmp(word, "auto") == 0) return Policy::IfItPays;
  if (strcmp(word, "never") == 0) return Policy::Never;
  if (strcmp(word, "always") == 0) return Policy::Always;
  fail("DBUILD_SKIP_EMPTY must be auto, never or always, not \"%s\"", word);
}

EmptySpace::EmptySpace(const Program &program, char *globals, ResidentImage *const *images)
    : program(program),
      globals(globals),
      images(images),
      policy(chosenPolicy()),
      maps(program.skipRules.count),
      addresses(program.skipRules.count) {
  addresses.fillBytes(0);
}

dd_clearance &EmptySpace::inGlobals(Size number) const {
  return reinterpret_cast<dd_clearance *>(globals + program.images * program.imageBytes)[number];
}

const dd_samples &EmptySpace::samplesFor(const SkipRule &rule) const {
  return *reinterpret_cast<const dd_samples *>(globals + rule.image * program.imageBytes);
}

bool EmptySpace::prepare(Session &session, Services &services, Size strands, Size steps) {
  dropOutdated();
  bool hasChanged = false;
  for (Size number = 0; number < maps.size(); number++) {
    if (maps[number].isDecided || !pays(number, strands, steps, session.job != nullptr)) continue;
    make(number, session.hardware(), services);
    hasChanged = true;
  }
  return hasChanged;
}

bool EmptySpace::pays(Size number, Size strands, Size steps, bool isRank) {
  const SkipRule &rule = program.skipRules[number];
  const ResidentImage &image = *images[rule.image];
  double longest = 0, blocks = 1;
  for (const dd_i32 size : samplesFor(rule).size) {
    longest = greater<double>(longest, size);
    blocks *= double(divideUp(size, DD_TILE));
  }
  if (policy == Policy::Never || rule.use == SkipUse::Never) return false;
  if (longest > LongestMappedAxis || blocks > MostMappedBlocks) return false;
  if (!image.tileRanges && !mayReadWhole(image, isRank)) return false;
  if (policy == Policy::Always) return true;
  // A strand is expected to cross the image, with a probe for each sample on its way.
  const double probes = rule.use == SkipUse::InLoop ? longest : lesser(longest, double(steps));
  const double saving = rule.use == SkipUse::AtTheEnd ? SavingAtTheEnd : SavingOnTheWay * probes;
  maps[number].savings += double(strands) * saving * (rule.wantsBounds() ? ShareSavedByBounds : 1);
  const double measuring = image.tileRanges ? 0 : image.isOnlyPaged() ? 1 + ReadingCost : 1;
  const double cost = double(image.header.count()) * (MapCostPerSample + measuring) +
                      (program.deviceCode ? LeastCostOnDevice : LeastCostOnHost);
  return maps[number].savings >= cost;
}

void EmptySpace::make(Size number, Hardware &hardware, Services &services) {
  const SkipRule &rule = program.skipRules[number];
  const dd_i32 *size = samplesFor(rule).size;
  ResidentImage &image = *images[rule.image];
  Map &map = maps[number];
  map.isDecided = true;
  map.operands.clear();
  for (const SkipLink &link : rule.links) map.operands.push(sharedOperand(program, link, globals));
  dd_block_test test = {{size[0], size[1], size[2]}, {}, rule.dimension, rule.span, rule.isClamped, rule.overshoot, {}};
  for (int axis = 0; axis < 3; axis++) test.tiles[axis] = dd_i32(divideUp(size[axis], DD_TILE));
  if (rule.wantsBounds()) test.empty[0] = dd_no_range();
  else if (!findEmptyValues(rule, map.operands.data(), test.empty)) return;

  Logged logged(services.log, "map empty space");
  if (!image.tileRanges) {
    if (services.verbose) fprintf(stderr, "measuring an image, to skip its empty space\n");
    if (image.isOnlyPaged()) Pages::shared().keepAll();
    image.tileRanges = hardware.measureTiles(image, test);
  }
  if (!image.tileRanges) return;
  auto &made = image.lastMap;
  if (!made.distances || memcmp(&made.test, &test, sizeof test) != 0) {
    const ClearanceMap fresh = rule.wantsBounds() ? ClearanceMap{hardware.mapBounds(image.tileRanges, test), 1}
                                                  : hardware.mapClearance(image.tileRanges, test);
    made = {test, fresh.distances, fresh.emptyShare};
  }
  if (!made.distances || (policy == Policy::IfItPays && made.emptyShare < LeastEmptyShare)) return;
  if (services.verbose && rule.wantsBounds()) fprintf(stderr, "skipping empty space: by each strand's threshold\n");
  else if (services.verbose) fprintf(stderr, "skipping empty space: %.0f%% of an image\n", 100 * made.emptyShare);
  map.distances = made.distances;
  addresses[number] = map.distances.samples;
  dd_clearance &clearance = inGlobals(number);
  clearance = {dd_address(addresses[number]), test.tiles[0], test.tiles[0] * test.tiles[1], {}, test.empty[0].high};
  for (int axis = 0; axis < 3; axis++) clearance.last_middle[axis] = float(test.tiles[axis]) - 0.5f;
}

void EmptySpace::drop(Size number) {
  maps[number].distances = Array();
  maps[number].isDecided = false;
  maps[number].savings = 0;
  addresses[number] = nullptr;
  inGlobals(number) = {};
}

void EmptySpace::dropOutdated() {
  for (Size number = 0; number < maps.size(); number++) {
    const Span<const SkipLink> links = program.skipRules[number].links;
    for (Size index = 0; index < links.count && maps[number].isDecided; index++) {
      if (sharedOperand(program, links[index], globals) != maps[number].operands[index]) drop(number);
    }
  }
}

bool EmptySpace::dropBorrowed() {
  bool hasChanged = false;
  for (Size number = 0; number < maps.size(); number++) {
    ResidentImage &image = *images[program.skipRules[number].image];
    if (!image.isBorrowed) continue;
    hasChanged = hasChanged || maps[number].distances;
    image.tileRanges = image.lastMap.distances = Array();
    drop(number);
  }
  return hasChanged;
}

}  // namespace dd
