#pragma once

// Arrays of vectors stay in registers only if the loops over them are unrolled.
#define VOLFILT_UNROLL _Pragma("GCC unroll 4")
