// The strands of all ranks, as one rank's run sees them. They are divided into *parts*, each of which is consecutive in
// the order of the outputs and lies on one rank, where ordinary Strands run it.
#ifndef DD_MPI_SHARED_STRANDS_H
#define DD_MPI_SHARED_STRANDS_H

#include "core/session.h"
#include "mpi/ranks.h"

namespace dd {

// What a rank lends to its parts in place of the run's own services. It holds their printed text back.
class PartServices : public Services {
 public:
  explicit PartServices(const Program &program);

  // Comes once the inputs are complete.
  void copyInputs(const Services &from);
  // Moves up to `most` bytes of the text to the end of `to`, and gives their number. Any thread may call it.
  Size takeText(Bytes &to, Size most = ~Size(0));

 private:
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  Bytes text;
  Size taken = 0;
};

// The calls that create, run or reduce strands are collective. Only the first rank reads columns.
class SharedStrands : public Strands {
 public:
  SharedStrands(Ranks &ranks, Services &services) : ranks(ranks), services(services) {}

  Counts counts() override { return total; }
  void readColumn(int column, int set, Sink &sink) override { collect({Request::Column, column, set}, sink); }
  void readElements(int column, int set, Sink &sink) override { collect({Request::Elements, column, set}, sink); }
  // See Job.
  void serveColumns();
  void endReading() { ask({Request::End, 0, 0}); }

  // Only libraries have a debugger.
  Size everCreated() override { refuseDebugger(); }
  int status(Size) override { refuseDebugger(); }
  void readState(Size, int, Sink &) override { refuseDebugger(); }
  void writeState(Size, int, const void *, Size) override { refuseDebugger(); }

 protected:
  struct Part {
    int owner;         // only the first rank knows that of every part
    Strands *strands;  // null unless the part lies here
  };

  // Collective. Fails unless all ranks have come to the same domain.
  void checkDomain(const Domain &domain);

  Ranks &ranks;
  Services &services;
  const Program &program = services.program;
  PartServices partServices{program};
  List<Part> parts;
  Counts total = {};

 private:
  struct Request {
    enum Kind { Column, Elements, End } kind;
    int column, set;
  };

  [[noreturn]] static void refuseDebugger() { fail("a program built for MPI has no debugger"); }
  static void readPart(Strands &strands, const Request &request, Sink &sink);
  void ask(const Request &request);
  void collect(const Request &request, Sink &sink);
};

// Chooses how a program's strands are shared. mpi/cpu/ and mpi/gpu/ each define it.
SharedStrands *shareStrands(Ranks &ranks, Session &session, Services &services, const char *spillFolder);

}  // namespace dd

#endif
