// Runs a program as its executable would, but keeps the outputs for the page.
#include "runner/job.h"

#include <string.h>

#include "cli/destinations.h"
#include "runner/confine.h"

namespace dd {

// A picture that comes within this time needs no coarser one before it.
constexpr double QuickSeconds = 0.05;
// Half the resolution costs a quarter of a picture's time, which pays only if that is long.
constexpr double SlowSeconds = 1;
constexpr Size FirstPictureStrands = 4096, LeastSharpenedStrands = 64, MostPrintedBytes = 100000;

JobOrder::JobOrder(Request &request)
    : number(request.number()),
      module(request.word()),
      resultFile(request.word()),
      sharpens(request.number()),
      writesFiles(request.number()),
      workspace(request.word()),
      chosenFiles(request.list()),
      replacements(request.list()),
      args(request.list()) {}

static bool keepEndOfText(void *kept, char *more) {
  Text &text = static_cast<Text *>(kept)->add(more);
  if (text.size() > 2 * MostPrintedBytes) {
    Text end;
    text.swap(end.add(text.string() + text.size() - MostPrintedBytes));
  }
  return false;
}

// Only then does a strand give the same result whichever others exist.
static bool hasIndependentGrid(const Program &program) {
  return program.grid && !program.stepped && !program.hasGlobalStart && program.axes > 1;
}

static Size strandsAt(const List<dd_i64> &sizes, Size stride) {
  Size strands = 1;
  for (dd_i64 size : sizes) strands *= divideUp(size, stride);
  return strands;
}

PreviewJob::PreviewJob(const JobOrder &order, Session &session, const Program &program, Inbox &inbox, Pace &pace)
    : order(order), program(program), inbox(inbox), pace(pace), run(session, program) {
  run.services.printer.sendToCallback(keepEndOfText, &printedText);
}

void PreviewJob::perform() {
  CommandLine(settings, run).parse(order.args);
  run.session.choose({unsigned(settings.workers), settings.device, true});
  run.open();
  loadFiles();
  report("loaded", order.number);
  if (order.sharpens && hasIndependentGrid(program) && !settings.snapshotPeriod) showCoarsePictures();

  // If this run is cancelled, the next must not take it for a quick one.
  pace.full = __builtin_inf();
  create(1);
  pace.full = takeSteps(settings.snapshotPeriod);
  pace.strands = strandsAt(run.fullSizes(), 1);
  const Counts counts = run.counts();
  if (counts.stable > 0 || counts.active == 0) frames.add(run, FinalFrame);
  if (frames.count() > 0) reportPicture(pace.creation + pace.full);

  // A program that is run for its snapshots often has no end.
  const bool isFilm = settings.snapshotPeriod && counts.active > 0 && !order.writesFiles;
  if (counts.stable == 0 && !isFilm && !(counts.active == 0 && outputsCanBeEmpty(settings))) {
    fail("no stable strands at termination, so no output");
  }
  if (order.writesFiles) writeOutputs(run, settings);
}

void PreviewJob::loadFiles() {
  for (Size index = 0; index < program.inputs.count; index++) {
    const Input &input = program.inputs[index];
    const char *path = settings.inputFiles[index] ? settings.inputFiles[index] : input.file;
    if (!path) continue;
    for (const char *chosen : order.chosenFiles) {
      if (strcmp(path, chosen) == 0) confine(input, path);
    }
    for (Size at = 0; at + 1 < order.replacements.count; at += 2) {
      if (strcmp(path, order.replacements[at]) == 0) path = order.replacements[at + 1];
    }
    run.inputs.load(input, {path, {}});
  }
}

// An image that the session holds is not read again. Going through a series' folder would slow every move of a slider.
void PreviewJob::confine(const Input &input, const char *path) {
  if (!isImage(input)) {
    const ElementType element = elementTypeOf(program, input.type);
    return requireInside(order.workspace, path, {element.sample, element.components});
  }
  const ImageType type = imageTypeOf(program, input);
  ImageCache &images = run.session.images;
  if (ImageCache::Entry *held = images.find(path, type)) images.release(held);
  else requireInside(order.workspace, path, {type.sample, 0, &type});
}

void PreviewJob::showCoarsePictures() {
  // Each picture evaluates the globals anew, which is most of the work if they smooth a large image.
  if (pace.creation > QuickSeconds && pace.creation > pace.full) return;
  if (!createCoarsest()) return;
  const Size strands = strandsAt(run.fullSizes(), 1);
  const auto expectedFrom = [&](double seconds) { return seconds * strands / strandsAt(run.fullSizes(), run.stride); };
  double seconds = takeSteps(0);
  // A few strands do not fill a GPU, so their time says less than the last full picture's, unless it has jumped.
  const bool hasJumped = seconds > 2 * pace.coarsest && expectedFrom(seconds) > 4 * QuickSeconds;
  pace.coarsest = seconds;
  if (!hasJumped && pace.full * strands < QuickSeconds * pace.strands) return;

  pace.full = __builtin_inf();
  for (;;) {
    const double expected = expectedFrom(seconds);
    if (expected < QuickSeconds || run.counts().stable == 0) return;
    frames.add(run, FinalFrame);
    reportPicture(pace.creation + seconds);
    if (run.stride == 2 || (run.stride == 4 && expected < SlowSeconds) || expected < 4 * pace.creation) return;
    create(run.stride / 2);
    seconds = takeSteps(0);
  }
}

// Gives false if the grid is too small for that. Its size is known only once the globals are evaluated.
bool PreviewJob::createCoarsest() {
  create(pace.coarsestStride);
  if (strandsAt(run.fullSizes(), 1) <= LeastSharpenedStrands) return false;
  Size stride = 1;
  while (strandsAt(run.fullSizes(), stride) > FirstPictureStrands) stride *= 2;
  pace.coarsestStride = stride == 1 ? 4 : stride;
  if (run.stride != pace.coarsestStride) create(pace.coarsestStride);
  return true;
}

void PreviewJob::create(Size stride) {
  if (run.stage() != Run::Stage::SettingInputs) run.reset();
  printedText.clear();
  run.stride = stride;
  const Inbox::Cancels cancels(inbox, run);
  const double began = now();
  run.create();
  pace.creation = now() - began;
}

double PreviewJob::takeSteps(Size period) {
  const double began = now();
  const Inbox::Cancels cancels(inbox, run);
  const Size limit = settings.limit ? settings.limit : NoLimit;
  Size steps = 0;
  if (period) frames.add(run, 0);
  while (Size taken = run.advance(lesser(period ? period - steps % period : NoLimit, limit - steps))) {
    steps += taken;
    if (!period) continue;
    frames.add(run, steps);
    if (frames.count() <= MostSnapshots) continue;
    frames.thin();
    period *= 2;
  }
  return now() - began;
}

void PreviewJob::reportPicture(double seconds) {
  Text json;
  json.format(",\"stride\":%lu,\"ms\":%.3f,\"gridSizes\":[", run.stride, 1000 * seconds);
  for (int axis = program.axes - 1; axis >= 0; axis--) json.format(axis ? "%ld," : "%ld", long(run.fullSizes()[axis]));
  frames.describeInto(json.add("],\"frames\":"));
  report("picture", order.number, json.string());
}

}  // namespace dd
