#include "volfilt/operations/selecting.h"

#include <cmath>

#include "volfilt/detail/checks.h"

namespace volfilt {

using namespace detail;

void Median::validate() const {
  check_window(radius);
}

std::string Median::describe() const {
  return text("median, radius ", listed(radius));
}

std::int64_t Morphology::half_width(std::int64_t y, std::int64_t z) const {
  if (shape == Shape::Box) return radius.x;
  const auto semi_axis = [&](int axis) {
    return semi_axes ? (*semi_axes)[axis] : static_cast<double>(radius[axis]) + 0.5;
  };
  const auto share = [&](std::int64_t offset, int axis) {
    return offset == 0 ? 0 : std::pow(static_cast<double>(offset) / semi_axis(axis), 2);
  };
  const double left = 1 - share(y, 1) - share(z, 2);
  return left < 0 ? -1 : static_cast<std::int64_t>(semi_axis(0) * std::sqrt(left));
}

void Morphology::validate() const {
  check_window(radius);
  for (int axis = 0; semi_axes && axis < 3; ++axis) {
    if (std::floor((*semi_axes)[axis]) == static_cast<double>(radius[axis])) continue;
    throw InvalidArgument(text("a radius of ", listed(radius), " is not the whole part of ",
                               listed(*semi_axes), ", the ball's semi-axes"));
  }
}

std::string Morphology::describe() const {
  const char* name = kind == Kind::Dilate ? "dilate" : kind == Kind::Erode ? "erode" : "close";
  return text(name, shape == Shape::Box ? ", box" : ", ball", " of radius ",
              semi_axes ? listed(*semi_axes) : listed(radius));
}

}  // namespace volfilt
