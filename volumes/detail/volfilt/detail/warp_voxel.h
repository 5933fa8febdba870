#pragma once

#include <algorithm>
#include <cmath>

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
      const double clamped = std::min(std::max(position[axis], 0.0), size[axis] - 1.0);
      const int below = static_cast<int>(clamped);
      corner += below * stride[axis];
      fraction[axis] = static_cast<Real>(clamped - below);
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

  /// The continuous index, from the input's first voxel, that an output voxel reads.
  constexpr PerAxis position(Index3 voxel) const {
    const PerAxis index = {static_cast<double>(voxel.x), static_cast<double>(voxel.y),
                           static_cast<double>(voxel.z)};
    PerAxis vector{};
    Samples<F> component = field_;
    for (int axis = 0; axis < 3; ++axis, component.data += component_stride_) {
      if (axis >= components_) continue;
      vector[axis] = on_field_grid_
                         ? component.at(static_cast<int>(voxel.x), static_cast<int>(voxel.y),
                                        static_cast<int>(voxel.z))
                         : component.template interpolated<double>(to_field_(index));
    }
    return AffineMap{to_offset_.rows, to_input_(index)}(vector);
  }

  constexpr T sample(const PerAxis& at) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!(at[axis] >= -0.5 && at[axis] < input_.size[axis] - 0.5)) return outside_;
    }
    if (!nearest_) return input_.template interpolated<T>(at);
    const auto nearest = [&](int axis) {
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): halves go up, and the sum is not negative.
      return std::min(static_cast<int>(at[axis] + 0.5), input_.size[axis] - 1);
    };
    return input_.at(nearest(0), nearest(1), nearest(2));
  }

 private:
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
