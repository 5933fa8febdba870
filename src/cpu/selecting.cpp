// Chooses among the methods for ranks and morphology.

#include <optional>

#include "cpu/chord_row.h"
#include "cpu/filters.h"
#include "cpu/line_sweeps.h"
#include "cpu/long_rows.h"
#include "cpu/network_row.h"
#include "cpu/sorted_tiles.h"

namespace volfilt::cpu {
namespace {

/// `make_row(widest)` gives a thread what turns its windows into keys.
template <class Key, class MakeRow>
void select_by_rows(KeyCode<Key> code, Index3 radius, double work, const ConstView& input,
                    const View& output, const MakeRow& make_row) {
  const KeyRows<Key>& kernels = key_rows<Key>();
  WindowWalk<Key> walk{radius, Boundary::Clamp, work};
  walk.prepare = [&](Key* row, std::int64_t count) { kernels.encode(code, row, count); };
  walk.run(input, output.box, [&](std::int64_t widest) {
    return [&, row = make_row(widest),
            keys = key_buffer<Key>(widest + 2 * radius.x, 1)](const Window<Key>& window) mutable {
      row(window, keys[0]);
      kernels.decode(code, keys[0], output.address_of(window.first), window.width);
    };
  });
}

/// The last value in `order`. Clamping only repeats voxels that the shape covers anyway, so what
/// lies beyond the faces never wins.
void select_last(const Morphology& shape, Order order, const ConstView& input, const View& output) {
  // Within this, one pass over memory is quicker than the sweeps' two or three.
  constexpr std::int64_t kLongestReachOfChords = 8;
  const Index3 radius = shape.radius;
  if (shape.shape != Morphology::Shape::Ball && radius.y + radius.z > kLongestReachOfChords) {
    return sweep_lines(shape, order, input, output);
  }
  const Chords chords(shape);
  const auto work = static_cast<double>(chords.plates + 2 * (radius.x + radius.z));
  visit_key_code(input.type, order, [&](auto code) {
    select_by_rows(code, radius, work, input, output, [&](std::int64_t widest) {
      return ChordRow<decltype(code.nan)>(chords, widest);
    });
  });
}

/// By a network or by sorted tiles, whichever should be quicker.
void select_rank(const detail::Rank& operation, const ConstView& input, const View& output) {
  constexpr double kComparatorCostPerRow = 80;  // And 1 for each byte.
  constexpr double kFewestComparatorsPerVoxel = 3;
  constexpr double kLeastCostOfTiles = 800;
  const double comparator = static_cast<double>(size_of(input.type)) +
                            kComparatorCostPerRow / static_cast<double>(output.box.size.x);

  // Neither is planned if it cannot win, since the plan may take longer than the work.
  std::optional<SortedTiles> tiles;
  const auto tiles_beat = [&](double cost) {
    if (cost > kLeastCostOfTiles && !tiles) tiles.emplace(operation, input, output);
    return tiles && tiles->cost() < cost;
  };
  const auto voxels = static_cast<double>(operation.voxels());
  if (tiles_beat(kFewestComparatorsPerVoxel * voxels * comparator)) return tiles->run();
  const SelectionNetwork network(operation);
  const double work = comparator * static_cast<double>(network.comparators.size());
  if (tiles_beat(work)) return tiles->run();

  visit_key_code(input.type, Order::NanLast, [&](auto code) {
    select_by_rows(code, operation.element.radius, work, input, output,
                   [&](std::int64_t /*widest*/) {
                     return NetworkRow<decltype(code.nan)>(operation, network);
                   });
  });
}

}  // namespace

void filter(const detail::Rank& operation, const ConstView& input, const View& output) {
  if (!operation.footprint.empty()) return select_rank(operation, input, output);
  on_long_rows(operation.element, input, output,
               [&](const Morphology& shape, const ConstView& from, const View& to) {
                 if (operation.rank == 0) {
                   select_last(shape, Order::ReversedNanFirst, from, to);
                 } else if (operation.rank == operation.voxels() - 1) {
                   select_last(shape, Order::NanLast, from, to);
                 } else {
                   select_rank({shape, operation.rank}, from, to);
                 }
               });
}

void filter(const Morphology& operation, const ConstView& input, const View& output) {
  const Order order =
      operation.kind == Morphology::Kind::Dilate ? Order::NanFirst : Order::ReversedNanFirst;
  on_long_rows(operation, input, output,
               [&](const Morphology& shape, const ConstView& from, const View& to) {
                 select_last(shape, order, from, to);
               });
}

}  // namespace volfilt::cpu
