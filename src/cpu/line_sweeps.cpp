#include "cpu/line_sweeps.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "cpu/key_rows.h"
#include "cpu/tiling.h"

namespace volfilt::cpu {
namespace {

/// A dilation by a rectangle in x and y. Without a radius in x, the views may be the same.
struct Sweep {
  ConstView input;
  View output;
  Index3 radius;
  bool joins = false;  ///< Whether what the output holds stays if it is higher.

  /// What a tile reads.
  Box source_of(const Box& tile) const { return tile.grown(radius).clipped_to(input.box); }
  std::int64_t block_rows() const { return std::min(2 * radius.y + 1, input.box.size.y); }
};

/// Van Herk's, and Gil and Werman's, method. Rows come in blocks as long as the window, so a window
/// is the end of one block and the start of the next: three comparisons at any radius.
template <class Key>
class Sweeper {
 public:
  Sweeper(const Sweep& sweep, KeyCode<Key> code, std::int64_t widest)
      : sweep_(sweep),
        code_(code),
        block_(key_buffer<Key>(widest + 2 * sweep.radius.x, sweep.block_rows())),
        lines_(key_buffer<Key>(widest + 2 * sweep.radius.x, kLines)) {}

  void operator()(const Box& tile) {
    for (std::int64_t z = tile.begin.z; z < tile.end().z; ++z) sweep(tile.with_range(2, z, z + 1));
  }

 private:
  enum Line { kHead, kResult, kEarlierResult, kLines };

  void sweep(const Box& strip) {
    const Box source = sweep_.source_of(strip);
    const std::int64_t height = sweep_.block_rows();
    const std::int64_t apron = source.begin.x - strip.begin.x + sweep_.radius.x;
    std::int64_t loaded = 0;
    for (Index3 at = strip.begin; at.y < strip.end().y; ++at.y) {
      const std::int64_t centre = at.y - source.begin.y;
      const std::int64_t first = std::max<std::int64_t>(centre - sweep_.radius.y, 0);
      const std::int64_t end = std::min(centre + sweep_.radius.y + 1, source.size.y);
      for (; loaded < end; ++loaded) add_row(source, loaded);

      const Key* const tail = block_[first % height];
      const bool in_one_block = first / height == (end - 1) / height;
      const bool block_is_whole = end % height == 0 || end == source.size.y;
      store_higher(in_one_block && !block_is_whole ? lines_[kHead] : tail,
                   in_one_block && block_is_whole ? tail : lines_[kHead], lines_[kResult] + apron,
                   source.size.x);
      if (sweep_.radius.x > 0) dilate_along_x(apron, source.size.x, strip.size.x);
      write(at, strip.size.x);
    }
  }

  /// The head is the highest of the block so far. Once the block is whole, each of its rows becomes
  /// the highest from there to its end.
  void add_row(const Box& source, std::int64_t y) {
    constexpr std::int64_t kRowsAhead = 2;
    const std::int64_t width = source.size.x;
    const std::int64_t slot = y % sweep_.block_rows();
    const Index3 ahead{0, std::min(y + kRowsAhead, source.size.y - 1), 0};
    prefetch(sweep_.input.at<Key>(source.begin + ahead), width);
    read(sweep_.input.at<Key>(source.begin + Index3{0, y, 0}), block_[slot], width);
    store_higher(block_[slot], slot == 0 ? block_[slot] : lines_[kHead], lines_[kHead], width);
    if (slot + 1 < sweep_.block_rows() && y + 1 < source.size.y) return;
    for (std::int64_t row = slot - 1; row >= 0; --row) {
      store_higher(block_[row], block_[row + 1], block_[row], width);
    }
  }

