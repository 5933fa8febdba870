#pragma once

#include <array>
#include <type_traits>

#include "volfilt/operations/warp.h"

// The formula of `Warp`, for host and device. Positions are double: at an index of 500, float32
// would move a sample by 3e-5 of a voxel, and an edge's value by as much of its height.
namespace volfilt::detail {

/// Values of `T` on a grid whose indices start at 0.
template <class T>
struct Samples {
  const T* data;
  std::array<int, 3> size;
  std::array<std::int64_t, 3> stride;
  PerAxis last = {size[0] - 1.0, size[1] - 1.0, size[2] - 1.0};

  /// NaN goes to 0.
  constexpr double clamped(double position, int axis) const {
    return position > last[axis] ? last[axis] : position > 0 ? position : 0;
  }

  constexpr T at(int x, int y, int z) const {
    return data[x * stride[0] + y * stride[1] + z * stride[2]];
  }

  /// Trilinear, with the position clamped. A neighbour of weight 0 is not read, so a NaN stays put.
  template <class Real>
  constexpr Real interpolated(const PerAxis& position) const {
    const T* corner = data;
    std::array<std::int64_t, 3> step{};
    std::array<Real, 3> fraction{};
    for (int axis = 0; axis < 3; ++axis) {
      const double inside = clamped(position[axis], axis);
      const int below = static_cast<int>(inside);
      corner += below * stride[axis];
      fraction[axis] = static_cast<Real>(inside - below);
      step[axis] = fraction[axis] > 0 ? stride[axis] : 0;
    }
    const auto mix = [](Real a, Real b, Real share) { return a == b ? a : a + share * (b - a); };
    const auto row = [&](const T* first) { return mix(first[0], first[step[0]], fraction[0]); };
    const auto plane = [&](const T* first) {
      return mix(row(first), row(first + step[1]), fraction[1]);
    };
    return mix(plane(corner), plane(corner + step[2]), fraction[2]);
  }
};

/// `T` is the volume's type, and `F` the field's.
template <class T, class F>
class WarpVoxel {
 public:
  WarpVoxel(const Warp& op, const ConstView& input, const Box& output)
      : input_{static_cast<const T*>(input.data),
               narrow(input.box.size),
               {1, input.row_pitch, input.slice_pitch}},
        components_(op.field.components),
        to_input_(op.to_input),
        to_field_(op.to_field),
        to_offset_(op.to_offset),
        on_field_grid_(op.is_on_field_grid() && Box{{}, op.field.size()}.contains(output)),
        nearest_(op.interpolation == Warp::Interpolation::Nearest),
        outside_(static_cast<T>(op.outside)) {
    const ConstView& samples = op.field.samples.view;
    const bool planar = op.field.layout == VectorField::Layout::Planar;
    field_ = {static_cast<const F*>(samples.data),
              narrow(op.field.size()),
              {planar ? 1 : components_, samples.row_pitch, samples.slice_pitch}};
    component_stride_ = planar ? field_.size[2] * samples.slice_pitch : 1;
    for (int axis = 0; axis < 3; ++axis)
      to_input_.shift[axis] -= static_cast<double>(input.box.begin[axis]);
  }

  /// Whether `vector<true>` serves.
  bool is_on_field_grid() const { return on_field_grid_; }

  /// The displacement at an output voxel.
  template <bool OnFieldGrid>
  constexpr auto vector(Index3 voxel) const {
    std::array<std::conditional_t<OnFieldGrid, F, double>, 3> result{};
    Samples<F> component = field_;
    for (int axis = 0; axis < 3; ++axis, component.data += component_stride_) {
      if (axis == 2 && components_ == 2) continue;
      if constexpr (OnFieldGrid) {
        result[axis] = component.at(static_cast<int>(voxel.x), static_cast<int>(voxel.y),
                                    static_cast<int>(voxel.z));
      } else {
        result[axis] = component.template interpolated<double>(to_field_(point(voxel)));
      }
    }
    return result;
  }

  /// The continuous index, from the input's first voxel, that an output voxel reads.
  template <class Vector>
  constexpr PerAxis position(Index3 voxel, const Vector& moved) const {
    return AffineMap{to_offset_.rows, to_input_(point(voxel))}({moved[0], moved[1], moved[2]});
  }

  constexpr PerAxis position(Index3 voxel) const {
    return on_field_grid_ ? position(voxel, vector<true>(voxel))
                          : position(voxel, vector<false>(voxel));
  }

  /// It reads the input even outside, because a branch would hold back the next voxel's loads.
  constexpr T sample(const PerAxis& at) const {
    bool inside = true;
    for (int axis = 0; axis < 3; ++axis) {
      inside &= at[axis] >= -0.5;
      inside &= at[axis] < input_.last[axis] + 0.5;
    }
    const auto nearest = [&](int axis) {
      return static_cast<int>(input_.clamped(at[axis] + 0.5, axis));
    };
    const T value = nearest_ ? input_.at(nearest(0), nearest(1), nearest(2))
                             : input_.template interpolated<T>(at);
    return inside ? value : outside_;
  }

 private:
  static constexpr PerAxis point(Index3 voxel) {
    return {static_cast<double>(voxel.x), static_cast<double>(voxel.y),
            static_cast<double>(voxel.z)};
  }

  static std::array<int, 3> narrow(Index3 size) {
    return {static_cast<int>(size.x), static_cast<int>(size.y), static_cast<int>(size.z)};
  }

  Samples<T> input_;
  Samples<F> field_{};
  std::int64_t component_stride_ = 0;
  int components_;
  AffineMap to_input_;
  AffineMap to_field_;
  AffineMap to_offset_;
  bool on_field_grid_;
  bool nearest_;
  T outside_;
};

}  // namespace volfilt::detail
