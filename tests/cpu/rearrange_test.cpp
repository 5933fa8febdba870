#include <gtest/gtest.h>

#include "cpu/filters.h"
#include "support/moves.h"

namespace volfilt::test {
namespace {

template <class T>
void expect_every_move(Index3 size) {
  Volume<T> input = random_volume<T>(size);
  input.box.begin = {-2, 5, 1};
  for (const auto& [move, whole] : all_moves(input.box)) {
    // The second reads only a part of the input.
    for (const Box& box : {whole, Box{whole.begin + Index3{2, 2, 6}, {3, 1, 4}}}) {
      Volume<T> output(box);
      cpu::filter(move, input.view().cropped(move.source_of(box)), output.view());
      EXPECT_TRUE(same_bits(output, moved(move, input, box))) << to_string(move.boundary);
    }
  }
}

TEST(Rearrange, PutsEveryVoxelInItsPlace) {
  expect_every_move<float>({67, 35, 4});
  expect_every_move<std::uint8_t>({5, 33, 34});
  expect_every_move<std::int16_t>({1, 2, 3});
  expect_every_move<std::int64_t>({9, 1, 40});
}

}  // namespace
}  // namespace volfilt::test
