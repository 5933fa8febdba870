#pragma once

#include <chrono>
#include <exception>
#include <thread>

#include "bindings.h"

namespace volfilt::python {

/// Lets other Python threads run for as long as it lives. Unlike `nb::gil_scoped_release`, it does
/// not abort a process that exits meanwhile.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { take_back(); }

  /// Now and then lets Python's signal handlers run, and passes on what they raise.
  void check_signals() {
    if (Clock::now() < next_check_) return;
    take_back();
    const std::exception_ptr raised =
        PyErr_CheckSignals() == 0 ? nullptr : std::make_exception_ptr(nb::python_error());
    thread_ = PyEval_SaveThread();
    if (raised) std::rethrow_exception(raised);
    next_check_ = Clock::now() + kInterval;
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// Getting the GIL from a busy thread takes 5 ms.
  static constexpr std::chrono::milliseconds kInterval{100};

  void take_back() const {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      // Python is exiting and ends this daemon thread by unwinding it, which no destructor may
      // pass on. So wait for the exit, as Python itself does from 3.14.
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

  PyThreadState* thread_ = PyEval_SaveThread();
  Clock::time_point next_check_ = Clock::now() + kInterval;
};

}  // namespace volfilt::python
