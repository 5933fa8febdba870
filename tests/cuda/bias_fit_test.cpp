// N4's kernels, against the CPU's bits, at ragged sizes. scripts/sanitize runs this.

#include "cpu/filters.h"
#include "kernels/primitives.h"
#include "support/device_volume.h"
#include "support/devices.h"

namespace volfilt::test {
namespace {

class BiasKernels : public OnGpu {
 protected:
  /// Half of the image is negative. `weighed` adds a mask and a confidence.
  template <class T>
  static void expect_as_on_cpu(Index3 size, const detail::BiasSettings& settings, bool weighed) {
    const Volume<T> input = random_volume<T>(size);
    const auto mask = random_volume<std::uint8_t>(size, 2);
    const auto confidence = random_volume<float>(size, 3);
    Volume<T> output(size);
    Volume<float> field(size);
    const DeviceVolume from(input, size.x + 3);
    const DeviceVolume inside(mask, size.x + 1);
    const DeviceVolume weights(confidence, size.x + 2);
    const DeviceVolume to(output, size.x + 5);
    const DeviceVolume made(field);
    const auto given = [&](const ConstView& view) { return weighed ? view : ConstView{}; };

    detail::FittedBias expected;
    detail::FittedBias found;
    cpu::filter(detail::BiasFit{settings, given(mask.view()), given(confidence.view()),
                                field.view(), nullptr, &expected},
                input.view(), output.view());
    gpu::filter(default_queue(),
                detail::BiasFit{settings, given(inside.view()), given(weights.view()), made.view(),
                                nullptr, &found},
                from.view(), to.view());
    EXPECT_EQ(found.iterations, expected.iterations);
    EXPECT_EQ(found.convergence, expected.convergence);
    EXPECT_EQ(found.lattice, expected.lattice);
    EXPECT_TRUE(same_bits(made.download(), field));
    EXPECT_TRUE(same_bits(to.download(), output));
  }
};

TEST_F(BiasKernels, GiveTheBitsOfTheCpu) {
  expect_as_on_cpu<float>({37, 19, 9}, {{2, 2}, 1e-4}, false);
  expect_as_on_cpu<double>({21, 35, 9}, {{1, 0, 2}, 0, {5, 4, 6}, 2, {3, 0, 7}, 511}, true);
  expect_as_on_cpu<float>({13, 9, 1}, {{3, 3}, 0.5, {4, 4, 4}, 1, {}, 33}, true);
}

}  // namespace
}  // namespace volfilt::test
