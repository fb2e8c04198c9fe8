// The ranks of a machine share a board in memory, with a desk for each rank and a seat there for each of its guests.
#include "mpi/cpu/lending.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/log.h"
#include "cpu/atomics.h"

namespace dd {

// In a shorter step, falling asleep and waking would cost more than a guest gains.
constexpr double LeastSecondsToLend = 1e-3;

struct Lending::Seat {
  enum State { Absent, Free, Reserved, Invited };
  int state;
  pid_t thread;
};

struct alignas(64) Lending::Desk {
  bool isWorking;
  Seat seats[Guests];
};

// It starts out as zeros, and the desks follow it.
struct alignas(64) Lending::Board {
  int working;
};

static void sleepWhile(int &word, int value) { syscall(SYS_futex, &word, FUTEX_WAIT, value, nullptr); }
static void wakeAll(int &word) { syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX); }

static cpu_set_t presentCore() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(sched_getcpu(), &cores);
  return cores;
}

// A thread's number means the same only to ranks in one container.
static Size processNamespace() {
  struct stat facts;
  return stat("/proc/self/ns/pid", &facts) == 0 ? facts.st_ino : 0;
}

Lending::Lending(Ranks &ranks, bool canLend) : own(ranks.localRank), count(ranks.localCount) {
  const Size space = canLend && count > 1 ? processNamespace() : 0;
  board = static_cast<Board *>(ranks.shareOnMachine(space, sizeof(Board) + count * sizeof(Desk)));
}

Lending::Desk &Lending::deskOf(unsigned rank) const { return reinterpret_cast<Desk *>(board + 1)[rank]; }

void Lending::admitGuests(Pool &host) {
  pool = &host;
  const auto serveAsGuest = [](void *lending) -> void * { return static_cast<Lending *>(lending)->serve(), nullptr; };
  guests.reserve(Guests);
  for (pthread_t thread; isOn() && guests.size() < Guests && startWorker(thread, serveAsGuest, this);) guests.push(thread);
}

void Lending::dismissGuests() {
  store(isClosing, true);
  for (unsigned number = 0; number < guests.size(); number++) {
    Seat &seat = deskOf(own).seats[number];
    store<int>(seat.state, Seat::Absent);
    wakeAll(seat.state);
  }
  for (pthread_t thread : guests) pthread_join(thread, nullptr);
  guests.clear();
}

void Lending::serve() {
  const unsigned number = add(seated, 1u);
  Desk &desk = deskOf(own);
  Seat &seat = desk.seats[number - 1];
  seat.thread = pid_t(syscall(SYS_gettid));
  for (;;) {
    store<int>(seat.state, Seat::Free);
    for (int state; (state = load(seat.state)) != Seat::Invited && !load(isClosing);) sleepWhile(seat.state, state);
    if (load(isClosing)) return;
    for (; load(desk.isWorking); relax()) pool->takeTasks(number);
    offerCore(presentCore());
  }
}

// Wakes a guest of a working rank on this core. Each such rank gets one before any gets a second.
bool Lending::offerCore(const cpu_set_t &here) {
  for (unsigned number = 0; number < Guests; number++) {
    for (unsigned turn = 1; turn < count; turn++) {
      Desk &desk = deskOf((own + turn) % count);
      Seat &seat = desk.seats[number];
      if (!load(desk.isWorking) || !replace<int>(seat.state, Seat::Free, Seat::Reserved)) continue;
      // A batch system may keep each rank to its own cores. The seat then stays reserved.
      if (sched_setaffinity(seat.thread, sizeof here, &here) != 0) return false;
      store<int>(seat.state, Seat::Invited);
      wakeAll(seat.state);
      return true;
    }
  }
  return false;
}

void Lending::begin() {
  if (!isOn()) return;
  began = now();
  add(board->working, 1);
  store(deskOf(own).isWorking, true);
}

void Lending::end() {
  if (!isOn()) return;
  store(deskOf(own).isWorking, false);
  if (add(board->working, -1) == 0) return wakeAll(board->working);
  // A rank with little work of its own has the most to lend, so it too looks again in a while.
  while (now() - began < LeastSecondsToLend) {
    if (load(board->working) == 0) return;
    relax();
  }
  // Left free, ranks that wake together would land on each other's cores.
  cpu_set_t usual;
  const cpu_set_t here = presentCore();
  if (sched_getaffinity(0, sizeof usual, &usual) != 0 || sched_setaffinity(0, sizeof here, &here) != 0) return;
  const bool hasLent = offerCore(here);
  for (int working; hasLent && (working = load(board->working)) != 0;) sleepWhile(board->working, working);
  sched_setaffinity(0, sizeof usual, &usual);
}

}  // namespace dd
