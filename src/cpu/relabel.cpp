#include "cpu/filters.h"
#include "cpu/tiling.h"
#include "volfilt/detail/voxel_bits.h"

namespace volfilt::cpu {

void filter(const detail::Relabel& operation, const ConstView& input, const View& output) {
  detail::visit_bits(input.type, [&](auto zero) {
    using Bits = decltype(zero);
    for_each_run(output.box, [&](Index3 first, std::int64_t count) {
      const Bits* const labels = input.at<Bits>(first);
      Bits* const result = output.at<Bits>(first);
      Bits latest = 0;
      for (std::int64_t x = 0; x < count; ++x) {
        if (x == 0 || labels[x] != labels[x - 1]) {
          latest = detail::Relabel::changed(labels[x], operation.changes.data(),
                                            static_cast<int>(operation.changes.size()),
                                            operation.keeps_others);
        }
        result[x] = latest;
      }
    });
  });
}

}  // namespace volfilt::cpu
