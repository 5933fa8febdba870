#include "kernels/primitives.h"
#include "kernels/stencil.cuh"
#include "kernels/window_filter.cuh"
#include "volfilt/detail/selection.h"

namespace volfilt::gpu {
namespace {

/// A comparator for which NaN is the highest value.
struct OrderFloats {
  __device__ void operator()(float& low, float& high) const {
    const float a = low;
    const float b = high;
    low = fminf(a, b);
#if __CUDA_ARCH__ >= 800
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(high) : "f"(a), "f"(b));
#else
    high = a < b || isnan(b) ? b : a;
#endif
  }
};

/// The median of a small window, by a sorting network in registers. `u(dx, dy, dz)` is a neighbour.
template <int X, int Y, int Z>
struct NetworkMedian {
  static constexpr Index3 kRadius{X, Y, Z};

  template <class Cube>
  __device__ float operator()(const Cube& u) const {
    constexpr int kWidth = 2 * X + 1;
    constexpr int kHeight = 2 * Y + 1;
    constexpr int kCount = kWidth * kHeight * (2 * Z + 1);
    float values[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      values[i] = u(i % kWidth - X, i / kWidth % kHeight - Y, i / (kWidth * kHeight) - Z);
    }
    return detail::middle_of(values, OrderFloats{});
  }

  __device__ float operator()(const Window<float>& window) const {
    return (*this)([&](int dx, int dy, int dz) { return window.at(window.row(dy, dz), dx); });
  }
};

/// Unsigned integers that rise as the values of `T` do, with NaN last.
template <class T>
struct Keys {
  using Key = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr Key kLast = ~Key{0};
  static constexpr Key kSign = kLast / 2 + 1;

  __device__ static Key of(T value) {
    Key bits;
    memcpy(&bits, &value, sizeof(bits));
    if constexpr (std::is_integral_v<T>) {
      return std::is_signed_v<T> ? bits ^ kSign : bits;
    } else {
      return isnan(value) ? kLast : bits >= kSign ? ~bits : bits ^ kSign;
    }
  }

  __device__ static T value_of(Key key) {
    const Key bits = std::is_unsigned_v<T>                   ? key
                     : std::is_integral_v<T> || key >= kSign ? key ^ kSign
                                                             : ~key;
    T value;
    memcpy(&value, &bits, sizeof(value));
    return value;
  }
};

/// The median of any window. Each pass halves the range of keys that holds it, and then draws that
/// range in to the nearest values of the window, so a dozen passes are usual.
template <class T>
struct BisectingMedian {
  int3 radius;
  int rank;

  __device__ T operator()(const Window<T>& window) const {
    using Key = typename Keys<T>::Key;
    Key low = 0;
    Key high = Keys<T>::kLast;
    do {
      const Key pivot = low + (high - low) / 2;
      Key below = low;
      Key above = high;
      int count = 0;
      window.for_each_row(radius, [&](const T* row, int /*dy*/, int /*dz*/) {
        for (int dx = -radius.x; dx <= radius.x; ++dx) {
          const Key key = Keys<T>::of(window.at(row, dx));
          count += key <= pivot;
          below = key <= pivot ? max(below, key) : below;
          above = key <= pivot ? above : min(above, key);
        }
      });
      if (count > rank) {
        high = below;
      } else {
        low = above;
      }
    } while (low < high);
    return Keys<T>::value_of(low);
  }
};

using CubeTuning = stencil::Tuning<float, Tile<128, 8>, RowsPerThread<1>, Stages<3>, MinBlocks<2>>;

template <class Network>
bool try_network(const Queue& queue, const Median& op, const ConstView& input, const View& output) {
  if (op.radius != Network::kRadius) return false;
  filter_windows<float>(queue, Network{}, input, output);
  return true;
}

}  // namespace

void filter(const Queue& queue, const Median& op, const ConstView& input, const View& output) {
  if (input.type == VoxelType::Float32) {
    using Cube = NetworkMedian<1, 1, 1>;
    if (op.radius == Cube::kRadius) {
      return stencil::store<CubeTuning>(queue, Cube{}, Boundary::Clamp, input, output);
    }
    if (try_network<NetworkMedian<1, 1, 0>>(queue, op, input, output) ||
        try_network<NetworkMedian<2, 2, 0>>(queue, op, input, output) ||
        try_network<NetworkMedian<2, 2, 1>>(queue, op, input, output) ||
        try_network<NetworkMedian<2, 2, 2>>(queue, op, input, output)) {
      return;
    }
  }
  const int rank = static_cast<int>(Box{{}, {1, 1, 1}}.grown(op.radius).voxels() / 2);
  visit_selection_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    filter_windows<T>(queue, BisectingMedian<T>{to_int3(op.radius), rank}, input, output);
  });
}

}  // namespace volfilt::gpu
