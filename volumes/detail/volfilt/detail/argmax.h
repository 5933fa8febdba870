#pragma once

#include <limits>

#include "volfilt/detail/sample.h"
#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// The class with the first largest score, once each class is interpolated linearly to a grid with
/// the same outer faces. It is an operation and its own primitive.
///
/// The input has four axes, folded into three: a whole slice of one class lies along x, its slices
/// follow along y, and the classes along z. So a slab's window is a box. Its type is a real one.
struct ResampleArgmax {
  static constexpr std::int64_t kMaxClasses = 1 << 16;

  /// Scores of fewer classes are all compared. Finding the rivals would cost more, in memory too.
  static constexpr int kLeastToPrune = 13;

  Index3 grid;             ///< Of one class's scores.
  std::int64_t row_pitch;  ///< Theirs.
  std::int64_t classes;
  Index3 size;  ///< Of the labels.

  Index3 folded_size() const { return {(grid.y - 1) * row_pitch + grid.x, grid.z, classes}; }

  /// The first class in a window of the input. Each next one lies `folded.slice_pitch` further on.
  ConstView first_class(const ConstView& folded) const {
    const Box box{{0, 0, folded.box.begin.y}, {grid.x, grid.y, folded.box.size.y}};
    return {folded.data, folded.type, box, row_pitch, folded.row_pitch};
  }

  /// What is done to each class.
  Sample sample() const;

  bool prunes() const { return classes >= kLeastToPrune; }

  void validate() const;
  Reach reach() const { return {}; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

// The formulas, for host and device. Each voxel of the scores has a winner. Between eight voxels,
// the largest score is at least the mean of their winners' scores, so a class that is below that
// mean at all eight wins nowhere there. The others are the voxels' rivals, and nearly always few.

/// As in NumPy, the first NaN is the largest.
template <class Real>
constexpr bool beats(Real score, Real best) {
  return !(score <= best) && best == best;  // NOLINT(misc-redundant-expression)
}

/// The winners of a voxel and of those round it, with x innermost.
struct Neighbours {
  std::array<int, 27> winners;

  /// `winner_at(x, y, z)` counts from the first voxel of a box of `last` + 1.
  template <class WinnerAt>
  constexpr Neighbours(const std::array<int, 3>& voxel, const std::array<int, 3>& last,
                       const WinnerAt& winner_at)
      : winners{} {
    const auto beside = [&](int axis, int step) {
      const int index = voxel[axis] + step - 1;
      return index < 0 || index > last[axis] ? voxel[axis] : index;
    };
    for (int i = 0; i < 27; ++i)
      winners[i] = winner_at(beside(0, i % 3), beside(1, i / 3 % 3), beside(2, i / 9));
  }

  constexpr int own() const { return winners[13]; }

  /// Then the voxel's winner is its only rival.
  constexpr bool agree() const {
    int differences = 0;
    for (const int winner : winners) differences |= winner ^ own();
    return differences == 0;
  }

  /// What a rival's score at this voxel is not below. `score_of` gives that of a class.
  template <class Real, class ScoreOf>
  constexpr Real least_of_a_rival(const ScoreOf& score_of) const {
    constexpr Real kRounding = 64 * std::numeric_limits<Real>::epsilon();
    constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
    Real least = kInfinity;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int cell = 0; cell < 8; ++cell) {
      const auto winner = [&](int corner) { return winners[place(cell) + place(corner)]; };
      Real sum = 0;
      Real count = 0;
      for (int i = 0; i < 8; ++i) {
        bool is_new = true;
        for (int j = 0; j < i; ++j) is_new = is_new && winner(j) != winner(i);
        const Real score = is_new ? score_of(winner(i)) : 0;
        sum += score - kRounding * (score < 0 ? -score : score);
        count += is_new ? 1 : 0;
      }
      const Real mean = sum / count;
      least = mean >= least ? least : mean < least ? mean : -kInfinity;
    }
    return least;
  }

 private:
  static constexpr int place(int corner) {
    return corner % 2 + corner / 2 % 2 * 3 + corner / 4 * 9;
  }
};

}  // namespace volfilt::detail
