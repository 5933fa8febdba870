#pragma once

#include <string>
#include <vector>

#include "volfilt/detail/any_operation.h"
#include "volfilt/run.h"

namespace volfilt::engine {

/// Follows the input's values through a chain, to say which of them a step is not meant for.
class InputCheck {
 public:
  /// Takes the chain's operations in order.
  void add(const std::string& step, const detail::Traits& traits);

  /// Whether an input of this type could give cause for a warning.
  bool needs_range(VoxelType type) const;

  /// Whether labels would give cause for one.
  bool minds_labels() const { return !on_labels_.empty(); }

  /// For a run with `RunOptions::check_input`. Each is a line about "it", the input.
  std::vector<std::string> warnings(const RunReport& report) const;

 private:
  void follow_nan(const std::string& step, detail::Nan nan);

  // What earlier steps have done.
  detail::Nan spread_ = detail::Nan::Stays;
  bool thinned_ = false;
  bool has_new_values_ = false;
  std::string first_to_mix_;  ///< The step that made them.
  bool has_new_range_ = false;
  bool is_mask_ = false;

  // Each is empty if no step minds.
  std::string on_nan_;
  std::string on_infinity_;
  std::string on_labels_;
  std::string counting_step_;
  double least_peak_ = 0;
};

}  // namespace volfilt::engine
