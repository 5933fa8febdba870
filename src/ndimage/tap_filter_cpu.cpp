#include <algorithm>
#include <cstring>

#include "cpu/convert.h"
#include "cpu/tiling.h"
#include "ndimage/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ndimage/tap_filter_cpu.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::ndimage::HWY_NAMESPACE {
namespace {

constexpr int kVectorBytes = HWY_TARGET == HWY_AVX3 ? 64 : HWY_TARGET == HWY_AVX2 ? 32 : 16;
constexpr int kVectors = 8;

template <class Real>
constexpr int kAtOnce = kVectorBytes / sizeof(Real) * kVectors;

template <class Real>
class TileWorker {
 public:
  TileWorker(const TapFilter& op, const ConstView& input, const View& output, Index3 tile)
      : op_(op),
        input_(input),
        output_(output),
        window_(op.bounds()),
        sides_(tile + window_.size - Index3{1, 1, 1}),
        load_(input.type, voxel_type_of<Real>()),
        taps_(taps_on_tile<Real>(op, sides_)),
        formula_(op, input.type, taps_.data()),
        cells_(sides_.product() + kAtOnce<Real>),
        row_(tile.x + kAtOnce<Real>) {}

  HWY_FLATTEN void operator()(const Box& tile) {
    const Index3 read = tile.size + window_.size - Index3{1, 1, 1};
    for (Index3 at; at.z < read.z; ++at.z) {
      for (at.y = 0; at.y < read.y; ++at.y)
        load_row(tile.begin + window_.begin + at - input_.box.begin, read.x, cell(at));
    }
    for (Index3 at; at.z < tile.size.z; ++at.z) {
      for (at.y = 0; at.y < tile.size.y; ++at.y) {
        combine_row(cell(at - window_.begin), tile.size.x);
        visit_type(output_.type, [&](auto zero) {
          store_row(output_.at<decltype(zero)>(tile.begin + at), tile.size.x);
        });
      }
    }
  }

 private:
  Real* cell(Index3 at) { return cells_.data() + at.x + sides_.x * (at.y + sides_.y * at.z); }

  /// `first` counts from the input's corner.
  void load_row(Index3 first, std::int64_t count, Real* to) const {
    const Index3 size = input_.box.size;
    const auto fill = static_cast<Real>(op_.fill);
    const std::int64_t y = source_index(first.y, size.y, op_.boundary);
    const std::int64_t z = source_index(first.z, size.z, op_.boundary);
    if (y < 0 || z < 0) return static_cast<void>(std::fill_n(to, count, fill));

    const auto load = [&](std::int64_t x, std::int64_t place, std::int64_t length) {
      load_(input_.address_of(input_.box.begin + Index3{x, y, z}), to + place, length);
    };
    const std::int64_t inside = std::max<std::int64_t>(-first.x, 0);
    const std::int64_t beyond = std::min(size.x - first.x, count);
    load(first.x + inside, inside, beyond - inside);
    const auto extend = [&](std::int64_t place) {
      const std::int64_t x = source_index(first.x + place, size.x, op_.boundary);
      const std::int64_t loaded = x - first.x;
      if (x >= 0 && (loaded < inside || loaded >= beyond)) return load(x, place, 1);
      to[place] = x < 0 ? fill : to[loaded];
    };
    for (std::int64_t place = 0; place < inside; ++place) extend(place);
    for (std::int64_t place = beyond; place < count; ++place) extend(place);
  }

  void combine_row(const Real* centres, std::int64_t count) {
    // The compiler's own vectors have the operators that a GPU thread's numbers have.
    using Vector [[gnu::vector_size(kVectorBytes)]] = Real;
    const TapFormula<Real> formula = formula_;
    for (std::int64_t x = 0; x < count; x += kAtOnce<Real>) {
      Vector values[kVectors] = {};
      formula(values, [from = centres + x](int i, int offset) {
        Vector cells;
        std::memcpy(&cells, from + offset + i * (kVectorBytes / sizeof(Real)), kVectorBytes);
        return cells;
      });
      std::memcpy(row_.data() + x, values, sizeof(values));
    }
  }

  template <class T>
  void store_row(T* __restrict to, std::int64_t count) const {
    const Real* const __restrict from = row_.data();
    for (std::int64_t x = 0; x < count; ++x) to[x] = truncated<T>(from[x]);
  }

  const TapFilter& op_;
  const ConstView& input_;
  const View& output_;
  Box window_;
  Index3 sides_;
  cpu::Conversion load_;
  std::vector<TileTap<Real>> taps_;
  TapFormula<Real> formula_;
  std::vector<Real> cells_;
  std::vector<Real> row_;
};

void filter_tiles(const TapFilter& op, const ConstView& input, const View& output,
                  const cpu::Tiling& tiling) {
  if (op.arithmetic(input.type) == VoxelType::Float32)
    return tiling.run([&] { return TileWorker<float>(op, input, output, tiling.tile_size()); });
  tiling.run([&] { return TileWorker<double>(op, input, output, tiling.tile_size()); });
}

}  // namespace
}  // namespace volfilt::ndimage::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::ndimage {

HWY_EXPORT(filter_tiles);

void on_cpu(const TapFilter& op, const ConstView& input, const View& output) {
  constexpr std::int64_t kMostOutputs = 1 << 18;
  const Index3 apron = op.bounds().size - Index3{1, 1, 1};
  const std::int64_t width = size_of(op.arithmetic(input.type));
  const cpu::Tiling tiling(output.box, {64, 1, 1}, [&](Index3 tile) {
    const Index3 read = tile + apron;
    const double spill = cpu::spill_cost(width * read.product());
    const auto cells = static_cast<double>(read.product() + 2 * tile.product() * op.taps.size());
    return tile.product() > kMostOutputs ? HUGE_VAL : cpu::memory_cost(read) + cells * (1 + spill);
  });
  HWY_DYNAMIC_DISPATCH(filter_tiles)(op, input, output, tiling);
}

}  // namespace volfilt::ndimage
#endif
