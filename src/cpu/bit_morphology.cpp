#include <algorithm>
#include <vector>

#include "cpu/filters.h"
#include "cpu/threads.h"
#include "volfilt/detail/bit_volume.h"
#include "volfilt/detail/voxel_bits.h"

namespace volfilt::cpu {
namespace {

using detail::BitMorphology;
using detail::BitVolume;
using Word = BitVolume::Word;

constexpr int kBits = BitVolume::kBits;
constexpr std::int64_t kRowsAtOnce = 64;

template <class Visitor>
void for_each_row(const Box& box, const Visitor& visit) {
  parallel_for(box.size.y * box.size.z, kRowsAtOnce, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t row = first; row < end; ++row)
      visit(box.begin + Index3{0, row % box.size.y, row / box.size.y});
  });
}

template <class Bits>
BitMorphology::Values values_in(const ConstView& input) {
  std::vector<std::array<Bits, 2>> rows(input.box.size.y * input.box.size.z);
  for_each_row(input.box, [&](Index3 first) {
    const Bits* const row = input.at<Bits>(first);
    Bits in_any = 0;
    Bits missing = 0;
    for (std::int64_t x = 0; x < input.box.size.x; ++x) {
      in_any |= row[x];
      missing |= static_cast<Bits>(row[x] != 0 ? ~row[x] : 0);
    }
    const Index3 at = first - input.box.begin;
    rows[at.z * input.box.size.y + at.y] = {in_any, missing};
  });
  BitMorphology::Values values;
  for (const auto [in_any, missing] : rows) {
    values.in_any |= in_any;
    values.missing_in_some |= missing;
  }
  return values;
}

Word* row_at(const BitVolume& bits, Index3 at) {
  return bits.row(static_cast<int>(at.y), static_cast<int>(at.z));
}

/// `bits` starts as zeros.
template <class Bits>
void pack(const BitMorphology& op, const ConstView& input, const BitVolume& bits) {
  const auto skipped = static_cast<int>(input.box.begin.x - op.domain.begin.x);
  const auto width = static_cast<int>(input.box.size.x);
  for_each_row(input.box, [&](Index3 first) {
    const Bits* const row = input.at<Bits>(first);
    Word* const words = row_at(bits, first - op.domain.begin);
    for (int i = 0; i < bits.row_words(); ++i) {
      const int start = i * kBits - skipped;
      Word word = 0;
      for (int x = std::max(start, 0); x < std::min(start + kBits, width); ++x)
        word |= Word{row[x] != 0} << (x - start);
      words[i] = bits.stored(word, i, op.inverts);
    }
  });
}

void dilate(const BitMorphology::Pass& pass, const BitVolume from, const BitVolume to) {
  for_each_row({{}, {1, from.size[1], from.size[2]}}, [&](Index3 at) {
    Word* const words = row_at(to, at);
    std::fill_n(words, to.row_words(), 0);
    for (const auto [x, y, z] : pass.offsets) {
      if (!from.has_row(static_cast<int>(at.y) + y, static_cast<int>(at.z) + z)) continue;
      const Word* const row = row_at(from, at + Index3{0, y, z});
      for (int i = 0; i < to.row_words(); ++i) words[i] |= from.from(row, i * kBits + x);
    }
    for (int i = 0; i < to.row_words(); ++i) words[i] = to.stored(words[i], i, pass.inverts);
  });
}

template <class Bits>
void unpack(const BitMorphology& op, const BitVolume& bits, Bits value, const View& output) {
  const auto width = static_cast<int>(output.box.size.x);
  for_each_row(output.box, [&](Index3 first) {
    Bits* const row = output.at<Bits>(first);
    const Index3 at = first - op.domain.begin;
    for (int x = 0; x < width; x += kBits) {
      const Word word = bits.from(row_at(bits, at), static_cast<int>(at.x) + x);
      const int count = std::min(kBits, width - x);
      if (word == 0 || word == ~Word{0}) {
        std::fill_n(row + x, count, word == 0 ? Bits{0} : value);
      } else {
        for (int i = 0; i < count; ++i) row[x + i] = (word >> i & 1) != 0 ? value : 0;
      }
    }
  });
}

}  // namespace

void filter(const BitMorphology& operation, const ConstView& input, const View& output) {
  detail::visit_bits(input.type, [&](auto zero) {
    using Bits = decltype(zero);
    const BitMorphology::Values values = values_in<Bits>(input);
    if (operation.found != nullptr) *operation.found = values;
    if (operation.passes.empty() || (operation.found != nullptr && !values.are_two())) return;

    BitVolume from = BitVolume::of(operation.domain.size);
    BitVolume to = from;
    std::vector<Word> words(2 * from.count());
    from.words = words.data();
    to.words = words.data() + from.count();
    pack<Bits>(operation, input, from);
    for (const BitMorphology::Pass& pass : operation.passes) {
      dilate(pass, from, to);
      std::swap(from, to);
    }
    unpack(operation, from, static_cast<Bits>(values.in_any), output);
  });
}

}  // namespace volfilt::cpu
