#pragma once

#include <optional>

#include "volfilt/detail/rearrange.h"
#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// The operation that crops, pads, flips and permutes. It interpolates nothing.
struct Regrid {
  Rearrange move;
  Index3 size;
  bool fill_fits = true;  ///< Whether the input's type holds it.

  /// One move that does this and then `next`, if `next` reads nothing beyond a face.
  std::optional<Regrid> then(const Regrid& next) const;

  void validate() const;
  Reach reach() const { return {}; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

}  // namespace volfilt::detail
