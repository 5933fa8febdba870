#include "support/family_reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/reference.h"

namespace volfilt::test::family {
namespace {

using Image = Volume<double>;
using Matrix = std::array<PerAxis, 3>;

double at(const Image& image, Index3 position, Boundary boundary = Boundary::Clamp) {
  const Box& box = image.box;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t index =
        source_index(position[axis] - box.begin[axis], box.size[axis], boundary);
    if (index < 0) return 0;
    position[axis] = box.begin[axis] + index;
  }
  return image[position];
}

template <class Formula>
Image each_voxel(const Box& box, Formula formula) {
  Image result(box);
  for_each_position(box, [&](Index3 position) { result[position] = formula(position); });
  return result;
}

Index3 unit(int axis) {
  Index3 step;
  step[axis] = 1;
  return step;
}

Box offsets(Index3 radius) {
  return Box{{}, {1, 1, 1}}.grown(radius);
}

double square(double value) {
  return value * value;
}

double central(const Image& image, Index3 position, int axis, Boundary boundary = Boundary::Clamp) {
  return (at(image, position + unit(axis), boundary) - at(image, position - unit(axis), boundary)) /
         2;
}

/// The passes of a derivative per mm. `orders` counts along each axis.
Pipeline derivative(Index3 orders, double sigma, const Spacing& spacing) {
  Pipeline passes;
  for (int axis = 0; axis < 3; ++axis) {
    const auto order = static_cast<int>(orders[axis]);
    passes.emplace_back(
        RecursiveGaussian{axis, sigma / spacing[axis], order, std::pow(spacing[axis], -order)});
  }
  return passes;
}

double gain_of(const Pipeline& passes) {
  double product = 1;
  for (const Operation& pass : passes)
    product *= magnitude(recursive_response(std::get<RecursiveGaussian>(pass)));
  return product;
}

Index3 orders_of(const GaussianDerivative& op, int axis) {
  return op.measure == GaussianDerivative::Measure::Laplacian ? unit(axis) + unit(axis)
                                                              : unit(axis);
}

/// By Jacobi's rotations, in order of rising magnitude.
PerAxis eigenvalues(Matrix m) {
  for (int turn = 0; turn < 24; ++turn) {
    const int p = turn % 3;
    const int q = (p + 1) % 3;
    if (m[p][q] == 0) continue;
    // The smaller of the two angles. The larger swaps the axes, and then the sweeps may stall.
    const double angle = std::atan(2 * m[p][q] / (m[q][q] - m[p][p])) / 2;
    const auto rotate = [c = std::cos(angle), s = std::sin(angle)](double& a, double& b) {
      std::tie(a, b) = std::pair(c * a - s * b, s * a + c * b);
    };
    for (int i = 0; i < 3; ++i) rotate(m[i][p], m[i][q]);
    for (int i = 0; i < 3; ++i) rotate(m[p][i], m[q][i]);
  }
  PerAxis values = {m[0][0], m[1][1], m[2][2]};
  std::sort(values.begin(), values.end(),
            [](double a, double b) { return std::abs(a) < std::abs(b); });
  return values;
}

double objectness(const Objectness& settings, PerAxis e) {
  for (int i = 0; i < 3; ++i) {
    if (i >= settings.dimension && (settings.bright ? e[i] > 0 : e[i] < 0)) return 0;
    e[i] = std::abs(e[i]);
  }
  const auto bell = [](double value, double width) { return std::exp(-square(value / width) / 2); };
  const std::array<double, 2> ratios = {e[0] / std::sqrt(e[1] * e[2]), e[1] / e[2]};
  double score =
      (1 - bell(std::hypot(e[0], e[1], e[2]), settings.gamma)) * (settings.scaled ? e[2] : 1);
  if (settings.dimension < 2) score *= 1 - bell(ratios.at(settings.dimension), settings.alpha);
  if (settings.dimension > 0) score *= bell(ratios.at(settings.dimension - 1), settings.beta);
  return score;
}

double trilinear(const Image& image, const PerAxis& position) {
  double sum = 0;
  for_each_position({{}, {2, 2, 2}}, [&](Index3 corner) {
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      corner[axis] += static_cast<std::int64_t>(std::floor(position[axis]));
      weight *= 1 - std::abs(position[axis] - static_cast<double>(corner[axis]));
    }
    sum += weight * at(image, corner);
  });
  return sum;
}

