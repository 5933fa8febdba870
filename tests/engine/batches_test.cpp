#include "engine/batches.h"

#include <gmock/gmock.h>

#include "support/devices.h"
#include "support/reference.h"
#include "volfilt/stats.h"

namespace volfilt::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr Index3 kFrame{11, 5, 3};

/// The volume's slices, `size.z` at a time.
template <class AnyView>
AnyView as_batch(const AnyView& view, Index3 size) {
  return view.cropped({{}, size}).stacked(view.box.voxels() / size.product(), size.product());
}

using Batches = OnEachDevice;

TEST_P(Batches, GiveWhatTheirFramesDo) {
  const auto input = random_volume<std::int16_t>({11, 5, 192});
  for (const Index3 size : {kFrame, Index3{11, 5, 1}, Index3{11, 1, 1}}) {
    // The second reaches across a slice, so its frames cannot be folded into a volume.
    for (const Index3 taps : {Index3{3, 1, 1}, Index3{3, 3, 3}}) {
      const Pipeline blur = {random_separable(taps, Boundary::Zero)};
      Volume<float> result(input.box);
      const ConstView from = as_batch(input.view(), size);
      const View to = as_batch(result.view(), size);
      run_here(blur, from, to);
      for (std::int64_t i = 0; i < from.frames; ++i)
        ASSERT_TRUE(matches_reference(blur, from.frame(i), to.frame(i))) << to_string(size);
    }
  }
}

TEST_P(Batches, OfSlicesShareTheirSliceOfAMask) {
  const auto input = random_volume<float>({11, 5, 6});
  Volume<std::uint8_t> mask = random_volume<std::uint8_t>({11, 5, 4});
  for (std::uint8_t& voxel : mask.voxels) voxel %= 2;
  const Pipeline blur = {
      MaskedBlur{{{Taps(3, 1), Taps(3, 1), Taps{1}}}, SideVolume{mask.view()}, false, Lattice{}}};
  const auto at_slice_2 = [](const auto& view) {
    return as_batch(view, {11, 5, 1}).moved_to({0, 0, 2});
  };
  Volume<float> together(input.box);
  Volume<float> apart(input.box);
  run_here(blur, at_slice_2(input.view()), at_slice_2(together.view()));
  for (std::int64_t i = 0; i < input.box.size.z; ++i)
    run_here(blur, at_slice_2(input.view()).frame(i), at_slice_2(apart.view()).frame(i));
  EXPECT_TRUE(same_bits(together, apart));
}

VOLFILT_ON_EACH_DEVICE(Batches);

TEST(Batch, JoinsFramesAtEvenSteps) {
  Volume<float> input(Index3{11, 5, 30});
  Volume<float> output(input.box);
  engine::Frames frames;
  for (const std::int64_t i : {0, 2, 4, 5, 6, 1})
    frames.push_back(
        {as_batch(input.view(), kFrame).frame(i), as_batch(output.view(), kFrame).frame(i)});
  const engine::Frames batches = engine::stacked(frames);
  ASSERT_EQ(batches.size(), 3);
  EXPECT_EQ(batches[0].input.frames, 3);
  EXPECT_EQ(batches[1].output.frames, 2);
  const engine::Frames again = engine::unstacked(batches);
  ASSERT_EQ(again.size(), frames.size());
  for (std::size_t i = 0; i < frames.size(); ++i)
    EXPECT_EQ(again[i].output.data, frames[i].output.data);
}

TEST(Batch, IsRefusedWhereItMakesNoSense) {
  Volume<float> input(Index3{11, 5, 6}, 1);
  Volume<float> output(input.box);
  const View from = as_batch(input.view(), kFrame);
  const View to = as_batch(output.view(), kFrame);
  const auto refused = [](const char* words) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(words));
  };
  EXPECT_THAT([&] { run({}, from, to.frame(0)); }, refused("2 frames cannot make an output of 1"));
  EXPECT_THAT([&] { run({}, from, to.stacked(2, 7)); }, refused("overlaps"));
  EXPECT_THAT([&] { run({}, from, from.frame(1).stacked(2, kFrame.product())); },
              refused("overlaps"));
  EXPECT_THAT([&] { run({MaskedBlur{{}, SideVolume{from}}}, from, to); }, refused("one frame"));
  EXPECT_THAT([&] { stats(from); }, refused("one frame"));
  EXPECT_THAT([&] { stats(View::packed(from.data, VoxelType::Float16, from.box)); },
              refused("16 bits"));
}

}  // namespace
}  // namespace volfilt::test
