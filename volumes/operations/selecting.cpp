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
  const auto share = [](std::int64_t offset, std::int64_t of) {
    return std::pow(static_cast<double>(offset) / (static_cast<double>(of) + 0.5), 2);
  };
  const double left = 1 - share(y, radius.y) - share(z, radius.z);
  if (left < 0) return -1;
  return static_cast<std::int64_t>((static_cast<double>(radius.x) + 0.5) * std::sqrt(left));
}

void Morphology::validate() const {
  check_window(radius);
}

std::string Morphology::describe() const {
  return text(kind == Kind::Dilate ? "dilate" : "erode", shape == Shape::Box ? ", box" : ", ball",
              " of radius ", listed(radius));
}

}  // namespace volfilt
