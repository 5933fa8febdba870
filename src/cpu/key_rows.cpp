#include "cpu/key_rows.h"

#include <cstring>
#include <limits>
#include <tuple>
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

template <bool KeepsLow, bool KeepsHigh, class Key>
HWY_INLINE void compare_rows(const Key* first, const Key* second, Key* low, Key* high,
                             std::int64_t begin, std::int64_t end) {
  HWY_UNROLL(2)
  for (std::int64_t x = begin; x < end; x += kLanes<Key>) {
    const auto a = load(first + x);
    const auto b = load(second + x);
    if constexpr (KeepsLow) store(hn::Min(a, b), low + x);
    if constexpr (KeepsHigh) store(hn::Max(a, b), high + x);
  }
}

template <class Key>
void compare(const SelectionNetwork& network, const Key* const* places, Key* const* slots,
             std::int64_t count) {
  for (const SelectionNetwork::Comparator& step : network.comparators) {
    const Key* const first = places[step.first.place] + step.first.shift;
    const Key* const second = places[step.second.place] + step.second.shift;
    const std::int64_t begin = step.needed.least & -kLanes<Key>;  // So that stores are aligned.
    const std::int64_t end = count + step.needed.most;
    if (step.high == SelectionNetwork::kUnused) {
      compare_rows<true, false, Key>(first, second, slots[step.low], nullptr, begin, end);
    } else if (step.low == SelectionNetwork::kUnused) {
      compare_rows<false, true, Key>(first, second, nullptr, slots[step.high], begin, end);
    } else {
      compare_rows<true, true>(first, second, slots[step.low], slots[step.high], begin, end);
    }
  }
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

template <int X, int Y, int Z, class Key>
void median_in_registers(const Window<Key>& window, Key* result) {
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
}

/// Each is slow to compile, so only the usual windows and types have one.
template <class Key>
typename KeyRows<Key>::Median compiled_median([[maybe_unused]] Index3 radius) {
  if constexpr (sizeof(Key) < 8 && kLanes < Key >> 1) {
    if (radius == Index3{1, 1, 0}) return median_in_registers<1, 1, 0>;
    if (radius == Index3{1, 1, 1}) return median_in_registers<1, 1, 1>;
  }
  if constexpr (sizeof(Key) == 4 && kLanes < Key >> 1) {
    if (radius == Index3{2, 2, 0}) return median_in_registers<2, 2, 0>;
  }
  return nullptr;
}

template <class... Key>
constexpr std::tuple<KeyRows<Key>...> kKeyRows{
    KeyRows<Key>{encode<Key>, decode<Key>, highest<Key>, compare<Key>, compiled_median<Key>}...};

const auto* key_rows_of_each_width() {
  return &kKeyRows<std::int8_t, std::int16_t, std::int32_t, std::int64_t>;
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(key_rows_of_each_width);

template <class Key>
const KeyRows<Key>& key_rows() {
  return std::get<KeyRows<Key>>(*HWY_DYNAMIC_DISPATCH(key_rows_of_each_width)());
}

template const KeyRows<std::int8_t>& key_rows();
template const KeyRows<std::int16_t>& key_rows();
template const KeyRows<std::int32_t>& key_rows();
template const KeyRows<std::int64_t>& key_rows();

}  // namespace volfilt::cpu
#endif
