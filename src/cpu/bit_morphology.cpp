#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/filters.h"
#include "cpu/threads.h"
#include "cpu/tiling.h"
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

constexpr std::uint64_t kEachByte = 0x0101010101010101;

/// A bit for each of 32 bytes that is not 0. One product gathers those of eight.
Word bits_of_bytes(const void* bytes) {
  std::array<std::uint64_t, 4> groups;
  std::memcpy(groups.data(), bytes, sizeof(groups));
  Word word = 0;
  for (int i = 0; i < 4; ++i) {
    const std::uint64_t tops = ((groups[i] & 0x7f * kEachByte) + 0x7f * kEachByte) | groups[i];
    word |= static_cast<Word>((tops >> 7 & kEachByte) * 0x0102040810204080 >> 56) << 8 * i;
  }
  return word;
}

/// The other way round.
void bytes_of_bits(Word word, std::uint8_t value, void* bytes) {
  std::array<std::uint64_t, 4> groups;
  for (int i = 0; i < 4; ++i) {
    const std::uint64_t own = (word >> 8 * i & 0xff) * kEachByte & 0x8040201008040201;
    groups[i] = ((own + 0x7f * kEachByte) >> 7 & kEachByte) * value;
  }
  std::memcpy(bytes, groups.data(), sizeof(groups));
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
      const bool is_quick = sizeof(Bits) == 1 && start >= 0 && start + kBits <= width;
      Word word = is_quick ? bits_of_bytes(row + start) : 0;
      for (int x = std::max(start, 0); !is_quick && x < std::min(start + kBits, width); ++x)
        word |= Word{row[x] != 0} << (x - start);
      words[i] = bits.stored(word, i, op.inverts);
    }
  });
}

/// Sets each bit of a slice whose voxel at `offset` is set. Each word takes bits from two.
void join_slice(const BitVolume from, BitMorphology::Offset offset, const BitVolume to, int z) {
  const auto [dx, dy, dz] = offset;
  const int pitch = to.row_words();
  const int shift = dx & (kBits - 1);
  const auto join = [&, down = dy, deep = dz](int whole, auto moved) {
    for (int y = 0; y < to.size[1]; ++y) {
      if (!from.has_row(y + down, z + deep)) continue;
      const Word* const __restrict row = from.row(y + down, z + deep);
      Word* const __restrict words = to.row(y, z);
      for (int i = std::max(-whole, 0); i < std::min(pitch - whole, pitch); ++i)
        words[i] |= moved(row[i + whole]);
    }
  };
  join(dx >> 5, [shift](Word word) { return word >> shift; });
  if (shift != 0) join((dx >> 5) + 1, [shift](Word word) { return word << (kBits - shift); });
}

void dilate(const BitMorphology::Pass& pass, const BitVolume from, const BitVolume to) {
  const int pitch = to.row_words();
  parallel_for(from.size[2], divide_up(kRowsAtOnce, from.size[1]),
               [&](std::int64_t first, std::int64_t end) {
                 for (auto z = static_cast<int>(first); z < end; ++z) {
                   std::fill_n(to.row(0, z), std::int64_t{pitch} * to.size[1], 0);
                   for (const BitMorphology::Offset& offset : pass.offsets)
                     join_slice(from, offset, to, z);
                   for (int y = 0; y < to.size[1]; ++y) {
                     Word* const words = to.row(y, z);
                     for (int i = 0; i < pitch; ++i)
                       words[i] = to.stored(words[i], i, pass.inverts);
                   }
                 }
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
      if (sizeof(Bits) == 1 && count == kBits) {
        bytes_of_bits(word, static_cast<std::uint8_t>(value), row + x);
      } else if (word == 0 || word == ~Word{0}) {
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
