#pragma once

#include <optional>
#include <string>

#include "volfilt/detail/task.h"
#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// Non-local means with its side volumes. Given neither a level of noise nor a map, it estimates
/// the noise round each voxel.
struct Denoise {
  Index3 patch_radius;
  Index3 search_radius;
  bool rician = false;
  std::optional<double> noise = {};
  std::optional<Placed> noise_map = {};
  std::optional<Placed> mask = {};

  void validate() const;
  Reach reach() const;
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

}  // namespace volfilt::detail
