// The filters' kernels at ragged sizes, straight on device memory. scripts/sanitize runs this.

#include <list>

#include "cpu/filters.h"
#include "gpu/backend.h"
#include "kernels/primitives.h"
#include "kernels/weights.h"
#include "support/device_volume.h"
#include "support/devices.h"
#include "support/reference.h"
#include "volfilt/run_on_stream.h"

namespace volfilt::test {
namespace {

/// The GPU as it is, or with a single multiprocessor, which brings longer marches. The last two
/// also lack Hopper's features, and have the shared memory of an A100 or of the oldest GPU
/// supported.
enum class Chip { Actual, Single, Portable, Small };

class Kernels : public OnGpu, public ::testing::WithParamInterface<Chip> {
 protected:
  static gpu::Queue queue(Chip chip = GetParam()) {
    gpu::Queue result = default_queue();
    gpu::Limits& limits = result.limits;
    if (chip != Chip::Actual) limits.multiprocessors = 1;
    if (chip == Chip::Portable || chip == Chip::Small) {
      limits.hopper = false;
      limits.shared_bytes = std::min(limits.shared_bytes, (chip == Chip::Small ? 63 : 163) << 10);
    }
    return result;
  }

  /// Checks packed rows, which are unaligned, then padded ones, then a region of those.
  template <class T, class Op>
  static void expect_right(const Op& op, Index3 size) {
    const Volume<T> input = random_volume<T>(size);
    const auto result_with = [&](std::int64_t row_pitch, const Box& region,
                                 Chip chip = GetParam()) {
      const DeviceVolume<T> from(input, row_pitch);
      const DeviceVolume<T> to(Volume<T>(region), row_pitch);
      gpu::filter(queue(chip), op, from.view(), to.view());
      return to.download();
    };
    const Volume<T> packed = result_with(size.x, input.box);
    EXPECT_TRUE(matches_reference({op}, input.view(), packed.view()));

    const std::int64_t pitch = (size.x + 4) / 4 * 4;
    const Box corner{{size.x / 8 * 4 + 4, size.y - 2, 1}, {2, 2, 1}};
    EXPECT_TRUE(same_bits(result_with(pitch, input.box), packed)) << op.describe();
    EXPECT_TRUE(is_near(result_with(pitch, corner).view(), packed.view(), 0)) << op.describe();

    // Chips choose different separable kernels, but the same sums.
    if (std::is_same_v<Op, Separable> && GetParam() != Chip::Actual) {
      EXPECT_TRUE(same_bits(result_with(pitch, input.box, Chip::Actual), packed)) << op.describe();
    }
  }

