#include "cpu/sorted_tiles.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "cpu/key_rows.h"
#include "cpu/windows.h"

namespace volfilt::cpu {
namespace {

using Bin = SlidingHistogram::Bin;

template <class Key>
class TileSorter {
 public:
  TileSorter(const ConstView& input, KeyCode<Key> code, std::int64_t widest)
      : input_(input), code_(code), row_(key_buffer<Key>(widest, 1)) {}

  /// Gives each voxel of the source a bin that rises with its value. Returns how many there are.
  Bin bin(const TileLayout& layout) {
    load(layout);
    for (int shift = 0; shift < kKeyBits; shift += kDigitBits) sort_by_digit(shift);
    bins_.resize(layout.stored.voxels());
    keys_.resize(voxels_.size());
    return number_bins();
  }

  Bin* bins() { return bins_.data(); }

  /// Stores the values of a tile's bins.
  void write(const Bin* bins, const View& tile) const {
    const Box& box = tile.box;
    const Key* const keys = keys_.data();
    Key* const row = row_[0];
    for (Index3 at = box.begin; at.z < box.end().z; ++at.z) {
      for (at.y = box.begin.y; at.y < box.end().y; ++at.y) {
        for (std::int64_t x = 0; x < box.size.x; ++x) row[x] = keys[*bins++];
        kernels_.decode(code_, row, tile.address_of(at), box.size.x);
      }
    }
  }

 private:
  static constexpr int kKeyBits = 8 * sizeof(Key);
  static constexpr int kDigitBits = 8;

  struct Voxel {
    Key key;
    std::uint32_t place;
  };

  void load(const TileLayout& layout) {
    const Box& box = layout.source;
    voxels_.resize(box.voxels());
    Voxel* voxel = voxels_.data();
    Key* const row = row_[0];
    for (Index3 at = box.begin; at.z < box.end().z; ++at.z) {
      for (at.y = box.begin.y; at.y < box.end().y; ++at.y) {
        std::memcpy(row, input_.address_of(at), box.size.x * sizeof(Key));
        kernels_.encode(code_, row, box.size.x);
        const std::int64_t first = layout.place_of(at);
        for (std::int64_t x = 0; x < box.size.x; ++x) {
          *voxel++ = {row[x], static_cast<std::uint32_t>(first + x * layout.pitch.x)};
        }
      }
    }
  }

  /// One pass of a radix sort.
  void sort_by_digit(int shift) {
    constexpr unsigned kDigits = 1U << kDigitBits;
    const unsigned sign = shift + kDigitBits == kKeyBits ? kDigits / 2 : 0;
    const auto digit = [=](Voxel voxel) {
      return (static_cast<std::make_unsigned_t<Key>>(voxel.key) >> shift & (kDigits - 1)) ^ sign;
    };
    std::array<std::uint32_t, kDigits> next{};
    for (const Voxel voxel : voxels_) ++next[digit(voxel)];
    if (next[digit(voxels_[0])] == voxels_.size()) return;
    std::uint32_t sum = 0;
    for (std::uint32_t& count : next) sum += std::exchange(count, sum);
    spare_.resize(voxels_.size());
    Voxel* const sorted = spare_.data();
    for (const Voxel voxel : voxels_) sorted[next[digit(voxel)]++] = voxel;
    voxels_.swap(spare_);
  }

  /// Equal values share a bin, which keeps the histogram short. A common value gets several, or
  /// else in a flat region each count would wait for the one before.
  Bin number_bins() {
    constexpr std::ptrdiff_t kCommon = 128;
    constexpr Bin kBinsOfCommon = 8;
    Bin* const bins = bins_.data();
    Key* const keys = keys_.data();
    Bin next = 0;
    const Voxel* const end = voxels_.data() + voxels_.size();
    for (const Voxel* voxel = voxels_.data(); voxel != end;) {
      const Key key = voxel->key;
      if (end - voxel > kCommon && voxel[kCommon].key == key) {
        for (; voxel != end && voxel->key == key; ++voxel) {
          bins[voxel->place] = next + voxel->place % kBinsOfCommon;
        }
        std::fill_n(keys + next, kBinsOfCommon, key);
        next += kBinsOfCommon;
      } else {
        bins[voxel->place] = next;
        keys[next] = key;
        ++voxel;
        next += voxel == end || voxel->key != key ? 1 : 0;
      }
    }
    return next;
  }

  const KeyRows<Key>& kernels_ = key_rows<Key>();
  const ConstView& input_;
  KeyCode<Key> code_;
  RowBuffer<Key> row_;
  std::vector<Voxel> voxels_;
  std::vector<Voxel> spare_;
  std::vector<Bin> bins_;
  std::vector<Key> keys_;  ///< Of each bin.
};

}  // namespace

SortedTiles::SortedTiles(const detail::Rank& operation, const ConstView& input, const View& output)
    : lines_(operation),
      rank_(operation.rank),
      window_voxels_(static_cast<double>(operation.voxels())),
      input_(input),
      output_(output),
      tiling_(output.box, {1, 1, 1},
              [&](Index3 tile) { return static_cast<double>(tile.product()) * cost_in(tile); }) {}

double SortedTiles::cost_in(Index3 tile) const {
  constexpr double kBinningCost = 100;
  constexpr double kDigitCost = 60;
  constexpr double kBinsOfBytes = 300;
  constexpr double kUsualBinsOf16Bits = 14'000;
  Index3 read = footprint(tile, window_size(lines_.radius), input_.box.size);
  read.x = std::min(read.x, input_.box.size.x);
  const auto sorted = static_cast<double>(read.product());
  const auto bytes = static_cast<double>(size_of(input_.type));
  const double sorting =
      (kBinningCost + kDigitCost * bytes) * (1 + spill_cost(16 * read.product()) / 4);
  const double bins =
      bytes > 2 ? sorted : std::min(sorted, bytes > 1 ? kUsualBinsOf16Bits : kBinsOfBytes);
  return (memory_cost(read) + sorting * sorted) / static_cast<double>(tile.product()) +
         SlidingHistogram::cost(lines_, window_voxels_, tile, bins);
}

void SortedTiles::run() const {
  const std::int64_t widest = tiling_.tile_size().x + 2 * lines_.radius.x;
  visit_key_code(input_.type, Order::NanLast, [&](auto code) {
    tiling_.run([&] {
      return [&, sorter = TileSorter(input_, code, widest),
              histogram = SlidingHistogram(lines_, rank_)](const Box& tile) mutable {
        const TileLayout layout(lines_, tile, input_.box);
        const Bin bin_count = sorter.bin(layout);
        const std::vector<Bin>& chosen = histogram.select(layout, sorter.bins(), bin_count);
        sorter.write(chosen.data(), output_.cropped(tile));
      };
    });
  });
}

}  // namespace volfilt::cpu
