// The median and morphology.

#include <limits>
#include <vector>

#include "cpu/filters.h"
#include "cpu/key_rows.h"

namespace volfilt::cpu {
namespace {

enum class Order { NanLast, NanFirst, ReversedNanFirst };

template <class Key>
KeyCode<Key> key_code(VoxelType type, Order order) {
  using Limits = std::numeric_limits<Key>;
  using Real = std::conditional_t<sizeof(Key) == 4, float, double>;
  const Key flip = type == VoxelType::UInt64 ? Limits::min() : 0;
  return {is_integer(type) ? 0 : Limits::max(), order == Order::ReversedNanFirst ? ~flip : flip,
          is_integer(type) ? Limits::max()
                           : __builtin_bit_cast(Key, std::numeric_limits<Real>::infinity()),
          order == Order::NanLast ? Limits::max() : Limits::min()};
}

/// Rows of keys for a window's width, its apron, and the vector that may overhang them.
template <class Key>
RowBuffer<Key> key_buffer(std::int64_t widest, Index3 radius, std::int64_t rows) {
  RowBuffer<Key> buffer(widest + 2 * radius.x + kVoxelsPerLine<Key>, rows);
  for (std::int64_t row = 0; row < rows; ++row) buffer.zero(row);
  return buffer;
}

template <class Key>
class MedianRow {
 public:
  MedianRow(const Median& /*operation*/, std::int64_t /*widest*/) {}

  static double work(const Median& operation) {
    return 10 * static_cast<double>(window_size(operation.radius).product());
  }

  void operator()(const Window<Key>& window, Key* result) const { kernels_.median(window, result); }

 private:
  const KeyRows<Key>& kernels_ = key_rows(Key{});
};

/// Dilates along z, then y, then x.
template <class Key>
class BoxRow {
 public:
  BoxRow(const Morphology& operation, std::int64_t widest)
      : height_(window_size(operation.radius).y),
        along_z_(key_buffer<Key>(widest, operation.radius, height_)) {}

  static double work(const Morphology& operation) {
    const Index3 size = window_size(operation.radius);
    return static_cast<double>(size.x + size.y + size.z);
  }

  void operator()(const Window<Key>& window, Key* result) {
    const Index3 radius = window.radius;
    const std::int64_t padded = window.width + 2 * radius.x;
    for (std::int64_t dy = window.follows ? radius.y : -radius.y; dy <= radius.y; ++dy) {
      newest_ = (newest_ + 1) % height_;
      highest(2 * radius.z + 1, along_z_[newest_], padded,
              [&](std::int64_t z) { return window.row(dy, z - radius.z) - radius.x; });
    }
    highest(height_, result, padded, [&](std::int64_t y) { return along_z_[y]; });
    highest(2 * radius.x + 1, result, window.width, [&](std::int64_t x) { return result + x; });
  }

 private:
  template <class Row>
  void highest(std::int64_t rows, Key* result, std::int64_t count, const Row& row) {
    rows_.clear();
    for (std::int64_t i = 0; i < rows; ++i) rows_.push_back(row(i));
    kernels_.highest(rows_.data(), rows, result, count);
  }

  const KeyRows<Key>& kernels_ = key_rows(Key{});
  std::int64_t height_;
  RowBuffer<Key> along_z_;  ///< A ring of the last rows.
  std::int64_t newest_ = 0;
  std::vector<const Key*> rows_;
};

/// Takes the widest rows of the shape first, and widens what it has by a voxel before the next
/// narrower ones join. So each row is read once, however wide it is.
template <class Key>
class BallRow {
 public:
  BallRow(const Morphology& operation, std::int64_t /*widest*/)
      : by_half_width_(operation.radius.x + 1) {
    for (std::int64_t z = -operation.radius.z; z <= operation.radius.z; ++z) {
      for (std::int64_t y = -operation.radius.y; y <= operation.radius.y; ++y) {
        const std::int64_t half_width = operation.half_width(y, z);
        if (half_width >= 0) by_half_width_[half_width].push_back({0, y, z});
      }
    }
  }

  static double work(const Morphology& operation) {
    const Index3 size = window_size(operation.radius);
    return static_cast<double>(2 * size.x + size.y * size.z);
  }

  void operator()(const Window<Key>& window, Key* result) {
    rows_.clear();
    for (std::int64_t reach = window.radius.x; reach >= 0; --reach) {
      for (const Index3 at : by_half_width_[reach]) rows_.push_back(window.row(at.y, at.z) - reach);
      kernels_.highest(rows_.data(), static_cast<std::int64_t>(rows_.size()), result,
                       window.width + 2 * reach);
      rows_ = {result, result + 1, result + 2};
    }
  }

 private:
  const KeyRows<Key>& kernels_ = key_rows(Key{});
  std::vector<std::vector<Index3>> by_half_width_;
  std::vector<const Key*> rows_;
};

template <class Key, class Row, class Operation>
void select_keys(const Operation& operation, Order order, const ConstView& input,
                 const View& output) {
  const KeyRows<Key>& kernels = key_rows(Key{});
  const KeyCode<Key> code = key_code<Key>(input.type, order);
  WindowWalk<Key> walk{operation.radius, Boundary::Clamp, Row::work(operation)};
  walk.prepare = [&](Key* row, std::int64_t count) { kernels.encode(code, row, count); };
  walk.run(input, output.box, [&](std::int64_t widest) {
    return [&, row = Row(operation, widest), keys = key_buffer<Key>(widest, operation.radius, 1)](
               const Window<Key>& window) mutable {
      row(window, keys[0]);
      kernels.decode(code, keys[0], output.address_of(window.first), window.width);
    };
  });
}

template <template <class> class Row, class Operation>
void select(const Operation& operation, Order order, const ConstView& input, const View& output) {
  if (input.type == VoxelType::Float32) {
    select_keys<std::int32_t, Row<std::int32_t>>(operation, order, input, output);
  } else {
    select_keys<std::int64_t, Row<std::int64_t>>(operation, order, input, output);
  }
}

}  // namespace

void filter(const detail::Rank& operation, const ConstView& input, const View& output) {
  select<MedianRow>(Median{operation.element.radius}, Order::NanLast, input, output);
}

// Clamping only repeats voxels that the shape covers anyway, so what lies beyond never wins.
void filter(const Morphology& operation, const ConstView& input, const View& output) {
  const Order order =
      operation.kind == Morphology::Kind::Dilate ? Order::NanFirst : Order::ReversedNanFirst;
  if (operation.shape == Morphology::Shape::Box) {
    select<BoxRow>(operation, order, input, output);
  } else {
    select<BallRow>(operation, order, input, output);
  }
}

}  // namespace volfilt::cpu
