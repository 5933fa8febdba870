#include "ndimage/formula_image.h"

#include "ndimage/kernels.h"
#include "volfilt/detail/check_views.h"
#include "volfilt/detail/text.h"

namespace volfilt::ndimage {

using namespace detail;

void FormulaImage::validate() const {
  check_size(size, "result");
}

std::string FormulaImage::describe() const {
  if (const auto* spline = std::get_if<Spline>(&formula))
    return text("interpolate to ", to_string(size), ", order ", spline->order);
  return std::holds_alternative<NumberZeros>(formula) ? "number the zeros"
                                                      : "read the nearest zero";
}

Traits FormulaImage::traits() const {
  const auto* spline = std::get_if<Spline>(&formula);
  const double taps = spline != nullptr ? std::pow(spline->order + 1, 3) : 0;
  Traits all = Traits(Values::Mixes, Types::only(takes, result), Nan::SpreadsNearby,
                      {1, 100 + 20 * taps}, {"it can read any voxel"}, Expects::anything())
                   .onto({size, {}, true, [whole = volume](const Box&) { return whole; }, false});
  for (int axis = 0; spline != nullptr && axis < 3; ++axis) {
    if (spline->coordinates[axis].data != nullptr) all.sides.push_back(spline->coordinates[axis]);
  }
  return all;
}

void FormulaImage::enqueue(const Task& task) const {
  Formula bound = formula;
  std::array<ConstBuffer, 3> imported;
  auto* spline = std::get_if<Spline>(&bound);
  for (int axis = 0; spline != nullptr && axis < 3; ++axis) {
    ConstView& coordinates = spline->coordinates[axis];
    if (coordinates.data == nullptr) continue;
    imported[axis] = task.executor.import(coordinates.cropped(task.output.box));
    coordinates = imported[axis].view;
  }
  task.filter_in_pieces(guest_of(bound), traits().effort.fmas);
}

}  // namespace volfilt::ndimage
