// The errors for a driver or a GPU that does not fit the toolkit that built the program. Each names a remedy.
#ifndef DD_GPU_HOST_CUDA_MISMATCH_H
#define DD_GPU_HOST_CUDA_MISMATCH_H

namespace dd {

// For a driver of an older major version than the toolkit, on which CUDA does not start at all.
[[noreturn]] void failForOldDriver();

// Fails if the status says that the driver cannot load the program's code on this device. It may be a CUresult or a
// cudaError_t, which use the same numbers.
void failIfMismatched(int status, const char *deviceName, int device);

}  // namespace dd

#endif