Kernel dense(const Convolve& blur) {
  return blur.kernel;
}

Kernel dense(const Separable& blur) {
  const auto count = [&](int axis) { return static_cast<std::int64_t>(blur.taps[axis].size()); };
  const Box box{{}, {count(0), count(1), count(2)}};
  return {box.size, each_voxel(box, [&](Index3 i) {
                      return blur.taps[0][i.x] * blur.taps[1][i.y] * blur.taps[2][i.z];
                    }).voxels};
}

}  // namespace

double magnitude(const std::vector<double>& weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0,
                         [](double sum, double weight) { return sum + std::abs(weight); });
}

Taps recursive_response(const RecursiveGaussian& op) {
  constexpr double kWeights[3][4] = {{1.3530, 1.8151, -0.3531, 0.0902},
                                     {-0.6724, -3.4327, 0.6724, 0.6100},
                                     {-1.3563, 5.2318, 0.3446, -2.2355}};
  const auto radius = static_cast<std::int64_t>(32 * op.sigma) + 1;
  const auto raw = [&](int order) {
    const double* w = kWeights[order];
    Taps taps;
    for (std::int64_t n = -radius; n <= radius; ++n) {
      const double u = static_cast<double>(std::abs(n)) / op.sigma;
      const double value =
          (w[0] * std::cos(0.6681 * u) + w[1] * std::sin(0.6681 * u)) * std::exp(-1.3932 * u) +
          (w[2] * std::cos(2.0787 * u) + w[3] * std::sin(2.0787 * u)) * std::exp(-1.3732 * u);
      taps.push_back(order == 1 && n < 0 ? -value : value);
    }
    return taps;
  };
  const auto response_to_power = [&](const Taps& taps, int order) {
    double sum = 0;
    for (std::int64_t n = -radius; n <= radius; ++n) sum += taps[n + radius] * std::pow(-n, order);
    return order == 2 ? sum / 2 : sum;
  };

  Taps taps = raw(op.order);
  if (op.order == 2) {
    const Taps smoothing = raw(0);
    const double leak = response_to_power(taps, 0) / response_to_power(smoothing, 0);
    for (std::size_t i = 0; i < taps.size(); ++i) taps[i] -= leak * smoothing[i];
    // At a small sigma the two centres all but cancel, and leave their rounding in the sum.
    taps[radius] -= response_to_power(taps, 0);
  }
  const double scale = op.gain / response_to_power(taps, op.order);
  for (double& tap : taps) tap *= scale;
  return taps;
}

Image filtered(const Median& op, const Image& input) {
  return each_voxel(input.box, [&](Index3 position) {
    std::vector<double> values;
    for_each_position(offsets(op.radius),
                      [&](Index3 o) { values.push_back(at(input, position + o)); });
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end(),
                     [](double a, double b) { return std::isnan(b) ? !std::isnan(a) : a < b; });
    return *middle;
  });
}

Image filtered(const Morphology& op, const Image& input) {
  if (op.kind == Morphology::Kind::Close) {
    Image padded(input.box.grown(op.radius), NAN);
    for_each_position(input.box, [&](Index3 position) { padded[position] = input[position]; });
    Morphology half = op;
    half.kind = Morphology::Kind::Dilate;
    padded = filtered(half, padded);
    half.kind = Morphology::Kind::Erode;
    padded = filtered(half, padded);
    return each_voxel(input.box, [&](Index3 position) { return padded[position]; });
  }
  return each_voxel(input.box, [&](Index3 position) {
    double best = NAN;
    for_each_position(
        Box{position, {1, 1, 1}}.grown(op.radius).clipped_to(input.box), [&](Index3 other) {
          double distance = 0;
          for (int axis = 0; axis < 3; ++axis) {
            distance += square(static_cast<double>(other[axis] - position[axis]) /
                               (op.semi_axes ? (*op.semi_axes)[axis]
                                             : static_cast<double>(op.radius[axis]) + 0.5));
          }
          if (op.shape == Morphology::Shape::Ball && distance > 1) return;
          best = op.kind == Morphology::Kind::Dilate ? std::fmax(best, input[other])
                                                     : std::fmin(best, input[other]);
        });
    return best;
  });
}

