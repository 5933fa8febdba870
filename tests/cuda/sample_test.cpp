// The kernels that interpolate, against the CPU's, at ragged sizes. scripts/sanitize runs this.

#include <cmath>

#include "cpu/filters.h"
#include "kernels/primitives.h"
#include "support/device_volume.h"
#include "support/devices.h"
#include "support/reference.h"

namespace volfilt::test {
namespace {

using detail::Sample;

class SamplingKernels : public OnGpu {
 protected:
  /// Checks packed rows, which are unaligned, and then a region of padded ones.
  template <class T>
  static void expect_as_on_cpu(const Sample& on_host, const Sample& on_device,
                               const Volume<T>& input) {
    Volume<T> expected(kResult);
    cpu::filter(on_host, input.view(), expected.view());
    const auto result_with = [&](std::int64_t row_pitch, const Box& region) {
      const DeviceVolume<T> from(input, row_pitch);
      const DeviceVolume<T> to{Volume<T>(region)};
      gpu::filter(default_queue(), on_device, from.view(), to.view());
      return to.download();
    };
    const Volume<T> whole = result_with(kSize.x, expected.box);
    const double bound = on_host.sampling.selects() ? 0 : sizeof(T) == 4 ? 2e-3 : 1e-9;
    EXPECT_TRUE(is_near(whole.view(), expected.view(), bound));
    EXPECT_TRUE(
        is_near(result_with(kSize.x + 3, {{5, 3, 2}, {61, 9, 31}}).view(), whole.view(), 0));
  }

  static void expect_each_as_on_cpu(Sample on_host, Sample on_device) {
    const auto expect = [&](Interpolation interpolation, auto zero) {
      SCOPED_TRACE(static_cast<int>(interpolation));
      on_host.sampling = on_device.sampling = {interpolation, {{}, kSize}, 7};
      auto input = random_volume<decltype(zero)>(kSize);
      for (auto& voxel : input.voxels) {
        if (interpolation == Interpolation::Label)
          voxel = static_cast<decltype(zero)>(int(voxel) % 3);
      }
      expect_as_on_cpu(on_host, on_device, input);
    };
    for (const Interpolation each :
         {Interpolation::Linear, Interpolation::Cubic, Interpolation::Sinc}) {
      expect(each, float{});
      expect(each, double{});
    }
    for (const Interpolation each : {Interpolation::Nearest, Interpolation::Label}) {
      expect(each, std::uint8_t{});
      expect(each, std::int16_t{});
      expect(each, float{});
      expect(each, std::int64_t{});
    }
  }

  static void expect_each_as_on_cpu(const AffineMap& map) {
    expect_each_as_on_cpu({{}, map}, {{}, map});
  }

  static constexpr Index3 kSize{53, 37, 35};
  static constexpr Index3 kResult{67, 35, 34};
};

TEST_F(SamplingKernels, AlongTheAxes) {
  expect_each_as_on_cpu({{{{0.5, 0, 0}, {0, 0.31, 0}, {0, 0, 0.4}}}, {-2.25, -0.5, -1}});
  expect_each_as_on_cpu({{{{-1, 0, 0}, {0, 1.7, 0}, {0, 0, -2.5}}}, {60, 0.1, 50}});
}

TEST_F(SamplingKernels, Turned) {
  expect_each_as_on_cpu(
      {{{{0.96, -0.281, 0}, {0.27, 0.913, -0.3}, {0.08, 0.29, 0.95}}}, {-2, 1, -3}});
  expect_each_as_on_cpu({{{{0, -0.5, 0}, {0, 0, 1}, {1. / 3, 0, 0}}}, {30.5, 0.5, -1.5}});
  expect_each_as_on_cpu(
      {{{{3.1, 2, 0}, {-2, 3.3, 0}, {0, 0.1, 4}}}, {-70, 40, -30}});  // No bricks.
}

TEST_F(SamplingKernels, ThroughFields) {
  const auto expect_with = [](auto zero, int bends) {
    auto vectors = random_volume<decltype(zero)>({3 * kResult.x, kResult.y, kResult.z}, 2);
    for (auto& component : vectors.voxels) component /= 300;
    const DeviceVolume on_device(vectors);
    const auto sample_of = [&](const ConstView& view) {
      const detail::FieldSlices field{
          {view.data, view.address_of({1, 0, 0}), view.address_of({2, 0, 0})},
          sizeof(zero) == sizeof(double),
          {3, view.row_pitch, view.slice_pitch},
          0,
          detail::point_at(kResult - Index3{1, 1, 1})};
      const detail::Bend bend{field, {}, {}, {}, {-0.5, -0.5, -0.5}, {66.5, 34.5, 33.5}};
      return Sample{{}, {}, std::vector(bends, bend)};
    };
    expect_each_as_on_cpu(sample_of(vectors.view()), sample_of(on_device.view()));
  };
  expect_with(float{}, 1);
  expect_with(double{}, 1);
  expect_with(float{}, 2);
}

TEST_F(SamplingKernels, Argmax) {
  constexpr Index3 kGrid{37, 7, 5};
  for (const std::int64_t classes : {3, 40, 260}) {
    const detail::ResampleArgmax op{kGrid, kGrid.x, classes, kResult};
    auto scores = random_volume<double>(op.folded_size());
    // One class wins the first slices outright.
    for_each_position({{0, 0, 2}, {scores.box.size.x, 3, 1}},
                      [&](Index3 at) { scores[at] = 5000; });
    const auto expect_in = [&](auto zero) {
      Volume<decltype(zero)> expected(kResult);
      const DeviceVolume labels(expected);
      cpu::filter(op, scores.view(), expected.view());
      gpu::filter(default_queue(), op, DeviceVolume(scores).view(), labels.view());
      EXPECT_TRUE(same_bits(labels.download(), expected)) << classes;
    };
    classes > 256 ? expect_in(std::uint16_t{}) : expect_in(std::uint8_t{});
  }
}

}  // namespace
}  // namespace volfilt::test
