#pragma once

#include "volfilt/detail/formulas.h"
#include "volfilt/operations/linear.h"

namespace volfilt::detail {

enum class Saturation { Ignore, Count };

/// The primitive that does all of a `Separable` or a `MaskedBlur` in one pass over memory, in
/// float32, between views of that or of narrower types. An executor says which it can.
struct FusedBlur {
  Separable separable;
  Saturation saturation = Saturation::Ignore;
  Presence presence = {};
  ConstView mask = {};  ///< If `presence` has one. It is uint8, and has the input's box.

  bool is_normalised() const { return presence.has_mask || presence.ignore_nan; }
};

}  // namespace volfilt::detail
