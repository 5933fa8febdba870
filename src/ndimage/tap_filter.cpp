#include "ndimage/tap_filter.h"

#include <algorithm>

#include "ndimage/kernels.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::ndimage {

using namespace detail;

bool TapFilter::is_flat() const {
  return std::all_of(taps.begin(), taps.end(), [](const Tap& tap) { return tap.weight == 0; });
}

Box TapFilter::bounds() const {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    std::int64_t least = 0;
    std::int64_t most = 0;
    for (const Tap& tap : taps) {
      const std::int64_t opposite = is_paired() ? 2 * taps[0].offset[axis] - tap.offset[axis] : 0;
      least = std::min({least, tap.offset[axis], opposite});
      most = std::max({most, tap.offset[axis], opposite});
    }
    box = box.with_range(axis, least, most + 1);
  }
  return box;
}

VoxelType TapFilter::arithmetic(VoxelType input) const {
  const bool is_exact = selects() && is_flat() && static_cast<float>(fill) == fill;
  if (is_exact) return arithmetic_type(input, input);
  const bool may_wrap = selects() && is_integer(input);
  return is_integer(result) || may_wrap ? VoxelType::Float64 : arithmetic_type(input, result);
}

void TapFilter::validate() const {
  constexpr std::int64_t kMostVoxels = 1 << 21;
  if (taps.empty()) throw InvalidArgument("the window is empty");
  if (bounds().voxels() > kMostVoxels)
    throw InvalidArgument(text("the window spans over ", kMostVoxels, " voxels"));
}

Reach TapFilter::reach() const {
  const Box box = bounds();
  Index3 halo;
  for (int axis = 0; axis < 3; ++axis) halo[axis] = std::max(-box.begin[axis], box.end()[axis] - 1);
  return {halo, boundary == Boundary::Wrap};
}

std::string TapFilter::describe() const {
  return text(selects() ? "extreme" : "sum", " of ", taps.size(), " taps, as ", to_string(result));
}

Traits TapFilter::traits() const {
  return {Values::Mixes,      Types::any(result),
          Nan::SpreadsNearby, {1, 20 + 4.0 * static_cast<double>(taps.size())},
          Cut::anywhere(),    Expects::anything()};
}

void TapFilter::enqueue(const Task& task) const {
  task.filter_in_pieces(guest_of(*this), traits().effort.fmas);
}

}  // namespace volfilt::ndimage
