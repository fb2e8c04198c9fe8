// Listing devices, and picking the one that the user asked for or else the best.
#ifndef DD_GPU_HOST_CHOICE_H
#define DD_GPU_HOST_CHOICE_H

#include "core/backend.h"
#include "core/text.h"

namespace dd {

struct Candidate {
  char name[256];
  const char *kind;  // "gpu", "cpu" or "accelerator"
  bool integrated;
  Size memoryBytes;
  double speed;         // only to be compared
  const char *problem;  // null, or why it cannot run this program, as in "DEVICE has no ..."
};

void describeDevices(const List<Candidate> &candidates, Text &lines);

struct Chosen {
  Size number;
  unsigned sharers;  // the processes that get this device
};

// `choice.device` is null, a number from the list, a kind, or part of a name. There is at least one candidate.
// Where several are equally good, each turn gets the next of them.
Chosen chooseDevice(const List<Candidate> &candidates, const HardwareChoice &choice);

}  // namespace dd

#endif
