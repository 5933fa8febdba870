#pragma once

#include "volfilt/detail/placing.h"
#include "volfilt/detail/text.h"

namespace volfilt::detail {

/// A message, after the name of the file that it is about.
inline std::string about(const Place& place, const std::string& message) {
  return place.name.empty() ? message : place.name + ": " + message;
}

inline std::array<PerAxis, 8> corners_of(Index3 size) {
  std::array<PerAxis, 8> corners{};
  for (int corner = 0; corner < 8; ++corner) {
    for (int axis = 0; axis < 3; ++axis)
      corners[corner][axis] = static_cast<double>((corner >> axis & 1) * (size[axis] - 1));
  }
  return corners;
}

}  // namespace volfilt::detail
