// Names each output's files, compares them with one another and with the inputs, and writes them.
#include "cli/destinations.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/outputs.h"
#include "core/results.h"

namespace dd {

// The step of the final outputs, which are no snapshot.
constexpr Size Final = ~Size(0);

// Where an output goes, at the end or in one snapshot.
struct Destination {
  Destination(const Settings &settings, Size index, Size step)
      : program(settings.program),
        output(program.namedState[index]),
        chosen((step == Final ? settings.outputFiles : settings.snapshotPrefixes)[index]),
        step(step) {}

  // As a prefix, /dev/null would make files in /dev.
  bool isDiscarded() const { return chosen && strcmp(chosen, "/dev/null") == 0; }
  bool isPrefix() const { return !chosen || step != Final || output.type.dynamic; }

  const char *nameOf(Part part, Text &name) const {
    name.add(chosen ? chosen : output.name).add(part == Part::Lengths ? "-len" : part == Part::Elements ? "-data" : "");
    if (step != Final) name.format("-%04lu", step);
    return name.add(isPrefix() ? ".nrrd" : "").string();
  }

  const OutputFormat &format() const { return isPrefix() ? nrrdFormat : formatFor(chosen, outlineOf(program, output)); }

  // Null unless the output gives the points or the lines of a file that takes the other outputs too.
  const ShapeFormat *shapeFormat() const {
    return chosen && step == Final ? shapeFormatFor(chosen, outlineOf(program, output), output.type.dynamic) : nullptr;
  }

  const Program &program;
  const NamedState &output;
  const char *chosen;  // the user's name or prefix, or null
  Size step;
};

template <class Use> static void forEachDestination(const Settings &settings, Size step, Use use) {
  for (Size index = 0; index < settings.program.namedState.count; index++) {
    Destination destination(settings, index, step);
    if (destination.output.output && !destination.isDiscarded()) use(destination);
  }
}

// Knows which files are taken, and for what.
class Claims : NoCopy {
 public:
  explicit Claims(const Settings &settings) : settings(settings) {
    FileNames names;
    for (Size index = 0; index < settings.program.inputs.count; index++) {
      // A default file counts even if another is given: it is the user's data all the same.
      const char *const paths[] = {settings.inputFiles[index], settings.program.inputs[index].file};
      for (const char *path : paths) {
        if (path) names.add(path);
        if (path) listDataFiles(path, names);
      }
    }
    for (const char *name = names.first(); name; name = names.after(name)) add(inputs, name, 0).role.add(name);
  }
  ~Claims() {
    for (Claim *claim : inputs) delete claim;
    for (Claim *claim : written) delete claim;
  }

  // A name that `isChosen` may replace an input: the user asked for that. Gives whether it does.
  bool claim(const char *name, const char *role, bool isChosen, bool isFolder = false) {
    checkWritable(name, isFolder);
    Claim &claim = add(written, name, 1);
    claim.role.add(role);
    if (claim.target.exists && S_ISCHR(claim.target.facts.st_mode)) return false;
    for (Claim *other : written) {
      if (other == &claim || !other->target.isSameFile(claim.target)) continue;
      fail("%s and %s would both be written to \"%s\"", other->role.string(), role, name);
    }
    for (Claim *input : inputs) {
      if (!input->target.isSameFile(claim.target)) continue;
      if (isChosen) return true;
      fail("%s would be written to \"%s\" and replace the input \"%s\": give it another name", role, name, input->role.string());
    }
    return false;
  }

  void claimOutputs(Size step) {
    forEachDestination(settings, step, [&](const Destination &to) {
      Text role, name, companion;
      role.format("%s \"%s\"", step == Final ? "the output" : "a snapshot of", to.output.name);
      if (to.shapeFormat()) return void(claim(to.chosen, role.string(), true));
      const OutputFormat &format = to.format();
      bool dynamic = to.output.type.dynamic;
      bool replacesInput = claim(to.nameOf(dynamic ? Part::Lengths : Part::Values, name), role.string(), to.chosen, format.isFolder);
      if (dynamic) claim(to.nameOf(Part::Elements, companion), role.string(), to.chosen);
      if (!format.nameCompanion) return;
      format.nameCompanion(to.chosen, companion);
      claim(companion.string(), role.add("'s data").string(), replacesInput);
    });
  }

