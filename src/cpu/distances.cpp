#include <algorithm>
#include <cmath>
#include <vector>

#include "cpu/filters.h"
#include "cpu/row_buffer.h"
#include "cpu/threads.h"
#include "cpu/tiling.h"
#include "volfilt/detail/voxel_bits.h"

namespace volfilt::cpu {
namespace {

using detail::Distances;
using Gives = Distances::Gives;

/// Neighbouring lines go together, which vectorises. They fill a cache line.
constexpr int kLanes = 16;
template <class T>
using Lanes = std::array<T, kLanes>;

template <class Bits>
void sweep_row(const Distances& op, const Bits* row, int width, float* squares, Bits* nearest) {
  int mark = -1;
  for (int x = 0; x < width; ++x) {
    if (op.is_mark(row[x], row[std::max(x - 1, 0)])) mark = x;
    squares[x] = mark < 0 ? Distances::kNone : op.squared_past_mark(x - mark);
    if (nearest != nullptr) nearest[x] = row[std::max(mark, 0)];
  }
  if (mark < 0) return;
  mark = -1;
  for (int x = width - 1; x >= 0; --x) {
    if (op.is_mark(row[x], row[std::min(x + 1, width - 1)])) mark = x;
    if (mark < 0) continue;
    const float square = op.squared_past_mark(mark - x);
    if (nearest != nullptr && std::tie(square, row[mark]) < std::tie(squares[x], nearest[x]))
      nearest[x] = row[mark];
    squares[x] = std::min(squares[x], square);
  }
}

/// Some neighbouring lines along y or z. Each voxel takes the least of every other's square plus
/// the square of the way to it. Where that least lies never falls along a line, so finding it for
/// the middle voxel halves the search on each side.
template <class Bits>
class LineSearch {
 public:
  LineSearch(const Distances& op, int axis, int length)
      : op_(op),
        axis_(axis),
        length_(length),
        squares_(length),
        least_(length),
        labels_(length),
        nearest_(length) {}

  /// Works in place. The pass along z leaves distances in `squares`, or labels in `nearest`.
  void run(const View& squares, const ConstView& input, const View& nearest, Index3 first) {
    count_ = static_cast<int>(std::min<std::int64_t>(kLanes, squares.box.end().x - first.x));
    load(squares, first, squares_, Distances::kNone);
    if (op_.gives_labels())
      load(op_.gives == Gives::Grown ? nearest : input, first, labels_, Bits{0});
    op_.gives == Gives::Grown ? search<true>(0, length_, 0, length_ - 1)
                              : search<false>(0, length_, 0, length_ - 1);
    if (op_.gives == Gives::Shrunk) end_at_other_labels();

    if (axis_ == 2 && op_.gives_labels()) {
      const auto& labels = op_.gives == Gives::Grown ? nearest_ : labels_;
      for (int i = 0; i < length_; ++i) {
        for (int lane = 0; lane < kLanes; ++lane)
          nearest_[i][lane] = op_.final_label(least_[i][lane], labels[i][lane]);
      }
      return store(nearest_, nearest, first);
    }
    for (int i = 0; axis_ == 2 && i < length_; ++i) {
      for (float& value : least_[i]) value = std::sqrt(value) * op_.unit;
    }
    store(least_, squares, first);
    if (op_.gives == Gives::Grown) store(nearest_, nearest, first);
  }

 private:
  template <class T>
  void load(const ConstView& view, Index3 at, std::vector<Lanes<T>>& lines, T idle) const {
    for (Lanes<T>& lanes : lines) {
      if (count_ == kLanes) {
        std::copy_n(view.at<T>(at), kLanes, lanes.begin());
      } else {
        std::fill(std::copy_n(view.at<T>(at), count_, lanes.begin()), lanes.end(), idle);
      }
      ++at[axis_];
    }
  }

  template <class T>
  void store(const std::vector<Lanes<T>>& lines, const View& view, Index3 at) const {
    for (const Lanes<T>& lanes : lines) {
      count_ == kLanes ? std::copy_n(lanes.begin(), kLanes, view.at<T>(at))
                       : std::copy_n(lanes.begin(), count_, view.at<T>(at));
      ++at[axis_];
    }
  }

