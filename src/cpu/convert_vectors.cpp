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

/// The same from float32 in half the instructions, for as long as every value is in range.
template <class To>
std::int64_t round_vectors_in_range(const void* from, void* to, std::int64_t count) {
  constexpr float kLowest = std::numeric_limits<To>::lowest();
  constexpr float kHighest = std::numeric_limits<To>::max();
  const hn::ScalableTag<float> real;
  const hn::RebindToSigned<decltype(real)> int32;
  const hn::Rebind<To, decltype(real)> narrow;
  const auto whole = hn::Set(real, 0x1.8p23F);  // Beside it, the last bits count whole numbers.
  auto fits = hn::Eq(whole, whole);
  for (std::int64_t x = 0; x < count; x += hn::MaxLanes(real)) {
    const auto value = hn::LoadU(real, static_cast<const float*>(from) + x);
    fits = hn::And(fits, hn::And(hn::Ge(value, hn::Set(real, kLowest)),
                                 hn::Le(value, hn::Set(real, kHighest))));
    const auto rounded =
        hn::Sub(hn::BitCast(int32, hn::Add(value, whole)), hn::BitCast(int32, whole));
    hn::StoreU(hn::DemoteTo(narrow, rounded), narrow, static_cast<To*>(to) + x);
  }
  return hn::AllTrue(real, fits) ? 0 : round_vectors<To, float>(from, to, count);
}

/// Highway's float16 rounds to nearest and keeps infinities only where the processor has it.
constexpr bool kHasFloat16 = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;

template <bool Widens>
std::int64_t convert_float16(const void* from, void* to, std::int64_t count) {
  const hn::ScalableTag<float> real;
  const hn::Rebind<hwy::float16_t, decltype(real)> half;
  std::size_t saturated = 0;
  for (std::int64_t x = 0; x < count; x += hn::MaxLanes(real)) {
    if constexpr (Widens) {
      hn::StoreU(hn::PromoteTo(real, hn::LoadU(half, static_cast<const hwy::float16_t*>(from) + x)),
                 real, static_cast<float*>(to) + x);
    } else {
      const auto value = hn::LoadU(real, static_cast<const float*>(from) + x);
      const auto narrow = hn::DemoteTo(half, value);
      saturated +=
          hn::CountTrue(real, hn::And(hn::IsInf(hn::PromoteTo(real, narrow)), hn::IsFinite(value)));
      hn::StoreU(narrow, half, static_cast<hwy::float16_t*>(to) + x);
    }
  }
  return static_cast<std::int64_t>(saturated);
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
    constexpr bool kWidens = std::is_same_v<From, detail::Float16> && std::is_same_v<To, float>;
    constexpr bool kNarrows = std::is_same_v<From, float> && std::is_same_v<To, detail::Float16>;
    if constexpr (kHasFloat16 && (kWidens || kNarrows)) {
      return convert_float16<kWidens>;
    } else if constexpr (std::is_floating_point_v<To> ||
                         (detail::kIsHalf<To> && std::is_same_v<From, float>)) {
      return cast_vectors<To, From>;
    } else if constexpr (kRoundsInVectors<To, From> && std::is_same_v<From, float>) {
      return round_vectors_in_range<To>;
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
