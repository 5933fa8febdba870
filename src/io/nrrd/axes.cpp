#include "io/nrrd/axes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "io/strings.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::io::nrrd {
namespace {

using detail::text;

std::string unit_name(const std::string& unit) {
  std::string name = lower_case(trimmed(unit));
  if (name.size() > 3 && name.back() == 's') name.pop_back();
  return name;
}

double millimetres_per(const std::string& unit) {
  const std::map<std::string, double> known = {{"", 1},
                                               {"mm", 1},
                                               {"millimeter", 1},
                                               {"millimetre", 1},
                                               {"pixel", 1},
                                               {"m", 1e3},
                                               {"meter", 1e3},
                                               {"metre", 1e3},
                                               {"cm", 10},
                                               {"centimeter", 10},
                                               {"centimetre", 10},
                                               {"um", 1e-3},
                                               {"\u00b5m", 1e-3},
                                               {"\u03bcm", 1e-3},
                                               {"micron", 1e-3},
                                               {"micrometer", 1e-3},
                                               {"micrometre", 1e-3},
                                               {"nm", 1e-6},
                                               {"nanometer", 1e-6},
                                               {"nanometre", 1e-6}};
  const auto found = known.find(unit_name(unit));
  if (found != known.end()) return found->second;
  throw Error("the unit '" + unit + "' is unknown; use m, cm, mm, um or nm");
}

/// 0 if the unit is not one of time.
double seconds_per(const std::string& unit) {
  const std::map<std::string, double> known = {{"", 1},
                                               {"s", 1},
                                               {"sec", 1},
                                               {"second", 1},
                                               {"ms", 1e-3},
                                               {"msec", 1e-3},
                                               {"millisecond", 1e-3},
                                               {"min", 60},
                                               {"minute", 60}};
  const auto found = known.find(unit_name(unit));
  return found != known.end() ? found->second : 0;
}

double or_else(double value, double otherwise) {
  return std::isnan(value) ? otherwise : value;
}

/// The coordinates in which a file gives directions.
struct Space {
  enum class Sides { Ras, Las, Lps };

  std::size_t dimension = 0;  ///< 0 if it has none. A fourth is time.
  Sides sides = Sides::Lps;   ///< Also where it names none, as ITK writes and reads it.
  std::vector<std::string> units;

  explicit Space(const Header& header) {
    const std::int64_t count = header.integer("space dimension", 0);
    if (count < 0 || count > 8) throw Error(text("its space dimension is ", count, ", not 1 to 8"));
    dimension = count;
    if (header.has("space")) take_name(header.at("space"));
    if (dimension == 0 && (header.has("space directions") || header.has("space origin")))
      throw Error(
          "it has space directions or an origin, but no 'space'; add 'space: LPS' or 'space: RAS'");
    if (dimension > 0) header.at("space directions");
    units = header.words("space units", dimension);
  }

  Vector3 to_ras(const std::vector<double>& coordinates) const {
    Vector3 v{};
    for (std::size_t i = 0; i < std::min<std::size_t>(coordinates.size(), 3); ++i)
      v[i] = coordinates[i] * millimetres_per(units[i]);
    return sides == Sides::Ras   ? v
           : sides == Sides::Las ? Vector3{0 - v[0], v[1], v[2]}
                                 : swap_ras_lps(v);
  }

 private:
  void take_name(const std::string& given) {
    const std::map<std::string, Sides> known = {
        {"ras", Sides::Ras},         {"rightanteriorsuperior", Sides::Ras},
        {"las", Sides::Las},         {"leftanteriorsuperior", Sides::Las},
        {"lps", Sides::Lps},         {"leftposteriorsuperior", Sides::Lps},
        {"scannerxyz", Sides::Lps},  {"3drighthanded", Sides::Lps},
        {"3dlefthanded", Sides::Lps}};
    for (const auto& [name, its_sides] : known) {
      const bool has_time = plain(given) == name + "t" || plain(given) == name + "time";
      if (!has_time && plain(given) != name) continue;
      dimension = has_time ? 4 : 3;
      sides = its_sides;
      return;
    }
    throw Error("the space '" + given.substr(0, 40) + "' is unknown; use RAS, LAS or LPS");
  }
};

struct Axis {
  std::int64_t size;
  std::string kind;  ///< Empty if it is unknown, or only says "domain" or "space".
  std::vector<double> direction;
  double step;  ///< Of one with no direction: its spacing, or what its extent implies, or NaN.
  double start;
  std::string unit;

