#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/filters.h"
#include "cpu/threads.h"
#include "cpu/tiling.h"
#include "volfilt/detail/voxel_bits.h"

namespace volfilt::cpu {
namespace {

using Line = detail::Rearrange::Line;

/// A square of voxels with a vector in each row.
template <class T>
struct Square {
  static constexpr int kSide = 16 / sizeof(T);
  static constexpr int kHalf = kSide * kSide / 2;

  T* row(int y) { return &cells[y * kSide]; }

  /// As perfect shuffles, which compilers turn into vector instructions.
  void transpose() {
    for (int done = 1; done < kSide; done *= 2) {
      const auto before = cells;
      for (int i = 0; i < kHalf; ++i) {
        cells[2 * i] = before[i];
        cells[2 * i + 1] = before[kHalf + i];
      }
    }
  }

  std::array<T, std::size_t{2} * kHalf> cells;
};

template <class T>
struct Mover {
  const T* input;
  T fill;
  std::array<Line, 3> lines;

  T at(std::int64_t offset) const { return offset < 0 ? fill : input[offset]; }

  /// For rows that stay rows. `first` counts from the output's corner.
  void move_run(Index3 first, int count, T* result) const {
    const std::int64_t row =
        lines[1].offset(static_cast<int>(first.y)) + lines[2].offset(static_cast<int>(first.z));
    if (row < 0) return static_cast<void>(std::fill_n(result, count, fill));

    const Line& across = lines[0];
    const auto x = static_cast<int>(first.x);
    const int index = across.first + across.step * x;
    const int to_face = across.step > 0 ? -index : index + 1 - across.size;
    const int inside = std::clamp(to_face, 0, count);
    const int beyond = std::clamp(to_face + across.size, 0, count);
    for (int i = 0; i < inside; ++i) result[i] = at(row + across.offset(x + i));
    if (beyond > inside) {
      const T* const from = input + row + across.offset(x + inside);
      if (across.step > 0) {
        std::copy_n(from, beyond - inside, result + inside);
      } else {
        std::reverse_copy(from + 1 - (beyond - inside), from + 1, result + inside);
      }
    }
    for (int i = beyond; i < count; ++i) result[i] = at(row + across.offset(x + i));
  }

  /// For rows that come from the output's y. A tile is read along the one and written along the
  /// other, so that both use whole cache lines.
  static constexpr int kTile = sizeof(T) == 1 ? 64 : 32;
  void move_tile(const Box& tile, const View& output) const {
    constexpr int kSide = Square<T>::kSide;
    const Index3 corner = tile.begin - output.box.begin;
    const auto width = static_cast<int>(tile.size.x);
    const auto height = static_cast<int>(tile.size.y);
    const std::int64_t slice = lines[2].offset(static_cast<int>(corner.z));
    std::array<std::int64_t, kTile> across;
    std::array<std::int64_t, kTile> down;
    for (int x = 0; x < width; ++x)
      across[x] = slice + lines[0].offset(static_cast<int>(corner.x) + x);
    for (int y = 0; y < height; ++y) down[y] = lines[1].offset(static_cast<int>(corner.y) + y);

    // Squares cover the part at the corner that reads the input in order.
    int plain_width = 0;
    int plain_height = 0;
    while (plain_width < width && across[plain_width] >= 0) ++plain_width;
    while (plain_height < height && down[0] >= 0 && down[plain_height] == down[0] + plain_height)
      ++plain_height;
    plain_width -= plain_width % kSide;
    plain_height -= plain_height % kSide;

    std::array<std::array<T, kTile>, kTile> rows;
    for (int x = 0; x < plain_width; x += kSide) {
      for (int y = 0; y < plain_height; y += kSide) {
        Square<T> square;
        for (int i = 0; i < kSide; ++i)
          std::memcpy(square.row(i), input + across[x + i] + down[y], kSide * sizeof(T));
        square.transpose();
        for (int i = 0; i < kSide; ++i)
          std::memcpy(&rows[y + i][x], square.row(i), kSide * sizeof(T));
      }
    }
    for (int y = 0; y < height; ++y) {
      for (int x = y < plain_height ? plain_width : 0; x < width; ++x)
        rows[y][x] = at(across[x] + down[y]);
      std::copy_n(rows[y].begin(), width, output.at<T>(tile.begin + Index3{0, y, 0}));
    }
  }
};

template <class T>
void move(const detail::Rearrange& op, const ConstView& input, View output) {
  Mover<T> mover{static_cast<const T*>(input.data),
                 static_cast<T>(detail::bits_of(op.fill, input.type)), op.lines(input, output.box)};
  if (op.to_input.axis[0] == 0) {
    return share_stretches(output.box, output.box.size.x, [&](const Stretches& share) {
      share.for_each([&](Index3 first, std::int64_t count) {
        mover.move_run(first - output.box.begin, static_cast<int>(count), output.at<T>(first));
      });
    });
  }
  if (op.to_input.axis[2] == 0) {
    std::swap(mover.lines[1], mover.lines[2]);
    output = output.turned();
  }
  constexpr int kTile = Mover<T>::kTile;
  constexpr std::int64_t kTilesPerTask = 16;
  const Box& box = output.box;
  const Index3 counts{divide_up(box.size.x, kTile), divide_up(box.size.y, kTile), box.size.z};
  parallel_for(counts.product(), kTilesPerTask, [&](std::int64_t first, std::int64_t end) {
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
