// The kernels for masks and labels, against the CPU's, at ragged sizes. scripts/sanitize runs this.

#include "cpu/filters.h"
#include "kernels/primitives.h"
#include "support/device_volume.h"
#include "support/devices.h"

namespace volfilt::test {
namespace {

using detail::Components;
using detail::Distances;

class LabelKernels : public OnGpu {
 protected:
  /// Labels from 0 to 3, of which all but `one_in` are 0.
  template <class T>
  static Volume<T> labels(Index3 size, int one_in) {
    Volume<T> volume = random_volume<T>(size);
    for (T& voxel : volume.voxels) voxel = static_cast<T>(voxel / 4 % one_in == 0 ? voxel & 3 : 0);
    return volume;
  }

  template <class Out, class T, class Op>
  static void expect_as_on_cpu(const Op& op, const Volume<T>& input) {
    Volume<Out> expected(input.box);
    const DeviceVolume<T> from(input, input.box.size.x + 16);
    const DeviceVolume<Out> to(expected, input.box.size.x + 32);
    cpu::filter(op, input.view(), expected.view());
    gpu::filter(default_queue(), op, from.view(), to.view());
    EXPECT_TRUE(same_bits(to.download(), expected)) << to_string(input.box.size);
  }
};

TEST_F(LabelKernels, Distances) {
  using Gives = Distances::Gives;
  for (const Index3 size : {Index3{35, 67, 3}, Index3{3, 2, 9}}) {
    for (const int one_in : {1, 97}) {
      const auto input = labels<std::int16_t>(size, one_in);
      expect_as_on_cpu<float>(Distances{Gives::ToNonzero, {1, 1.3F, 2.7F}, 0.7F}, input);
      expect_as_on_cpu<float>(Distances{Gives::ToZero, {1, 1, 1}}, input);
      expect_as_on_cpu<std::int16_t>(Distances{Gives::Grown, {1, 1, 2}, 1, 30}, input);
      expect_as_on_cpu<std::int16_t>(Distances{Gives::Shrunk, {2, 1, 2}, 1, 1}, input);
    }
  }
}

TEST_F(LabelKernels, DistancesAlongRowsOfSeveralSpans) {
  using Gives = Distances::Gives;
  for (const int one_in : {3, 1500}) {
    const auto input = labels<std::int32_t>({3100, 3, 2}, one_in);
    expect_as_on_cpu<float>(Distances{Gives::ToNonzero, {1, 900, 900}}, input);
    expect_as_on_cpu<std::int32_t>(Distances{Gives::Grown, {1, 900, 900}, 1, 2e6}, input);
    expect_as_on_cpu<std::int32_t>(Distances{Gives::Shrunk, {1, 2e3, 2e3}, 1, 1e6}, input);
  }
}

TEST_F(LabelKernels, MarginsOnBothSidesOfTheShortReach) {
  Volume<std::uint8_t> input = labels<std::uint8_t>({33, 101, 70}, 1);
  std::fill(input.voxels.begin(), input.voxels.end(), 0);
  input[{0, 37, 30}] = 2;
  input[{32, 99, 1}] = 1;
  Volume<std::uint8_t> inverse = input;
  for (std::uint8_t& voxel : inverse.voxels) voxel = voxel == 0 ? 1 : 0;
  for (const float radius : {5.F, 15.F, 16.F, 31.F}) {
    for (const std::array<float, 3> steps : {std::array{1.F, 1.F, 1.F}, {1.F, 0.7F, 1.3F}}) {
      const float limit = radius * radius;
      expect_as_on_cpu<std::uint8_t>(Distances{Distances::Gives::Grown, steps, 1, limit}, input);
      expect_as_on_cpu<std::uint8_t>(Distances{Distances::Gives::Shrunk, steps, 1, limit}, inverse);
    }
  }
}

TEST_F(LabelKernels, Bounds) {
  const auto expect_with = [](auto zero, const Box& box, const Box& bounds) {
    Volume<decltype(zero)> mask(box);
    std::fill(mask.voxels.begin(), mask.voxels.end(), zero);
    EXPECT_TRUE(gpu::mask_bounds(default_queue(), DeviceVolume(mask).view()).empty());
    const Index3 last = bounds.end() - Index3{1, 1, 1};
    mask[{bounds.begin.x, last.y, bounds.begin.z}] = 1;
    mask[{last.x, bounds.begin.y, last.z}] = static_cast<decltype(zero)>(-1);
    EXPECT_EQ(gpu::mask_bounds(default_queue(), DeviceVolume(mask, box.size.x + 3).view()), bounds);
  };
  expect_with(std::uint8_t{}, {{2, 3, 4}, {261, 9, 5}}, {{35, 4, 4}, {228, 7, 3}});
  expect_with(std::int16_t{}, {{}, {3, 131, 150}}, {{1, 17, 70}, {1, 114, 79}});
  expect_with(NAN, {{}, {37, 1, 1}}, {{}, {36, 1, 1}});
}

TEST_F(LabelKernels, Components) {
  using Of = Components::Of;
  const auto input = labels<std::uint8_t>({37, 9, 5}, 1);
  const auto largest = [](detail::ComponentTable& table) { keep_largest(table, 2); };
  for (const detail::Connectivity touching :
       {detail::Connectivity{1}, {3}, {2, {false, true, true}}}) {
    expect_as_on_cpu<std::uint32_t>(Components{Of::Mask, touching, VoxelType::UInt8, ""}, input);
    expect_as_on_cpu<std::uint8_t>(Components{Of::Labels, touching, VoxelType::UInt8, "", largest},
                                   input);
    // Each component becomes the count of its contacts.
    const auto contacts = [](detail::ComponentTable& table) {
      std::fill(table.values.begin(), table.values.end(), 0);
      for (const auto& [a, b] : table.contacts) ++table.values[a], ++table.values[b];
    };
    expect_as_on_cpu<std::uint8_t>(
        Components{Of::Everything, touching, VoxelType::UInt8, "", contacts}, input);
    auto mask = input;
    for (std::uint8_t& voxel : mask.voxels) voxel = voxel != 0 ? 3 : 0;
    expect_as_on_cpu<std::uint8_t>(
        Components{Of::Everything, touching, VoxelType::UInt8, "", detail::fill_holes}, mask);
  }
}

TEST_F(LabelKernels, Bits) {
  const auto expect_with = [](auto zero, Index3 size, Index3 margin) {
    auto mask = labels<decltype(zero)>(size, 9);
    for (auto& voxel : mask.voxels) voxel = voxel != 0 ? 7 : 0;
    const detail::BitMorphology::Pass few{{{0, 0, 0}, {-33, 1, 0}, {1, 0, -1}}, true};
    const detail::BitMorphology::Pass many{std::vector(40, std::array{1, -1, 1})};
    expect_as_on_cpu<decltype(zero)>(
        detail::BitMorphology{mask.box.grown(margin), false, {few, many}}, mask);
  };
  expect_with(std::uint8_t{}, {64, 5, 3}, {});
  expect_with(std::uint8_t{}, {37, 9, 5}, {3, 1, 2});
  expect_with(std::int64_t{}, {70, 2, 6}, {});
}

TEST_F(LabelKernels, Relabel) {
  expect_as_on_cpu<std::int64_t>(detail::Relabel{{{1, 7}, {3, 1}}, true, VoxelType::Int64},
                                 labels<std::int64_t>({37, 9, 5}, 1));
}

}  // namespace
}  // namespace volfilt::test
