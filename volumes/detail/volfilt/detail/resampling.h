#pragma once

#include "volfilt/detail/draft.h"
#include "volfilt/detail/route.h"

// What `resample`, `warp` and ITK's class share: new grids, routes to the input, and the operations
// that interpolate at their end.
namespace volfilt::detail {

/// The grid of a step's result.
struct OutputGrid {
  Index3 size;
  AffineMap to_input = {};  ///< From its indices to those of the step's input.

  /// With the same outer faces.
  static OutputGrid of_size(Index3 input, Index3 size);
  /// With the same centre. An axis whose spacing is unset stays as it is.
  static OutputGrid of_spacing(const recipes::Grid& input,
                               const std::array<std::optional<double>, 3>& spacing);
  static OutputGrid like(const GridImage& other, Draft& draft);
};

/// From a grid through some transforms to the draft's image. A fault throws `UnfitData`.
Route route_through(const Transforms& transforms, const OutputGrid& grid, Draft& draft);

/// The same for one field, whose nearest vector applies beyond its faces.
Route route_by(const FieldImage& field, const OutputGrid& grid, Draft& draft);

/// The one that undoes it. Throws `UnfitData` if it is singular.
AffineTransform inverse_of(const AffineTransform& transform);

struct Resampling {
  OutputGrid grid;
  Route route;
  std::optional<Interpolation> interpolation = {};  ///< Unset, it follows the values' meaning.
  double fill = 0;
  Boundary boundary = Boundary::Clamp;
  bool antialias = false;
  bool may_be_default = !interpolation;  ///< Then an input that looks like labels gets a warning.

  void add_to(Draft& draft) const;
};

}  // namespace volfilt::detail