Image filtered(const GradientMagnitude& op, const Image& input) {
  return each_voxel(input.box, [&](Index3 position) {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis)
      sum += square(central(input, position, axis, op.boundary) * op.scale[axis]);
    return std::sqrt(sum);
  });
}

Image filtered(const GaussianDerivative& op, const Image& input) {
  const auto along = [&](int axis) {
    return reference(derivative(orders_of(op, axis), op.sigma, op.spacing), input.view());
  };
  const std::array<Image, 3> d = {along(0), along(1), along(2)};
  return each_voxel(input.box, [&](Index3 i) {
    const bool sums = op.measure == GaussianDerivative::Measure::Laplacian;
    return op.gain * (sums ? d[0][i] + d[1][i] + d[2][i] : std::hypot(d[0][i], d[1][i], d[2][i]));
  });
}

Image filtered(const Vesselness& op, const Image& input) {
  Image best(input.box, 0);
  for (const double sigma : op.sigmas) {
    std::vector<Image> hessian;
    hessian.reserve(9);
    for (int i = 0; i < 9; ++i) {
      hessian.push_back(
          reference(derivative(unit(i / 3) + unit(i % 3), sigma, op.spacing), input.view()));
    }
    best = each_voxel(input.box, [&](Index3 position) {
      Matrix matrix;
      for (int i = 0; i < 9; ++i) matrix[i / 3][i % 3] = hessian[i][position] * sigma * sigma;
      return std::max(best[position], objectness(op.objectness, eigenvalues(matrix)));
    });
  }
  return best;
}

Image filtered(const Unsharp& op, const Image& input) {
  Pipeline passes;
  for (int axis = 0; axis < 3; ++axis) {
    if (op.sigma[axis] > 0) passes.emplace_back(RecursiveGaussian{axis, op.sigma[axis]});
  }
  const Image blurred = reference(passes, input.view());
  return each_voxel(input.box, [&](Index3 i) {
    const double detail = input[i] - blurred[i];
    return input[i] +
           op.amount * std::copysign(std::max(std::abs(detail) - op.threshold, 0.0), detail);
  });
}

Image filtered(const Bilateral& op, const Image& input) {
  const double limit = 4 * op.range_sigma;
  const auto steps = static_cast<double>(op.range_steps);
  return each_voxel(input.box, [&](Index3 position) {
    double sum = 0;
    double total = 0;
    for_each_position(offsets(op.radius), [&](Index3 offset) {
      const double value = at(input, position + offset);
      const double difference = std::abs(value - input[position]);
      if (!(difference < limit)) return;
      double exponent = square(4 * std::floor(difference * (steps / limit)) / steps);
      for (int axis = 0; axis < 3; ++axis) {
        if (offset[axis] != 0)
          exponent += square(static_cast<double>(offset[axis]) / op.sigma[axis]);
      }
      sum += std::exp(-exponent / 2) * value;
      total += std::exp(-exponent / 2);
    });
    return std::isfinite(input[position]) ? sum / total : input[position];
  });
}

Image filtered(const Diffusion& op, const Image& input) {
  Image u = input;
  for (std::int64_t iteration = 0; iteration < op.iterations; ++iteration) {
    double mean = 0;
    for (const double length : filtered(GradientMagnitude{op.scale}, u).voxels) {
      mean += square(length) / static_cast<double>(u.voxels.size());
    }
    const double k =
        2 * square(op.conductance) * (op.typical_gradient ? square(*op.typical_gradient) : mean);
    if (k == 0) break;
    const auto flux = [&](Index3 from, int axis) {
      const double normal = (at(u, from + unit(axis)) - at(u, from)) * op.scale[axis];
      double sum = square(normal);
      for (const int other : {(axis + 1) % 3, (axis + 2) % 3}) {
        sum += square((central(u, from, other) + central(u, from + unit(axis), other)) *
                      op.scale[other] / 2);
      }
      return normal * std::exp(-sum / k);
    };
    u = each_voxel(u.box, [&](Index3 position) {
      double change = 0;
      for (int axis = 0; axis < 3; ++axis)
        change += flux(position, axis) - flux(position - unit(axis), axis);
      return u[position] + op.time_step * change;
    });
  }
  return u;
}

