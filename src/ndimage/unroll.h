#pragma once

/// For a short loop over values that must stay in registers, on the host or on a device.
#if defined(__CUDA_ARCH__)
#define VOLFILT_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define VOLFILT_UNROLL
#else
#define VOLFILT_UNROLL _Pragma("GCC unroll 16")
#endif
