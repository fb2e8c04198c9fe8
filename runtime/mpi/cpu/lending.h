// Evens out a step among the ranks of one machine. Moving strands only mends later steps, and the speed of a core can
// change from one to the next. So a rank that is done lends its core to one that is not, where a *guest* thread takes
// tasks. No more threads run at once than there are ranks.
#ifndef DD_MPI_CPU_LENDING_H
#define DD_MPI_CPU_LENDING_H

#include <sched.h>

#include "cpu/pool.h"
#include "mpi/ranks.h"

namespace dd {

class Lending : NoCopy {
 public:
  static constexpr unsigned Guests = 3;

  // Collective. It does nothing unless all ranks of the machine `canLend`.
  Lending(Ranks &ranks, bool canLend);
  ~Lending() { dismissGuests(); }

  bool isOn() const { return board != nullptr; }
  // The pool must have room for the guests, and outlast them.
  void admitGuests(Pool &pool);
  void dismissGuests();

  // While one exists, this rank takes guests. Ranks never wait for one that has not begun, so a failure stalls none.
  class Work : NoCopy {
   public:
    explicit Work(Lending &lending) : lending(lending) { lending.begin(); }
    ~Work() { lending.end(); }

   private:
    Lending &lending;
  };

 private:
  struct Seat;
  struct Desk;
  struct Board;

  void begin();
  void end();
  bool offerCore(const cpu_set_t &here);
  void serve();
  Desk &deskOf(unsigned rank) const;

  const unsigned own, count;
  Board *board = nullptr;
  Pool *pool = nullptr;
  List<pthread_t> guests;
  unsigned seated = 0;
  bool isClosing = false;
  double began = 0;
};

}  // namespace dd

#endif
