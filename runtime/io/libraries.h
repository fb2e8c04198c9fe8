// The libraries that only some files need. Each is loaded when such a file is met, and its functions are declared
// where they are used. So a program builds without their headers, and starts without loading them.
#ifndef DD_IO_LIBRARIES_H
#define DD_IO_LIBRARIES_H

namespace dd {

struct Library {
  const char *name, *purpose;
  const char *files[2];  // the versions whose functions are as declared here
  const char *debian, *conda;
};

inline constexpr Library Zlib = {"zlib", "gzip", {"libz.so.1"}, "zlib1g", "libzlib"};
inline constexpr Library Libtiff = {"libtiff", "TIFF", {"libtiff.so.6", "libtiff.so.5"}, "libtiff6", "libtiff"};
inline constexpr Library Expat = {"Expat", ".vti and OME-TIFF", {"libexpat.so.1"}, "libexpat1", "libexpat"};
inline constexpr Library JsonC = {"json-c", "Zarr", {"libjson-c.so.5", "libjson-c.so.4"}, "libjson-c5", "json-c"};
inline constexpr Library Blosc = {"Blosc", "Blosc in Zarr", {"libblosc.so.1"}, "libblosc1", "blosc"};
inline constexpr Library Zstd = {"Zstandard", "zstd in Zarr", {"libzstd.so.1"}, "libzstd1", "zstd"};
inline constexpr Library Lz4 = {"LZ4", "LZ4 in Zarr and .vti", {"liblz4.so.1"}, "liblz4-1", "lz4-c"};
inline constexpr Library Lzma = {"liblzma", "LZMA in Zarr and .vti", {"liblzma.so.5"}, "liblzma5", "liblzma"};
inline constexpr Library Bzip2 = {"bzip2", "bzip2 in Zarr", {"libbz2.so.1", "libbz2.so.1.0"}, "libbz2-1.0", "bzip2"};
// `dbuild doctor` reports on these.
inline constexpr const Library *AllLibraries[] = {&Zlib, &Libtiff, &Expat, &JsonC, &Blosc, &Zstd, &Lz4, &Lzma, &Bzip2};

// Fails, naming the package, if the library is missing. A function that it lacks is null if it `isOptional`.
void *findFunction(const Library &library, const char *name, bool isOptional = false);

// Is called like the function that it names.
template <class Signature> struct LibraryFunction {
  typedef Signature *Pointer;
  operator Pointer() {
    if (!__atomic_load_n(&address, __ATOMIC_ACQUIRE))
      __atomic_store_n(&address, findFunction(library, name), __ATOMIC_RELEASE);
    return reinterpret_cast<Pointer>(__atomic_load_n(&address, __ATOMIC_ACQUIRE));
  }

  const Library &library;
  const char *name;
  void *address = nullptr;
};

#define DD_IMPORT(library, name, ...) static LibraryFunction<__VA_ARGS__> name = {library, #name}

}  // namespace dd

#endif
