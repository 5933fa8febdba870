#include "engine/folding.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/filter_bank.h"
#include "volfilt/detail/regrid.h"
#include "volfilt/detail/resample.h"

namespace volfilt::engine {
namespace {

using detail::AnyOperation;
using detail::Operations;

/// `count` frames side by side along an axis on which each has one voxel, at index `first`.
struct Fold {
  int axis;
  std::int64_t first;
  std::int64_t count;

  Box widened(const Box& box) const { return box.with_range(axis, first, first + count); }
};

// Each `folded` gives the operation that does to every frame of a fold what this one does to one.

/// Every frame reads the same mask, by steps of 0 across the frames.
std::optional<AnyOperation> folded(MaskedBlur blur, const Fold& fold) {
  if (!blur.to_mask) return std::nullopt;
  Lattice& to_mask = *blur.to_mask;
  to_mask.origin[to_mask.axis[fold.axis]] += std::exchange(to_mask.step[fold.axis], 0) * fold.first;
  return blur;
}

std::optional<AnyOperation> folded(detail::Regrid regrid, const Fold& fold) {
  Lattice& to_input = regrid.move.to_input;
  if (regrid.size[fold.axis] > 1 || to_input.axis[fold.axis] != fold.axis ||
      to_input.origin[fold.axis] != 0)
    return std::nullopt;
  to_input.step[fold.axis] = 1;
  regrid.move.volume = fold.widened(regrid.move.volume);
  regrid.size[fold.axis] = fold.count;
  return regrid;
}

std::optional<AnyOperation> folded(detail::Resample resample, const Fold& fold) {
  AffineMap map = resample.route.straight();
  if (resample.size[fold.axis] > 1 || !resample.route.runs_along_axes() ||
      map.shift[fold.axis] != 0 || !resample.sampling.on_voxels[fold.axis])
    return std::nullopt;
  map.rows[fold.axis][fold.axis] = 1;
  resample.route = detail::Route(map);
  resample.sampling.faces = fold.widened(resample.sampling.faces);
  resample.volume = fold.widened(resample.volume);
  resample.size[fold.axis] = fold.count;
  return resample;
}

/// A transform spreads its rounding over all that it holds. A line is separable, and needs none.
bool may_transform(const AnyOperation& operation) {
  const auto* dense = operation.as<Convolve>();
  if (dense == nullptr || dense->method == Convolve::Method::Direct) return false;
  return dense->method == Convolve::Method::Fft ||
         dense->kernel.size.x < dense->kernel.size.product();
}

/// The same for the filters of a bank, which leave the method to the engine.
bool has_filter_to_transform(const AnyOperation& operation) {
  const auto* bank = operation.as<detail::FilterBank>();
  if (bank == nullptr) return false;
  for (const Operations& cascade : bank->filters) {
    for (const AnyOperation& filter : cascade) {
      if (may_transform(filter) &&
          filter.as<Convolve>()->kernel.size.product() > Convolve::kAlwaysDirectWeights)
        return true;
    }
  }
  return false;
}

std::optional<AnyOperation> folded(const AnyOperation& operation, const Fold& fold) {
  const detail::Traits& traits = operation.traits();
  if (operation.reach().halo[fold.axis] > 0 || operation.reach().whole[fold.axis] ||
      may_transform(operation) || has_filter_to_transform(operation) ||
      traits.values == detail::Values::Measures)
    return std::nullopt;
  if (!traits.grid && traits.sides.empty() && traits.side_outputs.empty()) return operation;
  if (const auto* blur = operation.as<MaskedBlur>()) return folded(*blur, fold);
  if (const auto* regrid = operation.as<detail::Regrid>()) return folded(*regrid, fold);
  if (const auto* resample = operation.as<detail::Resample>()) return folded(*resample, fold);
  return std::nullopt;
}

std::optional<Operations> folded(const Operations& operations, const Box& volume, int axis,
                                 std::int64_t count) {
  if (volume.size[axis] > 1) return std::nullopt;
  Operations all;
  for (const AnyOperation& operation : operations) {
    const std::optional<AnyOperation> next = folded(operation, {axis, volume.begin[axis], count});
    if (!next) return std::nullopt;
    all.push_back(*next);
  }
  return all;
}

template <class Void>
BasicView<Void> folded(BasicView<Void> view, Index3 counts) {
  if (counts.y > 1) view.row_pitch = view.frame_pitch;
  view.slice_pitch = counts.y * view.frame_pitch;
  view.box.size = {view.box.size.x, view.box.size.y * counts.y, counts.z};
  return view.frame(0);
}

/// Lines are stacked along y, and along z too if their count allows it, which gives slabs.
std::int64_t lines_in_a_slice(std::int64_t lines) {
  constexpr std::int64_t kFewest = 64;
  constexpr std::int64_t kMost = 4096;
  for (std::int64_t count = std::min(lines, kMost); count >= kFewest; --count) {
    if (lines % count == 0) return count;
  }
  return lines;
}

}  // namespace

void fold_flat_frames(Operations& operations, Frames& batches, Box& volume) {
  const std::int64_t count = batches[0].input.frames;
  const auto can_fold = [&](const Frame& batch) {
    return batch.input.frames == count && detail::has_frames_in_order(batch.input);
  };
  if (count == 1 || count > detail::kMaxAxisLength ||
      !std::all_of(batches.begin(), batches.end(), can_fold))
    return;

  std::int64_t lines = lines_in_a_slice(count);
  const std::optional<Operations> along_y = folded(operations, volume, 1, lines);
  if (!along_y) lines = 1;
  const Index3 counts{1, lines, count / lines};
  std::optional<Operations> along_z = folded(along_y.value_or(operations), volume, 2, counts.z);
  if (!along_z) return;
  operations = std::move(*along_z);
  for (auto& [input, output] : batches) {
    input = folded(input, counts);
    output = folded(output, counts);
  }
  volume.size = {volume.size.x, volume.size.y * counts.y, counts.z};
}

}  // namespace volfilt::engine
