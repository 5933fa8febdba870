// The volume that the frozen tests filter, and the number by which they know a result.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

namespace volfilt::frozen {

inline constexpr std::array<int, 3> kSampleSize = {8, 7, 6};
inline constexpr std::array<double, 3> kSampleSpacing = {1, 1.5, 2};
inline constexpr std::size_t kSampleVoxels = 336;

/// Noise from 10 to 85, in steps of 0.75.
inline std::vector<float> sample_voxels() {
  std::vector<float> voxels(kSampleVoxels);
  for (std::size_t i = 0; i < voxels.size(); ++i) {
    voxels[i] = 10 + 0.75F * static_cast<float>((7 * i * i + 13 * i) % 101);
  }
  return voxels;
}

/// Every third voxel is outside.
inline std::vector<float> sample_mask() {
  std::vector<float> mask(kSampleVoxels, 1);
  for (std::size_t i = 0; i < mask.size(); i += 3) mask[i] = 0;
  return mask;
}

/// 3x3x1 weights that are neither symmetric nor separable, and sum to 1.25.
inline std::vector<double> sample_weights() {
  return {0, 0.125, 0, 0.25, 0.5, 0.125, 0, 0.1875, 0.0625};
}

/// The same displacement at each voxel, with its components interleaved.
inline std::vector<float> sample_field() {
  std::vector<float> field;
  for (std::size_t i = 0; i < kSampleVoxels; ++i)
    field.insert(field.end(), {1.25F, -0.25F, 0.375F});
  return field;
}

/// Whether the voxels, summed with erratic weights, give the number that the release gave. The
/// tolerance allows for another order of arithmetic, and not for another filter.
template <class T>
::testing::AssertionResult has_fingerprint(const std::vector<T>& voxels, double released) {
  double sum = 0;
  for (std::size_t i = 0; i < voxels.size(); ++i) {
    sum += static_cast<double>(voxels[i]) * std::sin(static_cast<double>(i * i));
  }
  if (std::abs(sum - released) <= 0.01) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "the fingerprint is " << sum << ", not " << released;
}

}  // namespace volfilt::frozen
