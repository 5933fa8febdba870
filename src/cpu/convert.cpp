#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <type_traits>

#include "cpu/convert_vectors.h"
#include "cpu/filters.h"
#include "volfilt/detail/convert_voxel.h"

namespace volfilt::cpu {
namespace {

constexpr std::int64_t kVoxelsPerTask = 1 << 14;

template <class To, class From>
std::int64_t convert_each(const void* input, void* output, std::int64_t count) {
  std::int64_t saturated = 0;
  if constexpr (std::is_same_v<To, From>) {
    std::memmove(output, input, count * sizeof(To));
  } else {
    for (std::int64_t x = 0; x < count; ++x) {
      const auto converted = detail::convert_voxel<To>(static_cast<const From*>(input)[x]);
      static_cast<To*>(output)[x] = converted.value;
      saturated += converted.saturated ? 1 : 0;
    }
  }
  return saturated;
}

ConvertVoxels plain_conversion(VoxelType from, VoxelType to) {
  return visit_type(from, [to](auto input) {
    return visit_type(to, [](auto output) -> ConvertVoxels {
      return convert_each<decltype(output), decltype(input)>;
    });
  });
}

/// How many voxels follow each other with no gap: a row's, a slice's or all.
std::int64_t unbroken_voxels(const ConstView& view) {
  const Index3 size = view.box.size;
  if (view.is_packed()) return size.product();
  return view.row_pitch == size.x ? size.x * size.y : size.x;
}

}  // namespace

std::int64_t convert(const ConstView& input, const View& output) {
  const Box& box = output.box;
  if (box.empty()) return 0;
  const std::int64_t unbroken =
      std::min(unbroken_voxels(input.cropped(box)), unbroken_voxels(output));
  const ConvertVoxels plain = plain_conversion(input.type, output.type);
  const ConvertVoxels vectors =
      input.type == output.type ? nullptr : vector_conversion(input.type, output.type);

  std::atomic<std::int64_t> total{0};
  using Range = tbb::blocked_range<std::int64_t>;
  tbb::parallel_for(Range(0, box.voxels(), kVoxelsPerTask), [&](const Range& range) {
    std::int64_t saturated = 0;
    for (std::int64_t voxel = range.begin(); voxel < range.end();) {
      const std::int64_t row = voxel / box.size.x;
      const Index3 at = box.begin + Index3{voxel % box.size.x, row % box.size.y, row / box.size.y};
      std::int64_t count = std::min(unbroken - voxel % unbroken, range.end() - voxel);
      const bool in_vectors = vectors != nullptr && count >= kVectorVoxels;
      if (in_vectors) count -= count % kVectorVoxels;
      saturated +=
          (in_vectors ? vectors : plain)(input.address_of(at), output.address_of(at), count);
      voxel += count;
    }
    total += saturated;
  });
  return total;
}

}  // namespace volfilt::cpu