  bool is_spatial(const Space& space) const {
    if (!kind.empty() || (space.dimension > 0 && direction.empty())) return false;
    if (space.dimension < 4 || direction[3] == 0) return true;
    if (space.to_ras(direction) == Vector3{}) return false;
    throw Error("its space directions mix space and time");
  }
};

std::vector<Axis> axes_of(const Header& header, const Space& space) {
  const std::vector<std::int64_t> sizes = header.sizes();
  const std::size_t count = sizes.size();
  const auto kinds = header.words("kinds", count);
  const auto directions = header.vectors("space directions", count, space.dimension);
  const auto spacings = header.numbers("spacings", count);
  const auto mins = header.numbers("axis mins", count);
  const auto maxs = header.numbers("axis maxs", count);
  const auto centers = header.words("centers", count);
  const auto units = header.words("units", count);
  std::vector<Axis> axes;
  for (std::size_t i = 0; i < count; ++i) {
    std::string kind = plain(kinds[i]);
    if (kind == "???" || kind == "none" || kind == "domain" || kind == "space") kind.clear();
    const auto steps = static_cast<double>(sizes[i] - (plain(centers[i]) == "node" ? 1 : 0));
    axes.push_back({sizes[i], kind, directions[i],
                    or_else(spacings[i], (maxs[i] - mins[i]) / steps), or_else(mins[i], 0),
                    units[i]});
  }
  return axes;
}

void read_time(const Axis& axis, const Space& space, const std::vector<double>& origin,
               VolumeInfo& info) {
  info.frames = axis.size;
  const bool in_space = space.dimension > 3;
  const double unit = seconds_per(in_space ? space.units[3] : axis.unit);
  const double step = !in_space ? axis.step : axis.direction.empty() ? 0 : axis.direction[3];
  info.frame_interval = std::isfinite(step) ? std::max(0.0, step * unit) : 0;
  info.first_frame_time = (!in_space ? axis.start : origin.empty() ? 0 : origin[3]) * unit;
}

void read_grid(const std::vector<Axis>& spatial, const Space& space,
               const std::vector<double>& origin, StoredVolume& volume) {
  VolumeInfo& info = volume.info;
  info.size = {1, 1, 1};
  info.oriented = space.dimension > 0;
  std::array<Vector3, 3> steps = AffineMap{}.axes();
  bool spacing_known = true;
  bool drops_placement = false;
  for (int i = 0; i < static_cast<int>(spatial.size()); ++i) {
    const Axis& axis = spatial[i];
    info.size[i] = axis.size;
    if (info.oriented) {
      steps[i] = space.to_ras(axis.direction);
      continue;
    }
    spacing_known = spacing_known && !std::isnan(axis.step);
    drops_placement = drops_placement || axis.start != 0 || axis.step < 0;
    steps[i][i] = or_else(std::abs(axis.step) * millimetres_per(axis.unit), 1);
  }
  if (!spacing_known) volume.warnings.emplace_back("the header gives no spacing, so it is 1 mm");
  if (drops_placement) {
    volume.warnings.emplace_back(
        "the header names no space, so its axis mins and the signs of its spacings are dropped");
  }
  if (info.oriented) {
    if (spatial.size() < 2) steps[1] = swap_ras_lps(steps[1]);
    if (spatial.size() < 3 && space.dimension > 2) steps[2] = {};
    info.affine = with_slice_normal(AffineMap::of_axes(steps, space.to_ras(origin)));
  } else {
    info.affine = AffineMap::of_axes(steps);
  }
  if (!is_valid(info.affine))
    throw Error("its spacing is 0 or its space directions are flat; correct the header");
}

/// A field's vectors are in the coordinates and the units of its space.
void read_vector_space(const Header& header, const Space& space, StoredVolume& volume) {
  const auto frame = header.vectors("measurement frame", space.dimension, space.dimension);
  bool is_plain = space.sides != Space::Sides::Las;
  for (std::size_t i = 0; i < space.dimension; ++i) {
    is_plain = is_plain && millimetres_per(space.units[i]) == 1;
    for (std::size_t j = 0; j < frame[i].size(); ++j)
      is_plain = is_plain && frame[i][j] == (i == j ? 1 : 0);
  }
  if (!is_plain)
    throw Error(
        "a displacement field must be in LPS or RAS and in mm, with no other measurement frame");
  volume.ras_vectors = space.sides == Space::Sides::Ras;
  if (volume.ras_vectors)
    volume.warnings.emplace_back(
        "its vectors are taken as RAS, like its space, though ITK takes them as LPS");
}

}  // namespace

std::int64_t read_axes(const Header& header, Content content, StoredVolume& volume) {
  VolumeInfo& info = volume.info;
  const Space space(header);
  const std::vector<double> origin = header.vectors("space origin", 1, space.dimension)[0];
  const std::vector<Axis> axes = axes_of(header, space);
  std::vector<Axis> spatial;
  std::optional<std::size_t> inner_axes;
  for (const Axis& axis : axes) {
    if (spatial.size() < 3 && axis.is_spatial(space)) {
      spatial.push_back(axis);
      continue;
    }
    const bool is_last = &axis == &axes.back() && axes.size() > 1;
    const bool is_series =
        axis.kind == "time" || axis.kind == "list" || (axis.kind.empty() && is_last);
    if (axis.size == 1 && (inner_axes || !is_series || !is_last)) continue;
    if (inner_axes) throw Error("it has two axes beside those of space, and a series has one");
    inner_axes = spatial.size();
    if (content == Content::Displacements && (axis.kind == "list" ? !is_last : !is_series)) {
      info.components = axis.size;
    } else if (is_series) {
      read_time(axis, space, origin, info);
      info.dimensions = 4;
    } else {
      throw Error(text("each voxel has ", axis.size,
                       " components, and volfilt filters scalar volumes; save each on its own"));
    }
  }
  if (info.dimensions < 4 && !spatial.empty()) info.dimensions = static_cast<int>(spatial.size());
  read_grid(spatial, space, origin, volume);
  if (info.components > 1) read_vector_space(header, space, volume);

  stored_bytes(info);  // So that the product cannot overflow.
  std::int64_t between = 1;
  for (std::size_t i = 0; i < inner_axes.value_or(spatial.size()); ++i) between *= spatial[i].size;
  return between;
}

}  // namespace volfilt::io::nrrd
