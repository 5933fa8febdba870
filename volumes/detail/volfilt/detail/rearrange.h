#pragma once

#include "volfilt/boundary.h"
#include "volfilt/lattice.h"
#include "volfilt/view.h"

namespace volfilt::detail {

/// The primitive that moves voxels of any type. Each output voxel takes the input's at
/// `to_input(its index)`. The input view need hold only the `source_of` the output.
struct Rearrange {
  Box volume;  ///< The boundary rule applies at its faces.
  Boundary boundary = Boundary::Zero;
  double fill = 0;  ///< In place of the zero rule's 0.
  Lattice to_input = {};

  /// One axis of the output, as offsets in an input view.
  struct Line {
    /// No sum of three offsets is above 0 with this among them.
    static constexpr std::int64_t kFilled = -(std::int64_t{1} << 61);

    int first;  ///< Counted from the volume's face, like `skipped`.
    int step;
    int size;
    int skipped;  ///< The voxels before the view's first.
    std::int64_t pitch;
    Boundary boundary;

    /// Of the voxel that the output's `i`-th takes.
    constexpr std::int64_t offset(int i) const {
      const int index = source_index(first + step * i, size, boundary);
      return index < 0 ? kFilled : (index - skipped) * pitch;
    }
  };

  std::array<Line, 3> lines(const ConstView& input, const Box& output) const;

  /// Never empty.
  Box source_of(const Box& region) const;
};

}  // namespace volfilt::detail
