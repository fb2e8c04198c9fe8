// Cuts the domain into tiles, and turns each call of the run into a pass over them.
#include "mpi/tiles.h"

namespace dd {

constexpr Size RunsPerRank = 4, SpilledTilesPerRank = 8;

Tiles::Tiles(Ranks &ranks, Hardware &hardware, Services &services, TileSize *tileSize, const char *spillFolder)
    : SharedStrands(ranks, services),
      hardware(hardware),
      tileSize(tileSize),
      spillFolder(spillFolder),
      spare(hardware.openStrands(partServices)) {}

Tiles::~Tiles() {
  for (const Part &part : parts) delete part.strands;
}

void Tiles::setGlobals(const GlobalsView &view) {
  globals = view;
  for (const Part &part : parts) {
    if (part.strands) part.strands->setGlobals(view);
  }
}

void Tiles::cut(Size wanted) {
  Size tiles = 1;
  if (whole.strands > 0) {
    Size layer = whole.strands / whole.sizes[0];
    while (layer > wanted) {
      tiles *= whole.sizes[axis];
      layer /= whole.sizes[++axis];
    }
    thickness = wanted / layer;
    tiles *= tilesOnAxis = divideUp(whole.sizes[axis], thickness);
  }
  // Tiles that are not dealt go round the ranks, singly or in a few runs of neighbours.
  const Size runs = keepsNeighbours ? lesser<Size>(tiles, RunsPerRank * ranks.count()) : tiles;
  for (Size tile = 0; tile < tiles; tile++) parts.push({int(tile * runs / tiles % ranks.count()), nullptr});
}

Strands &Tiles::createTile(Size tile) {
  List<dd_i64> first, sizes;
  first.append(whole.first, program.axes);
  sizes.append(whole.sizes, program.axes);
  Domain domain = whole;
  domain.first = first.data();
  domain.sizes = sizes.data();
  if (whole.strands > 0) {
    const Size begin = tile % tilesOnAxis * thickness;
    first[axis] += begin * whole.stride;
    sizes[axis] = lesser(thickness, whole.sizes[axis] - begin);
    Size rest = tile / tilesOnAxis;
    for (int outer = axis - 1; outer >= 0; rest /= whole.sizes[outer--]) {
      first[outer] += rest % whole.sizes[outer] * whole.stride;
      sizes[outer] = 1;
    }
    domain.strands = 1;
    for (dd_i64 size : sizes) domain.strands *= size;
  }
  Strands &strands = *(parts[tile].strands = spillFiles ? openSpilledStrands(hardware, partServices, *spillFiles)
                                             : spare    ? spare.release()
                                                        : hardware.openStrands(partServices));
  partServices.elsewhere = {};
  strands.setGlobals(globals);
  strands.create(domain);
  return strands;
}

// A creation that can fail needs a pass of its own. Its tiles can still be dealt for the run, if a rank that takes one over
// can make the same strands again unnoticed.
bool Tiles::mayCreateAgain() const { return !program.prints && !program.hasGlobalStart && !program.stepped; }

// Ranks can have different budgets. So that they cut the same tiles, all do what any of them needs.
void Tiles::planMemory() {
  const auto onAnyRank = [&](bool condition) { return ranks.firstWith(condition) < ranks.count(); };
  const bool isPaged = onAnyRank(services.pagedImages.size() > 0);
  keepsNeighbours = !program.prints && (isPaged || (!program.quietCreation && mayCreateAgain()));
  const bool isLarge = whole.strands > MaxStrands || shouldRunInParts(program, divideUp(whole.strands, ranks.count()));
  if (!onAnyRank(spillFolder && isLarge)) return requireMemoryForStrands(program, whole.strands, ranks.count());
  if (!spillFolder) fail("only some ranks take snapshots: they must be given the same options");
  if (services.verbose) fprintf(stderr, "running them in parts, with their outputs in %s\n", spillFolder);
  // The first rank writes the real files, so its disk needs room for all.
  spillFiles.reset(new SpillFiles(program, spillFolder, whole.strands / (ranks.isFirst() ? 1 : ranks.count())));
}

void Tiles::create(const Domain &domain) {
  checkDomain(domain);
  partServices.copyInputs(services);
  whole = domain;
  planMemory();
  // A thin tile would decode a whole layer of chunks for a few of its slices.
  const Size least = spillFiles && keepsNeighbours ? divideUp(domain.strands, SpilledTilesPerRank * ranks.count()) : 1;
  cut(greater(tileSize(program, domain, ranks.count()), least));
  // A tile that is created only as it first runs can go to whichever rank is free.
  const bool putOff = program.quietCreation && !program.hasGlobalStart && !program.stepped && !program.snapshots;
  if (spillFiles || (putOff && domain.strands > 0)) total = {domain.strands, 0};
  else runPass({Task::Create});
}

Size Tiles::run(Size limit) {
  // The text of all `start` methods comes before that of any `update`.
  if (program.hasStart && program.prints && parts.size() > 1 && (!hasStarted || program.spawns)) runPass({Task::Start});
  hasStarted = true;
  return runPass({Task::Run, limit}).steps;
}

TileResult Tiles::workOn(Size tile) {
  Strands &strands = parts[tile].strands ? *parts[tile].strands : createTile(tile);
  parts[tile].owner = ranks.own();
  const Counts own = strands.counts();
  if (task.kind != Task::Create) partServices.elsewhere = {total.active - own.active, total.stable - own.stable};
  TileResult result = {};
  switch (task.kind) {
    case Task::Create: break;
    case Task::Start: strands.runStarts(); break;
    case Task::Run: result.steps = own.active > 0 ? strands.run(task.limit) : 0; break;
    case Task::ReduceReal: result.real = strands.reduceReal(task.term, task.how, task.set); break;
    case Task::ReduceInt: result.integer = strands.reduceInt(task.term, task.how, task.set); break;
    case Task::Stabilize: strands.stabilizeAll(); break;
    case Task::Kill: strands.killAll(); break;
  }
  result.counts = strands.counts();
  return result;
}

// `Wrapping` is the type in which sums and products are taken.
template <class T, class Wrapping = T> static T foldAs(int how, T sum, T term) {
  if (how == DD_REDUCE_SUM) return T(Wrapping(sum) + Wrapping(term));
  if (how == DD_REDUCE_PRODUCT) return T(Wrapping(sum) * Wrapping(term));
  return how == DD_REDUCE_MIN ? lesser(sum, term) : greater(sum, term);
}

void Tiles::fold(TileResult &sum, const TileResult &result) const {
  sum.counts = {sum.counts.active + result.counts.active, sum.counts.stable + result.counts.stable};
  sum.steps = greater(sum.steps, result.steps);
  sum.real = program.realBytes == 8 ? foldAs<double>(task.how, sum.real, result.real)
                                    : foldAs<float>(task.how, sum.real, result.real);
  sum.integer = program.intBytes == 8 ? foldAs<dd_i64, dd_u64>(task.how, sum.integer, result.integer)
                                      : foldAs<dd_i32, dd_u32>(task.how, sum.integer, result.integer);
}

// Every rank draws the same first tiles for all, so that the work begins without a message.
void Tiles::place(Deck &deck) {
  for (Part &part : parts) part.owner = Ranks::Any;
  for (bool hasDrawn = true; hasDrawn;) {
    hasDrawn = false;
    for (int rank = 0; rank < ranks.count(); rank++) {
      const Size tile = deck.draw(rank);
      if (tile != Deck::None) parts[tile].owner = rank, hasDrawn = true;
    }
  }
}

TileResult Tiles::runPass(const Task &next) {
  task = next;
  const bool isTrial = task.kind == Task::Create && mayCreateAgain(), deals = !isDealt && (isTrial || task.kind == Task::Run);
  isDealt = !isTrial;
  Deck deck(deals ? parts.size() : 0, ranks.count(), keepsNeighbours);
  if (deals) place(deck);
  List<Size> own;
  for (Size tile = 0; tile < parts.size(); tile++) {
    if (parts[tile].owner == ranks.own()) own.push(tile);
  }

  Owned<Dealer> dealer(ranks.isFirst() ? new Dealer(ranks, services, parts.size(), deck) : nullptr);
  Pass(ranks, partServices, *this, dealer ? &*dealer : nullptr).run(own);

  TileResult sum = {};
  for (Size tile = 0; tile < parts.size(); tile++) {
    if (parts[tile].owner != ranks.own()) {
      delete parts[tile].strands;
      parts[tile].strands = nullptr;
    }
    if (!dealer) continue;
    parts[tile].owner = dealer->ownerOf(tile);
    if (tile == 0) sum = dealer->resultOf(tile);
    else fold(sum, dealer->resultOf(tile));
  }
  List<TileResult> agreed;
  ranks.gather(&sum, ranks.isFirst(), agreed);
  total = agreed[0].counts;
  return agreed[0];
}

}  // namespace dd