  /// For the voxels from `first` up to `end`, among those from `low` to `high`.
  template <bool WithLabels>
  void search(int first, int end, int low, int high) {
    while (first < end) {
      const int middle = first + (end - first) / 2;
      Lanes<float> least;
      least.fill(Distances::kNone);
      Lanes<int> where{};
      Lanes<Bits> nearest{};
      for (int j = low; j <= high; ++j) {
        const float way = op_.squared(middle - j, axis_);
#pragma GCC unroll 1
        for (int lane = 0; lane < kLanes; ++lane) {
          const float square = squares_[j][lane] + way;
          if constexpr (WithLabels) {
            const Bits label = labels_[j][lane];
            const bool is_less = square < least[lane];
            const bool is_tie = square == least[lane];
            const bool is_smaller = label < nearest[lane];
            const bool is_nearer = is_less | (is_tie & is_smaller);
            nearest[lane] = is_nearer ? label : nearest[lane];
          }
          where[lane] = std::max(where[lane], square < least[lane] ? j : 0);
          least[lane] = std::min(least[lane], square);
        }
      }
      least_[middle] = least;
      if constexpr (WithLabels) nearest_[middle] = nearest;

      int lowest = high;
      int highest = low;
#pragma GCC unroll 1
      for (int lane = 0; lane < kLanes; ++lane) {
        lowest = std::min(lowest, least[lane] < Distances::kNone ? where[lane] : high);
        highest = std::max(highest, where[lane]);
      }
      search<WithLabels>(first, middle, low, highest);
      first = middle + 1;
      low = lowest;
    }
  }

  /// A square beyond another label is never less than the way to that label.
  void end_at_other_labels() {
    for (const int step : {1, -1}) {
      Lanes<int> since{};  // 0 until there has been another.
      for (int i = step > 0 ? 1 : length_ - 2; i >= 0 && i < length_; i += step) {
        for (int lane = 0; lane < kLanes; ++lane) {
          since[lane] = labels_[i][lane] != labels_[i - step][lane]
                            ? 1
                            : since[lane] + (since[lane] > 0 ? 1 : 0);
          least_[i][lane] =
              std::min(least_[i][lane],
                       since[lane] > 0 ? op_.squared(since[lane], axis_) : Distances::kNone);
        }
      }
    }
  }

  Distances op_;
  int axis_;
  int length_;
  int count_ = 0;  ///< Of the lanes that are in the volume.
  std::vector<Lanes<float>> squares_;
  std::vector<Lanes<float>> least_;
  std::vector<Lanes<Bits>> labels_;
  std::vector<Lanes<Bits>> nearest_;
};

template <class Bits>
void find_distances(const Distances& op, const ConstView& input, const View& squares,
                    const View& output) {
  const Box& box = input.box;
  parallel_for(box.size.y * box.size.z, kLanes, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t row = first; row < end; ++row) {
      const Index3 at = box.begin + Index3{0, row % box.size.y, row / box.size.y};
      sweep_row(op, input.at<Bits>(at), static_cast<int>(box.size.x), squares.at<float>(at),
                op.gives == Gives::Grown ? output.at<Bits>(at) : nullptr);
    }
  });
  const std::int64_t across = divide_up(box.size.x, kLanes);
  for (const int axis : {1, 2}) {
    parallel_for(across * box.size[3 - axis], kLanes, [&](std::int64_t first, std::int64_t end) {
      LineSearch<Bits> lines(op, axis, static_cast<int>(box.size[axis]));
      for (std::int64_t i = first; i < end; ++i) {
        Index3 at{i % across * kLanes, 0, 0};
        at[3 - axis] = i / across;
        lines.run(squares, input, output, box.begin + at);
      }
    });
  }
}

}  // namespace

void filter(const Distances& operation, const ConstView& input, const View& output) {
  const Index3 size = input.box.size;
  const RowBuffer<float> rows(size.x, operation.gives_labels() ? size.y * size.z : 0);
  const View squares = operation.gives_labels() ? View{rows[0], VoxelType::Float32, input.box,
                                                       rows.pitch(), rows.pitch() * size.y}
                                                : output;
  detail::visit_bits(input.type, [&](auto bits) {
    find_distances<decltype(bits)>(operation, input, squares, output);
  });
}

}  // namespace volfilt::cpu
