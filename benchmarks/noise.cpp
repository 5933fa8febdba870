#include "noise.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <random>

namespace volfilt::bench {

void fill_host_with_noise(const View& volume) {
  const Index3 size = volume.box.size;
  const std::int64_t slice = size.x * size.y;
  visit_type(volume.type, [&](auto zero) {
    using T = decltype(zero);
    tbb::parallel_for(std::int64_t{0}, size.z, [&](std::int64_t z) {
      std::mt19937 random(z);
      std::uniform_real_distribution<float> value(0, 100);
      std::generate_n(static_cast<T*>(volume.data) + z * slice, slice,
                      [&] { return static_cast<T>(value(random)); });
    });
  });
}

}  // namespace volfilt::bench
