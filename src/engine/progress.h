#pragma once

#include <algorithm>
#include <functional>
#include <memory>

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

  bool is_followed() const { return static_cast<bool>(*callback_); }

  /// Throws `Cancelled` if the caller asks to stop. What it is told never goes back.
  void report(double fraction) const {
    *furthest_ = std::max(*furthest_, overall(fraction));
    if (is_followed() && !(*callback_)(*furthest_)) throw Cancelled();
  }

 private:
  double overall(double fraction) const { return first_ * (1 - fraction) + last_ * fraction; }

  const std::function<bool(double)>* callback_;
  std::shared_ptr<double> furthest_ = std::make_shared<double>(0);
  double first_ = 0;
  double last_ = 1;
};

}  // namespace volfilt::engine
