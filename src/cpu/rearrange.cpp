#include <algorithm>
#include <vector>

#include "cpu/filters.h"
#include "cpu/threads.h"
#include "cpu/tiling.h"
#include "volfilt/detail/voxel_bits.h"

namespace volfilt::cpu {
namespace {

using Line = detail::Rearrange::Line;

template <class T>
struct Mover {
  const T* input;
  T fill;
  std::array<Line, 3> lines;

  T at(std::int64_t offset) const { return offset < 0 ? fill : input[offset]; }

  /// For rows that stay rows. `first` counts from the output's corner.
  void move_run(Index3 first, int count, T* result) const {
    const Line& across = lines[0];
    const std::int64_t row =
        lines[1].offset(static_cast<int>(first.y)) + lines[2].offset(static_cast<int>(first.z));
    for (int i = 0; i < count;) {
      const int x = static_cast<int>(first.x) + i;
      const int index = across.first + across.step * x;
      if (row < 0 || index < 0 || index >= across.size) {
        result[i++] = at(row + across.offset(x));
        continue;
      }
      const int inside = std::min(count - i, across.step > 0 ? across.size - index : index + 1);
      const T* const from = input + row + across.offset(x);
      if (across.step > 0) {
        std::copy_n(from, inside, result + i);
      } else {
        std::reverse_copy(from + 1 - inside, from + 1, result + i);
      }
      i += inside;
    }
  }

  /// For rows that come from the output's y. A tile is read along the one and written along the
  /// other, so that both use whole cache lines.
  static constexpr int kTile = 32;
  void move_tile(const Box& tile, const View& output) const {
    const Index3 corner = tile.begin - output.box.begin;
    const std::int64_t slice = lines[2].offset(static_cast<int>(corner.z));
    std::array<std::int64_t, kTile> down;
    for (int y = 0; y < tile.size.y; ++y) down[y] = lines[1].offset(static_cast<int>(corner.y) + y);
    bool is_plain = tile.size.y == kTile && down[0] >= 0;  // Whether it reads whole runs upwards.
    for (int y = 0; is_plain && y < kTile; ++y) is_plain = down[y] == down[0] + y;
    std::array<std::array<T, kTile>, kTile> rows;
    for (int x = 0; x < tile.size.x; ++x) {
      const std::int64_t column = slice + lines[0].offset(static_cast<int>(corner.x) + x);
      if (is_plain && column >= 0) {
        for (int y = 0; y < kTile; ++y) rows[y][x] = input[column + down[0] + y];
      } else {
        for (int y = 0; y < tile.size.y; ++y) rows[y][x] = at(column + down[y]);
      }
    }
    for (int y = 0; y < tile.size.y; ++y) {
      std::copy_n(rows[y].begin(), tile.size.x, output.at<T>(tile.begin + Index3{0, y, 0}));
    }
  }
};

template <class T>
void move(const detail::Rearrange& op, const ConstView& input, View output) {
  Mover<T> mover{static_cast<const T*>(input.data),
                 static_cast<T>(detail::bits_of(op.fill, input.type)), op.lines(input, output.box)};
  if (op.to_input.axis[0] == 0) {
    return for_each_run(output.box, [&](Index3 first, std::int64_t count) {
      mover.move_run(first - output.box.begin, static_cast<int>(count), output.at<T>(first));
    });
  }
  if (op.to_input.axis[2] == 0) {
    std::swap(mover.lines[1], mover.lines[2]);
    output = output.turned();
  }
  constexpr int kTile = Mover<T>::kTile;
  const Box& box = output.box;
  const Index3 counts{divide_up(box.size.x, kTile), divide_up(box.size.y, kTile), box.size.z};
  parallel_for(counts.product(), 16, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) {
      const Index3 corner{i % counts.x * kTile, i / counts.x % counts.y * kTile,
                          i / (counts.x * counts.y)};
      mover.move_tile(Box{box.begin + corner, {kTile, kTile, 1}}.clipped_to(box), output);
    }
  });
}

}  // namespace

void filter(const detail::Rearrange& operation, const ConstView& input, const View& output) {
  detail::visit_bits(input.type,
                     [&](auto zero) { move<decltype(zero)>(operation, input, output); });
}

}  // namespace volfilt::cpu
