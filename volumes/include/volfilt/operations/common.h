#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "volfilt/affine_map.h"
#include "volfilt/boundary.h"
#include "volfilt/view.h"

namespace volfilt {

// Every operation has `validate`, `reach` and `describe`. Its `traits`, `enqueue` and `local` are
// for the engine.
namespace detail {
class AnyOperation;
struct Task;
struct Traits;
}  // namespace detail

/// The widest reach of any kernel, in voxels. It is far above real use, and stops a slip of the
/// keyboard from taking all the memory.
inline constexpr std::int64_t kMaxRadius = 100'000;

/// The same for a filter that visits each voxel of a window, whose count must fit 31 bits.
inline constexpr std::int64_t kMaxWindowRadius = 500;

/// What an operation reads to make one voxel.
struct Reach {
  Index3 halo;                     ///< Voxels on each side.
  bool wraps = false;              ///< Whether the halo goes on at the opposite face.
  std::array<bool, 3> whole = {};  ///< The axes along which it reads every voxel.
};

inline constexpr Reach kWholeVolume{{}, false, {true, true, true}};

/// A second volume that an operation reads. It lies where the run's input does: in host memory for
/// `run`, and on the device for `run_on_stream`.
struct SideVolume {
  ConstView view;
  std::shared_ptr<const void> owner = {};  ///< Keeps the voxels alive, unless the caller does.
};

}  // namespace volfilt
