// A built executable, from its command line to its exit status.
#include "cli/executable.h"

#include <signal.h>

#include "cli/destinations.h"
#include "core/api.h"
#include "core/budget.h"
#include "io/output-file.h"

namespace dd {

class Executable {
 public:
  Executable(const Program &program, const char *name, Job *job) : program(program), name(name), job(job) {
    session.job = job;
  }

  void main(Span<char *> words) {
    CommandLine commandLine(settings, run);
    try {
      commandLine.parse(words);
    } catch (const Error &error) {
      if (!isFirst) throw;
      fprintf(stderr, "ERROR: %s\n", error.message);
      commandLine.printUsage(name, false);
      throw Error{""};
    }
    if (!isFirst && (settings.help || settings.longHelp || settings.listDevices)) return;
    if (!isFirst) silence();
    if (settings.help || settings.longHelp) commandLine.printUsage(name, settings.longHelp);
    else if (settings.listDevices) listDevices();
    else runLogged();
  }

 private:
  void silence() {
    settings.verbose = settings.timing = false;
    settings.printFile = "-";
    run.services.printer.sendToCallback([](void *, char *) { return false; }, nullptr);
  }

  void listDevices() {
    Text lines;
    session.backend.listDevices(program, lines);
    run.services.printer.print(lines);
    run.services.printer.flush();
  }

  // A run that fails leaves its log and its printed text too, since they help to find the cause.
  void runLogged() {
    Text defaultLog;
    defaultLog.add(name).add(".trace.json");
    const char *logFile = !program.runtimeLog || !isFirst ? nullptr : settings.logFile ? settings.logFile : defaultLog.string();
    if (job) checkInputs();
    if (isFirst) checkDestinations(settings, logFile);
    try {
      prepare();
      takeSteps();
      finish();
    } catch (const Error &) {
      if (printed && !ferror(printed->stream())) printed->commit();
      if (logFile) run.services.log.write(logFile);
      throw;
    }
    if (printed) printed->commit();
    if (logFile) run.services.log.write(logFile);
  }

  void checkInputs() {
    for (Size index = 0; index < program.inputs.count; index++) {
      const char *path = settings.inputFiles[index] ? settings.inputFiles[index] : program.inputs[index].file;
      if (path) job->checkInput(path);
    }
  }

  void prepare() {
    Services &services = run.services;
    services.verbose = settings.verbose;
    const unsigned affordable = fitThreadsToLimits();
    if (!settings.snapshotPeriod) run.spillFolder = addSpillFolder(spillFolder, settings).string();
    HardwareChoice choice = {unsigned(settings.workers), settings.device, true};
    if (job) choice = job->share(choice);
    if (affordable && settings.workers == 0 && session.backend.countCores) {
      choice.workers = lesser(choice.workers ? choice.workers : session.backend.countCores(), affordable);
    }
    session.choose(choice);
    if (!settings.verbose && isFirst) services.progress.enableOnTerminal();

    run.open();
    for (Size index = 0; index < program.inputs.count; index++) {
      if (settings.inputFiles[index]) run.inputs.load(program.inputs[index], {settings.inputFiles[index], {}});
    }
    run.inputs.complete();
    if (!isStandardStream(settings.printFile)) {
      printed.reset(new OutputFile(settings.printFile));
      services.printer.sendToStream(printed->stream());
    }
    services.printer.takeTerminalFrom(services.progress);
    run.create();
  }

  template <class Write> void writeOnFirst(Write write) {
    if (!job) return write();
    job->beginReading();
    if (!isFirst) return job->serveColumns();
    try {
      write();
    } catch (...) {
      job->endReading();
      throw;
    }
    job->endReading();
  }

  void snapshot(Size step) {
    if (run.counts().of(DD_SET_ALL) == 0) fail("no strand is alive for the snapshot after %lu steps", step);
    writeOnFirst([&] { writeSnapshot(run, settings, step); });
  }

  void takeSteps() {
    Size limit = settings.limit ? settings.limit : NoLimit, period = settings.snapshotPeriod, steps = 0;
    double start = now();
    if (period) snapshot(0);
    while (Size taken = run.advance(lesser(period ? period : NoLimit, limit - steps))) {
      steps += taken;
      if (period) snapshot(steps);
    }
    double seconds = now() - start;
    run.services.progress.end();
    if (settings.verbose) {
      fprintf(stderr, "done: %lu steps, in %g seconds", steps, seconds);
      if (!program.grid) fprintf(stderr, "; %lu stable strands", run.counts().stable);
      fputs("\n", stderr);
    } else if (settings.timing) {
      OutputFile out("-");
      out.write(Text().format("usr=%.6f\n", seconds));
      out.commit();
    }
  }

  void finish() {
    bool foundNothing = run.counts().of(DD_SET_ALL) == 0;
    if (run.counts().stable == 0 && !(foundNothing && outputsCanBeEmpty(settings))) {
      fail("no stable strands at termination, so no output");
    }
    writeOnFirst([&] { writeOutputs(run, settings); });
  }

  const Program &program;
  const char *name;
  Job *const job;
  const bool isFirst = !job || job->isFirst();
  Settings settings{program};
  Owned<OutputFile> printed;  // null for standard output
  Text spillFolder;
  Session session{program.backend, true};
  Run run{session, program};
};

void runCommandLine(const Program &program, int argc, char **argv, Job *job) {
  // A file size limit should fail a write, as a full disk does, and not kill the program.
  signal(SIGXFSZ, SIG_IGN);
  removeTemporariesOnSignals();
  try {
    Executable(program, baseName(argv[0]), job).main({argv + 1, Size(argc - 1)});
  } catch (const Error &) {
    throw;
  } catch (...) {
    // Only `new` throws anything else.
    fail("out of memory");
  }
}

void reportFailure(const Error &failure) {
  fflush(stdout);
  if (*failure.message) fprintf(stderr, "Error: %s\n", failure.message);
}

int runExecutable(const Program &program, int argc, char **argv) {
  try {
    runCommandLine(program, argc, argv, nullptr);
    return 0;
  } catch (const Error &failure) {
    reportFailure(failure);
    return 1;
  }
}

}  // namespace dd
