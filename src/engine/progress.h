#pragma once

#include <functional>

#include "volfilt/error.h"

namespace volfilt::engine {

/// One piece of work's share of a run's progress.
class Progress {
 public:
  explicit Progress(const std::function<bool(double)>& callback) : callback_(&callback) {}

  /// The share that runs from `first` to `last` of this one.
  Progress part(double first, double last) const {
    Progress result = *this;
    result.first_ = overall(first);
    result.last_ = overall(last);
    return result;
  }

  /// Throws `Cancelled` if the caller asks to stop.
  void report(double fraction) const {
    if (*callback_ && !(*callback_)(overall(fraction))) throw Cancelled();
  }

 private:
  double overall(double fraction) const { return first_ * (1 - fraction) + last_ * fraction; }

  const std::function<bool(double)>* callback_;
  double first_ = 0;
  double last_ = 1;
};

}  // namespace volfilt::engine
