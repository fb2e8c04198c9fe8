// Starts and ends MPI, and makes all calls of it. MPI's default error handler ends the job, so no call returns an error.
#include "mpi/ranks.h"

#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/log.h"

namespace dd {

constexpr Size FailureMark = ~Size(0);
// MPI counts in ints.
constexpr Size MostMessageBytes = Size(1) << 30;

void Backoff::pause() {
  constexpr double SecondsBeforeSleep = 0.005;
  if (since == 0) since = now();
  if (now() - since < SecondsBeforeSleep) return void(sched_yield());
  const timespec nap = {0, 100000};
  nanosleep(&nap, nullptr);
}

static void await(MPI_Request &request) {
  Backoff backoff;
  for (int isDone; MPI_Test(&request, &isDone, MPI_STATUS_IGNORE), !isDone;) backoff.pause();
}

// Both forms of a collective operation take the same arguments. All ranks must use the same form.
template <class Blocking, class Started, class... Arguments>
static void collect(bool isCrowded, Blocking blocking, Started started, Arguments... arguments) {
  if (!isCrowded) return void(blocking(arguments..., MPI_COMM_WORLD));
  MPI_Request request;
  started(arguments..., MPI_COMM_WORLD, &request);
  await(request);
}

// Under another MPI's launcher each process would take itself for the whole job, and all would write the same files.
static void refuseForeignLauncher() {
  const char *const variables[][2] = {
      {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"}, {"PMI_SIZE", "PMI_RANK"}, {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
  for (const auto &names : variables) {
    const char *size = getenv(names[0]), *rank = getenv(names[1]);
    if (!size || !rank) continue;
    if (atoi(size) <= 1) return;
    MPI_Finalize();
    // If another process failed first, the launcher could end the first before it has spoken.
    if (atoi(rank) != 0) exit(0);
    fprintf(stderr,
            "Error: the launcher started %s processes, but MPI did not connect them: use the mpirun of the MPI that "
            "this program was built with, or give srun the right --mpi\n",
            size);
    exit(1);
  }
}

struct Ranks::Machine {
  MPI_Comm ranks = MPI_COMM_NULL;
  MPI_Win memory = MPI_WIN_NULL;
};

Ranks::Ranks(int &argc, char **&argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &ownRank);
  MPI_Comm_size(MPI_COMM_WORLD, &rankCount);
  if (rankCount == 1) refuseForeignLauncher();
  words.resize(rankCount);
  sizesOut.resize(rankCount);
  sizesIn.resize(rankCount);
  lengths.resize(rankCount);
  offsets.resize(rankCount);
  mailboxes.reset(new Mailboxes(rankCount));
  surveyMachine();
}

Ranks::~Ranks() {
  if (machine->memory != MPI_WIN_NULL) MPI_Win_free(&machine->memory);
  MPI_Comm_free(&machine->ranks);
  MPI_Finalize();
}

void Ranks::surveyMachine() {
  machine.reset(new Machine);
  int number, count;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, ownRank, MPI_INFO_NULL, &machine->ranks);
  MPI_Comm_rank(machine->ranks, &number);
  MPI_Comm_size(machine->ranks, &count);
  cpu_set_t own, common;
  // The call fails on a machine with more cores than the set can hold.
  if (sched_getaffinity(0, sizeof own, &own) != 0) __builtin_memset(&own, 0xff, sizeof own);
  List<cpu_set_t> sets(count);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, sets.data(), sizeof own, MPI_BYTE, machine->ranks);
  localRank = number;
  localCount = count;
  coreSharers = 0;
  for (cpu_set_t &other : sets) {
    CPU_AND(&common, &own, &other);
    coreSharers += CPU_COUNT(&common) > 0;
  }
  isCrowded = firstWith(int(coreSharers) > CPU_COUNT(&own)) < rankCount;
}

void *Ranks::shareOnMachine(Size word, Size bytes) {
  constexpr Size Alignment = 64;
  check();
  if (isCrowded) return nullptr;
  const auto isSameOnAll = [&](Size value) {
    Size ends[2] = {value, ~value};
    MPI_Allreduce(MPI_IN_PLACE, ends, 2, MPI_UINT64_T, MPI_BAND, machine->ranks);
    return ends[0] == ~ends[1];
  };
  if (!isSameOnAll(word) || word == 0) return nullptr;
  char *memory;
  MPI_Comm_set_errhandler(machine->ranks, MPI_ERRORS_RETURN);
  const MPI_Aint wanted = localRank == 0 ? bytes + Alignment : 0;
  const int problem = MPI_Win_allocate_shared(wanted, 1, MPI_INFO_NULL, machine->ranks, &memory, &machine->memory);
  MPI_Comm_set_errhandler(machine->ranks, MPI_ERRORS_ARE_FATAL);
  if (!isSameOnAll(problem) || problem != MPI_SUCCESS) return machine->memory = MPI_WIN_NULL, nullptr;
  MPI_Aint size;
  int unit;
  MPI_Win_shared_query(machine->memory, 0, &size, &unit, &memory);
  if (localRank == 0) __builtin_memset(memory, 0, size);
  MPI_Barrier(machine->ranks);
  // Every rank maps it at the same place within a page.
  return memory + -reinterpret_cast<Size>(memory) % Alignment;
}

