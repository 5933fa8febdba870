#pragma once

#include <array>
#include <cstdint>

#include "volfilt/geometry.h"

namespace volfilt::detail {

/// A volume with a bit for each voxel, for host and device. Bits past a row's end are 0.
struct BitVolume {
  using Word = std::uint32_t;
  static constexpr int kBits = 32;

  Word* words;
  std::array<int, 3> size;

  /// With no memory yet.
  static BitVolume of(Index3 voxels) {
    return {nullptr,
            {static_cast<int>(voxels.x), static_cast<int>(voxels.y), static_cast<int>(voxels.z)}};
  }

  constexpr int row_words() const { return (size[0] + kBits - 1) / kBits; }
  constexpr std::int64_t count() const { return std::int64_t{row_words()} * size[1] * size[2]; }

  constexpr Word* row(int y, int z) const {
    return words + (std::int64_t{z} * size[1] + y) * row_words();
  }
  constexpr bool has_row(int y, int z) const {
    return y >= 0 && y < size[1] && z >= 0 && z < size[2];
  }

  /// The 32 voxels of a row from `x`, which may lie anywhere.
  constexpr Word from(const Word* of_row, int x) const {
    const auto word = [&](int i) -> std::uint64_t {
      return i >= 0 && i < row_words() ? of_row[i] : 0;
    };
    return static_cast<Word>((word((x >> 5) + 1) << kBits | word(x >> 5)) >> (x & (kBits - 1)));
  }

  /// What to store as a row's word number `i`.
  constexpr Word stored(Word bits, int i, bool inverts) const {
    const int spare = (i + 1) * kBits - size[0];
    return (inverts ? ~bits : bits) & ~Word{0} >> (spare > 0 ? spare : 0);
  }
};

}  // namespace volfilt::detail
