// Hands a run's outputs to the watcher: their samples go into a file, and their description into a report.
#ifndef DD_RUNNER_FRAMES_H
#define DD_RUNNER_FRAMES_H

#include "core/run.h"

namespace dd {

// The step of the final outputs, which are no snapshot.
constexpr Size FinalFrame = ~Size(0);

// A frame is all the outputs at one step. The watcher makes the file and removes it.
class Frames : NoCopy {
 public:
  explicit Frames(const char *path);
  ~Frames();

  void add(Run &run, Size step);
  // Drops every second frame, so that a film of any length stays within `MostSnapshots`.
  void thin();
  Size count() const { return descriptions.size(); }
  // Adds the frames as a JSON array, and forgets them. Their samples stay in the file.
  void describeInto(Text &json);

 private:
  struct Description {
    Text json;
    Size first, end;  // in the file
  };

  int file;
  Size written = 0;
  List<Description *> descriptions;
};

constexpr Size MostSnapshots = 1000;

}  // namespace dd

#endif
