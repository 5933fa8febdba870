#include <algorithm>
#include <atomic>
#include <cstring>
#include <type_traits>

#include "cpu/convert_vectors.h"
#include "cpu/filters.h"
#include "cpu/tiling.h"
#include "volfilt/detail/convert_voxel.h"

namespace volfilt::cpu {
namespace {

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
  share_stretches(box, unbroken, [&](const Stretches& share) {
    std::int64_t saturated = 0;
    share.for_each([&](Index3 at, std::int64_t count) {
      const std::int64_t body = vectors != nullptr ? count - count % kVectorVoxels : 0;
      const Index3 tail = at + Index3{body, 0, 0};
      if (body > 0) saturated += vectors(input.address_of(at), output.address_of(at), body);
      saturated += plain(input.address_of(tail), output.address_of(tail), count - body);
    });
    total += saturated;
  });
  return total;
}

}  // namespace volfilt::cpu
