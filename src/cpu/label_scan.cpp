#include <algorithm>
#include <atomic>
#include <cmath>

#include "cpu/filters.h"
#include "cpu/tiling.h"
#include "volfilt/detail/convert_voxel.h"

namespace volfilt::cpu {
namespace {

/// Enough to tell a scan from labels.
constexpr std::int64_t kSampleVoxels = 1 << 15;

/// Networks are trained with this for voxels to ignore.
constexpr double kLeastLabel = -1;

using Rows = std::vector<std::vector<double>>;

/// Runs along x, spread evenly over the frames.
Rows sample_of(const std::vector<ConstView>& frames) {
  const Box& box = frames[0].box;
  const std::int64_t width = std::min(box.size.x, kSampleVoxels);
  const std::int64_t per_frame = box.size.y * box.size.z;
  const std::int64_t all = per_frame * static_cast<std::int64_t>(frames.size());
  Rows rows(std::min(all, kSampleVoxels / width));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    // The golden ratio keeps the rows out of step with the slices.
    const double place = std::fmod(0.6180339887498949 * static_cast<double>(i), 1);
    const auto row = static_cast<std::int64_t>(std::size_t(all) == rows.size()
                                                   ? static_cast<double>(i)
                                                   : place * static_cast<double>(all));
    const ConstView& frame = frames[row / per_frame];
    const Index3 first = box.begin + Index3{0, row % box.size.y, row % per_frame / box.size.y};
    visit_type(frame.type, [&](auto zero) {
      const auto* voxels = frame.at<decltype(zero)>(first);
      rows[i].assign(voxels, voxels + width);
    });
  }
  return rows;
}

/// Whether it holds a value that no label has, or most voxels differ from the next. The least value
/// is left out, as a scan's background may be constant too.
bool looks_like_a_scan(const Rows& rows) {
  double background = ValueRange::kInfinity;
  for (const std::vector<double>& row : rows) {
    for (const double value : row) {
      if (value < kLeastLabel || value > std::floor(value)) return true;
      background = std::min(background, value);
    }
  }
  std::int64_t voxels = 0;
  std::int64_t borders = 0;
  for (const std::vector<double>& row : rows) {
    for (std::size_t x = 0; x < row.size(); ++x) {
      if (!(row[x] > background)) continue;
      ++voxels;
      borders += x > 0 && row[x - 1] > background && row[x - 1] != row[x];
    }
  }
  return 2 * borders > voxels;
}

/// Whether any voxel lies between 0 and `greatest`.
template <class T>
bool has_lesser_label(const ConstView& frame, T greatest) {
  std::atomic<bool> found = false;
  share_stretches(frame.box, unbroken_voxels(frame), [&](const Stretches& share) {
    share.for_each([&](Index3 first, std::int64_t count) {
      const T* const voxels = frame.at<T>(first);
      const T limit = greatest;
      std::uint8_t any = 0;  // With no early exit, this vectorises.
      for (std::int64_t x = 0, end = found ? 0 : count; x < end; ++x)
        any |= (voxels[x] >= 1) & (voxels[x] < limit);
      if (any != 0) found = true;
    });
  });
  return found;
}

}  // namespace

bool looks_like_labels(const std::vector<ConstView>& frames) {
  if (is_half(frames[0].type) || looks_like_a_scan(sample_of(frames))) return false;
  ValueRange range;
  for (const ConstView& frame : frames) range.include(value_range(frame));
  if (range.least < kLeastLabel || range.greatest <= 1 || range.has_infinity()) return false;
  return std::any_of(frames.begin(), frames.end(), [&](const ConstView& frame) {
    return visit_type(frame.type, [&](auto zero) {
      return has_lesser_label(frame, detail::convert_voxel<decltype(zero)>(range.greatest).value);
    });
  });
}

}  // namespace volfilt::cpu
