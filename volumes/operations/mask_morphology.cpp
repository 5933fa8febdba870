#include "volfilt/detail/mask_morphology.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "volfilt/detail/half.h"
#include "volfilt/detail/task.h"

namespace volfilt::detail {
namespace {

using Passes = std::vector<BitMorphology::Pass>;

/// A ball in a larger window is quicker by distances.
constexpr double kLargestWindowInBits = 7 * 7 * 7;

constexpr std::int64_t kSmallFrame = 1 << 21;
constexpr double kQuickFmas = 1000;

/// Each pass about doubles the reach along one axis.
Passes box_passes(Index3 radius) {
  Passes passes;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t reached = 0; reached < radius[axis];) {
      const auto step = static_cast<int>(std::min(reached + 1, radius[axis] - reached));
      std::vector<BitMorphology::Offset> offsets(3);
      offsets[0][axis] = -step;
      offsets[2][axis] = step;
      passes.push_back({offsets});
      reached += step;
    }
  }
  return passes.empty() ? Passes{{{{0, 0, 0}}}} : passes;
}

BitMorphology::Pass pass_of(const Morphology& op) {
  BitMorphology::Pass pass;
  for (auto z = static_cast<int>(-op.radius.z); z <= op.radius.z; ++z) {
    for (auto y = static_cast<int>(-op.radius.y); y <= op.radius.y; ++y) {
      const auto half_width = static_cast<int>(op.half_width(y, z));
      for (int x = -half_width; x <= half_width; ++x) pass.offsets.push_back({x, y, z});
    }
  }
  return pass;
}

/// The square that parts the ball's voxels from all others, as `Distances` would sum it.
std::optional<float> parting_square(const Morphology& ball, const Distances& distances) {
  float inside = 0;
  float outside = Distances::kNone;
  for (int z = 0; z <= ball.radius.z + 1; ++z) {
    for (int y = 0; y <= ball.radius.y + 1; ++y) {
      const bool is_beyond = y > ball.radius.y || z > ball.radius.z;
      const int last = is_beyond ? -1 : static_cast<int>(ball.half_width(y, z));
      const auto square = [&](int x) {
        return distances.squared(x, 0) + distances.squared(y, 1) + distances.squared(z, 2);
      };
      if (last >= 0) inside = std::max(inside, square(last));
      outside = std::min(outside, square(last + 1));
    }
  }
  return std::sqrt(inside) < std::sqrt(outside) ? std::optional(inside) : std::nullopt;
}

/// The mask's value other than 0. Unset if it is no mask, or if float64 does not hold that.
std::optional<double> value_of_mask(const BitMorphology::Values& values, VoxelType type) {
  const double value = visit_stored_type(type, [&](auto voxel) {
    std::memcpy(&voxel, &values.in_any, sizeof(voxel));
    return static_cast<double>(voxel);
  });
  const bool is_mask = values.are_two() && (values.in_any == 0 || (value > 0 && value < 0x1p53));
  return is_mask ? std::optional(value) : std::nullopt;
}

}  // namespace

MaskMorphology::MaskMorphology(const Morphology& morphology, bool is_known_mask)
    : morphology_(morphology), is_known_mask_(is_known_mask) {
  morphology.validate();
  if (morphology.shape == Morphology::Shape::Box) {
    dilation_ = box_passes(morphology.reach_of_half());
  } else if (morphology.shape == Morphology::Shape::Cross ||
             window_voxels(morphology.radius) <= kLargestWindowInBits) {
    dilation_.assign(morphology.iterations, pass_of(morphology));
  } else {
    steps_ = Distances::steps_for(morphology.ball_semi_axes());
    squared_limit_ = parting_square(morphology, {{}, steps_});
  }
}

std::string MaskMorphology::describe() const {
  return morphology_.describe() + (is_known_mask_ ? ", as a mask" : ", as a mask if it is one");
}

Traits MaskMorphology::traits() const {
  Traits result = morphology_.traits();
  result.types = Types::any();
  if (is_known_mask_) result.effort = dilation_.empty() ? Effort{6, 300} : Effort{0.5, 20};
  return result;
}

void MaskMorphology::enqueue(const Task& task) const {
  if (dilation_.empty() && !squared_limit_) return as_grey(task);
  // The bits would take a few launches for each frame.
  const bool has_small_frames =
      task.executor.frames() > 1 && task.input.box.voxels() <= kSmallFrame;
  if (has_small_frames && morphology_.traits().effort.fmas <= kQuickFmas) return as_grey(task);
  const Morphology::Kind kind = morphology_.kind;
  BitMorphology bits{task.input.box, kind == Morphology::Kind::Erode, dilation_};
  if (kind != Morphology::Kind::Dilate && !dilation_.empty()) bits.passes.back().inverts = true;
  if (kind == Morphology::Kind::Close && !dilation_.empty()) {
    bits.domain = bits.domain.grown(morphology_.reach_of_half());
    const Passes half = bits.passes;
    bits.passes.insert(bits.passes.end(), half.begin(), half.end());
  }

  // It stays unset where memory is only being counted, and then both ways count.
  std::optional<BitMorphology::Values> found;
  if (!is_known_mask_) bits.found = &found;
  if (!is_known_mask_ || !dilation_.empty()) task.filter(bits);
  const std::optional<double> value = found ? value_of_mask(*found, task.input.type) : 1.0;
  if (dilation_.empty() && value) by_distances(*value, task);
  if (!is_known_mask_ && !(found && value)) as_grey(task);
}

void MaskMorphology::as_grey(const Task& task) const {
  morphology_.enqueue(task);
}

void MaskMorphology::by_distances(double value, const Task& task) const {
  const Morphology::Kind kind = morphology_.kind;
  ConstBuffer latest{nullptr, task.input};
  if (kind == Morphology::Kind::Close) {
    const Buffer padded = task.temporary(task.input.box.grown(morphology_.reach_of_half()));
    task.executor.filter(Rearrange{task.input.box}, task.input, padded.view);
    latest = {padded.memory, padded.view};
  }
  const std::int64_t rounds = morphology_.iterations * (kind == Morphology::Kind::Close ? 2 : 1);
  const Buffer distances = allocate_volume(task.executor, VoxelType::Float32, latest.view.box);
  const double limit = std::sqrt(*squared_limit_);
  for (std::int64_t round = 0; round < rounds; ++round) {
    task.pass(round, rounds);
    const bool grows = kind != Morphology::Kind::Erode && round < morphology_.iterations;
    const auto gives = grows ? Distances::Gives::ToNonzero : Distances::Gives::ToZero;
    task.executor.filter(Distances{gives, steps_, 1, *squared_limit_}, latest.view, distances.view);
    const Buffer next =
        round + 1 == rounds ? Buffer{nullptr, task.output} : task.temporary(latest.view.box);
    const Term is_set =
        grows ? Term{Term::Kind::IsWithin, {0, limit}} : Term{Term::Kind::IsAbove, {limit}};
    task.executor.pointwise({is_set, {Term::Kind::Multiply, {value}}},
                            arithmetic_type(next.view.type, next.view.type),
                            distances.view.cropped(next.view.box), next.view, Saturation::Ignore);
    latest = {next.memory, next.view};
  }
}

}  // namespace volfilt::detail
