#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <mutex>

#include "cpu/filters.h"
#include "cpu/tiling.h"

namespace volfilt::cpu {
namespace {

/// Of the voxels above 0.
struct Census {
  ValueRange labels;
  std::int64_t voxels = 0;
  std::int64_t borders = 0;  ///< Those whose next along x is another label.

  void include(const Census& other) {
    labels.include(other.labels);
    voxels += other.voxels;
    borders += other.borders;
  }
};

template <class T>
bool are_whole(const T* row, std::int64_t count) {
  if constexpr (std::is_integral_v<T>) return true;
  return std::none_of(row, row + count, [](T value) { return value > std::floor(value); });
}

/// With no branch, these loops vectorise.
template <class T>
Census census_of(const T* row, std::int64_t count) {
  constexpr T kNone = std::numeric_limits<T>::max();
  T least = kNone;
  T greatest = 0;
  int voxels = 0;
  int borders = 0;
  for (std::int64_t x = 0; x < count; ++x) {
    least = std::min(least, row[x] > 0 ? row[x] : kNone);
    greatest = std::max(greatest, row[x]);
    voxels += row[x] > 0;
  }
  if (voxels == 0) return {};
  for (std::int64_t x = 1; x < count; ++x) {
    borders += (row[x - 1] > 0) & (row[x] > 0) & (row[x - 1] != row[x]);
  }
  return {{static_cast<double>(least), static_cast<double>(greatest)}, voxels, borders};
}

template <class T>
bool has_labels(const ConstView& volume) {
  Census total;
  std::mutex mutex;
  std::atomic<bool> whole = true;
  share_stretches(volume.box, volume.box.size.x, [&](const Stretches& share) {
    Census census;
    share.for_each([&](Index3 first, std::int64_t count) {
      if (!whole) return;
      if (!are_whole(volume.at<T>(first), count)) whole = false;
      census.include(census_of(volume.at<T>(first), count));
    });
    const std::lock_guard lock(mutex);
    total.include(census);
  });
  return whole && total.labels.least < total.labels.greatest && 2 * total.borders <= total.voxels;
}

}  // namespace

bool looks_like_labels(const ConstView& volume) {
  return visit_type(volume.type, [&](auto zero) { return has_labels<decltype(zero)>(volume); });
}

}  // namespace volfilt::cpu
