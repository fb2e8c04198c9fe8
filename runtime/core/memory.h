// Owned memory. These few lines stand in for <vector> and <memory>, which would triple the runtime's compile time.
#ifndef DD_CORE_MEMORY_H
#define DD_CORE_MEMORY_H

#include "include/types.h"

namespace dd {

typedef dd_u64 Size;

// As realloc, but for `count` items, and it throws instead of giving null.
void *reallocate(void *memory, Size count, Size itemBytes);

// Gives the whole pages of a range back to the system. They stay usable, and their contents are lost.
void discardPages(void *memory, Size bytes);

template <class T> T lesser(T a, T b) { return b < a ? b : a; }
template <class T> T greater(T a, T b) { return a < b ? b : a; }
inline Size divideUp(Size a, Size b) { return (a + b - 1) / b; }

template <class T> void exchange(T &a, T &b) {
  T old = a;
  a = b;
  b = old;
}

struct NoCopy {
  NoCopy() = default;
  NoCopy(const NoCopy &) = delete;
  NoCopy &operator=(const NoCopy &) = delete;
};

// A growing array of plain data. New items are not initialised, so pages that are never written cost nothing.
template <class T> class List : NoCopy {
 public:
  List() = default;
  explicit List(Size count) { resize(count); }
  ~List() { __builtin_free(items); }

  Size size() const { return count; }
  T *data() const { return items; }
  T *begin() const { return items; }
  T *end() const { return items + count; }
  T &operator[](Size index) const { return items[index]; }

  void reserve(Size wanted) {
    if (wanted <= capacity) return;
    items = static_cast<T *>(reallocate(items, wanted, sizeof(T)));
    capacity = wanted;
  }
  void resize(Size wanted) {
    if (wanted > capacity) reserve(greater(wanted, capacity + capacity / 2));
    count = wanted;
  }
  void clear() { count = 0; }
  void fillBytes(int byte) {
    if (count > 0) __builtin_memset(static_cast<void *>(items), byte, count * sizeof(T));
  }
  // Adds room for `extra` items and gives the first.
  T *extend(Size extra) {
    resize(count + extra);
    return items + count - extra;
  }
  void push(T item) { *extend(1) = item; }
  void append(const T *more, Size extra) {
    if (extra > 0) __builtin_memcpy(extend(extra), more, extra * sizeof(T));
  }
  // These two keep the order of the other items.
  void insert(Size index, T item) {
    extend(1);
    __builtin_memmove(items + index + 1, items + index, (count - 1 - index) * sizeof(T));
    items[index] = item;
  }
  void remove(Size index) { __builtin_memmove(items + index, items + index + 1, (--count - index) * sizeof(T)); }
  void swap(List &other) {
    exchange(items, other.items);
    exchange(count, other.count);
    exchange(capacity, other.capacity);
  }
  // Hands the memory over to the caller, who frees it.
  T *release() {
    T *released = items;
    items = nullptr;
    count = capacity = 0;
    return released;
  }

 private:
  T *items = nullptr;
  Size count = 0, capacity = 0;
};

// One object from `new`, or none.
template <class T> class Owned : NoCopy {
 public:
  explicit Owned(T *object = nullptr) : object(object) {}
  ~Owned() { delete object; }

  void reset(T *other = nullptr) {
    delete object;
    object = other;
  }
  T *release() {
    T *released = object;
    object = nullptr;
    return released;
  }
  explicit operator bool() const { return object != nullptr; }
  T *operator->() const { return object; }
  T &operator*() const { return *object; }

 private:
  T *object;
};

// A fixed number of objects, each made by its default constructor.
template <class T> class Objects : NoCopy {
 public:
  explicit Objects(Size count) : items(new T[count]), count(count) {}
  ~Objects() { delete[] items; }

  Size size() const { return count; }
  T *begin() const { return items; }
  T *end() const { return items + count; }
  T &operator[](Size index) const { return items[index]; }

 private:
  T *items;
  Size count;
};

}  // namespace dd

#endif