void Ranks::gatherWords(Size word) {
  traffic.collectives++;
  traffic.bytes += sizeof word;
  collect(isCrowded, MPI_Allgather, MPI_Iallgather, &word, 1, MPI_UINT64_T, words.data(), 1, MPI_UINT64_T);
}

bool Ranks::learnFailure(Error &failure) {
  for (int rank = 0; rank < rankCount; rank++) {
    if (words[rank] != FailureMark) continue;
    collect(isCrowded, MPI_Bcast, MPI_Ibcast, failure.message, int(sizeof failure.message), MPI_BYTE, rank);
    return hasAgreed = true;
  }
  return false;
}

const List<Size> &Ranks::announce(Size word) {
  gatherWords(word);
  Error failure;
  if (learnFailure(failure)) throw failure;
  return words;
}

void Ranks::agreeOn(Error &failure) {
  if (hasAgreed) return;
  gatherWords(FailureMark);
  learnFailure(failure);
}

int Ranks::firstWith(bool condition) {
  announce(condition);
  int rank = 0;
  while (rank < rankCount && !words[rank]) rank++;
  return rank;
}

void Ranks::abort(const Error &failure) {
  fprintf(stderr, "Error: rank %d: %s\n", ownRank, failure.message);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

void Ranks::makeRoom(Bytes &bytes, Size count) {
  try {
    bytes.resize(count);
  } catch (const Error &error) {
    abort(error);
  }
}

Size Ranks::gatherBytes(const void *bytes, Size count) {
  announce(count);
  Size total = 0;
  for (int rank = 0; rank < rankCount; rank++) {
    offsets[rank] = int(total);
    lengths[rank] = int(words[rank]);
    total += words[rank];
  }
  if (total > MostMessageBytes) fail("the ranks cannot share %lu bytes at once", total);
  makeRoom(gathered, total);
  traffic.collectives++;
  traffic.bytes += count;
  collect(isCrowded, MPI_Allgatherv, MPI_Iallgatherv, bytes, int(count), MPI_BYTE, gathered.data(), lengths.data(),
          offsets.data(), MPI_BYTE);
  return total;
}

void Ranks::exchange() {
  for (int rank = 0; rank < rankCount; rank++) sizesOut[rank] = outgoing()[rank].size();
  check();
  traffic.collectives++;
  traffic.bytes += rankCount * sizeof(Size);
  collect(isCrowded, MPI_Alltoall, MPI_Ialltoall, sizesOut.data(), 1, MPI_UINT64_T, sizesIn.data(), 1, MPI_UINT64_T);
  Bytes requests;
  auto start = [&](auto transfer, const Bytes &bytes, int rank) {
    for (Size at = 0; at < bytes.size(); at += MostMessageBytes) {
      MPI_Request request;
      transfer(&bytes[at], int(lesser(bytes.size() - at, MostMessageBytes)), MPI_BYTE, rank, int(Tag::Exchange),
               MPI_COMM_WORLD, &request);
      makeRoom(requests, requests.size() + sizeof request);
      storeAs(requests.end() - sizeof request, request);
    }
  };
  incoming()[ownRank].swap(outgoing()[ownRank]);
  for (int rank = 0; rank < rankCount; rank++) {
    if (rank == ownRank) continue;
    makeRoom(incoming()[rank], sizesIn[rank]);
    start(MPI_Irecv, incoming()[rank], rank);
    start(MPI_Isend, outgoing()[rank], rank);
    traffic.messages += sizesOut[rank] > 0;
    traffic.bytes += sizesOut[rank];
  }
  for (const char *next = requests.begin(); next < requests.end();) {
    MPI_Request request = take<MPI_Request>(next);
    await(request);
  }
  for (Bytes &bytes : outgoing()) bytes.clear();
}

void Ranks::send(int rank, Tag tag, const Bytes &message, bool isPaced) {
  MPI_Request request;
  (isPaced ? MPI_Issend : MPI_Isend)(message.data(), int(message.size()), MPI_BYTE, rank, int(tag), MPI_COMM_WORLD, &request);
  if (tag != Tag::Column && tag != Tag::Request) {
    traffic.messages++;
    traffic.bytes += message.size();
  }
  await(request);
}

int Ranks::poll(int rank, Tag tag, Bytes &message) {
  int hasCome, length;
  MPI_Status status;
  // Open MPI looks for a match before it takes in what has arrived, so one look can miss a message that is there.
  for (int look = 0; MPI_Iprobe(rank == Any ? MPI_ANY_SOURCE : rank, int(tag), MPI_COMM_WORLD, &hasCome, &status), !hasCome;) {
    if (++look == 2) return Any;
  }
  MPI_Get_count(&status, MPI_BYTE, &length);
  makeRoom(message, length);
  MPI_Request request;
  MPI_Irecv(message.data(), length, MPI_BYTE, status.MPI_SOURCE, int(tag), MPI_COMM_WORLD, &request);
  await(request);
  return status.MPI_SOURCE;
}

void Ranks::receive(int rank, Tag tag, Bytes &message) {
  for (Backoff backoff; poll(rank, tag, message) == Any;) backoff.pause();
}

}  // namespace dd
