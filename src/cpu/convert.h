#pragma once

#include "cpu/convert_vectors.h"

namespace volfilt::cpu {

/// Converts any number of neighbouring voxels, and returns how many saturated.
class Conversion {
 public:
  Conversion(VoxelType from, VoxelType to);

  std::int64_t operator()(const void* input, void* output, std::int64_t count) const;

 private:
  VoxelType from_;
  VoxelType to_;
  ConvertVoxels plain_;
  ConvertVoxels vectors_;
};

}  // namespace volfilt::cpu
