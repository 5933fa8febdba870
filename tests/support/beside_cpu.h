#pragma once

#include <gtest/gtest.h>

#include "cpu/filters.h"
#include "kernels/primitives.h"
#include "support/device_volume.h"
#include "support/reference.h"

namespace volfilt::test {

/// Makes the whole volume as on this GPU, and then a region as on the oldest. `remote` is `op` with
/// its side volumes on the device.
template <class T, class Op>
void expect_kernels_agree(const Op& op, const Op& remote, const Volume<T>& input, double bound) {
  const DeviceVolume from(input);
  const Index3 size = input.box.size;
  gpu::Queue queue = default_queue();
  for (const Box& region :
       {input.box, Box{{size.x / 3, size.y / 2, size.z / 3}, size}.clipped_to(input.box)}) {
    Volume<T> expected(region);
    const DeviceVolume<T> to(expected, region.size.x + 3);
    cpu::filter(op, input.view(), expected.view());
    gpu::filter(queue, remote, from.view(), to.view());
    EXPECT_TRUE(is_near(to.download().view(), expected.view(), bound))
        << "in " << to_string(region.size);
    queue.limits = {1, 63 << 10, false};
  }
}

}  // namespace volfilt::test