  void dilate_along_x(std::int64_t apron, std::int64_t loaded, std::int64_t width) {
    constexpr Key kLowest = std::numeric_limits<Key>::min();
    Key* const row = lines_[kResult];
    std::fill_n(row, apron, kLowest);
    std::fill(row + apron + loaded, row + width + 2 * sweep_.radius.x, kLowest);
    shifts_.clear();
    kernels_.list_runs(row, 2 * sweep_.radius.x + 1, width, shifts_);
    kernels_.highest(shifts_.data(), static_cast<std::int64_t>(shifts_.size()), row, width);
  }

  void read(const Key* voxels, Key* keys, std::int64_t count) const {
    std::memcpy(keys, voxels, count * sizeof(Key));
    kernels_.encode(code_, keys, count);
  }

  void write(Index3 first, std::int64_t count) const {
    Key* const voxels = sweep_.output.at<Key>(first);
    if (first.y + 1 < sweep_.output.box.end().y) prefetch(voxels + sweep_.output.row_pitch, count);
    if (sweep_.joins) {
      read(voxels, lines_[kEarlierResult], count);
      store_higher(lines_[kEarlierResult], lines_[kResult], lines_[kResult], count);
    }
    kernels_.decode(code_, lines_[kResult], voxels, count);
  }

  void store_higher(const Key* a, const Key* b, Key* result, std::int64_t count) const {
    const Key* const rows[] = {a, b};
    kernels_.highest(rows, 2, result, count);
  }

  const KeyRows<Key>& kernels_ = key_rows<Key>();
  const Sweep& sweep_;
  KeyCode<Key> code_;
  RowBuffer<Key> block_;
  RowBuffer<Key> lines_;
  std::vector<const Key*> shifts_;
};

/// Tiles span y, so that a sweep in place reads nothing that another thread writes.
void run(const Sweep& sweep, Order order) {
  constexpr double kWork = 10;
  const std::int64_t bytes = size_of(sweep.input.type);
  const Index3 granule{std::int64_t{kCacheLineBytes} / bytes, sweep.output.box.size.y, 1};
  const Tiling tiling(sweep.output.box, granule, [&](Index3 tile) {
    const Index3 read{tile.x + 2 * sweep.radius.x, tile.y, tile.z};
    const double voxel = kWork + 2 * spill_cost(read.x * sweep.block_rows() * bytes);
    return memory_cost(read) + static_cast<double>(read.product()) * voxel + memory_cost(tile);
  });
  visit_key_code(sweep.input.type, order, [&](auto code) {
    tiling.run([&] { return Sweeper(sweep, code, tiling.tile_size().x); });
  });
}

void sweep_box(Index3 radius, Order order, const ConstView& input, const View& output) {
  if (radius.z == 0) return run({input, output, radius}, order);
  const Box& region = output.box;
  const Box source = region.grown(radius).clipped_to(input.box);
  if (radius.y == 0 || (source.size.y > region.size.y && source.size.z == region.size.z)) {
    const Index3 turned{radius.x, radius.z, radius.y};
    return sweep_box(turned, order, input.turned(), output.turned());
  }

  // The output can hold what lies between the sweeps, unless the second reads beyond it.
  const Box between = region.with_range(1, source.begin.y, source.end().y);
  const RowBuffer<std::byte> memory(between == region ? 0 : between.voxels() * size_of(input.type),
                                    1);
  const View half_way = between == region ? output : View::packed(memory[0], input.type, between);
  run({input.turned(), half_way.turned(), {radius.x, radius.z, 0}}, order);
  run({half_way, output, {0, radius.y, 0}}, order);
}

}  // namespace

void sweep_lines(const Morphology& shape, Order order, const ConstView& input, const View& output) {
  const Index3 radius = shape.radius;
  if (shape.shape == Morphology::Shape::Box) return sweep_box(radius, order, input, output);
  run({input, output, {0, radius.y, 0}}, order);
  if (radius.x > 0) run({input, output, {radius.x, 0, 0}, true}, order);
  if (radius.z > 0) run({input.turned(), output.turned(), {0, radius.z, 0}, true}, order);
}

}  // namespace volfilt::cpu
