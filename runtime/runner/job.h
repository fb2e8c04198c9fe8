// One request of the watcher: a run of a module with a command line, at rising resolution.
#ifndef DD_RUNNER_JOB_H
#define DD_RUNNER_JOB_H

#include "cli/options.h"
#include "runner/channel.h"
#include "runner/frames.h"

namespace dd {

// The parts of a request, in their order.
struct JobOrder {
  explicit JobOrder(Request &request);

  Size number;
  const char *module;  // the same name always means the same code
  const char *resultFile;
  // Whether a slow grid is first run coarsely, and whether the outputs also go to the files that `args` name.
  bool sharpens, writesFiles;
  const char *workspace;
  Span<char *> chosenFiles;   // those that must lie in the workspace
  Span<char *> replacements;  // pairs: a file as the program or `args` name it, and the file to read instead
  Span<char *> args;
};

// What the last job took, from which the next guesses whether coarse pictures are worth their time.
struct Pace {
  // In seconds. `full` is infinite unless the full picture was finished.
  double creation = 0, coarsest = 0, full = __builtin_inf();
  Size strands = 0, coarsestStride = MaxStrands;
};

class PreviewJob : NoCopy {
 public:
  PreviewJob(const JobOrder &order, Session &session, const Program &program, Inbox &inbox, Pace &pace);

  // Reports "loaded", then a "picture" for each resolution. Fails as the run does.
  void perform();
  // The end of what the program has printed.
  const char *printed() { return printedText.string(); }

 private:
  void loadFiles();
  void confine(const Input &input, const char *path);
  void showCoarsePictures();
  bool createCoarsest();
  void create(Size stride);
  // Gives the seconds that it took.
  double takeSteps(Size snapshotPeriod);
  void reportPicture(double seconds);

  const JobOrder &order;
  const Program &program;
  Inbox &inbox;
  Pace &pace;
  Settings settings{program};
  Run run;
  Frames frames{order.resultFile};
  Text printedText;
};

}  // namespace dd

#endif