  /// Any rule but the wrap, under which marching kernels never use the tensor copy engine.
  static Boundary some_boundary(std::int64_t i) {
    return std::array{Boundary::Clamp, Boundary::Zero, Boundary::Reflect, Boundary::Mirror}[i % 4];
  }
};

/// Those whose shape or march depends on the chip.
using MarchingKernels = Kernels;

TEST_P(MarchingKernels, Separable) {
  for (std::int64_t radius = 1; radius <= 13; ++radius) {
    const std::int64_t taps = 2 * radius + 1;
    const Boundary boundary = some_boundary(radius);
    expect_right<float>(random_separable({taps, taps, taps}, boundary), {125, 35, 5});
    expect_right<float>(random_separable({taps - 1, taps, radius}, boundary), {67, 35, 5});
    if (radius <= 5) expect_right<double>(random_separable({taps, taps, 2}, boundary), {67, 35, 5});
  }
}

TEST_P(MarchingKernels, SeparableInSmallerTiles) {
  for (const std::int64_t taps : {9, 17}) {
    const Separable op = random_separable({taps, taps, taps}, Boundary::Mirror);
    expect_right<float>(op, {133, 61, 2});
    expect_right<float>(op, {11, 3, 2});
  }
}

TEST_P(Kernels, Wrap) {
  expect_right<float>(random_separable({5, 5, 5}, Boundary::Wrap), {67, 35, 3});
  expect_right<float>(random_separable({27, 27, 27}, Boundary::Wrap), {67, 35, 3});
  expect_right<float>(random_convolve({3, 3, 3}, Boundary::Wrap), {67, 35, 3});
}

TEST_P(Kernels, SeparableWithManyTaps) {
  for (const Index3 taps : {Index3{65, 65, 65}, Index3{95, 96, 1}, Index3{101, 200, 97}}) {
    expect_right<float>(random_separable(taps, Boundary::Mirror), {67, 197, 2});
    expect_right<double>(random_separable(taps, Boundary::Zero), {35, 3, 131});
  }
}

TEST_P(MarchingKernels, Dense) {
  for (std::int64_t side = 1; side <= 13; ++side) {
    const Convolve op = random_convolve({side, side, 3}, some_boundary(side));
    expect_right<float>(op, {133, 35, 4});
    if (side <= 7) expect_right<double>(op, {67, 35, 4});
  }
}

TEST_P(MarchingKernels, DenseOverLongMarches) {
  expect_right<float>(random_convolve({3, 3, 13}), {67, 35, 4});
  expect_right<float>(random_convolve({5, 5, 5}, Boundary::Reflect), {11, 5, 300});
  expect_right<float>(random_convolve({6, 6, 7}, Boundary::Zero), {67, 35, 71});
  expect_right<float>(random_convolve({9, 9, 9}, Boundary::Mirror), {11, 5, 40});
}

TEST_P(Kernels, DenseInSections) {
  expect_right<float>(random_convolve({99, 19, 2}, Boundary::Reflect), {13, 35, 2});
  expect_right<double>(random_convolve({99, 19, 2}, Boundary::Wrap), {13, 35, 2});
}

TEST_P(Kernels, Recursive) {
  for (int axis = 0; axis < 3; ++axis) {
    expect_right<float>(RecursiveGaussian{axis, 1.5}, {67, 35, 33});
    expect_right<double>(RecursiveGaussian{axis, 1.5}, {33, 5, 2});
  }
}

TEST_P(Kernels, GradientAndBilateral) {
  expect_right<float>(GradientMagnitude{{1, 2, 3}, Boundary::Mirror}, {133, 35, 3});
  expect_right<double>(GradientMagnitude{{1, 2, 3}}, {67, 35, 3});
  expect_right<float>(Bilateral{{1, 1, 1}, {2, 1, 1}, 300}, {35, 5, 3});
  for (const std::int64_t stairs : {100, 1000})
    expect_right<float>(Bilateral{{2, 2, 2}, {3, 5, 2}, 333.3, stairs}, {67, 19, 4});
  expect_right<double>(Bilateral{{1, 1, 1}, {2, 1, 1}, 333.3}, {35, 11, 3});
}

TEST_P(Kernels, DiffusionAndWarp) {
  const auto input = random_volume<float>({133, 35, 3});
  for (const std::int64_t pitch : {133, 136}) {
    const DeviceVolume from(input, pitch);
    const DeviceVolume to(Volume<float>(input.box), pitch);
    gpu::filter(queue(), detail::DiffusionStep{}, from.view(), to.view());
    EXPECT_TRUE(matches_reference({Diffusion{}}, input.view(), to.download().view()));

    auto vectors = random_volume<float>({133, 35, 9}, 2);
    for (float& component : vectors.voxels) component /= 500;
    const DeviceVolume field(vectors);
    for (const double shift : {0.0, 0.3}) {
      Warp warp{{{field.view()}}};
      warp.to_field.shift[0] = shift;
      run_on_stream({warp}, from.view(), to.view(), queue().stream);
      warp.field.samples.view = vectors.view();
      EXPECT_TRUE(matches_reference({warp}, input.view(), to.download().view()));
    }
  }
}

TEST_P(Kernels, Fft) {
  ASSERT_TRUE(gpu::has_fft());
  const Convolve op = random_convolve({4, 3, 3}, Boundary::Mirror, Convolve::Method::Fft);
  const auto expect_right_with_nan = [&](auto input) {
    input[{200, 3, 1}] = NAN;
    const DeviceVolume from(input);
    const DeviceVolume to{decltype(input)(input.box)};
    gpu::filter(queue(), op, from.view(), to.view());
    EXPECT_TRUE(matches_reference({op}, input.view(), to.download().view()));
  };
  expect_right_with_nan(random_volume<float>({203, 11, 5}));
  expect_right_with_nan(random_volume<double>({203, 11, 5}));
}

TEST_P(Kernels, Spectral) {
  const detail::Spectral op{M_PI, {1, 0, 2}};
  const Volume<float> input = random_volume<float>({70, 11, 6});
  Volume<float> expected(input.box);
  cpu::filter(op, input.view(), expected.view());
  const DeviceVolume from(input);
  const DeviceVolume to{Volume<float>(input.box)};
  gpu::filter(queue(), op, from.view(), to.view());
  EXPECT_TRUE(is_near(to.download().view(), expected.view(),
                      tolerance({Separable{}}, input.view(), VoxelType::Float32)));
}

detail::SeparablePair random_pair(Index3 taps, Boundary boundary) {
  detail::SeparablePair pair{random_separable(taps, boundary), {}};
  for (int axis = 0; axis < 3; ++axis)
    pair.second[axis].assign(pair.first.taps[axis].rbegin(), pair.first.taps[axis].rend());
  return pair;
}

TEST_P(Kernels, ProductsOfAPairAreThoseOfEachFilter) {
  const Volume<float> input = random_volume<float>({71, 19, 13});
  const DeviceVolume from(input);
  const Box region{{1, 2, 3}, {69, 17, 9}};
  for (const auto& pair :
       {random_pair({7, 7, 7}, Boundary::Wrap), random_pair({5, 5, 5}, Boundary::Zero),
        random_pair({3, 3, 3}, Boundary::Mirror)}) {
    std::list<DeviceVolume<float>> made;
    detail::PairOutputs outputs;
    for (int i = 1; i < detail::SeparablePair::kProducts; ++i)
      outputs[i] = made.emplace_back(Volume<float>(region), 69 + i).view();
    ASSERT_TRUE(gpu::try_products(queue(), pair, from.view(), outputs));
    int number = 0;
    for (const DeviceVolume<float>& product : made) {
      const DeviceVolume alone{Volume<float>(region)};
      gpu::filter(queue(), pair.product(++number), from.view(), alone.view());
      EXPECT_TRUE(same_bits(product.download(), alone.download())) << number;
    }
  }
}

TEST_P(Kernels, SumOfAPair) {
  const Volume<float> input = random_volume<float>({71, 37, 21});
  const DeviceVolume from(input, 72);
  for (const auto& pair :
       {random_pair({17, 17, 17}, Boundary::Clamp), random_pair({9, 9, 9}, Boundary::Reflect),
        random_pair({5, 17, 3}, Boundary::Wrap)}) {
    const DeviceVolume to(Volume<float>(input.box), 72);
    ASSERT_EQ(gpu::try_sum(queue(), pair, from.view(), to.view()), GetParam() != Chip::Small);
    if (GetParam() == Chip::Small) continue;
    Volume<double> sum(input.box);
    std::fill(sum.voxels.begin(), sum.voxels.end(), 0);
    double allowed = 0;
    for (const int number : {1, 2, 4}) {
      const Volume<double> term = reference({pair.product(number)}, input.view());
      for (std::size_t i = 0; i < sum.voxels.size(); ++i) sum.voxels[i] += term.voxels[i];
      allowed += tolerance({pair.product(number)}, input.view(), VoxelType::Float32);
    }
    EXPECT_TRUE(is_near(to.download().view(), sum.view(), allowed));
  }
}

TEST_P(Kernels, ValueRange) {
  const auto expect_range = [&](const auto& input) {
    const DeviceVolume volume(input, 264);
    const auto total = gpu::send_weights(queue(), std::vector<ValueRange>(1));
    gpu::widen_range(queue(), volume.view(), const_cast<ValueRange*>(total.get()));
    ValueRange range;
    gpu::check(cudaMemcpy(&range, total.get(), sizeof(range), cudaMemcpyDefault), "copy");
    const auto [least, greatest] = std::minmax_element(input.voxels.begin(), input.voxels.end());
    EXPECT_EQ(range.least, *least);
    EXPECT_EQ(range.greatest, *greatest);
    EXPECT_FALSE(range.has_nan);
  };
  expect_range(random_volume<float>({259, 9, 11}));
  expect_range(random_volume<std::int64_t>({259, 9, 11}));
  expect_range(random_volume<std::uint8_t>({3, 1, 1}));
}

std::string chip_name(const ::testing::TestParamInfo<Chip>& chip) {
  return std::array{"actual", "single", "portable", "small"}.at(static_cast<int>(chip.param));
}

INSTANTIATE_TEST_SUITE_P(, Kernels, ::testing::Values(Chip::Actual, Chip::Small), chip_name);
INSTANTIATE_TEST_SUITE_P(, MarchingKernels,
                         ::testing::Values(Chip::Actual, Chip::Single, Chip::Portable, Chip::Small),
                         chip_name);

}  // namespace
}  // namespace volfilt::test
