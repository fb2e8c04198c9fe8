// The command line of a built executable.
#ifndef DD_CLI_OPTIONS_H
#define DD_CLI_OPTIONS_H

#include "core/run.h"

namespace dd {

// What the built-in options ask for. The lists have one entry for each named state variable, or each input.
struct Settings {
  explicit Settings(const Program &program);

  const Program &program;
  bool help = false, longHelp = false, timing = false, verbose = false, listDevices = false;
  Size limit = 0, snapshotPeriod = 0, workers = 0;
  const char *printFile = "-", *device = nullptr, *logFile = nullptr, *space = nullptr;
  List<const char *> outputFiles, snapshotPrefixes;  // null for the default
  List<const char *> inputFiles;                     // null unless given
};

class CommandLine : NoCopy {
 public:
  CommandLine(Settings &settings, Run &run);

  // Fills the settings, and sets the inputs that are not files. Throws if the words are wrong.
  void parse(Span<char *> words);
  void printUsage(const char *name, bool detailed);

 private:
  struct Option {
    Text shortName, longName;  // with their dashes; either may be empty
    Text placeholder, help;
    // Exactly one of these is set.
    bool *flag = nullptr;
    Size *count = nullptr;
    const char **word = nullptr;
    const Input *input = nullptr;
    bool missing = false;
  };

  Option &add(const char *shortName, const char *longName, const char *placeholder, const char *help);
  void addInput(const Input &input);
  void addOutputs();
  Option *find(const char *name);
  void setInput(const Input &input, const char *option, char **words);

  Settings &settings;
  Run &run;
  const Program &program = run.program;
  Objects<Option> storage;
  Span<Option> options;
};

}  // namespace dd

#endif
