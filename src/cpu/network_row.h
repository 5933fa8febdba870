#pragma once

#include <algorithm>
#include <vector>

#include "cpu/key_rows.h"
#include "cpu/windows.h"

namespace volfilt::cpu {

/// Runs a `SelectionNetwork` on a row of windows, in parts whose slots stay in the cache.
template <class Key>
class NetworkRow {
 public:
  NetworkRow(const detail::Rank& operation, const SelectionNetwork& network)
      : network_(network),
        compiled_(is_median_of_box(operation) ? kernels_.compiled_median(operation.element.radius)
                                              : nullptr),
        longest_(longest_part(operation.element.radius)),
        scratch_(key_buffer<Key>(longest_ + 2 * operation.element.radius.x, network.slots)),
        slots_(network.slots),
        places_(network.slots + network.inputs.size()) {
    for (int slot = 0; slot < network.slots; ++slot) places_[slot] = slots_[slot] = scratch_[slot];
  }

  void operator()(const Window<Key>& window, Key* result) {
    if (compiled_ != nullptr) return compiled_(window, result);
    const std::int64_t parts = divide_up(window.width, longest_);
    const std::int64_t part = round_up(divide_up(window.width, parts), kVoxelsPerLine<Key>);
    for (std::int64_t x = 0; x < window.width; x += part) {
      const std::int64_t count = std::min(part, window.width - x);
      auto place = places_.begin() + network_.slots;
      for (const Index3 at : network_.inputs) *place++ = window.row(at.y, at.z) + at.x + x;
      kernels_.compare(network_, places_.data(), slots_.data(), count);
      std::copy_n(places_[network_.result.place] + network_.result.shift, count, result + x);
    }
  }

 private:
  static bool is_median_of_box(const detail::Rank& operation) {
    const std::int64_t box = window_size(operation.element.radius).product();
    return operation.rank == box / 2 && operation.voxels() == box;
  }

  /// A shorter part would spend its time on its apron, and on starting each comparator.
  static std::int64_t longest_part(Index3 radius) {
    constexpr std::int64_t kLeastLines = 16;
    return std::max(kLeastLines * kVoxelsPerLine<Key>, round_up(4 * radius.x, kVoxelsPerLine<Key>));
  }

  const KeyRows<Key>& kernels_ = key_rows<Key>();
  const SelectionNetwork& network_;
  typename KeyRows<Key>::Median compiled_;
  std::int64_t longest_;
  RowBuffer<Key> scratch_;
  std::vector<Key*> slots_;
  std::vector<const Key*> places_;
};

}  // namespace volfilt::cpu
