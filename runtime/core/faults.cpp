// Reserves address ranges, and installs the handler of SIGSEGV.
#include "core/faults.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/error.h"
#include "core/log.h"

namespace dd {

static char *reserveAddresses(char *at, Size bytes, int flags) {
  void *reserved = mmap(at, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
  return reserved == MAP_FAILED ? nullptr : static_cast<char *>(reserved);
}

// `ulimit -v` counts reserved addresses too. Under it, a range is left unmapped in the middle of the widest gap, with a
// page at each end as a mark. The kernel hands out addresses from a gap's ends, and the limit stops it terabytes short.
static char *markUnusedAddresses(Size bytes) {
  Size gap = 0, middle = 0;
  FILE *maps = fopen("/proc/self/maps", "re");
  for (Size previous = 0, begin, end; maps && fscanf(maps, "%lx-%lx%*[^\n]", &begin, &end) == 2 && begin >> 56 == 0; previous = end) {
    if (begin - previous > gap) gap = begin - previous, middle = previous + gap / 2;
  }
  if (maps) fclose(maps);
  char *first = reinterpret_cast<char *>(middle / HugePageBytes * HugePageBytes), *last = first + bytes - getpagesize();
  const bool isMarked = gap / 8 > bytes && reserveAddresses(first, 1, 0) == first && reserveAddresses(last, 1, 0) == last;
  return isMarked ? first : nullptr;
}

AddressRange::AddressRange(Size wanted) : bytes(divideUp(wanted, HugePageBytes) * HugePageBytes) {
  rlimit most;
  isReserved = getrlimit(RLIMIT_AS, &most) != 0 || most.rlim_cur == RLIM_INFINITY;
  outer = isReserved ? reserveAddresses(nullptr, bytes + 2 * HugePageBytes, 0) : markUnusedAddresses(bytes + 2 * HugePageBytes);
  if (!outer) fail("its %lu bytes are more than this process has addresses for", wanted);
  begin = outer + HugePageBytes - reinterpret_cast<Size>(outer) % HugePageBytes;
}

AddressRange::~AddressRange() { munmap(outer, bytes + 2 * HugePageBytes); }

void AddressRange::vacate(Size offset, Size count) const {
  if (isReserved) reserveAddresses(begin + offset, count, MAP_FIXED);
  else munmap(begin + offset, count);
}

static struct {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  int users = 0;
  bool (*resolve)(const void *) = nullptr;
  struct sigaction hosts = {};
} handling;

static void onFault(int number, siginfo_t *fault, void *context) {
  const int hostsError = errno;
  const bool wasSent = fault->si_code <= 0, isResolved = !wasSent && handling.resolve(fault->si_addr);
  errno = hostsError;
  if (isResolved) return;
  const struct sigaction &hosts = handling.hosts;
  if (hosts.sa_handler != SIG_DFL && hosts.sa_handler != SIG_IGN) {
    return hosts.sa_flags & SA_SIGINFO ? hosts.sa_sigaction(number, fault, context) : hosts.sa_handler(number);
  }
  // A real fault happens again on return, and then ends the process with a core dump that shows its cause.
  signal(number, SIG_DFL);
  if (wasSent) raise(number);
}

static bool isHandling() {
  struct sigaction current;
  return sigaction(SIGSEGV, nullptr, &current) == 0 && current.sa_sigaction == onFault;
}

FaultHandler::FaultHandler(bool (*resolve)(const void *)) {
  // The host's other threads keep their signal stacks, but this one's may be too small to decode a chunk on.
  stack_t none = {};
  none.ss_flags = SS_DISABLE;
  sigaltstack(&none, &hostStack);
  struct sigaction action = {};
  sigaddset(&action.sa_mask, SIGSEGV);
  pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, &hostMask);

  Locked locked(handling.mutex);
  handling.users++;
  if (isHandling()) return;
  handling.resolve = resolve;
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigaction(SIGSEGV, &action, &handling.hosts);
}

FaultHandler::~FaultHandler() {
  pthread_sigmask(SIG_SETMASK, &hostMask, nullptr);
  sigaltstack(&hostStack, nullptr);
  Locked locked(handling.mutex);
  // A handler that the host has installed meanwhile stays.
  if (--handling.users == 0 && isHandling()) sigaction(SIGSEGV, &handling.hosts, nullptr);
}

}  // namespace dd
