// Blurs one bright voxel, and fails unless the spot is as wide as was asked.

#include <volfilt/recipes.h>
#include <volfilt/run.h>

#include <cmath>
#include <cstdint>
#include <iostream>
#include <vector>

int main() try {
  using volfilt::recipes::mm;
  constexpr double kSigma = 2;
  const volfilt::Index3 size{41, 41, 41};
  const volfilt::Spacing spacing{0.5, 1.0, 2.0};

  std::vector<float> point(size.product());
  std::vector<float> spot(size.product());
  point[point.size() / 2] = 1;

  const volfilt::recipes::Gaussian blur{{mm(kSigma), mm(kSigma), mm(kSigma)}};
  const volfilt::RunReport report =
      volfilt::run(blur.make(spacing).pipeline, volfilt::view_of(point.data(), size),
                   volfilt::view_of(spot.data(), size));

  double variance = 0;
  for (std::int64_t i = 0; i < size.product(); ++i) {
    const volfilt::Index3 at{i % size.x, i / size.x % size.y, i / size.x / size.y};
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t from_centre = at[axis] - size[axis] / 2;
      variance += spot[i] * std::pow(static_cast<double>(from_centre) * spacing[axis], 2) / 3;
    }
  }
  const double sigma = std::sqrt(variance);
  std::cout << "sigma is " << sigma << " mm, on " << to_string(report.device) << '\n';
  return std::abs(sigma - kSigma) < 0.01 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "blur: " << error.what() << '\n';
  return 1;
}
