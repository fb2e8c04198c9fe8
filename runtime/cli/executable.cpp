// A built executable, from its command line to its exit status.
#include <signal.h>

#include "cli/destinations.h"
#include "core/api.h"
#include "io/output-file.h"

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

  // A run that fails leaves its log and its printed text too, since they help to find the cause.
  void runLogged() {
    Text defaultLog;
    defaultLog.add(program).add(".trace.json");
    const char *logFile = !table.runtimeLog ? nullptr : settings.logFile ? settings.logFile : defaultLog.string();
    checkDestinations(settings, logFile);
    try {
      prepare();
      run();
      finish();
    } catch (const Error &) {
      if (printed && !ferror(printed->stream())) printed->commit();
      if (logFile) world.services.log.write(logFile);
      throw;
    }
    if (printed) printed->commit();
    if (logFile) world.services.log.write(logFile);
  }

  void prepare() {
    Services &services = world.services;
    services.verbose = settings.verbose;
    session.choose({unsigned(settings.workers), settings.device, true});
    if (!settings.verbose) services.progress.enableOnTerminal();

    world.open();
    for (Size index = 0; index < table.inputs.count; index++) {
      if (settings.inputFiles[index]) world.globals.load(table.inputs[index], {settings.inputFiles[index], {}});
    }
    world.globals.completeInputs();
    if (!isStandardStream(settings.printFile)) {
      printed.reset(new OutputFile(settings.printFile));
      services.printer.sendToStream(printed->stream());
    }
    services.printer.takeTerminalFrom(services.progress);
    world.create();
  }

  void snapshot(Size step) {
    if (world.counts().of(DD_SET_ALL) == 0) fail("no strand is alive for the snapshot after %lu steps", step);
    writeSnapshot(world, settings, step);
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
      out.commit();
    }
  }

  void finish() {
    bool foundNothing = world.counts().of(DD_SET_ALL) == 0;
    if (world.counts().stable == 0 && !(foundNothing && outputsCanBeEmpty(settings))) {
      fail("no stable strands at termination, so no output");
    }
    writeOutputs(world, settings);
  }

  const char *program;
  Settings settings;
  Owned<OutputFile> printed;  // null for standard output
  Session session;
  World world;
};

int runExecutable(const Program &program, int argc, char **argv) {
  // A file size limit should fail a write, as a full disk does, and not kill the program.
  signal(SIGXFSZ, SIG_IGN);
  removeTemporariesOnSignals();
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
