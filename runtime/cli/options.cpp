// One list of options serves both the parser and the usage text.
#include "cli/options.h"

#include <string.h>

#include "core/values.h"
#include "cli/words.h"
#include "io/numbers.h"

namespace dd {

constexpr Size MostBuiltInOptions = 13, MostWorkers = 4096;

Settings::Settings(const Program &program)
    : program(program),
      outputFiles(program.namedState.count),
      snapshotPrefixes(program.namedState.count),
      inputFiles(program.inputs.count) {
  outputFiles.fillBytes(0);
  snapshotPrefixes.fillBytes(0);
  inputFiles.fillBytes(0);
}

// A short name belongs to the first option that asks for it. So -h, -l, -t and -v are never an input's, and an input
// called n, o, s or sp leaves the built-in option with its long name.
CommandLine::CommandLine(Settings &settings, Run &run)
    : settings(settings),
      run(run),
      storage(MostBuiltInOptions + program.inputs.count + 2 * program.namedState.count),
      options{storage.begin(), 0} {
  add("-h", "", "", "show the usage").flag = &settings.help;
  add("", "--help", "", "describe each option").flag = &settings.longHelp;
  add("-l", "--limit", "N", "run at most N super-steps; 0, the default, is no limit").count = &settings.limit;
  add("-t", "--timing", "", "write the time of the run to standard output").flag = &settings.timing;
  add("-v", "--verbose", "", "report progress on standard error").flag = &settings.verbose;
  for (const Input &input : program.inputs) {
    if (input.name) addInput(input);
  }
  add("-print", "--print", "FILE", "where printed text goes; -, the default, is standard output").word =
      &settings.printFile;
  addOutputs();
  add("", "--space", "RAS|LAS|LPS", "the world space; the default is that of the first image that has one").word =
      &settings.space;
  if (program.backend.countCores) {
    add("-n", "--nworkers", "N", "the number of threads; the default is one for each core").count = &settings.workers;
  }
  if (program.backend.listDevices) {
    add("", "--device", "DEVICE", "the device to run on; the default is the best GPU").word = &settings.device;
    add("", "--list-devices", "", "list the devices and stop").flag = &settings.listDevices;
  }
  if (program.runtimeLog) {
    add("", "--log-file", "FILE", "where the Chrome trace goes; the default is PROGRAM.trace.json").word =
        &settings.logFile;
  }
}

CommandLine::Option &CommandLine::add(const char *shortName, const char *longName, const char *placeholder,
                                      const char *help) {
  bool isTaken = find(shortName);
  Option &option = options[options.count++];
  if (!isTaken) option.shortName.add(shortName);
  option.longName.add(longName);
  option.placeholder.add(placeholder);
  option.help.add(help);
  return option;
}

static void addShortestReal(const Program &program, Text &text, double value) {
  char stored[sizeof value];
  storeReal(program, stored, value);
  addNumber(text, stored, sampleTypeOf(program, Scalar::Real));
}

static void describeDefault(const Program &program, Text &text, const Input &input) {
  text.add(input.hasDefault ? "; default:" : "; required");
  if (input.file) text.format(" \"%s\"", input.file);
  else if (input.hasDefault && input.valueCount == 0) text.add(" empty");
  for (const Literal &literal : Span<const Literal>{input.values, Size(input.valueCount)}) {
    text.add(" ");
    if (input.type.scalar == Scalar::Real) addShortestReal(program, text, literal.real);
    else if (input.type.scalar == Scalar::Int) text.addInt(literal.integer);
    else if (input.type.scalar == Scalar::Bool) text.addBool(literal.integer);
    else text.format("\"%s\"", literal.text);
  }
}

static Size wordsOf(const Input &input) { return comesFromArray(input) ? 1 : input.type.components; }

void CommandLine::addInput(const Input &input) {
  static const char *const scalarNames[] = {"BOOL", "INT", "REAL", "TEXT"};
  Option &option = add(Text().add("-").add(input.name).string(), Text().add("--input-").add(input.name).string(),
                       comesFromArray(input) ? "FILE" : scalarNames[int(input.type.scalar)], "");
  if (wordsOf(input) != 1) option.placeholder.format("*%lu", wordsOf(input));
  if (input.description) option.help.add(input.description).add(" ");
  describeDefault(program, option.help.add("(").add(input.type.text), input);
  option.help.add(")");
  option.input = &input;
  option.missing = !input.hasDefault;
}

void CommandLine::addOutputs() {
  int outputs = 0;
  for (const NamedState &state : program.namedState) outputs += state.output;
  if (program.snapshots) {
    add("-s", "--snapshot", "N", "write a snapshot every N steps; 0, the default, is none").count =
        &settings.snapshotPeriod;
  }
  for (Size index = 0; index < program.namedState.count; index++) {
    const NamedState &state = program.namedState[index];
    if (!state.output) continue;
    auto addNamed = [&](const char *shortName, const char *longName, const char *placeholder) -> Option & {
      const char *dash = outputs > 1 ? "-" : "", *name = outputs > 1 ? state.name : "";
      return add(Text().add(shortName).add(dash).add(name).string(), Text().add(longName).add(dash).add(name).string(),
                 placeholder, "");
    };
    Option &file = addNamed("-o", "--output", state.type.dynamic ? "PREFIX" : "FILE");
    file.help.format("where the output %s goes (%s; default: \"%s%s\")", state.name, state.type.text, state.name,
                     state.type.dynamic ? "" : ".nrrd");
    file.word = &settings.outputFiles[index];
    if (!program.snapshots) continue;
    Option &prefix = addNamed("-sp", "--snapshot-prefix", "PREFIX");
    prefix.help.format("how the snapshots of %s are named (default: \"%s\")", state.name, state.name);
    prefix.word = &settings.snapshotPrefixes[index];
  }
}

CommandLine::Option *CommandLine::find(const char *name) {
  if (name[0] == 0) return nullptr;
  for (Option &option : options) {
    if (strcmp(option.shortName.string(), name) == 0 || strcmp(option.longName.string(), name) == 0) return &option;
  }
  return nullptr;
}

void CommandLine::setInput(const Input &input, const char *option, char **words) {
  if (comesFromArray(input)) {
    settings.inputFiles[&input - program.inputs.begin()] = words[0];
    return;
  }
  Scalar scalar = input.type.scalar;
  List<char> value(bytesOf(program, input.type));
  for (char *to = value.begin(); to < value.end(); to += bytesOf(program, scalar), words++) {
    if (scalar == Scalar::Real) storeReal(program, to, parseReal(option, *words, program.realBytes));
    else if (scalar == Scalar::Int) storeInt(program, to, parseInt(option, *words, program.intBytes));
    else if (scalar == Scalar::Bool) storeAs(to, dd_bool(parseBool(option, *words)));
    else storeAs(to, run.services.strings.intern(*words));
  }
  run.inputs.set(input, value.data());
}

void CommandLine::parse(Span<char *> words) {
  for (Size at = 0; at < words.count;) {
    const char *name = words[at++];
    Option *option = find(name);
    if (!option) fail(name[0] == '-' ? "unknown option \"%s\"" : "unexpected word \"%s\"", name);
    Size needed = option->flag ? 0 : option->input ? wordsOf(*option->input) : 1;
    if (needed > words.count - at) fail("%s needs %lu value%s", name, needed, needed == 1 ? "" : "s");
    if (option->flag) *option->flag = true;
    else if (option->count) *option->count = parseCount(name, words[at]);
    else if (option->word) *option->word = words[at];
    else setInput(*option->input, name, words.begin() + at);
    option->missing = false;
    at += needed;
    if (settings.help || settings.longHelp || settings.listDevices) return;
  }
  for (Option &option : options) {
    Text &name = option.shortName.size() > 0 ? option.shortName : option.longName;
    if (option.missing) fail("the input \"%s\" has no default, so %s is needed", option.input->name, name.string());
  }
  if (settings.space) run.inputs.space = anatomicalSpaceNamed(settings.space);
  settings.workers = lesser(settings.workers, MostWorkers);
}

void CommandLine::printUsage(const char *name, bool detailed) {
  constexpr Size LineWidth = 100;
  Text usage, details;
  usage.format("usage: %s", name);
  Size lineStart = 0;
  for (Option &option : options) {
    bool hasShortName = option.shortName.size() > 0;
    Text form, values;
    if (!option.flag) values.add(" ").add(option.placeholder.string());
    form.format(option.missing ? " %s%s" : " [%s%s]", (hasShortName ? option.shortName : option.longName).string(),
                values.string());
    if (usage.size() - lineStart + form.size() > LineWidth) {
      lineStart = usage.size();
      usage.add("\n   ");
    }
    usage.add(form.string());

    details.format("  %s", option.shortName.string());
    if (!hasShortName || (!option.input && option.longName.size() > 0)) {
      details.add(hasShortName ? ", " : "").add(option.longName.string());
    }
    details.format("%s\n      %s\n", values.string(), option.help.string());
  }
  fprintf(stderr, "%s\n", usage.string());
  if (detailed) fprintf(stderr, "\n%s\nAny input NAME can also be set as --input-NAME.\n", details.string());
}

}  // namespace dd
