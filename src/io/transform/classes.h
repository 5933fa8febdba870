#pragma once

#include <string>

#include "io/transform/stored.h"
#include "volfilt/description.h"

// What the numbers of each ITK class mean. Failures throw `Error` with a bare cause.
namespace volfilt::io::transform {

/// The parts of a name such as "AffineTransform_double_3_3".
struct Type {
  /// Refuses what is not in 2D or 3D.
  explicit Type(const std::string& full_name);

  std::string name;
  int dimensions = 0;
};

/// Refuses an unknown class, and numbers that do not fit it. `path` names the result.
Transform to_transform(Stored stored, const std::string& path);

}  // namespace volfilt::io::transform
