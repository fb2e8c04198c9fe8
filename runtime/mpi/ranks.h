// The processes of an MPI job and the messages between them. Only ranks.cpp knows MPI itself.
//
// A *collective* call is one that every rank makes. Each begins with the same small message from all to all. A rank
// that has failed sends its mark in that message, so a failure anywhere makes the others' next collective call throw.
#ifndef DD_MPI_RANKS_H
#define DD_MPI_RANKS_H

#include "core/error.h"
#include "core/memory.h"
#include "core/values.h"

namespace dd {

typedef List<char> Bytes;

template <class T> void put(Bytes &bytes, const T &value) { storeAs(bytes.extend(sizeof value), value); }

template <class T> T take(const char *&from) {
  from += sizeof(T);
  return loadAs<T>(from - sizeof(T));
}

// The kinds of message from one rank to another.
enum class Tag { Exchange, Order, Report, Request, Column };

// What a rank has sent, besides columns.
struct Traffic {
  Size collectives, messages, bytes;
};

// Paces a loop that polls: at first it only lets other processes run, and after a while it sleeps.
class Backoff {
 public:
  void pause();
  void reset() { since = 0; }

 private:
  double since = 0;
};

// Only the thread that made it may use it.
class Ranks : NoCopy {
 public:
  static constexpr int Any = -1;

  Ranks(int &argc, char **&argv);
  ~Ranks();

  int own() const { return ownRank; }
  int count() const { return rankCount; }
  bool isFirst() const { return ownRank == 0; }
  // Among the ranks of this machine: this one's number, their count, and how many may use any of its cores, itself included.
  unsigned localRank = 0, localCount = 1, coreSharers = 1;
  // Collective, and only once. If a machine's ranks all give the same `word`, and that is not 0, they get the same zeroed
  // memory. Otherwise, or if MPI cannot share any, they get null.
  void *shareOnMachine(Size word, Size bytes);

  // Collective. Gives every rank's word, none of which has all bits set. They are valid until the next collective call.
  const List<Size> &announce(Size word);
  void check() { announce(0); }
  // Collective: the lowest rank for which it is true, or `count()`.
  int firstWith(bool condition);
  // Collective. Gives all ranks' items, in the order of the ranks.
  template <class T> void gather(const T *items, Size count, List<T> &all) {
    all.resize(gatherBytes(items, count * sizeof(T)) / sizeof(T));
    if (all.size() > 0) __builtin_memcpy(static_cast<void *>(all.data()), gathered.data(), gathered.size());
  }
  // Collective. Sends each rank its entry of `outgoing`, which it empties, and fills `incoming`.
  void exchange();
  Objects<Bytes> &outgoing() { return mailboxes->outgoing; }
  Objects<Bytes> &incoming() { return mailboxes->incoming; }

  // Replaces an error that has ended this rank's run with that of the lowest rank that failed.
  void agreeOn(Error &failure);
  // Ends the job, where the other ranks are in the middle of a transfer and so cannot be told of a failure.
  [[noreturn]] void abort(const Error &failure);

  // A long message waits for its receiver, and so does any that `isPaced`. It is shorter than 2 GiB.
  void send(int rank, Tag tag, const Bytes &message, bool isPaced = false);
  // Gives the sender, or `Any` if no message has come.
  int poll(int rank, Tag tag, Bytes &message);
  void receive(int rank, Tag tag, Bytes &message);

  Traffic traffic = {};

 private:
  struct Mailboxes {
    explicit Mailboxes(int count) : outgoing(count), incoming(count) {}
    Objects<Bytes> outgoing, incoming;
  };

  struct Machine;

  void surveyMachine();
  void gatherWords(Size word);
  bool learnFailure(Error &failure);
  Size gatherBytes(const void *bytes, Size count);
  void makeRoom(Bytes &bytes, Size count);

  int ownRank = 0, rankCount = 1;
  // With more ranks than cores, a rank that waits inside MPI would spin on the core that another one needs.
  bool isCrowded = false;
  bool hasAgreed = false;  // on a failure
  List<Size> words, sizesOut, sizesIn;
  List<int> lengths, offsets;
  Bytes gathered;
  Owned<Mailboxes> mailboxes;
  Owned<Machine> machine;
};

}  // namespace dd

#endif
