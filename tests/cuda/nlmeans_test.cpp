// The kernels of non-local means, against the CPU. scripts/sanitize runs this.

#include "support/beside_cpu.h"
#include "support/devices.h"
#include "volfilt/program.h"
#include "volfilt/steps.h"

namespace volfilt::test {
namespace {

using detail::PatchMeans;

/// Random volumes reach 1000, and at this noise their patches get weights from 0 to 1.
constexpr double kNoise = 420;

class NlmeansKernels : public OnGpu {
 protected:
  template <class T>
  static void expect_as_on_cpu(PatchMeans op, Index3 size, bool has_sides = false) {
    Volume<T> input = random_volume<T>(size);
    Volume<T> guide = random_volume<T>(size, 2);
    Volume<T> noise = random_volume<T>(size, 3);
    Volume<std::uint8_t> mask = random_volume<std::uint8_t>(size);
    // Far above the noise, so that the Rician root does not magnify the rounding.
    for (T& voxel : input.voxels) voxel = voxel / 4 + 1750;
    for (T& voxel : noise.voxels) voxel = voxel / 10 + static_cast<T>(kNoise);
    for_each_position(mask.box, [&](Index3 at) { mask[at] = at.x < 30 ? mask[at] % 3 : 0; });
    input[{size.x / 2, 0, size.z - 1}] = std::numeric_limits<T>::quiet_NaN();
    guide[{0, size.y / 2, 0}] = std::numeric_limits<T>::infinity();
    noise[{size.x / 3, size.y - 1, 0}] = 0;

    const DeviceVolume remote_guide(guide, size.x + 1);
    const DeviceVolume remote_noise(noise, size.x + 2);
    const DeviceVolume remote_mask(mask, size.x + 5);
    op.noise = kNoise;
    PatchMeans remote = op;
    op.guide = guide.view();
    remote.guide = remote_guide.view();
    if (has_sides) {
      op.noise_map = noise.view();
      op.mask = mask.view();
      remote.noise_map = remote_noise.view();
      remote.mask = remote_mask.view();
    }

    SCOPED_TRACE("patch radius " + to_string(op.patch_radius) + ", search radius " +
                 to_string(op.search_radius));
    expect_kernels_agree(op, remote, input, 2000 * (std::is_same_v<T, float> ? 2e-6 : 1e-12));
  }
};

TEST_F(NlmeansKernels, Bricks) {
  expect_as_on_cpu<float>({{1, 1, 1}, {2, 2, 2}}, {31, 11, 9});
  expect_as_on_cpu<float>({{1, 1, 1}, {1, 1, 1}, true}, {59, 9, 8}, true);
  expect_as_on_cpu<float>({{1, 1, 1}, {2, 1, 1}}, {3, 2, 2});
  expect_as_on_cpu<float>({{1, 1, 1}, {0, 0, 0}}, {5, 3, 2});
}

TEST_F(NlmeansKernels, FlatBricks) {
  expect_as_on_cpu<float>({{1, 1, 0}, {2, 2, 0}}, {31, 19, 1});
  expect_as_on_cpu<float>({{1, 1, 0}, {1, 2, 1}, true}, {35, 5, 3}, true);
}

TEST_F(NlmeansKernels, SearchesThatRefillTheTiles) {
  expect_as_on_cpu<float>({{1, 1, 1}, {3, 1, 3}}, {13, 5, 8});
  expect_as_on_cpu<float>({{1, 1, 0}, {5, 6, 0}}, {29, 17, 1});
}

TEST_F(NlmeansKernels, Passes) {
  expect_as_on_cpu<float>({{2, 1, 2}, {1, 1, 1}}, {35, 7, 6});
  expect_as_on_cpu<float>({{0, 0, 0}, {1, 0, 1}, true}, {23, 3, 2}, true);
  expect_as_on_cpu<float>({{13, 1, 0}, {1, 1, 0}}, {37, 5, 1});
  expect_as_on_cpu<double>({{1, 1, 1}, {1, 1, 1}, true}, {33, 6, 5}, true);
}

TEST_F(NlmeansKernels, ABatchHasTheBitsOfItsFrames) {
  constexpr Index3 kFrame{30, 9, 4};
  constexpr std::int64_t kFrames = 3;
  const auto input = random_volume<float>({kFrame.x, kFrame.y, kFrames * kFrame.z});
  const DeviceVolume from(input);
  const DeviceVolume mask(random_volume<std::uint8_t>(kFrame));
  const auto as_batch = [&](const View& view) {
    return view.cropped({{}, kFrame}).stacked(kFrames, kFrame.product());
  };
  steps::Nlmeans in_bricks;
  in_bricks.mask = SideImage{{mask.view()}, {}, false};
  steps::Nlmeans in_passes;
  in_passes.patch_radius[0] = recipes::voxels(2);
  in_passes.search_radius = recipes::kOneVoxel;

  for (const steps::Nlmeans& step : {in_bricks, in_passes}) {
    Program program({kFrame});
    program.add(step);
    const DeviceVolume together{Volume<float>(input.box)};
    const DeviceVolume apart{Volume<float>(input.box)};
    program.run_on_stream({{as_batch(from.view()), as_batch(together.view())}}, nullptr);
    for (std::int64_t i = 0; i < kFrames; ++i) {
      const Frame frame{as_batch(from.view()).frame(i), as_batch(apart.view()).frame(i)};
      program.run_on_stream({frame}, nullptr);
    }
    EXPECT_TRUE(same_bits(together.download(), apart.download()));
  }
}

}  // namespace
}  // namespace volfilt::test
