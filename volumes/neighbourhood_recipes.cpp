// The recipes that work on a grid: all but the blurs and convolutions.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/grids.h"
#include "volfilt/detail/percentile.h"
#include "volfilt/detail/traits.h"
#include "volfilt/detail/window_radius.h"
#include "volfilt/recipes.h"

namespace volfilt::recipes {
namespace {

using Warnings = std::vector<std::string>;

Step checked(Pipeline pipeline, Warnings warnings = {}) {
  for (const Operation& operation : pipeline) validate(operation);
  return {std::move(pipeline), std::move(warnings)};
}

/// A spacing in the wrong unit is the usual cause.
void warn_of_long_wait(Index3 radius, Warnings& warnings) {
  const Box window = Box{{}, {1, 1, 1}}.grown(radius);
  warnings.push_back("its window is " + to_string(window.size) + " voxels, which will take long");
}

/// For a filter whose time grows with its window's volume.
void warn_if_vast(Index3 radius, Warnings& warnings) {
  constexpr double kVastWindow = 100'000;
  detail::check_window(radius);
  if (detail::window_voxels(radius) >= kVastWindow) warn_of_long_wait(radius, warnings);
}

/// For a filter that selects, whose method decides how its time grows.
template <class Selecting>
void warn_if_slow(const Selecting& operation, Index3 radius, Warnings& warnings) {
  constexpr double kSlowFmas = 200'000;  // Over ten minutes for 512 voxels cubed on one core.
  operation.validate();
  if (operation.traits().effort.fmas >= kSlowFmas) warn_of_long_wait(radius, warnings);
}

/// 0 along an axis of one voxel.
PerAxis in_voxels(const std::array<Length, 3>& lengths, const Grid& grid, const char* name) {
  PerAxis result{};
  for (int axis = 0; axis < 3; ++axis) {
    detail::check_not_negative(lengths[axis].value, name);
    if (grid.size[axis] > 1) result[axis] = lengths[axis].in_voxels(grid.spacing[axis]);
  }
  return result;
}

/// A length too large for an integer becomes one that every operation refuses.
std::int64_t whole(double length) {
  return std::llround(std::min(length, 1e15));
}

Index3 whole_voxels(const Radius& radius, const Grid& grid, Warnings& warnings) {
  constexpr double kNoticeableShare = 0.2;
  const PerAxis lengths = in_voxels(radius, grid, "the radius");
  Index3 result;
  for (int axis = 0; axis < 3; ++axis) {
    if (radius[axis].unit == Length::Unit::Voxels && lengths[axis] != std::floor(lengths[axis])) {
      throw InvalidArgument(
          detail::text("a radius in voxels is a whole number, not ", lengths[axis]));
    }
    result[axis] = whole(lengths[axis]);
    const double rounded = std::round(lengths[axis]);
    if (std::abs(rounded - lengths[axis]) > kNoticeableShare * lengths[axis]) {
      warnings.push_back(detail::text(
          "along ", detail::axis_name(axis), " the radius of ", radius[axis].value,
          " mm rounds to ", rounded * grid.spacing[axis], " mm, a whole number of voxels"));
    }
  }
  return result;
}

/// Along an axis with a radius in mm it holds exactly what is that near, and along one in voxels it
/// is ITK's.
volfilt::Morphology ball(const Radius& radius, const Grid& grid, Warnings& warnings) {
  const PerAxis lengths = in_voxels(radius, grid, "the radius");
  Radius in_whole_voxels = radius;
  PerAxis semi_axes{};
  bool has_mm = false;
  for (int axis = 0; axis < 3; ++axis) {
    const bool in_mm = radius[axis].unit == Length::Unit::Millimetres;
    semi_axes[axis] = in_mm ? lengths[axis] * detail::kHeaderSlack : lengths[axis] + 0.5;
    if (in_mm) in_whole_voxels[axis] = voxels(std::floor(semi_axes[axis]));
    has_mm = has_mm || (in_mm && lengths[axis] > 0);
  }
  volfilt::Morphology op{
      {}, whole_voxels(in_whole_voxels, grid, warnings), volfilt::Morphology::Shape::Ball};
  if (!has_mm) return op;
  op.semi_axes = semi_axes;
  if (op.radius == Index3{}) warnings.emplace_back("its radius reaches no neighbour, so it copies");
  return op;
}

volfilt::Morphology element_of(volfilt::Morphology::Shape shape, const Radius& radius,
                               const Grid& grid, Warnings& warnings) {
  if (shape == volfilt::Morphology::Shape::Ball) return ball(radius, grid, warnings);
  return {{}, whole_voxels(radius, grid, warnings), shape};
}

PerAxis voxels_per_mm(const Grid& grid) {
  return in_voxels({mm(1), mm(1), mm(1)}, grid, "a length");
}

Convolve laplacian(const PerAxis& scale, Boundary boundary) {
  const Index3 radius{scale[0] != 0, scale[1] != 0, scale[2] != 0};
  const Index3 size = radius + radius + Index3{1, 1, 1};
  Convolve op{{size, std::vector<double>(size.product())}, boundary, Convolve::Method::Direct};
  const View weights = view_of(op.kernel.weights.data(), size);
  for (int axis = 0; axis < 3; ++axis) {
    Index3 step;
    step[axis] = radius[axis];
    const double weight = scale[axis] * scale[axis];
    *weights.at<double>(radius - step) += weight;
    *weights.at<double>(radius + step) += weight;
    *weights.at<double>(radius) -= 2 * weight;
  }
  return op;
}

std::int64_t greatest_prime_factor_of(std::int64_t number) {
  for (std::int64_t factor = 2; factor * factor <= number; ++factor) {
    while (number % factor == 0 && number > factor) number /= factor;
  }
  return number;
}

/// Two grids that differ by the rounding of a header, well below a voxel anywhere, are one grid.
AffineMap identity_if_near(const AffineMap& map, Index3 size) {
  constexpr double kVoxels = 1e-6;
  const AffineMap identity;
  for (int i = 0; i < 3; ++i) {
    double drift = std::abs(map.shift[i]);
    for (int j = 0; j < 3; ++j) {
      drift += std::abs(map.rows[i][j] - identity.rows[i][j]) * static_cast<double>(size[j]);
    }
    if (drift > kVoxels) return map;
  }
  return identity;
}

}  // namespace

Step Mean::make(const Grid& grid) const {
  Warnings warnings;
  const Index3 reach = whole_voxels(radius, grid, warnings);
  detail::check_window(reach);
  SeparableConvolution box{{}, true, boundary};
  for (int axis = 0; axis < 3; ++axis) box.taps[axis].assign(2 * reach[axis] + 1, 1.0);
  return {box.make().pipeline, warnings};
}

Step Median::make(const Grid& grid) const {
  Warnings warnings;
  const volfilt::Median op{whole_voxels(radius, grid, warnings)};
  warn_if_slow(op, op.radius, warnings);
  return checked({op}, warnings);
}

Step Morphology::make(const Grid& grid) const {
  using Op = volfilt::Morphology;
  Warnings warnings;
  const Op element = element_of(shape, radius, grid, warnings);
  if (!is_likely_mask) warn_if_slow(element, element.radius, warnings);
  const auto as = [&](Op::Kind which) {
    return Op{which, element.radius, shape, element.semi_axes, iterations};
  };
  if (kind == Kind::Open) return checked({as(Op::Kind::Erode), as(Op::Kind::Dilate)}, warnings);
  if (kind == Kind::Close) return checked({as(Op::Kind::Close)}, warnings);
  return checked({as(kind == Kind::Dilate ? Op::Kind::Dilate : Op::Kind::Erode)}, warnings);
}

Step Derivative::make(const Grid& grid) const {
  Pipeline pipeline = Gaussian{sigma, Gaussian::Method::Discrete, boundary}.make_for(grid).pipeline;
  if (measure == Measure::Laplacian) {
    pipeline.emplace_back(laplacian(voxels_per_mm(grid), boundary));
  } else {
    pipeline.emplace_back(GradientMagnitude{voxels_per_mm(grid), boundary});
  }
  return checked(std::move(pipeline));
}

Step Unsharp::make(const Grid& grid) const {
  return checked({volfilt::Unsharp{in_voxels(sigma, grid, "sigma"), amount, threshold}});
}

Step Vesselness::make(const Grid& grid) const {
  volfilt::Vesselness op{sigmas, grid.spacing, objectness};
  // The spacing across a single slice means nothing, and may be absurd.
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] == 1) op.spacing[axis] = grid.spacing[grid.size.x > 1 ? 0 : 1];
  }
  op.validate();
  // Nothing changes across a single slice, so there a line is scored as the edge of a plate.
  if (std::min({grid.size.x, grid.size.y, grid.size.z}) == 1) {
    if (objectness.dimension == 0) op.objectness.beta = 1;  // A spot's score has no such term.
    ++op.objectness.dimension;
  }
  return checked({op});
}

