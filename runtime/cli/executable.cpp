// A built executable, from its command line to its exit status.
#include <signal.h>

#include "core/api.h"
#include "io/file.h"
#include "cli/options.h"
#include "io/outputs.h"

namespace dd {

class Executable {
 public:
  Executable(const Program &code, const char *program) : program(program), session(code.backend), world(session, code) {}

  int main(Span<char *> words) {
    world.globals.installDefaults();
    CommandLine commandLine(settings, world);
    try {
      commandLine.parse(words);
    } catch (const Error &error) {
      fprintf(stderr, "ERROR: %s\n", error.message);
      commandLine.printUsage(program, false);
      return 1;
    }
    if (settings.help || settings.longHelp) commandLine.printUsage(program, settings.longHelp);
    else if (settings.listDevices) listDevices();
    else runLogged();
    return 0;
  }

 private:
  void listDevices() {
    Text lines;
    session.backend.listDevices(world.program, lines);
    world.services.printer.print(lines);
    world.services.printer.flush();
  }

  // A run that fails leaves its log too.
  void runLogged() {
    try {
      prepare();
      run();
      finish();
    } catch (const Error &) {
      writeLog();
      throw;
    }
    writeLog();
  }

  void writeLog() {
    if (!table.runtimeLog) return;
    Text path;
    world.services.log.write(settings.logFile ? settings.logFile : path.add(program).add(".trace.json").string());
  }

  // Calls `use` with each output and the path or prefix that the user chose for it, or null.
  template <class Use> void forEachOutput(const List<const char *> &choices, Use use) {
    for (Size index = 0; index < table.namedState.count; index++) {
      if (table.namedState[index].output) use(table.namedState[index], choices[index]);
    }
  }

  void prepare() {
    Services &services = world.services;
    services.verbose = settings.verbose;
    session.choose({unsigned(settings.workers), settings.device, true});
    forEachOutput(settings.outputFiles, [](const NamedState &output, const char *path) {
      if (path) checkDestination(output, path);
    });
    services.printer.sendToFile(settings.printFile);
    services.printer.takeTerminalFrom(services.progress);
    if (!settings.verbose) services.progress.enableOnTerminal();

    world.open();
    for (Size index = 0; index < table.inputs.count; index++) {
      if (settings.inputFiles[index]) world.globals.load(table.inputs[index], {settings.inputFiles[index], nullptr});
    }
    world.globals.completeInputs();
    world.create();
  }

  void snapshot(Size step) {
    if (world.counts().of(DD_SET_ALL) == 0) fail("no strand is alive for the snapshot after %lu steps", step);
    Text suffix;
    suffix.format("-%04lu.nrrd", step);
    forEachOutput(settings.snapshotPrefixes, [&](const NamedState &output, const char *prefix) {
      writeOutput(world, output, DD_SET_ALL, prefix ? prefix : output.name, suffix.string());
    });
  }

  void run() {
    Size limit = settings.limit ? settings.limit : NoLimit, period = settings.snapshotPeriod, steps = 0;
    double start = now();
    if (period) snapshot(0);
    while (Size taken = world.run(lesser(period ? period : NoLimit, limit - steps))) {
      steps += taken;
      if (period) snapshot(steps);
    }
    double seconds = now() - start;
    world.services.progress.end();
    world.services.printer.flush();
    if (settings.verbose) {
      fprintf(stderr, "done: %lu steps, in %g seconds", steps, seconds);
      if (!table.grid) fprintf(stderr, "; %lu stable strands", world.counts().stable);
      fputs("\n", stderr);
    } else if (settings.timing) {
      OutputFile out("-");
      out.write(Text().format("usr=%.6f\n", seconds));
      out.close();
    }
  }

  void finish() {
    if (world.counts().stable == 0) fail("no stable strands at termination, so no output");
    forEachOutput(settings.outputFiles, [&](const NamedState &output, const char *path) {
      writeOutput(world, output, outputSet(), path ? path : output.name, path && !output.type.dynamic ? "" : ".nrrd");
    });
  }

  const char *program;
  Settings settings;
  Session session;
  World world;
};

int runExecutable(const Program &program, int argc, char **argv) {
  // A file size limit should fail a write, as a full disk does, and not kill the program.
  signal(SIGXFSZ, SIG_IGN);
  Error failure = {"out of memory"};
  try {
    return Executable(program, baseName(argv[0])).main({argv + 1, Size(argc - 1)});
  } catch (const Error &error) {
    failure = error;
  } catch (...) {
    // Only `new` throws anything else.
  }
  fflush(stdout);
  fprintf(stderr, "Error: %s\n", failure.message);
  return 1;
}

}  // namespace dd
