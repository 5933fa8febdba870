#include "cpu/key_rows.h"

#include <cstring>
#include <limits>
#include <utility>

#include "volfilt/detail/selection.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/key_rows.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Key>
using Keys = hn::Vec<hn::ScalableTag<Key>>;

template <class Key>
constexpr std::int64_t kLanes = hn::MaxLanes(hn::ScalableTag<Key>{});

template <class Key>
HWY_INLINE Keys<Key> all(Key key) {
  return hn::Set(hn::ScalableTag<Key>{}, key);
}

template <class Key>
HWY_INLINE Keys<Key> load(const Key* keys) {
  return hn::LoadU(hn::ScalableTag<Key>{}, keys);
}

template <class Key>
HWY_INLINE void store(Keys<Key> keys, Key* to) {
  hn::StoreU(keys, hn::ScalableTag<Key>{}, to);
}

template <class Key>
HWY_INLINE Keys<Key> flip_negative(KeyCode<Key> code, Keys<Key> bits) {
  return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), all(code.negative_flip)));
}

template <class Key>
void encode(KeyCode<Key> code, Key* row, std::int64_t count) {
  for (std::int64_t x = 0; x < count; x += kLanes<Key>) {
    const auto bits = load(row + x);
    const auto magnitude = hn::And(bits, all(std::numeric_limits<Key>::max()));
    const auto key = hn::Xor(flip_negative(code, bits), all(code.flip));
    store(hn::IfThenElse(hn::Gt(magnitude, all(code.infinity)), all(code.nan), key), row + x);
  }
}

template <class Key>
void decode(KeyCode<Key> code, const Key* keys, void* voxels, std::int64_t count) {
  for (std::int64_t x = 0; x < count; x += kLanes<Key>) {
    const auto bits = flip_negative(code, hn::Xor(load(keys + x), all(code.flip)));
    Key* const to = static_cast<Key*>(voxels) + x;
    if (x + kLanes<Key> <= count) {
      store(bits, to);
    } else {
      Key tail[kLanes<Key>];
      store(bits, tail);
      std::memcpy(to, tail, (count - x) * sizeof(Key));
    }
  }
}

template <int Vectors, class Key>
HWY_INLINE void highest_at(const Key* const* rows, std::int64_t height, Key* result,
                           std::int64_t x) {
  Keys<Key> best[Vectors];
  for (int v = 0; v < Vectors; ++v) best[v] = load(rows[0] + x + v * kLanes<Key>);
  for (std::int64_t y = 1; y < height; ++y) {
    for (int v = 0; v < Vectors; ++v) {
      best[v] = hn::Max(best[v], load(rows[y] + x + v * kLanes<Key>));
    }
  }
  for (int v = 0; v < Vectors; ++v) store(best[v], result + x + v * kLanes<Key>);
}

template <class Key>
void highest(const Key* const* rows, std::int64_t height, Key* result, std::int64_t count) {
  std::int64_t x = 0;
  for (; x + 4 * kLanes<Key> <= count; x += 4 * kLanes<Key>) highest_at<4>(rows, height, result, x);
  for (; x < count; x += kLanes<Key>) highest_at<1>(rows, height, result, x);
}

/// `detail::middle_of` is compiled for no target, and so could not inline a vector's comparator.
template <int Width, int Rows, class Key, std::size_t... Place, std::size_t... Step>
HWY_INLINE Keys<Key> network_middle(const Key* const (&rows)[Rows], std::int64_t x,
                                    std::index_sequence<Place...> /*places*/,
                                    std::index_sequence<Step...> /*steps*/) {
  constexpr int kCount = Width * Rows;
  Keys<Key> keys[] = {load(rows[Place / Width] + x + Place % Width)...};
  Keys<Key> low;
  ((low = keys[detail::kLowPlace<kCount, Step>],
    keys[detail::kLowPlace<kCount, Step>] = hn::Min(low, keys[detail::kHighPlace<kCount, Step>]),
    keys[detail::kHighPlace<kCount, Step>] = hn::Max(low, keys[detail::kHighPlace<kCount, Step>])),
   ...);
  return keys[kCount / 2];
}

