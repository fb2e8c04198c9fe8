// Operations on variables that threads share, all in one order.
#ifndef DD_CPU_ATOMICS_H
#define DD_CPU_ATOMICS_H

namespace dd {

template <class T> T load(const T &variable) { return __atomic_load_n(&variable, __ATOMIC_SEQ_CST); }
template <class T> void store(T &variable, T value) { __atomic_store_n(&variable, value, __ATOMIC_SEQ_CST); }
// Gives the sum.
template <class T> T add(T &variable, T more) { return __atomic_add_fetch(&variable, more, __ATOMIC_SEQ_CST); }
// Gives whether the variable had the expected value, and so has the new one.
template <class T> bool replace(T &variable, T expected, T value) {
  return __atomic_compare_exchange_n(&variable, &expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

// For a loop that waits. It leaves more of the core to a thread that shares it.
inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

}  // namespace dd

#endif
