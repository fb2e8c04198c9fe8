// Puts a handler for SIGINT in front of the host's, for the length of one call.
#include "module/interrupts.h"

#include <sched.h>
#include <signal.h>

namespace dd {

static Run *interruptible;
static long signalsLeft;
static struct sigaction hostAction;
// A handler on another thread may still hold the run when its call returns.
static int runningHandlers;

static void cancelAndPassOn(int signal, siginfo_t *facts, void *context) {
  __atomic_add_fetch(&runningHandlers, 1, __ATOMIC_SEQ_CST);
  // The host hears of the signal first, so that it knows why the run was cancelled.
  if (hostAction.sa_flags & SA_SIGINFO) hostAction.sa_sigaction(signal, facts, context);
  else hostAction.sa_handler(signal);
  Run *run = __atomic_load_n(&interruptible, __ATOMIC_SEQ_CST);
  if (run && __atomic_sub_fetch(&signalsLeft, 1, __ATOMIC_SEQ_CST) <= 0) run->cancel();
  __atomic_sub_fetch(&runningHandlers, 1, __ATOMIC_SEQ_CST);
}

CancelOnInterrupt::CancelOnInterrupt(Run &run, unsigned signals) {
  Run *none = nullptr;
  if (!signals || !__atomic_compare_exchange_n(&interruptible, &none, &run, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) return;
  __atomic_store_n(&signalsLeft, signals, __ATOMIC_SEQ_CST);
  sigaction(SIGINT, nullptr, &hostAction);
  struct sigaction own = hostAction;
  own.sa_flags |= SA_SIGINFO;
  own.sa_sigaction = cancelAndPassOn;
  const bool hasHandler = hostAction.sa_handler != SIG_DFL && hostAction.sa_handler != SIG_IGN;
  isInstalled = hasHandler && sigaction(SIGINT, &own, nullptr) == 0;
  if (!isInstalled) __atomic_store_n(&interruptible, nullptr, __ATOMIC_SEQ_CST);
}

CancelOnInterrupt::~CancelOnInterrupt() {
  if (!isInstalled) return;
  sigaction(SIGINT, &hostAction, nullptr);
  __atomic_store_n(&interruptible, nullptr, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(&runningHandlers, __ATOMIC_SEQ_CST) > 0) sched_yield();
}

}  // namespace dd
