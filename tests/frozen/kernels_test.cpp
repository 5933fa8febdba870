// The functions that make taps and resample kernels.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "frozen/declarations.h"
#include "volfilt/error.h"
#include "volfilt/gaussian_taps.h"
#include "volfilt/resample_kernel.h"

namespace volfilt::frozen {
namespace {

void expect_taps(const Taps& taps, std::size_t count, double centre) {
  ASSERT_EQ(taps.size(), count);
  EXPECT_NEAR(taps[count / 2], centre, 1e-4);
}

TEST(FrozenKernels, GaussianTaps) {
  expect_taps(exactly<Taps(double)>(discrete_gaussian_taps)(1), 11, 0.46576);
  expect_taps(exactly<Taps(double)>(sampled_gaussian_taps)(1), 9, 0.39894);
  EXPECT_THROW(discrete_gaussian_taps(-1), InvalidArgument);
  EXPECT_THROW(sampled_gaussian_taps(-1), InvalidArgument);
}

TEST(FrozenKernels, ItkGaussianTaps) {
  const Members limits(ItkGaussianLimits{0.001, 2});
  limits.hold<double>(&ItkGaussianLimits::maximum_error, 0.01, 0.001);
  limits.hold<std::int64_t>(&ItkGaussianLimits::maximum_kernel_width, 32, 2);

  const Members made(ItkGaussianTaps{{1, 2}, true});
  made.hold<Taps>(&ItkGaussianTaps::taps, {}, {1, 2});
  made.hold<bool>(&ItkGaussianTaps::cut_short, false, true);

  const auto make = exactly<ItkGaussianTaps(double, const ItkGaussianLimits&)>(itk_gaussian_taps);
  EXPECT_TRUE(make(9, limits.by_position()).cut_short);
  expect_taps(itk_gaussian_taps(1).taps, 7, 0.46680);
}

TEST(FrozenKernels, Resampling) {
  static_assert(std::is_same_v<decltype(kMaxResampledWeights), const std::int64_t>);
  static_assert(kMaxResampledWeights == 16'777'216);

  const Kernel kernel{{3, 1, 1}, {2, 4, 2}};
  const Members made(ResampledKernel{kernel, {"a warning"}});
  made.hold<Kernel>(&ResampledKernel::kernel, {}, kernel);
  made.hold<std::vector<std::string>>(&ResampledKernel::warnings, {}, {"a warning"});

  const auto needs = exactly<bool(const Kernel&, const Spacing&, const Spacing&)>(needs_resampling);
  EXPECT_TRUE(needs(kernel, {2, 1, 1}, {1, 1, 1}));
  EXPECT_FALSE(needs(kernel, {1, 2, 1}, {1, 1, 1}));

  const auto resample =
      exactly<ResampledKernel(const Kernel&, const Spacing&, const Spacing&)>(resample_kernel);
  expect_taps(resample(kernel, {2, 1, 1}, {1, 1, 1}).kernel.weights, 7, 2);
}

}  // namespace
}  // namespace volfilt::frozen
