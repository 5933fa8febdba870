#include "cpu/along_axes.h"

#include "cpu/tiling.h"

namespace volfilt::cpu {
namespace {

/// Its planes fit the second-level cache, and its aprons are a small part of it.
constexpr Index3 kOutputTile{512, 32, 64};

template <class Line>
void make_inside(const detail::Sampler<detail::AxisByAxis<Line>>& sampler,
                 const AxisTables<detail::Sampler<detail::AxisByAxis<Line>>>& tables,
                 const View& output) {
  const Tiling tiling(tables.inside(), kOutputTile);
  tiling.run([&] {
    return [&, passes = AxisPasses<detail::AxisByAxis<Line>>(sampler, tables, tiling.tile_size())](
               const Box& tile) mutable {
      passes.make(sampler.data, tile, [&](std::int64_t y, std::int64_t z) {
        return output.at<typename Line::Value>({tile.begin.x, y, z});
      });
    };
  });
}

/// Labels lie in long runs. Where the four rows agree on one, all its outputs are known at once.
template <class Bits>
class LabelRows {
 public:
  using Sampler = detail::Sampler<detail::LabelVote<Bits>>;

  LabelRows(const Sampler& sampler, const AxisTables<Sampler>& tables, const View& output)
      : sampler_(sampler), tables_(tables), output_(output), differences_(sampler.last[0] + 1) {}

  void operator()(const Box& tile) {
    for (Index3 first = tile.begin; first.z < tile.end().z; ++first.z) {
      for (first.y = tile.begin.y; first.y < tile.end().y; ++first.y) make_row(first, tile.size.x);
    }
  }

 private:
  void make_row(Index3 first, std::int64_t count) {
    const Sampler sampler = sampler_;  // A copy, which no store can change.
    const auto* const x = &tables_.at(0, first.x);
    const auto& y = tables_.at(1, first.y);
    const auto& z = tables_.at(2, first.z);
    std::array<const Bits*, 4> rows{};
    for (int i = 0; i < 4; ++i) {
      rows[i] = sampler.data + sampler.clamped(y.first + i % 2, 1) * sampler.row_pitch +
                sampler.clamped(z.first + i / 2, 2) * sampler.slice_pitch;
    }
    const auto [low, high] = std::minmax(x[0].first, x[count - 1].first);
    Bits* const differences = differences_.data();
    compare_cells(rows, sampler.clamped(low, 0), sampler.clamped(high, 0), differences);

    Bits* const result = output_.at<Bits>(first);
    for (std::int64_t i = 0; i < count; ++i) {
      const int left = std::max(x[i].first, 0);
      result[i] = differences[left] == 0
                      ? rows[0][left]
                      : sampler.interpolated(x[i], y, z, [&](int column, int row, int slice) {
                          return rows[row + 2 * slice][sampler.clamped(x[i].first + column, 0)];
                        });
    }
  }

  /// Gives 0 for the cells from `first` to `last` whose eight voxels are equal.
  void compare_cells(const std::array<const Bits*, 4> rows, int first, int last,
                     Bits* __restrict differences) const {
    const auto column = [&](int x, Bits label) {
      return (rows[0][x] ^ label) | (rows[1][x] ^ label) | (rows[2][x] ^ label) |
             (rows[3][x] ^ label);
    };
    const int end = std::min(last + 1, sampler_.last[0]);
    for (int x = first; x < end; ++x)
      differences[x] = static_cast<Bits>(column(x, rows[0][x]) | column(x + 1, rows[0][x]));
    differences[end] = static_cast<Bits>(column(end, rows[0][end]));
  }

  const Sampler& sampler_;
  const AxisTables<Sampler>& tables_;
  View output_;
  std::vector<Bits> differences_;
};

template <class Bits>
void make_inside(const detail::Sampler<detail::LabelVote<Bits>>& sampler,
                 const AxisTables<detail::Sampler<detail::LabelVote<Bits>>>& tables,
                 const View& output) {
  Tiling(tables.inside(), kOutputTile).run([&] {
    return LabelRows<Bits>(sampler, tables, output);
  });
}

}  // namespace

void sample_along_axes(const detail::Sample& operation, const ConstView& input,
                       const View& output) {
  visit_sampler(operation.sampling, input, [&](const auto& sampler) {
    const AxisTables tables(sampler, operation.straight, output.box);
    fill_outside(tables.inside(), sampler.fill, output);
    if (!tables.inside().empty()) make_inside(sampler, tables, output);
  });
}

}  // namespace volfilt::cpu
