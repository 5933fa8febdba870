// Control of the environment.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace volfilt::frozen {

/// Sets `VOLFILT_DEVICE` for as long as it lives.
class DeviceVariable {
 public:
  explicit DeviceVariable(const char* value) {
    if (const char* before = std::getenv(kName)) before_ = before;
    ::setenv(kName, value, 1);
  }
  DeviceVariable(const DeviceVariable&) = delete;
  DeviceVariable& operator=(const DeviceVariable&) = delete;
  ~DeviceVariable() { before_ ? ::setenv(kName, before_->c_str(), 1) : ::unsetenv(kName); }

 private:
  static constexpr const char* kName = "VOLFILT_DEVICE";
  std::optional<std::string> before_;
};

}  // namespace volfilt::frozen
