#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "volfilt/detail/traits.h"
#include "volfilt/operations/selecting.h"

namespace volfilt::detail {

/// A volume with a bit for each voxel, for host and device. Bits past a row's end are 0.
struct BitVolume {
  using Word = std::uint32_t;
  static constexpr int kBits = 32;

  Word* words;
  std::array<int, 3> size;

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

/// The primitive that dilates and erodes a mask of any type as bits. An erosion is the dilation of
/// the inverse.
struct BitMorphology {
  using Offset = std::array<int, 3>;

  /// Each voxel is set if any at these offsets is.
  struct Pass {
    std::vector<Offset> offsets;
    bool inverts = false;  ///< Its result.
  };

  /// Whether all values are 0 or one other.
  struct Values {
    unsigned long long in_any = 0;  ///< Bits. This is the type of CUDA's atomics.
    unsigned long long missing_in_some = 0;

    constexpr bool are_two() const { return (in_any & missing_in_some) == 0; }
  };

  Box domain;                     ///< It holds the input's box, and is 0 beyond that.
  bool inverts = false;           ///< The input.
  std::vector<Pass> passes = {};  ///< With none, it only looks at the input.

  /// If set, it tells what the input held, which waits for a GPU. A stream that is being captured
  /// cannot wait, so there it does nothing, and tells that the input is no mask.
  std::optional<Values>* found = nullptr;

  BitVolume layout() const {
    return {nullptr,
            {static_cast<int>(domain.size.x), static_cast<int>(domain.size.y),
             static_cast<int>(domain.size.z)}};
  }
};

/// A `Morphology` that is quick at any radius if its input proves to be a mask: 0 and one value
/// above that. The result is the same either way.
class MaskMorphology {
 public:
  MaskMorphology(const Morphology& morphology, bool is_known_mask);

  void validate() const { morphology_.validate(); }
  Reach reach() const { return morphology_.reach(); }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;

 private:
  void as_grey(const Task& task) const;
  void by_distances(const Task& task) const;

  Morphology morphology_;
  bool is_known_mask_;
  std::vector<BitMorphology::Pass> dilation_;  ///< Empty for a large ball, which has these:
  std::array<float, 3> steps_ = {};
  std::optional<float> squared_limit_;  ///< Unset if float32 cannot tell its voxels from the rest.
};

}  // namespace volfilt::detail
