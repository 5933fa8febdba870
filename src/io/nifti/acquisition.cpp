#include "io/nifti/acquisition.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace volfilt::io::nifti {
namespace {

/// The lowest of the two bits in `dim_info` that hold each axis, counted from 1.
enum Role { Frequency = 0, Phase = 2, Slice = 4 };
/// The values of `slice_code`.
enum Order { Unknown, Rising, Falling, EvensRising, EvensFalling, OddsRising, OddsFalling };

bool is_zero(double voxels) {
  return std::abs(voxels) < 1e-6;
}

std::optional<int> axis_of(const Header& header, Role role) {
  const auto number = static_cast<int>(header.dim_info >> role & 3);
  return number == 0 ? std::nullopt : std::optional(number - 1);
}

/// The one new axis along which the stored one's index changes, and no other index does.
std::optional<int> successor_of(int stored_axis, const AffineMap& to_stored) {
  const auto is_alone = [](const PerAxis& steps, int axis) {
    return is_zero(steps[(axis + 1) % 3]) && is_zero(steps[(axis + 2) % 3]);
  };
  for (int axis = 0; axis < 3; ++axis) {
    if (is_alone(to_stored.rows[stored_axis], axis) &&
        is_alone(to_stored.axes()[axis], stored_axis)) {
      return axis;
    }
  }
  return std::nullopt;
}

/// The slices from `first` to `last` were taken in this order. The others have no time.
struct Timing {
  std::int64_t order = Unknown;
  std::int64_t first = 0;
  std::int64_t last = 0;

  bool falls() const { return order % 2 == 0; }
  std::int64_t mirrored_order() const { return falls() ? order - 1 : order + 1; }

  /// How many slices were taken before this one.
  std::int64_t turn_of(std::int64_t slice) const {
    const std::int64_t place = falls() ? last - slice : slice - first;
    if (order <= Falling) return place;
    const std::int64_t count = last - first + 1;
    const bool odd = place % 2 == 1;
    if (order <= EvensFalling) return place / 2 + (odd ? (count + 1) / 2 : 0);
    return place / 2 + (odd ? 0 : count / 2);
  }
};

std::optional<Timing> stored_timing(const Header& header, int axis) {
  const std::int64_t slices = header.grid_size()[axis];
  const Timing timing{header.slice_code, header.slice_start,
                      header.slice_end == 0 ? slices - 1 : header.slice_end};
  const bool known = timing.order >= Rising && timing.order <= OddsFalling;
  const bool fits = timing.first >= 0 && timing.first < timing.last && timing.last < slices;
  return known && fits ? std::optional(timing) : std::nullopt;
}

/// For `slices` slices that lie at the stored indices `start`, `start + step` and so on. Unset
/// unless each keeps its time.
std::optional<Timing> moved(const Timing& stored, std::int64_t slices, double start, double step) {
  const bool whole = is_zero(std::abs(step) - 1) && is_zero(start - std::round(start));
  if (!whole || std::abs(start) > 0x1p53) return std::nullopt;
  const std::int64_t offset = std::llround(start);
  const bool flipped = step < 0;
  const std::int64_t first = flipped ? offset - stored.last : stored.first - offset;
  const Timing timing{flipped ? stored.mirrored_order() : stored.order,
                      std::max<std::int64_t>(first, 0),
                      std::min(first + stored.last - stored.first, slices - 1)};
  if (timing.first >= timing.last) return std::nullopt;  // NIfTI times two slices or more.
  for (std::int64_t slice = timing.first; slice <= timing.last; ++slice) {
    const std::int64_t stored_slice = flipped ? offset - slice : offset + slice;
    if (timing.turn_of(slice) != stored.turn_of(stored_slice)) return std::nullopt;
  }
  return timing;
}

std::optional<Timing> regridded_timing(const Header& header, Index3 size,
                                       const AffineMap& to_stored) {
  // Tools take slices to lie along z where the header names no axis, so there they must stay.
  const std::optional<int> named = axis_of(header, Slice);
  const int stored_axis = named.value_or(2);
  const std::optional<int> axis = successor_of(stored_axis, to_stored);
  const std::optional<Timing> stored = stored_timing(header, stored_axis);
  if (!stored || !axis || (!named && *axis != stored_axis)) return std::nullopt;
  return moved(*stored, size[*axis], to_stored.shift[stored_axis],
               to_stored.rows[stored_axis][*axis]);
}

}  // namespace

void regrid_acquisition(Header& header, Index3 size, const AffineMap& to_stored) {
  const Timing timing = regridded_timing(header, size, to_stored).value_or(Timing{});
  // With no order, the duration gives no slice a time, and so none a wrong one.
  if (timing.order == Unknown && header.slice_code != Unknown) header.slice_duration = 0;
  header.slice_code = timing.order;
  header.slice_start = timing.first;
  header.slice_end = timing.last;

  std::int64_t dim_info = 0;
  for (const Role role : {Frequency, Phase, Slice}) {
    const std::optional<int> stored_axis = axis_of(header, role);
    if (stored_axis) dim_info |= (successor_of(*stored_axis, to_stored).value_or(-1) + 1) << role;
  }
  header.dim_info = dim_info;
}

void clear_acquisition(Header& header) {
  header.dim_info = header.slice_code = header.slice_start = header.slice_end = 0;
  header.slice_duration = 0;
}

}  // namespace volfilt::io::nifti