Step Bilateral::make(const Grid& grid) const {
  detail::check_not_negative(radius_in_sigmas, "the radius in sigmas");
  volfilt::Bilateral op{in_voxels(sigma, grid, "sigma"), {}, range_sigma};
  for (int axis = 0; axis < 3; ++axis) {
    // In ITK's order of operations, because a product that is just over a whole number rounds up.
    const Length reach{radius_in_sigmas * sigma[axis].value, sigma[axis].unit};
    if (op.sigma[axis] > 0) op.radius[axis] = whole(std::ceil(reach.in_voxels(grid.spacing[axis])));
  }
  Warnings warnings;
  warn_if_vast(op.radius, warnings);
  return checked({op}, warnings);
}

Step Diffusion::make(const Grid& grid) const {
  const PerAxis scale = voxels_per_mm(grid);
  const double finest = *std::max_element(scale.begin(), scale.end());
  const double stable = 1 / (16 * (finest > 0 ? finest : 1));
  return checked({volfilt::Diffusion{iterations, time_step.value_or(stable), conductance, scale}});
}

Step Deconvolution::make(const Grid& grid) const {
  detail::check_count(greatest_prime_factor, 2, "the greatest prime factor");
  Index3 before;
  Index3 after;
  for (int axis = 0; axis < 3; ++axis) {
    std::int64_t padded = grid.size[axis] + kernel.size[axis] / 2 * 2;
    while (greatest_prime_factor_of(padded) > greatest_prime_factor) ++padded;
    before[axis] = (padded - grid.size[axis]) / 2;
    after[axis] = padded - grid.size[axis] - before[axis];
  }
  const Pipeline blur = Convolution{kernel, normalize, boundary}.make().pipeline;
  return checked({Deconvolve{std::get<Convolve>(blur[0]), iterations, before, after}});
}

