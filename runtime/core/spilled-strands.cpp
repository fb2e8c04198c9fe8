// Halves the domain until a part fits. The order of the parts follows the chunks of a paged image, so that few of those
// are decoded twice.
#include "core/spilled-strands.h"

#include "core/budget.h"
#include "core/outputs.h"
#include "core/paged-image.h"

namespace dd {

constexpr Size MostPartBytes = 64 << 20;
// Larger outputs go to the disk even where they would fit.
constexpr Size MostHeldOutputBytes = 512 << 20;
// A device holds outputs for the host, and streams them to their files.
constexpr Size MostDeviceStateBytes = Size(4) << 30;

// A strand also has a byte for its status.
static Size bytesPerStrand(const Program &program) { return program.stateBytes + 1; }

static Size outputBytesPerStrand(const Program &program) {
  Size bytes = 0;
  for (const NamedState &state : program.namedState) bytes += state.output ? program.columns[state.column].bytes : 0;
  return bytes;
}

bool canRunInParts(const Program &program) {
  const bool printsInPasses = program.prints && (program.hasStart || !program.quietCreation);
  return !program.stepped && !program.spawns && !program.hasGlobalStart && !printsInPasses;
}

bool shouldRunInParts(const Program &program, Size strands) {
  const double state = double(strands) * double(bytesPerStrand(program));
  if (state <= SurelyFits) return false;
  const bool isLarge = program.backend.listDevices ? state > MostDeviceStateBytes
                                                   : double(strands) * double(outputBytesPerStrand(program)) > MostHeldOutputBytes;
  return isLarge || strands > MaxStrands || state > double(Budget::measure().room / 4);
}

// An independent strand keeps all but its outputs in registers.
void requireMemoryForStrands(const Program &program, Size strands, int ranks) {
  if (program.backend.listDevices) return;
  Size bytes = 1;
  for (const Column &column : program.columns) bytes += program.stepped || column.bits & DD_COLUMN_NAMED ? column.bytes : 0;
  const Size share = divideUp(strands, greater(ranks, 1));
  requireMemory(double(share) * double(bytes), Text().format("%lu strands%s", share, ranks > 1 ? " in each rank" : "").string(),
                canRunInParts(program) ? "Create fewer, or run an executable without snapshots, which runs them in parts"
                : ranks                ? "Create fewer, or use more machines"
                                       : "Create fewer, or share them among machines with --mpi");
}

SpillFiles::SpillFiles(const Program &program, const char *folder, Size strands)
    : values(program.columns.count), elements(program.columns.count) {
  if (program.grid) SpillFile::requireRoom(folder, double(strands) * double(outputBytesPerStrand(program)));
  for (const NamedState &state : program.namedState) {
    if (state.output) values[state.column].reset(new SpillFile(folder));
    if (state.output && state.type.dynamic) elements[state.column].reset(new SpillFile(folder));
  }
}

namespace {

class SpilledStrands final : public Strands {
 public:
  SpilledStrands(Hardware &hardware, Services &services, SpillFiles &files)
      : hardware(hardware), services(services), values(program.columns.count), elements(program.columns.count) {
    for (Size column = 0; column < program.columns.count; column++) {
      values[column].follow(files.values[column]);
      elements[column].follow(files.elements[column]);
    }
  }

  void setGlobals(const GlobalsView &view) override { globals = view; }

  void create(const Domain &domain) override {
    wholeFirst.append(domain.first, program.axes);
    wholeSizes.append(domain.sizes, program.axes);
    whole = {wholeFirst.data(), wholeSizes.data(), domain.strands, domain.stride};
    first.append(domain.first, program.axes);
    sizes.append(domain.sizes, program.axes);
    total = {domain.strands, 0};
    keepsOrder = program.prints || !program.grid || services.pagedImages.size() == 0 || program.axes > 3;
    for (const Extent &extent : elements) keepsOrder |= extent.file != nullptr;
    mostStrands = greater<Size>(lesser(MostPartBytes, Budget::measure().room / 16) / bytesPerStrand(program), 1024);
  }

  Size run(Size limit) override {
    stepLimit = limit;
    total = {};
    runPart(whole.strands);
    return steps;
  }

  Counts counts() override { return total; }
  void readColumn(int column, int, Sink &sink) override { values[column].send(sink, program.columns[column].bytes); }
  void readElements(int column, int, Sink &sink) override { elements[column].send(sink, program.columns[column].elementBytes); }

  // Only global blocks and the debugger make these calls.
  double reduceReal(int, int, int) override { refuse(); }
  dd_i64 reduceInt(int, int, int) override { refuse(); }
  void stabilizeAll() override { refuse(); }
  void killAll() override { refuse(); }
  Size everCreated() override { refuse(); }
  int status(Size) override { refuse(); }
  void readState(Size, int, Sink &) override { refuse(); }
  void writeState(Size, int, const void *, Size) override { refuse(); }

