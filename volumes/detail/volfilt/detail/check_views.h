#pragma once

#include <vector>

#include "volfilt/view.h"

namespace volfilt::detail {

/// GPU kernels hold a coordinate in 32 bits, with room for a reflection and a halo.
inline constexpr std::int64_t kMaxAxisLength = 1'000'000'000;

/// Throws `InvalidArgument`, calling the view `name`, unless a back end can address it.
void check_view(const ConstView& view, const char* name);
void check_size(Index3 size, const char* name);

/// Whether a view's frames follow each other in memory, and none reaches into the next.
constexpr bool has_frames_in_order(const ConstView& view) {
  return view.frames == 1 || view.frame_pitch > view.offset_of(view.box.end() - Index3{1, 1, 1});
}

/// `check_view` for a step's second output, whose frames must also be in order.
void check_side_output(const ConstView& view, const char* name);

/// Throws `InvalidArgument` if a view that is written overlaps any other in memory.
void check_apart(const std::vector<ConstView>& read, const std::vector<ConstView>& written);

}  // namespace volfilt::detail
