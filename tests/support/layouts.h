#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "volfilt/view.h"

// Volumes of any type, laid out in the ways that a pointwise primitive may meet them.
namespace volfilt::test {

/// Holds every value of every voxel type.
using Exact = long double;

struct Layout {
  std::string name;
  Box region;         ///< What is made.
  Box input;          ///< What an input's view covers.
  Box input_memory;   ///< Its pitches are the view's.
  Box output_memory;  ///< The same.
};

/// Each is ragged, and spans several of a GPU's tiles.
std::vector<Layout> layouts();

/// A view of `box` with the pitches of `memory`, whose other voxels must stay as they are.
class GuardedVolume {
 public:
  GuardedVolume(VoxelType type, const Box& box, const Box& memory);

  View view() { return whole().cropped(box_); }

  /// Repeats `values` over `region`, which must have room for them all.
  void fill(const Box& region, const std::vector<Exact>& values);

  /// Whether the guards are intact, and `fault(i, value)` is empty for each voxel, where `i` is the
  /// place among `count` values that `fill` would give it.
  ::testing::AssertionResult passes(std::size_t count,
                                    const std::function<std::string(std::size_t, Exact)>& fault);

 private:
  View whole() { return View::packed(bytes_.data(), type_, memory_); }

  VoxelType type_;
  Box box_;
  Box memory_;
  std::vector<unsigned char> bytes_;
};

/// With all its digits.
std::string exact_text(Exact value);

}  // namespace volfilt::test
