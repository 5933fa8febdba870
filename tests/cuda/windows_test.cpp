// The kernels that load any type, against the CPU or against float32. scripts/sanitize runs this.

#include "support/beside_cpu.h"
#include "support/devices.h"
#include "volfilt/program.h"
#include "volfilt/steps.h"

namespace volfilt::test {
namespace {

using detail::Rank;
using Shape = Morphology::Shape;

class WindowKernels : public OnGpu {
 protected:
  template <class T, class Op>
  static void expect_as_on_cpu(const Op& op, Index3 size) {
    Volume<T> input = random_volume<T>(size);
    input[{size.x / 2, 0, size.z - 1}] = std::numeric_limits<T>::quiet_NaN();
    SCOPED_TRACE(op.describe());
    expect_kernels_agree(op, op, input, 0);
  }

  template <class Op>
  static void expect_in_each_width(const Op& op, Index3 size) {
    expect_as_on_cpu<std::uint8_t>(op, size);
    expect_as_on_cpu<std::int16_t>(op, size);
    expect_as_on_cpu<float>(op, size);
    expect_as_on_cpu<double>(op, size);
  }

  static Rank rank_at(double share, Index3 radius, Shape shape = Shape::Box) {
    Rank op{{{}, radius, shape}, 0};
    op.rank = static_cast<std::int64_t>(share * static_cast<double>(op.voxels() - 1));
    return op;
  }
};

TEST_F(WindowKernels, SmallMedians) {
  for (const Index3 radius : {Index3{1, 1, 0}, {1, 1, 1}, {2, 2, 0}, {2, 2, 1}, {2, 2, 2}}) {
    expect_as_on_cpu<float>(rank_at(0.5, radius), {35, 11, 7});
    expect_as_on_cpu<std::int8_t>(rank_at(0.5, radius), {5, 3, 2});
  }
}

TEST_F(WindowKernels, Ranks) {
  expect_in_each_width(rank_at(0.3, {1, 1, 1}, Shape::Cross), {35, 5, 3});
  expect_in_each_width(rank_at(0.6, {1, 1, 1}, Shape::Ball), {35, 5, 3});
  expect_in_each_width(rank_at(0.8, {1, 1, 1}), {35, 5, 3});
  expect_in_each_width(rank_at(0.5, {3, 1, 2}), {19, 9, 3});
  expect_in_each_width(rank_at(1, {3, 1, 2}), {19, 9, 3});
  expect_as_on_cpu<float>(rank_at(0.99, {3, 2, 2}, Shape::Ball), {19, 9, 3});
}

TEST_F(WindowKernels, RanksInSeveralChunks) {
  expect_as_on_cpu<std::int32_t>(rank_at(0.5, {11, 10, 9}), {3, 2, 1});
  expect_as_on_cpu<std::uint64_t>(rank_at(0.1, {8, 8, 7}), {2, 1, 2});
}

TEST_F(WindowKernels, Boxes) {
  for (const auto kind : {Morphology::Kind::Dilate, Morphology::Kind::Erode}) {
    for (const Index3 radius : {Index3{2, 1, 1}, {1, 7, 2}, {13, 4, 2}})
      expect_in_each_width(Morphology{kind, radius}, {68, 35, 3});
  }
  for (const Index3 radius : {Index3{11, 0, 0}, {0, 12, 0}, {0, 0, 29}, {0, 3, 11}})
    expect_as_on_cpu<std::uint32_t>(Morphology{{}, radius}, {33, 18, 41});
  expect_in_each_width(Morphology{{}, {37, 0, 0}}, {1100, 2, 1});
  expect_as_on_cpu<double>(Morphology{{}, {0, 500, 0}}, {3, 2100, 1});
}

TEST_F(WindowKernels, Chords) {
  expect_in_each_width(Morphology{Morphology::Kind::Erode, {2, 2, 1}, Shape::Ball}, {131, 9, 3});
  expect_as_on_cpu<float>(Morphology{{}, {1, 7, 7}, Shape::Ball}, {35, 5, 3});
  expect_as_on_cpu<double>(Morphology{{}, {40, 1, 1}, Shape::Cross}, {600, 3, 2});
}

TEST_F(WindowKernels, NarrowAndMaskedBlurs) {
  const auto input = random_volume<std::int16_t>({67, 35, 5});
  Volume<std::uint8_t> mask = random_volume<std::uint8_t>(input.box.size);
  for (std::uint8_t& voxel : mask.voxels) voxel %= 3;
  const DeviceVolume from(input);
  const DeviceVolume inside(mask, 70);
  for (const Boundary boundary : kBoundaries) {
    const Taps taps(5 + 3 * static_cast<std::size_t>(boundary), 0.1);
    const Separable blur{{taps, Taps(3, 0.3), taps}, boundary};
    const DeviceVolume to(Volume<std::int16_t>(input.box));
    run_on_stream({blur}, from.view(), to.view(), nullptr);
    EXPECT_TRUE(matches_reference({blur}, input.view(), to.download().view()));
    run_on_stream({MaskedBlur{blur, SideVolume{inside.view()}, true}}, from.view(), to.view(),
                  nullptr);
    EXPECT_TRUE(matches_reference({MaskedBlur{blur, SideVolume{mask.view()}, true}}, input.view(),
                                  to.download().view()));
  }
}

TEST_F(WindowKernels, ABatchHasTheBitsOfItsFrames) {
  constexpr Index3 kFrame{20, 9, 4};
  constexpr std::int64_t kFrames = 3;
  const auto input = random_volume<float>({kFrame.x, kFrame.y, kFrames * kFrame.z});
  const DeviceVolume from(input);
  const auto as_batch = [&](const View& view) {
    return view.cropped({{}, kFrame}).stacked(kFrames, kFrame.product());
  };
  const Lengths three{recipes::voxels(3), recipes::voxels(3), recipes::voxels(3)};
  steps::Clip clip;
  clip.percentiles = {5, 95};
  steps::Threshold otsu;
  otsu.otsu = true;
  Program program({kFrame});
  program.add(steps::Median{three})
      .add(steps::Mean{})
      .add(steps::Unsharp{})
      .add(steps::Diffusion{1})
      .add(steps::Normalize{})
      .add(clip)
      .add(otsu)
      .add(steps::FillHoles{})
      .add(steps::Distance{});

  const DeviceVolume together{Volume<float>(input.box)};
  const DeviceVolume apart{Volume<float>(input.box)};
  const auto found =
      program.run_on_stream({{as_batch(from.view()), as_batch(together.view())}}, nullptr)
          .measurements();
  auto next = found.begin();
  for (std::int64_t i = 0; i < kFrames; ++i) {
    const Frame frame{as_batch(from.view()).frame(i), as_batch(apart.view()).frame(i)};
    for (const Measurement& own : program.run_on_stream({frame}, nullptr).measurements()) {
      ASSERT_NE(next, found.end());
      EXPECT_EQ(next->frame, i);
      EXPECT_EQ(next++->value, own.value);
    }
  }
  EXPECT_TRUE(same_bits(together.download(), apart.download()));
}

}  // namespace
}  // namespace volfilt::test
