#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

namespace volfilt::factory {

/// The values of `VOLFILT_ITK_LOG`. Each includes those before it.
enum class Log { Faults, Runs, Classes };

inline void log(Log level, const std::string& line) {
  const char* wanted = std::getenv("VOLFILT_ITK_LOG");
  const long most = wanted == nullptr ? 0 : std::strtol(wanted, nullptr, 10);
  if (static_cast<long>(level) <= most) std::fprintf(stderr, "volfilt: %s\n", line.c_str());
}

}  // namespace volfilt::factory
