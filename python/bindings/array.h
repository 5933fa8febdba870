#pragma once

#include <nanobind/ndarray.h>

#include <vector>

#include "bindings.h"
#include "volfilt/run.h"

namespace volfilt::python {

/// Some of an array's axes, innermost first. A volume's are its x, y and z, as far as it has them.
using Axes = std::vector<int>;

/// A mask's voxels are bytes.
inline VoxelType type_named(std::string_view dtype) {
  return dtype == "bool" ? VoxelType::UInt8 : parse_voxel_type(dtype);
}

/// An array of any library, on the host or on a GPU, which stays alive as long as this does.
class Array {
 public:
  /// Throws `TypeError` for elements that are not voxels.
  explicit Array(nb::ndarray<nb::ro> array);

  const nb::ndarray<nb::ro>& get() const { return array_; }
  VoxelType type() const { return type_; }

  /// Whether neighbours along the first axis are adjacent, and each later axis steps over all that
  /// came before: exactly over them if `packed`.
  bool lies_in(const Axes& order, bool packed) const;

  /// Whether the two ranges of addresses meet.
  bool overlaps(const Array& other) const;

  /// The volume at index 0 of the other axes. Throws `InvalidArgument` unless it `lies_in` these.
  View volume(const Axes& axes) const;

  std::int64_t length(int axis) const;

 private:
  std::pair<const std::byte*, const std::byte*> address_range() const;

  nb::ndarray<nb::ro> array_;
  VoxelType type_;
};

/// A frame for each index of the other axes, in batches as long as the strides allow.
std::vector<Frame> batches_of(const Array& input, const Array& output, const Axes& axes);

}  // namespace volfilt::python
