#include "cpu/convert.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <type_traits>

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
  return detail::visit_stored_type(from, [to](auto input) {
    return detail::visit_stored_type(to, [](auto output) -> ConvertVoxels {
      return convert_each<decltype(output), decltype(input)>;
    });
  });
}

}  // namespace

Conversion::Conversion(VoxelType from, VoxelType to)
    : from_(from),
      to_(to),
      plain_(plain_conversion(from, to)),
      vectors_(from == to ? nullptr : vector_conversion(from, to)) {}

std::int64_t Conversion::operator()(const void* input, void* output, std::int64_t count) const {
  if (vectors_ != nullptr && count % kVectorVoxels == 0) return vectors_(input, output, count);
  const std::int64_t body = vectors_ != nullptr ? count - count % kVectorVoxels : 0;
  return (body > 0 ? vectors_(input, output, body) : 0) +
         plain_(static_cast<const std::byte*>(input) + body * size_of(from_),
                static_cast<std::byte*>(output) + body * size_of(to_), count - body);
}

std::int64_t convert(const ConstView& input, const View& output) {
  const Box& box = output.box;
  if (box.empty()) return 0;
  const std::int64_t unbroken =
      std::min(unbroken_voxels(input.cropped(box)), unbroken_voxels(output));
  const Conversion conversion(input.type, output.type);
  std::atomic<std::int64_t> total{0};
  share_stretches(box, unbroken, [&](const Stretches& share) {
    std::int64_t saturated = 0;
    share.for_each([&](Index3 at, std::int64_t count) {
      saturated += conversion(input.address_of(at), output.address_of(at), count);
    });
    total += saturated;
  });
  return total;
}

}  // namespace volfilt::cpu