  // Snapshots have names without end, so only the numbers that occur in other names need to be tried.
  void claimSnapshots() {
    List<Size> steps;
    steps.push(0);
    for (Claim *claim : inputs) addStepIn(claim->target.path.string(), steps);
    for (Claim *claim : written) addStepIn(claim->target.path.string(), steps);
    for (Size step : steps) claimOutputs(step);
  }

 private:
  struct Claim {
    FileTarget target;
    Text role;
  };

  static Claim &add(List<Claim *> &claims, const char *name, int standard) {
    claims.reserve(claims.size() + 1);
    claims.push(new Claim{FileTarget(name, standard), {}});
    return *claims.end()[-1];
  }

  void addStepIn(const char *path, List<Size> &steps) const {
    const char *dash = strrchr(path, '-');
    Size step = dash && hasEnding(path, ".nrrd") ? strtoul(dash + 1, nullptr, 10) : 0;
    bool isNew = step != Final && (settings.limit == 0 || step <= settings.limit);
    for (Size known : steps) isNew = isNew && known != step;
    if (isNew) steps.push(step);
  }

  const Settings &settings;
  List<Claim *> inputs, written;
};

void checkDestinations(const Settings &settings, const char *logFile) {
  Claims claims(settings);
  // Printed text comes before the outputs, so it can share a stream with one.
  if (!FileTarget(settings.printFile).isDescriptor) claims.claim(settings.printFile, "the printed text", true);
  if (logFile) claims.claim(logFile, "the log", settings.logFile);
  claims.claimOutputs(Final);
  if (settings.snapshotPeriod) claims.claimSnapshots();
}

bool outputsCanBeEmpty(const Settings &settings) {
  int shapes = 0, can = 0, cannot = 0, unnamed = 0;
  forEachDestination(settings, Final, [&](const Destination &to) {
    (to.shapeFormat() ? shapes : !to.chosen ? unnamed : to.format().canBeEmpty ? can : cannot)++;
  });
  // Beside points or lines, the outputs that the user did not name are there as attributes, and need no file.
  return cannot == 0 && (shapes > 0 || (can > 0 && unnamed == 0));
}

// The system's /tmp is a last resort, since it is often small, or lies in memory.
Text &addSpillFolder(Text &text, const Settings &settings) {
  forEachDestination(settings, Final, [&](const Destination &to) {
    if (text.size() > 0) return;
    Text name;
    FileTarget target(addFolderName(name, to.chosen ? to.chosen : to.output.name).string());
    if (target.isDescriptor || (target.exists && !S_ISREG(target.facts.st_mode) && !S_ISDIR(target.facts.st_mode))) return;
    if (access(addBeside(text, target.path.string(), ".").string(), W_OK) != 0) text.clear();
  });
  const char *temporary = getenv("TMPDIR");
  return text.size() > 0 ? text : text.add(temporary && *temporary ? temporary : "/var/tmp");
}

class FileWriter final : public OutputReceiver {
 public:
  // The output `isCarried` if a file of points or lines has it as an attribute.
  FileWriter(const Destination &to, OutputFiles &files, bool isCarried) : to(to), files(files), isCarried(isCarried) {}

  void receive(Part part, OutgoingArray &array) override {
    Text text;
    const char *name = to.nameOf(part, text);
    if (array.header.count() > 0 || to.format().canBeEmpty) return to.format().write(array, name, files);
    if (to.chosen || !isCarried) fprintf(stderr, "Warning: \"%s\" would be empty, so it is not written\n", name);
    files.remove(name);
  }

 private:
  const Destination &to;
  OutputFiles &files;
  bool isCarried;
};

static void write(Run &run, const Settings &settings, Size step, int set) {
  OutputFiles files;
  Owned<RunResults> results;
  bool hasShape = false;
  forEachDestination(settings, step, [&](const Destination &to) { hasShape = hasShape || to.shapeFormat(); });
  forEachDestination(settings, step, [&](const Destination &to) {
    Logged logged(run.services.log, "write output");
    if (const ShapeFormat *format = to.shapeFormat()) {
      if (!results) results.reset(new RunResults(run));
      return writeShape(*format, *results, results->numberOf(to.output), to.chosen, files);
    }
    FileWriter writer(to, files, hasShape);
    sendOutput(run, to.output, set, writer);
  });
  files.commit();
}

void writeOutputs(Run &run, const Settings &settings) { write(run, settings, Final, outputSet(run.program)); }
void writeSnapshot(Run &run, const Settings &settings, Size step) { write(run, settings, step, DD_SET_ALL); }

}  // namespace dd
