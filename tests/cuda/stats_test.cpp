// The kernels that measure regions, against the CPU's. scripts/sanitize runs this.

#include "volfilt/stats.h"

#include "support/device_volume.h"
#include "support/devices.h"

namespace volfilt::test {
namespace {

using StatsKernels = OnGpu;

auto figures(const RegionStats& it) {
  return std::tie(it.label, it.voxels, it.mean, it.sd, it.min, it.max, it.median, it.centroid,
                  it.bounds);
}

TEST_F(StatsKernels, GiveTheBitsOfTheCpu) {
  const Index3 size{67, 29, 5};
  const auto image = random_volume<float>(size);
  // One region of several pieces, and more labels than the first table holds.
  Volume<std::int32_t> labels(size, -7);
  for (int i = 0; i < 4500; ++i) labels.voxels[i] = i % 50 == 0 ? 0 : i;
  const DeviceVolume<float> remote_image(image, size.x + 1);
  const DeviceVolume<std::int32_t> remote_labels(labels, size.x + 2);

  const auto expected = stats(image.view(), labels.view(), {}, {Device::cpu(), 0, 0, {}}).regions;
  const auto found = stats_on_stream(remote_image.view(), remote_labels.view(), {}, nullptr);
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) ASSERT_EQ(figures(found[i]), figures(expected[i]));
}

}  // namespace
}  // namespace volfilt::test
