// A run's maps of empty space. Strand code gives the same results with them as without, so they can come and go.
#ifndef DD_CORE_EMPTY_SPACE_H
#define DD_CORE_EMPTY_SPACE_H

#include "core/image-cache.h"
#include "core/strands.h"

namespace dd {

class Session;

// `prepare` and `dropBorrowed` give whether they changed the globals.
class EmptySpace : NoCopy {
 public:
  EmptySpace(const Program &program, char *globals, ResidentImage *const *images);

  // Comes before so many strands take up to so many steps each, and makes the maps that will pay by then.
  bool prepare(Session &session, Services &services, Size strands, Size steps);
  // Drops the maps whose thresholds global code has changed.
  void dropOutdated();
  // Drops all that is known of samples which their owner may have changed.
  bool dropBorrowed();

  // For each rule: where the hardware has its map, or null.
  void *const *view() const { return addresses.data(); }

 private:
  enum class Policy { Never, IfItPays, Always };

  struct Map {
    Array distances;
    bool isDecided = false;  // whether there is a map, or it was found to be useless
    List<double> operands;   // of the rule's links, at that time
    double savings = 0;      // what a map could have saved so far, in the time that it takes to measure a sample
  };

  static Policy chosenPolicy();
  bool pays(Size number, Size strands, Size steps, bool isRank);
  void make(Size number, Hardware &hardware, Services &services);
  void drop(Size number);
  dd_clearance &inGlobals(Size number) const;
  const dd_samples &samplesFor(const SkipRule &rule) const;

  const Program &program;
  char *const globals;
  ResidentImage *const *const images;
  const Policy policy;
  Objects<Map> maps;
  List<void *> addresses;
};

}  // namespace dd

#endif