Step Deconvolution::make_for_a_blur(const Grid& grid) const {
  const std::vector<double>& weights = kernel.weights;
  if (std::accumulate(weights.begin(), weights.end(), 0.0) <= 0) {
    throw InvalidArgument("the weights of a blur must sum to more than 0");
  }
  Step step = make(grid);
  if (*std::min_element(weights.begin(), weights.end()) < 0) {
    step.warnings.emplace_back("the kernel has negative weights, so the iteration can diverge");
  }
  return step;
}

Step Warp::make() const {
  volfilt::Warp op{field};
  op.validate();
  const AffineMap from_space = input_to_space.inverse();
  op.to_input = identity_if_near(from_space.after(output_to_space), field.size());
  op.to_field = identity_if_near(field_to_space.inverse().after(output_to_space), field.size());
  op.to_offset.rows = from_space.rows;
  op.interpolation = interpolation;
  op.outside = outside;
  return checked({op});
}

}  // namespace volfilt::recipes

namespace volfilt::detail {

Index3 window_radius(const recipes::Radius& radius, const recipes::Grid& grid,
                     std::vector<std::string>& warnings) {
  Index3 voxels = recipes::whole_voxels(radius, grid, warnings);
  for (int axis = 0; axis < 3; ++axis) voxels[axis] = std::min(voxels[axis], grid.size[axis] - 1);
  return voxels;
}

Rank Percentile::make(const recipes::Grid& grid, std::vector<std::string>& warnings) const {
  Rank op{recipes::element_of(shape, radius, grid, warnings), 0};
  op.element.validate();
  const auto voxels = static_cast<double>(op.voxels());
  op.rank = static_cast<std::int64_t>(std::min(voxels * percent / 100, voxels - 1));
  recipes::warn_if_slow(op, op.element.radius, warnings);
  return op;
}

}  // namespace volfilt::detail
