#include "volfilt/detail/spectrum.h"

#include "volfilt/detail/checks.h"
#include "volfilt/detail/task.h"

namespace volfilt::detail {

void Spectral::validate() const {
  if (std::min({riesz.x, riesz.y, riesz.z}) < 0 || riesz.x + riesz.y + riesz.z > kMaxOrder)
    throw InvalidArgument(text("the orders of `riesz` must add up to at most ", kMaxOrder));
  for (int axis = 0; axis < 3; ++axis) {
    if (riesz[axis] > 0 && !along[axis])
      throw InvalidArgument(
          "`riesz` must be 0 along an axis that is not filtered, or has one voxel");
  }
}

std::string Spectral::describe() const {
  return text("in frequency", top > 0 ? text(", Simoncelli's band up to ", top) : "",
              riesz != Index3{} ? text(", Riesz transform ", listed(riesz)) : "");
}

Traits Spectral::traits() const {
  return {Values::Mixes,
          Types::real(),
          Nan::SpreadsEverywhere,
          {0, 0, 0, 1, {1, 1, 1}},
          {"a filter in frequency reads every voxel"},
          Expects::anything()};
}

void Spectral::enqueue(const Task& task) const {
  task.filter_all(*this);
}

}  // namespace volfilt::detail
