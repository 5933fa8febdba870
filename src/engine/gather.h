#pragma once

#include <algorithm>

#include "volfilt/boundary.h"
#include "volfilt/view.h"

namespace volfilt::engine {

/// Fills `window` from `volume` with `copy(from, to)`, wrapping round where it passes a face in z.
template <class Copy>
void gather(const ConstView& volume, const View& window, Copy&& copy) {
  const std::int64_t depth = volume.box.size.z;
  for (std::int64_t z = window.box.begin.z; z < window.box.end().z;) {
    const std::int64_t slice = source_index(z - volume.box.begin.z, depth, Boundary::Wrap);
    const std::int64_t count = std::min(window.box.end().z - z, depth - slice);
    const Box to = window.box.with_range(2, z, z + count);
    Box from = to;
    from.begin.z = volume.box.begin.z + slice;
    copy(volume.cropped(from).moved_to(to.begin), window.cropped(to));
    z += count;
  }
}

}  // namespace volfilt::engine
