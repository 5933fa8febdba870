#pragma once

#include "volfilt/detail/interpolants.h"
#include "volfilt/detail/sample.h"
#include "volfilt/detail/voxel_bits.h"

// The formula of `Sample`, for host and device.
namespace volfilt::detail {

/// A position this near to a voxel's centre or face is taken to be on it. So rounding decides no
/// tie, and every tie goes up.
inline constexpr double kTie = 0x1p-30;

/// What an interpolant reads along one axis.
template <class Interpolant>
struct AxisTaps {
  int first;  ///< Counted from the input view's first voxel, and not clamped.
  bool inside;
  typename Interpolant::Weights weights;
};

/// An interpolant on an input view.
template <class Interpolant, class Stored = typename Interpolant::Value>
struct Sampler {
  using Value = typename Interpolant::Value;
  using Taps = AxisTaps<Interpolant>;
  static constexpr int kTaps = Interpolant::kTaps;

  Sampler(const Interpolant& its_interpolant, const Sampling& sampling, const ConstView& input)
      : interpolant(its_interpolant),
        data(static_cast<const Stored*>(input.data)),
        row_pitch(input.row_pitch),
        slice_pitch(input.slice_pitch),
        frame_pitch(input.frame_pitch),
        on_voxels(sampling.on_voxels),
        fill(std::is_integral_v<Value> ? static_cast<Value>(bits_of(sampling.fill, input.type))
                                       : static_cast<Value>(sampling.fill)) {
    const Box known =
        sampling.is_padded ? sampling.faces.grown({kTaps, kTaps, kTaps}) : sampling.faces;
    for (int axis = 0; axis < 3; ++axis) {
      begin[axis] = static_cast<int>(input.box.begin[axis]);
      last[axis] = static_cast<int>(input.box.size[axis] - 1);
      first_known[axis] = static_cast<int>(known.begin[axis]) - begin[axis];
      last_known[axis] = static_cast<int>(known.end()[axis] - 1) - begin[axis];
      low[axis] = static_cast<double>(sampling.faces.begin[axis]) - 0.5 - kTie;
      high[axis] = static_cast<double>(sampling.faces.end()[axis]) - 0.5 - kTie;
    }
  }

  /// In a batch on a GPU, that of the block's own frame.
  VOLFILT_ANYWHERE const Stored* first_voxel() const {
#ifdef __CUDA_ARCH__
    return data + blockIdx.y * frame_pitch;
#else
    return data;
#endif
  }

  constexpr Taps taps(double position, int axis) const {
    bool inside = position >= low[axis];
    inside &= position < high[axis];
    Taps result = taps_inside(inside ? position : 0, axis);
    result.inside = inside;
    return result;
  }

  /// For a position that is known to lie between the faces.
  constexpr Taps taps_inside(double position, int axis) const {
    // The 1 keeps the sum positive, where a conversion rounds down.
    const int cell = static_cast<int>(position + (1 + (kTaps == 1 ? 0.5 : 0) + kTie)) - 1;
    const double fraction = position - cell;
    return taps_of(cell - begin[axis], fraction < kTie ? 0 : fraction, axis);
  }

  /// For a position that is `fraction` past a voxel of the view.
  template <class Real>
  constexpr Taps taps_of(int voxel, Real fraction, int axis) const {
    Taps result{voxel - (kTaps - 1) / 2, true, Interpolant::weights(fraction, on_voxels[axis])};
    if constexpr (kTaps == Cubic<float>::kTaps) {
      const int before = first_known[axis] - result.first;
      const int after = result.first + (kTaps - 1) - last_known[axis];
      if (before > 0 || after > 0) Interpolant::fold(result.weights, before, after);
    }
    return result;
  }

  /// For an index of the output, under a diagonal map.
  constexpr Taps taps(const AffineMap& map, std::int64_t index, int axis) const {
    return taps(multiply_add(map.rows[axis][axis], static_cast<double>(index), map.shift[axis]),
                axis);
  }

  constexpr int clamped(int index, int axis) const {
    const int most = last[axis];
    const int above = index < 0 ? 0 : index;
    return above > most ? most : above;
  }

  /// From `load(i, j, k)`, which counts from the first tap of each axis.
  template <class Load>
  constexpr Value interpolated(const Taps& x, const Taps& y, const Taps& z,
                               const Load& load) const {
    std::array<typename Interpolant::Plane, kTaps> planes{};
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int k = 0; k < kTaps; ++k) {
      planes[k] =
          Interpolant::in_plane(x.weights, y.weights, [&](int i, int j) { return load(i, j, k); });
    }
    return interpolant.across(planes, x.weights, y.weights, z.weights);
  }

  /// It reads the input even outside, because a branch would hold back the next voxel's loads.
  constexpr Value operator()(const PerAxis& position) const {
    const Taps x = taps(position[0], 0);
    const Taps y = taps(position[1], 1);
    const Taps z = taps(position[2], 2);
    const bool inside = x.inside && y.inside && z.inside;
    if (kTaps > 2 && !inside) return fill;
    const Value value = interpolated(x, y, z, [&](int i, int j, int k) {
      const Stored* slice = first_voxel() + clamped(z.first + k, 2) * slice_pitch;
      return (slice + clamped(y.first + j, 1) * row_pitch)[clamped(x.first + i, 0)];
    });
    return inside ? value : fill;
  }

  Interpolant interpolant;
  const Stored* data;
  std::int64_t row_pitch;
  std::int64_t slice_pitch;
  std::int64_t frame_pitch;
  std::array<int, 3> begin{};
  std::array<int, 3> last{};         ///< Counted from `begin`, like the next two.
  std::array<int, 3> first_known{};  ///< Of the whole input.
  std::array<int, 3> last_known{};
  PerAxis low{};
  PerAxis high{};
  std::array<bool, 3> on_voxels;
  Value fill;
};

/// Calls `visitor` with the `Sampler` for this input.
template <class Visitor>
void visit_sampler(const Sampling& sampling, const ConstView& input, Visitor&& visitor) {
  const auto with = [&](auto interpolant) {
    visitor(Sampler<decltype(interpolant)>(interpolant, sampling, input));
  };
  if (sampling.selects()) {
    return visit_bits(input.type, [&](auto bits) {
      using Bits = decltype(bits);
      if (sampling.interpolation == Interpolation::Nearest) return with(Nearest<Bits>{});
      with(LabelVote<Bits>(input.type));
    });
  }
  visit_real_type(input.type, [&](auto real) {
    using Real = decltype(real);
    if (sampling.interpolation == Interpolation::Linear) return with(Linear<Real>{});
    if (sampling.interpolation == Interpolation::Cubic) return with(Cubic<Real>{});
    with(Lanczos<Real>{});
  });
}

}  // namespace volfilt::detail
