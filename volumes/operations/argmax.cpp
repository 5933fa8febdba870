#include "volfilt/detail/argmax.h"

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/resampling.h"
#include "volfilt/detail/sampler.h"
#include "volfilt/detail/text.h"

namespace volfilt::detail {

Sample ResampleArgmax::sample() const {
  Route route(OutputGrid::of_size(grid, size).to_input);
  route.tidy(size, kTie);  // So that it rounds as `resample` does.
  return {{Interpolation::Linear, {{}, grid}}, route.straight()};
}

void ResampleArgmax::validate() const {
  check_size(size, "result");
  if (classes > kMaxClasses)
    throw InvalidArgument(text("there are ", classes, " classes, and the limit is ", kMaxClasses));
}

std::string ResampleArgmax::describe() const {
  return text("the largest of ", classes, " classes, resampled to ", to_string(size));
}

Traits ResampleArgmax::traits() const {
  const AffineMap to_scores = sample().straight;
  const auto source_of = [*this, to_scores](const Box& region) {
    const Box slices = Bounds::of(region).mapped(to_scores).voxels_within(1, {{}, grid});
    return Box{{}, folded_size()}.with_range(1, slices.begin.z, slices.end().z);
  };
  const double scores_per_label =
      static_cast<double>(classes * grid.product()) / static_cast<double>(size.product());
  return Traits(Values::MakesLabels,
                Types::any(classes > 256 ? VoxelType::UInt16 : VoxelType::UInt8), Nan::Stays,
                {1 + scores_per_label, 60 + 130 * scores_per_label}, {"it reads every class"},
                Expects::anything())
      .onto({size, to_scores, false, source_of, false});
}

void ResampleArgmax::enqueue(const Task& task) const {
  task.filter(*this);
}

}  // namespace volfilt::detail
