#pragma once

// Debian's ITK knows only the compiler that built it, and stops clang-tidy with "Unsupported
// compiler". Its check has an include guard, so it is enough to pass it once, posing as GCC.
#if defined(__clang__) && __has_include(<itk_compiler_detection.h>)
#pragma clang system_header
#pragma push_macro("__clang__")
#pragma push_macro("__GNUC__")
#undef __clang__
#undef __GNUC__
#define __GNUC__ 12
#include <itk_compiler_detection.h>
#pragma pop_macro("__GNUC__")
#pragma pop_macro("__clang__")
#endif
