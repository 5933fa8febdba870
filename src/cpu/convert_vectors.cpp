#include "cpu/convert_vectors.h"

#include <limits>
#include <type_traits>

#include "volfilt/detail/convert_voxel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert_vectors.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Whether `From` is real and holds every value of `To`, which passes through int32.
template <class To, class From>
constexpr bool kRoundsInVectors = std::is_floating_point_v<From>&& std::is_integral_v<To> &&
                                  (sizeof(To) <= 2 || (std::is_same_v<To, std::int32_t> &&
                                                       std::is_same_v<From, double>));

/// `convert_voxel` to an integer, which compilers do not vectorise.
template <class To, class From>
std::int64_t round_vectors(const void* from, void* to, std::int64_t count) {
  const auto* input = static_cast<const From*>(from);
  auto* output = static_cast<To*>(to);
  const hn::ScalableTag<From> real;
  const hn::Rebind<std::int32_t, decltype(real)> int32;
  const hn::Rebind<To, decltype(real)> narrow;
  const auto lowest = hn::Set(real, std::numeric_limits<To>::lowest());
  const auto highest = hn::Set(real, std::numeric_limits<To>::max());

  std::size_t in_range = 0;
  for (std::int64_t x = 0; x < count; x += hn::MaxLanes(real)) {
    const auto rounded = hn::Round(hn::LoadU(real, input + x));
    const auto clamped =
        hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(rounded), rounded), lowest, highest);
    in_range += hn::CountTrue(real, hn::Eq(rounded, clamped));
    if constexpr (std::is_same_v<From, float>) {
      hn::StoreU(hn::DemoteTo(narrow, hn::ConvertTo(int32, clamped)), narrow, output + x);
    } else if constexpr (sizeof(To) <= 2) {
      hn::StoreU(hn::DemoteTo(narrow, hn::DemoteTo(int32, clamped)), narrow, output + x);
    } else {
      hn::StoreU(hn::DemoteTo(narrow, clamped), narrow, output + x);
    }
  }
  return count - static_cast<std::int64_t>(in_range);
}

/// A plain cast, which the compiler vectorises for this target.
template <class To, class From>
std::int64_t cast_vectors(const void* from, void* to, std::int64_t count) {
  const auto* input = static_cast<const From*>(from);
  auto* output = static_cast<To*>(to);
  std::int64_t saturated = 0;
  for (std::int64_t x = 0; x < count / kVectorVoxels * kVectorVoxels; ++x) {
    const auto converted = detail::convert_voxel<To>(input[x]);
    output[x] = converted.value;
    saturated += converted.saturated ? 1 : 0;
  }
  return saturated;
}

/// For `visit_type`. A lambda would not get this target's attributes from every compiler.
template <class From>
struct PickByOutput {
  template <class To>
  ConvertVoxels operator()(To /*zero*/) const {
    if constexpr (std::is_floating_point_v<To> ||
                  (detail::kIsHalf<To> && std::is_same_v<From, float>)) {
      return cast_vectors<To, From>;
    } else if constexpr (kRoundsInVectors<To, From>) {
      return round_vectors<To, From>;
    } else {
      return nullptr;
    }
  }
};

struct PickByInput {
  template <class From>
  ConvertVoxels operator()(From /*zero*/) const {
    return detail::visit_stored_type(to, PickByOutput<From>{});
  }
  VoxelType to;
};

ConvertVoxels pick(VoxelType from, VoxelType to) {
  return detail::visit_stored_type(from, PickByInput{to});
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(pick);

ConvertVoxels vector_conversion(VoxelType from, VoxelType to) {
  return HWY_DYNAMIC_DISPATCH(pick)(from, to);
}

}  // namespace volfilt::cpu
#endif
