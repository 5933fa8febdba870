#include "io/volume_info.h"

#include <algorithm>

#include "volfilt/error.h"

namespace volfilt::io {

int dimensions_to_declare(const VolumeInfo& info) {
  const int needed = info.frames > 1 ? 4 : info.size.z > 1 ? 3 : info.size.y > 1 ? 2 : 1;
  return std::max(info.dimensions, needed);
}

VolumeInfo regridded(VolumeInfo info, Index3 size, const AffineMap& to_input) {
  info.size = size;
  info.dimensions = dimensions_to_declare(info);
  info.affine = info.affine.after(to_input);
  info.to_stored = info.to_stored.after(to_input);
  if (Box{{}, size}.empty()) throw InvalidArgument("the new grid has no voxels");
  if (!is_valid(info.affine)) throw InvalidArgument("the new grid is flat or not finite");
  return info;
}

VolumeInfo on_grid_of(VolumeInfo info, const VolumeInfo& reference) {
  info.size = reference.size;
  info.dimensions = dimensions_to_declare(info);
  info.affine = reference.affine;
  info.oriented = reference.oriented;
  info.reference = std::make_shared<VolumeInfo>(reference);
  info.to_stored = {};
  return info;
}

}  // namespace volfilt::io
