#include "cpu/sample_vectors.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sample_vectors.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

// The compiler vectorises these loops. The loads take two voxels at once, which beats a gather.
HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

using Linear = detail::Linear<float>;

template <class T>
using Batch = std::array<T, kBatch>;

/// With `NearFaces` unset, every tap lies within the input. `ahead` is an offset to prefetch at.
template <bool NearFaces, class Where>
HWY_INLINE void sample_batch(const LinearSampler sampler, const Where& positions, int ahead,
                             float* __restrict result) {
  std::array<Batch<float>, 3> shares;
  std::array<Batch<int>, 3> first;  // Offsets of the two taps.
  std::array<Batch<int>, 3> second;
  Batch<int> outside{};
  const Index3 pitches{1, sampler.row_pitch, sampler.slice_pitch};
  for (int axis = 0; axis < 3; ++axis) {
    const auto pitch = static_cast<int>(pitches[axis]);
    for (int i = 0; i < kBatch; ++i) {
      // Not const, which would keep GCC from vectorising.
      LinearSampler::Taps taps = NearFaces ? sampler.taps(positions(i, axis), axis)
                                           : sampler.taps_inside(positions(i, axis), axis);
      shares[axis][i] = taps.weights;
      first[axis][i] = (NearFaces ? sampler.clamped(taps.first, axis) : taps.first) * pitch;
      if (!NearFaces) continue;
      second[axis][i] = sampler.clamped(taps.first + 1, axis) * pitch;
      outside[i] |= taps.inside ? 0 : 1;
    }
  }

  std::array<Batch<Linear::Values>, 4> pairs;
  for (int i = 0; i < kBatch; ++i) {
    const float* const left =
        sampler.data + (NearFaces ? std::min(first[0][i], sampler.last[0] - 1) : first[0][i]);
    const auto offset = [&](int axis, bool is_second) -> std::int64_t {
      return !is_second  ? first[axis][i]
             : NearFaces ? second[axis][i]
                         : first[axis][i] + pitches[axis];
    };
    for (int row = 0; row < 4; ++row)
      std::memcpy(&pairs[row][i], left + offset(1, row % 2 != 0) + offset(2, row >= 2),
                  sizeof(Linear::Values));
    __builtin_prefetch(left + first[1][i] + first[2][i] + ahead, 0, 2);
  }

  for (int i = 0; i < kBatch; ++i) {
    const auto row = [&](int j) {
      const float left = pairs[j][i][0];
      const float right = pairs[j][i][1];
      // At a face, both taps are one of the pair.
      return Linear::along(shares[0][i],
                           {NearFaces && first[0][i] == sampler.last[0] ? right : left,
                            NearFaces && second[0][i] == 0 ? left : right});
    };
    const auto plane = [&](int k) {
      return Linear::along(shares[1][i], {row(2 * k), row(2 * k + 1)});
    };
    const float value = Linear::along(shares[2][i], {plane(0), plane(1)});
    result[i] = NearFaces && outside[i] != 0 ? sampler.fill : value;
  }
}

HWY_FLATTEN void sample_listed(const LinearSampler& sampler, const Positions& positions,
                               float* result) {
  sample_batch<true>(sampler, positions, static_cast<int>(sampler.slice_pitch), result);
}

HWY_FLATTEN void sample_line(const LinearSampler& sampler, const PositionsInLine line,
                             float* result) {
  const Index3 pitches{1, sampler.row_pitch, sampler.slice_pitch};
  bool is_near_faces = false;
  std::int64_t ahead = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double low = std::min(line(0, axis), line(kBatch - 1, axis));
    const double high = std::max(line(0, axis), line(kBatch - 1, axis));
    if (high < sampler.low[axis] || low >= sampler.high[axis]) {
      std::fill_n(result, kBatch, sampler.fill);
      return;
    }
    const double last = sampler.begin[axis] + sampler.last[axis];
    is_near_faces |= low < std::max<double>(sampler.low[axis], sampler.begin[axis]) ||
                     high >= std::min(sampler.high[axis], last - 2 * detail::kTie);
    ahead += static_cast<int>(std::clamp(line.ahead[axis], -last, last)) * pitches[axis];
  }
  const auto sample =
      is_near_faces ? sample_batch<true, PositionsInLine> : sample_batch<false, PositionsInLine>;
  sample(sampler, line, static_cast<int>(ahead), result);
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {
namespace {

template <class SampleBatch>
void first_of_batch(int count, float* result, const SampleBatch& sample_batch) {
  if (count == kBatch) return sample_batch(result);
  std::array<float, kBatch> all;
  sample_batch(all.data());
  std::copy_n(all.begin(), count, result);
}

}  // namespace

HWY_EXPORT(sample_listed);
HWY_EXPORT(sample_line);

void sample_vectors(const LinearSampler& sampler, const Positions& positions, int count,
                    float* result) {
  first_of_batch(count, result, [&](float* all) {
    HWY_DYNAMIC_DISPATCH(sample_listed)(sampler, positions, all);
  });
}

void sample_vectors(const LinearSampler& sampler, const PositionsInLine& positions, int count,
                    float* result) {
  first_of_batch(count, result, [&](float* all) {
    HWY_DYNAMIC_DISPATCH(sample_line)(sampler, positions, all);
  });
}

}  // namespace volfilt::cpu
#endif
