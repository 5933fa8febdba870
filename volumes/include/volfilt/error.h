#pragma once

#include <stdexcept>

namespace volfilt {

/// The base of all that volfilt throws. `what()` is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A parameter, kernel or view that makes no sense.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A volume that a step cannot work on, such as an empty mask or a constant image.
class UnfitData : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// The GPU that was asked for is missing, or a CUDA call failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The work does not fit in the memory of the host or of the GPU.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The progress callback asked to stop.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace volfilt
