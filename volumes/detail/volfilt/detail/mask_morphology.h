#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "volfilt/detail/traits.h"
#include "volfilt/operations/selecting.h"

namespace volfilt::detail {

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

  /// If set, it tells what the input held, which waits for a GPU. If that is no mask, the output is
  /// undefined. A stream that is being captured cannot wait, so there it tells that the input is no
  /// mask.
  std::optional<Values>* found = nullptr;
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
  void by_distances(double value, const Task& task) const;

  Morphology morphology_;
  bool is_known_mask_;
  std::vector<BitMorphology::Pass> dilation_;  ///< Empty for a large ball, which has these:
  std::array<float, 3> steps_ = {};
  std::optional<float> squared_limit_;  ///< Unset if float32 cannot tell its voxels from the rest.
};

}  // namespace volfilt::detail
