#include "volfilt/detail/grids.h"

#include <algorithm>
#include <cmath>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/strings.h"

namespace volfilt::detail {
namespace {

/// Nothing unless there is a letter for each of the patient's axes.
std::optional<Lattice> towards(std::string_view letters) {
  if (letters.size() != 3) return std::nullopt;
  Lattice lattice;
  unsigned seen = 0;
  for (int i = 0; i < 3; ++i) {
    const std::size_t side = std::string_view("raslpi").find(lower_case(letters)[i]);
    if (side == std::string_view::npos) return std::nullopt;
    lattice.axis[i] = static_cast<int>(side % 3);
    lattice.step[i] = side < 3 ? 1 : -1;
    seen |= 1U << side % 3;
  }
  return seen == 0b111 ? std::optional(lattice) : std::nullopt;
}

}  // namespace

Lattice nearest_lattice(const AffineMap& map) {
  std::optional<Lattice> lattice = towards(map.orientation());
  if (!lattice) throw InvalidArgument("a grid's axes do not span space");
  for (int i = 0; i < 3; ++i)
    lattice->origin[i] = std::llround(std::clamp(map.shift[i], -1e15, 1e15));
  return *lattice;
}

AffineMap axes_towards(std::string_view letters) {
  if (const std::optional<Lattice> lattice = towards(letters)) return lattice->affine();
  throw InvalidArgument(
      text("'", letters,
           "' is no orientation; give one each of R or L, A or P, and S or I, such as RAS"));
}

Index3 voxels_to_cover(const std::array<recipes::Length, 3>& lengths, const recipes::Grid& grid) {
  const auto same = [&](int axis) {
    return lengths[axis].value == lengths[0].value && lengths[axis].unit == lengths[0].unit;
  };
  const bool is_one_value = same(1) && same(2);
  Index3 counts;
  for (int axis = 0; axis < 3; ++axis) {
    check_not_negative(lengths[axis].value, "a length");
    if (grid.size[axis] == 1 && is_one_value) continue;
    const double voxels = std::ceil(lengths[axis].in_voxels(grid.spacing[axis]) / kHeaderSlack);
    if (voxels > kMaxRadius)
      throw InvalidArgument(text("that is ", voxels, " voxels along ", axis_name(axis),
                                 ", and the limit is ", kMaxRadius));
    counts[axis] = static_cast<std::int64_t>(voxels);
  }
  return counts;
}

std::string spacing_text(const Spacing& spacing) {
  return text(spacing[0], " x ", spacing[1], " x ", spacing[2], " mm");
}

}  // namespace volfilt::detail
