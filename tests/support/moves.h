#pragma once

#include <algorithm>

#include "support/volume.h"
#include "volfilt/detail/rearrange.h"

namespace volfilt::test {

/// Each of the 48 ways to turn and flip a volume, under each boundary rule in turn, with an output
/// box that passes every face. Then come boxes that lie wholly beyond a face, or across one.
inline std::vector<std::pair<detail::Rearrange, Box>> all_moves(const Box& volume) {
  std::vector<std::pair<detail::Rearrange, Box>> moves;
  std::array<int, 3> axes = {0, 1, 2};
  do {
    for (int flips = 0; flips < 8; ++flips) {
      Lattice lattice{volume.begin, axes};
      Index3 size;
      for (int i = 0; i < 3; ++i) {
        size[i] = volume.size[axes[i]];
        if ((flips >> i & 1) == 0) continue;
        lattice.step[i] = -1;
        lattice.origin[axes[i]] += size[i] - 1;
      }
      moves.push_back(
          {{volume, kBoundaries[moves.size() % 5], 7, lattice}, Box{{}, size}.grown({3, 1, 9})});
    }
  } while (std::next_permutation(axes.begin(), axes.end()));
  for (std::size_t i = 0; i < 2 * kBoundaries.size(); ++i) {
    const Box beyond{{-9, 0, 0}, {4, 1, 2}};
    const Box across{{0, -2, 0}, {1, 3, 1}};
    moves.push_back({moves[i].first, i < kBoundaries.size() ? beyond : across});
  }
  return moves;
}

template <class T>
Volume<T> moved(const detail::Rearrange& move, const Volume<T>& input, const Box& box) {
  Volume<T> result(box);
  for_each_position(box, [&](Index3 at) {
    Index3 from = move.to_input.origin - input.box.begin;
    for (int i = 0; i < 3; ++i) from[move.to_input.axis[i]] += move.to_input.step[i] * at[i];
    for (int i = 0; i < 3; ++i) from[i] = source_index(from[i], input.box.size[i], move.boundary);
    result[at] = std::min({from.x, from.y, from.z}) < 0 ? static_cast<T>(move.fill)
                                                        : input[input.box.begin + from];
  });
  return result;
}

}  // namespace volfilt::test
