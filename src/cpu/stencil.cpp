#include "cpu/stencil.h"

#include "cpu/tiling.h"
#include "volfilt/detail/correlation.h"

namespace volfilt::cpu {
namespace {

// A sum of n equal terms can be off by about n/4 roundings, and the float32 bound allows 33 in
// all. A separable filter spends them on three axes, a dense one on a single sum.
constexpr std::int64_t kLongestRun = 32;
constexpr std::int64_t kLargestDenseGroup = 64;

}  // namespace

template <class T>
Stencil<T>::Stencil(Index3 size, const std::vector<double>& convolution)
    : along_y(size.y >= kShortestRunAlongY) {
  const std::vector<T> correlation = detail::correlation_weights<T>(convolution);
  const int along = along_y ? 1 : 0;
  const int across = 1 - along;
  const std::int64_t length = size[along];
  const std::int64_t pieces = divide_up(length, kLongestRun);
  const std::int64_t largest_group = length == size.product() ? kLongestRun : kLargestDenseGroup;

  std::int64_t in_group = 0;
  for (Index3 tap; tap.z < size.z; ++tap.z) {
    for (tap[across] = 0; tap[across] < size[across]; ++tap[across]) {
      tap[along] = 0;
      for (std::int64_t piece = 1; piece <= pieces; ++piece) {
        const std::int64_t end = length * piece / pieces;
        const auto taps = static_cast<int>(end - tap[along]);
        if (in_group + taps > largest_group) {
          runs.back().ends_group = true;
          in_group = 0;
        }
        in_group += taps;
        runs.push_back({tap, taps});
        for (; tap[along] < end; ++tap[along]) {
          weights.push_back(correlation[tap.x + size.x * (tap.y + size.y * tap.z)]);
        }
      }
    }
  }
}

template struct Stencil<float>;
template struct Stencil<double>;

}  // namespace volfilt::cpu
