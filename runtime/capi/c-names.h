// The names that a library's prototypes use, for description.cpp, which includes neither standard headers nor Teem's.
#ifndef DD_CAPI_C_NAMES_H
#define DD_CAPI_C_NAMES_H

#define DD_EXPORT extern "C" __attribute__((visibility("default")))

typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __SIZE_TYPE__ size_t;
typedef void Nrrd;

#endif
