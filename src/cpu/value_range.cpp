#include <limits>
#include <mutex>

#include "cpu/convert.h"
#include "cpu/filters.h"
#include "cpu/tiling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/value_range.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// For `visit_type`. A lambda would not get this target's attributes from every compiler.
struct RunScanner {
  const void* first;
  std::int64_t count;

  template <class T>
  ValueRange operator()(T /*zero*/) const {
    const T* const voxels = static_cast<const T*>(first);
    if constexpr (std::is_integral_v<T>) {
      T least = voxels[0];
      T greatest = voxels[0];
      for (std::int64_t x = 0; x < count; ++x) {
        const T value = voxels[x];  // With `std::min` on the array, GCC 12 makes no vectors.
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
      }
      return {static_cast<double>(least), static_cast<double>(greatest)};
    } else {
      const hn::ScalableTag<T> wide;
      const std::int64_t body = count - count % hn::MaxLanes(wide);
      ValueRange range = scan(wide, voxels, body);
      range.include(scan(hn::CappedTag<T, 1>{}, voxels + body, count - body));
      return range;
    }
  }

  template <class Tag, class T>
  static ValueRange scan(Tag tag, const T* voxels, std::int64_t count) {
    auto least = hn::Set(tag, std::numeric_limits<T>::infinity());
    auto greatest = hn::Neg(least);
    auto nan = hn::FirstN(tag, 0);
    for (std::int64_t x = 0; x < count; x += hn::MaxLanes(tag)) {
      const auto value = hn::LoadU(tag, voxels + x);
      const auto is_nan = hn::IsNaN(value);
      nan = hn::Or(nan, is_nan);
      if (HWY_LIKELY(hn::AllFalse(tag, is_nan))) {
        least = hn::Min(least, value);
        greatest = hn::Max(greatest, value);
      } else {
        least = hn::Min(least, hn::IfThenElse(is_nan, least, value));
        greatest = hn::Max(greatest, hn::IfThenElse(is_nan, greatest, value));
      }
    }
    return {hn::GetLane(hn::MinOfLanes(tag, least)), hn::GetLane(hn::MaxOfLanes(tag, greatest)),
            !hn::AllFalse(tag, nan)};
  }
};

ValueRange range_of_run(VoxelType type, const void* first, std::int64_t count) {
  return visit_type(type, RunScanner{first, count});
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(range_of_run);

ValueRange value_range(const ConstView& volume) {
  ValueRange total;
  std::mutex mutex;
  share_stretches(volume.box, unbroken_voxels(volume), [&](const Stretches& share) {
    ValueRange range;
    if (is_half(volume.type)) {
      const Conversion widen(volume.type, VoxelType::Float32);
      std::array<float, 1024> values;
      share.for_each(values.size(), [&](Index3 first, std::int64_t count) {
        widen(volume.address_of(first), values.data(), count);
        range.include(HWY_DYNAMIC_DISPATCH(range_of_run)(VoxelType::Float32, values.data(), count));
      });
    } else {
      share.for_each([&](Index3 first, std::int64_t count) {
        range.include(
            HWY_DYNAMIC_DISPATCH(range_of_run)(volume.type, volume.address_of(first), count));
      });
    }
    const std::lock_guard lock(mutex);
    total.include(range);
  });
  return total;
}

}  // namespace volfilt::cpu
#endif
