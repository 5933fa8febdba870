#include "volfilt/operations/warp.h"

#include <cmath>

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/checks.h"
#include "volfilt/detail/route.h"
#include "volfilt/detail/traits.h"

namespace volfilt {

using namespace detail;

Index3 VectorField::size() const {
  Index3 result = samples.view.box.size;
  result[layout == Layout::Planar ? 2 : 0] /= components;
  return result;
}

bool Warp::is_on_field_grid() const {
  return to_field.rows == AffineMap{}.rows && to_field.shift == PerAxis{};
}

void Warp::validate() const {
  check_view(field.samples.view, "field");
  if (field.components != 2 && field.components != 3) {
    throw InvalidArgument(text("a displacement has 2 or 3 components, not ", field.components));
  }
  if (field.size().product() * field.components != field.samples.view.box.voxels()) {
    throw InvalidArgument(text("the field does not divide into ", field.components, " components"));
  }
  if (is_integer(field.samples.view.type) || is_half(field.samples.view.type))
    throw InvalidArgument("the field must be float32 or float64");
  for (const AffineMap* map : {&to_input, &to_field, &to_offset}) {
    for (const double value : (*map)({1, 1, 1})) check_finite(value, "each entry of a warp's maps");
  }
}

std::string Warp::describe() const {
  return text("warp by a field of ", to_string(field.size()),
              interpolation == Interpolation::Linear ? ", linear" : ", nearest");
}

Traits Warp::traits() const {
  const bool nearest = interpolation == Interpolation::Nearest;
  return Traits(nearest ? Values::Keeps : Values::Mixes, Types::real(),
                nearest ? Nan::Stays : Nan::SpreadsNearby, {2.5, 300},
                {"a displacement can point at any voxel"}, Expects::anything())
      .reading(&field.samples);
}

void Warp::enqueue(const Task& task) const {
  const ConstView input = task.input.moved_to({});
  const AffineMap from_corner{AffineMap{}.rows, point_at(Index3{} - task.input.box.begin)};
  const bool nearest = interpolation == Interpolation::Nearest;
  Route()
      .then({field, to_field, to_input, {to_offset.rows}, false})
      .then(from_corner)
      .sample({nearest ? volfilt::Interpolation::Nearest : volfilt::Interpolation::Linear,
               input.box, outside},
              task.between(input, task.output), traits().effort.fmas);
}

}  // namespace volfilt
