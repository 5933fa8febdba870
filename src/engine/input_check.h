#pragma once

#include <string>
#include <vector>

#include "volfilt/run.h"

namespace volfilt::engine {

/// Follows the input's values through a chain, to say which of them a step is not meant for.
class InputCheck {
 public:
  /// How a remedy writes an option.
  enum class Spelling { CommandLine, Python };

  explicit InputCheck(Spelling spelling = Spelling::CommandLine) : spelling_(spelling) {}

  /// Takes the chain's operations in order.
  void add(const std::string& step, const Operation& operation);

  /// Whether an input of this type could give cause for a warning.
  bool needs_range(VoxelType type) const;

  /// Whether labels would give cause for one.
  bool minds_labels() const { return !on_labels_.empty(); }

  /// For a run with `RunOptions::check_input`. Each is a line about "it", the input.
  std::vector<std::string> warnings(const RunReport& report) const;

 private:
  enum class Spread { None, Neighbours, Volume };

  static Spread spread_by(const Operation& operation);
  void follow_nan(const std::string& step, const Operation& operation);
  const char* remedy(const std::string& step) const;

  Spelling spelling_;
  Spread spread_ = Spread::None;
  bool thinned_ = false;  ///< An earlier step removes some NaN.
  bool mixed_ = false;    ///< An earlier step makes new values.

  // Each is empty if no step minds.
  std::string on_nan_;
  std::string on_infinity_;
  std::string on_labels_;
  std::vector<double> deconvolution_gains_;
};

}  // namespace volfilt::engine