/// By a sorting network in registers, if the window has this radius.
template <int X, int Y, int Z, class Key>
bool try_network(const Window<Key>& window, Key* result) {
  if (window.radius != Index3{X, Y, Z}) return false;
  constexpr int kWidth = 2 * X + 1;
  constexpr int kHeight = 2 * Y + 1;
  constexpr int kRows = kHeight * (2 * Z + 1);
  const Key* rows[kRows];
  for (int i = 0; i < kRows; ++i) rows[i] = window.row(i % kHeight - Y, i / kHeight - Z) - X;
  for (std::int64_t x = 0; x < window.width; x += kLanes<Key>) {
    store(network_middle<kWidth>(
              rows, x, std::make_index_sequence<std::size_t{kWidth} * kRows>(),
              std::make_index_sequence<detail::SortingNetwork<kWidth * kRows>::size()>()),
          result + x);
  }
  return true;
}

/// Each pass halves the range of keys that holds the median, and then draws that range in to the
/// nearest keys of the window, so a dozen passes are usual.
template <class Key>
Keys<Key> bisect(const Window<Key>& window, std::int64_t x) {
  const Index3 radius = window.radius;
  const auto half = all(static_cast<Key>(window_size(radius).product() / 2));
  const auto lowest = all(std::numeric_limits<Key>::min());
  const auto topmost = all(std::numeric_limits<Key>::max());
  auto low = lowest;
  auto high = topmost;
  do {
    const auto pivot = hn::Add(hn::And(low, high), hn::ShiftRight<1>(hn::Xor(low, high)));
    // Adding this wraps round, so that the pivot comes last and the keys above it first.
    const auto turn = hn::Sub(topmost, pivot);
    auto above = topmost;
    auto below = lowest;
    auto count_above = all(Key{0});
    for (std::int64_t dz = -radius.z; dz <= radius.z; ++dz) {
      for (std::int64_t dy = -radius.y; dy <= radius.y; ++dy) {
        const Key* const row = window.row(dy, dz) + x;
        for (std::int64_t dx = -radius.x; dx <= radius.x; ++dx) {
          const auto key = load(row + dx);
          count_above =
              hn::Sub(count_above, hn::VecFromMask(hn::ScalableTag<Key>{}, hn::Gt(key, pivot)));
          above = hn::Min(above, hn::Add(key, turn));
          below = hn::Max(below, hn::Add(key, turn));
        }
      }
    }
    const auto is_above = hn::Gt(count_above, half);
    low = hn::IfThenElse(is_above, hn::Sub(above, turn), low);
    high = hn::IfThenElse(is_above, high, hn::Sub(below, turn));
  } while (!hn::AllTrue(hn::ScalableTag<Key>{}, hn::Eq(low, high)));
  return low;
}

template <class Key>
void median(const Window<Key>& window, Key* result) {
  if constexpr (sizeof(Key) == 4) {
    if (try_network<1, 1, 1>(window, result) || try_network<1, 1, 0>(window, result) ||
        try_network<2, 2, 0>(window, result)) {
      return;
    }
  }
  for (std::int64_t x = 0; x < window.width; x += kLanes<Key>) store(bisect(window, x), result + x);
}

template <class Key>
constexpr KeyRows<Key> kKeyRows{encode<Key>, decode<Key>, highest<Key>, median<Key>};

const KeyRows<std::int32_t>* narrow_key_rows() {
  return &kKeyRows<std::int32_t>;
}

const KeyRows<std::int64_t>* wide_key_rows() {
  return &kKeyRows<std::int64_t>;
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(narrow_key_rows);
HWY_EXPORT(wide_key_rows);

const KeyRows<std::int32_t>& key_rows(std::int32_t /*type*/) {
  return *HWY_DYNAMIC_DISPATCH(narrow_key_rows)();
}

const KeyRows<std::int64_t>& key_rows(std::int64_t /*type*/) {
  return *HWY_DYNAMIC_DISPATCH(wide_key_rows)();
}

}  // namespace volfilt::cpu
#endif