Image filtered(const Deconvolve& op, const Image& input) {
  const Kernel kernel = std::visit([](const auto& blur) { return dense(blur); }, op.blur);
  const Boundary boundary = std::visit([](const auto& blur) { return blur.boundary; }, op.blur);
  const Box padded{input.box.begin - op.pad_before, input.box.size + op.pad_before + op.pad_after};
  const Index3 centre{kernel.size.x / 2, kernel.size.y / 2, kernel.size.z / 2};
  const auto blur_at = [&](const Image& image, Index3 position, bool adjoint) {
    double sum = 0;
    const double* weight = kernel.weights.data();
    for_each_position({{}, kernel.size}, [&](Index3 tap) {
      sum += *weight++ *
             at(image, adjoint ? position - centre + tap : position + centre - tap, Boundary::Wrap);
    });
    return sum;
  };

  const Image observed = each_voxel(padded, [&](Index3 i) { return at(input, i, boundary); });
  Image estimate = observed;
  for (std::int64_t iteration = 0; iteration < op.iterations; ++iteration) {
    const Image ratio = each_voxel(padded, [&](Index3 i) {
      const double blurred = blur_at(estimate, i, false);
      return blurred < 1e-5 ? 0 : observed[i] / blurred;
    });
    estimate = each_voxel(padded, [&](Index3 i) { return estimate[i] * blur_at(ratio, i, true); });
  }
  return as_float64(estimate.view().cropped(input.box));
}

Image filtered(const Warp& op, const Image& input) {
  const Image samples = as_float64(op.field.samples.view.moved_to({}));
  const Index3 size = op.field.size();
  std::vector<Image> components;
  components.reserve(op.field.components);
  for (int c = 0; c < op.field.components; ++c) {
    components.push_back(each_voxel({{}, size}, [&](Index3 i) {
      if (op.field.layout == VectorField::Layout::Planar)
        return samples[{i.x, i.y, c * size.z + i.z}];
      return samples[{i.x * op.field.components + c, i.y, i.z}];
    }));
  }
  return each_voxel(input.box, [&](Index3 voxel) {
    const PerAxis index = {double(voxel.x), double(voxel.y), double(voxel.z)};
    PerAxis vector{};
    for (std::size_t c = 0; c < components.size(); ++c)
      vector[c] = trilinear(components[c], op.to_field(index));
    PerAxis position = op.to_input(index);
    Index3 nearest;
    for (int axis = 0; axis < 3; ++axis) {
      position[axis] += op.to_offset(vector)[axis];
      nearest[axis] = static_cast<std::int64_t>(std::floor(position[axis] + 0.5));
    }
    if (!input.box.contains({nearest, {1, 1, 1}})) return op.outside;
    return op.interpolation == Warp::Interpolation::Nearest ? input[nearest]
                                                            : trilinear(input, position);
  });
}

double gain(const Median& /*op*/) {
  return 1;
}
double gain(const Morphology& /*op*/) {
  return 1;
}
double gain(const Bilateral& /*op*/) {
  return 1;
}
double gain(const Diffusion& /*op*/) {
  return 1;
}
double gain(const Warp& /*op*/) {
  return 1;
}

double gain(const GradientMagnitude& op) {
  return magnitude({op.scale.begin(), op.scale.end()});
}

double gain(const GaussianDerivative& op) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis)
    sum += gain_of(derivative(orders_of(op, axis), op.sigma, op.spacing));
  return sum * std::abs(op.gain);
}

// Each of the three eigenvalues has the error of a second derivative, whose taps times sigma
// squared sum to about 1 in magnitude.
double gain(const Vesselness& /*op*/) {
  return 3;
}

double gain(const Unsharp& op) {
  return 1 + 2 * std::abs(op.amount);
}

// Each iteration multiplies by a factor that carries the error of one convolution.
double gain(const Deconvolve& op) {
  return std::max(static_cast<double>(op.iterations), 1.0);
}

}  // namespace volfilt::test::family
