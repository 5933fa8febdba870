#pragma once

#include <string>

#include "volfilt/operations.h"
#include "volfilt/view.h"

namespace volfilt::cli {

/// Follows a NaN of the input through a chain, to name the step that spreads it furthest.
class NanWarning {
 public:
  enum class Spread { None, Neighbours, Volume };

  /// Takes the chain's operations in order.
  void add(const std::string& step, const Operation& operation);

  /// Empty if no step spreads it.
  const std::string& text() const { return text_; }

  /// The same for infinity, which `--ignore-nan` does not hold back.
  const std::string& infinity_text() const { return infinity_text_; }

 private:
  Spread spread_ = Spread::None;
  bool thinned_ = false;  ///< An earlier step removes some NaN.
  std::string text_;
  std::string infinity_text_;
};

struct NotFinite {
  bool nan = false;
  bool infinity = false;
};

/// For a packed frame. It runs at the speed of memory, and reads no integers.
NotFinite find_not_finite(const ConstView& frame);

}  // namespace volfilt::cli