 private:
  // The bytes of a file that belong to these strands.
  struct Extent final : Sink {
    void follow(const Owned<SpillFile> &to) {
      if (to) file = &*to, begin = end = to->size();
    }
    void writeAt(Size offset, const void *bytes, Size count) {
      file->writeAt(begin + offset, bytes, count);
      end = file->size();
    }
    void write(const void *bytes, Size count) override { writeAt(end - begin, bytes, count); }
    void send(Sink &sink, Size valueBytes) const { file->send(begin, end, sink, valueBytes); }

    SpillFile *file = nullptr;
    Size begin = 0, end = 0;
  };

  // Puts the present part's values where they belong among those of the whole grid.
  struct Scatterer final : Sink {
    Scatterer(const SpilledStrands &strands, Extent &extent, Size valueBytes) : strands(strands), extent(extent), valueBytes(valueBytes) {}

    void write(const void *bytes, Size count) override {
      for (const char *from = static_cast<const char *>(bytes), *end = from + count; from < end;) {
        Size adjacent;
        const Size place = strands.placeOf(done, adjacent), taken = lesser<Size>(adjacent * valueBytes, end - from);
        extent.writeAt(place * valueBytes, from, taken);
        from += taken;
        done += taken / valueBytes;
      }
    }

    const SpilledStrands &strands;
    Extent &extent;
    Size valueBytes, done = 0;
  };

  [[noreturn]] static void refuse() { fail("strands that run in parts cannot be inspected"); }

  // The number in the whole grid of one of the present part's strands, and how many from there on are adjacent in both.
  Size placeOf(Size strand, Size &adjacent) const {
    Size place = 0, layer = 1, rest = strand, run = 1;
    for (int axis = program.axes - 1; axis >= 0; rest /= sizes[axis], layer *= whole.sizes[axis--]) {
      place += ((first[axis] - whole.first[axis]) / whole.stride + rest % sizes[axis]) * layer;
      if (run == layer) run *= sizes[axis];
    }
    adjacent = run - strand % run;
    return place;
  }

  // The last iterator is taken to run along x, and a page holds a long piece of a row, so that is cut last.
  int axisToHalve() const {
    constexpr dd_i64 LongRow = 1 << 15;
    const int last = program.axes - 1;
    int chosen = last;
    double most = 0;
    for (int axis = 0; axis <= last; axis++) {
      if (sizes[axis] <= (axis == last ? LongRow : 1)) continue;
      if (keepsOrder) return axis;
      const double chunks = double(sizes[axis]) / double(services.pagedImages[0]->source->chunkSizes[last - axis]);
      if (chunks > most) chosen = axis, most = chunks;
    }
    return chosen;
  }

  // The part is the one that `first` and `sizes` now describe.
  void runPart(Size strands) {
    if (strands <= mostStrands) return runAtOnce(strands);
    const int axis = axisToHalve();
    const dd_i64 size = sizes[axis], start = first[axis];
    // Chunks mostly end at powers of two.
    sizes[axis] = dd_i64(1) << (63 - __builtin_clzl(size - 1));
    runPart(strands / size * sizes[axis]);
    first[axis] += sizes[axis] * whole.stride;
    sizes[axis] = size - sizes[axis];
    runPart(strands / size * sizes[axis]);
    first[axis] = start;
    sizes[axis] = size;
  }

  void runAtOnce(Size count) {
    services.cancellation.throwIfRequested();
    services.progress.beginPart(finished, whole.strands);
    const Owned<Strands> part(hardware.openStrands(services));
    part->setGlobals(globals);
    part->create({first.data(), sizes.data(), count, whole.stride});
    steps = greater(steps, part->run(stepLimit));
    total.active += part->counts().active;
    total.stable += part->counts().stable;
    finished += count;
    for (int column = 0; column < int(values.size()); column++) {
      if (!values[column].file) continue;
      Scatterer scatterer(*this, values[column], program.columns[column].bytes);
      part->readColumn(column, outputSet(program), keepsOrder ? static_cast<Sink &>(values[column]) : scatterer);
      if (elements[column].file) part->readElements(column, outputSet(program), elements[column]);
    }
  }

  Hardware &hardware;
  Services &services;
  const Program &program = services.program;
  GlobalsView globals = {};
  Domain whole = {};
  List<dd_i64> wholeFirst, wholeSizes, first, sizes;
  Objects<Extent> values, elements;  // by column
  bool keepsOrder = true;            // whether the parts must come in the order of the strands
  Size mostStrands = 0, stepLimit = 0, steps = 0, finished = 0;
  Counts total = {};
};

}  // namespace

Strands *openSpilledStrands(Hardware &hardware, Services &services, SpillFiles &files) {
  return new SpilledStrands(hardware, services, files);
}

}  // namespace dd
