#include "volfilt/detail/labelling.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "volfilt/detail/relabel.h"
#include "volfilt/detail/text.h"
#include "volfilt/detail/voxel_bits.h"

namespace volfilt::detail {
namespace {

template <class Integer>
bool holds(VoxelType type, Integer value) {
  return visit_type(type,
                    [&](auto zero) { return !convert_voxel<decltype(zero)>(value).saturated; });
}

/// The narrowest integer type that holds every value of `type`, and these too.
VoxelType widened(VoxelType type, const std::map<std::int64_t, std::int64_t>& changes) {
  for (auto wide = type; is_integer(wide);
       wide = static_cast<VoxelType>(static_cast<int>(wide) + 1)) {
    const bool holds_old = visit_type(type, [&](auto zero) {
      using Limits = std::numeric_limits<decltype(zero)>;
      return holds(wide, Limits::lowest()) && holds(wide, Limits::max());
    });
    const auto holds_new = [&](const auto& change) { return holds(wide, change.second); };
    if (holds_old && std::all_of(changes.begin(), changes.end(), holds_new)) return wide;
  }
  throw UnfitData("no type holds both the labels of uint64 and a negative one");
}

}  // namespace

VoxelType take_mask(Draft& draft) {
  if (!is_integer(draft.image().type)) draft.add(Pointwise::Link(Term::Kind::IsNonzero, 0));
  return draft.image().type;
}

VoxelType take_labels(Draft& draft) {
  if (!is_integer(draft.image().type)) {
    draft.measure(Statistic::Wholeness);
    draft.add(Convert{VoxelType::Int32});
  }
  if (draft.image().meaning == Description::Meaning::Intensities)
    draft.note_meaning(Description::Meaning::MaskOrLabels);
  return draft.image().type;
}

void warn_if_sheared(Draft& draft) {
  constexpr double kRoundedDirections = 2.5e-3;
  const std::array<PerAxis, 3> axes = draft.image().to_space.directions();
  for (int a = 0; a < 3; ++a) {
    const int b = (a + 1) % 3;
    const double cosine = std::inner_product(axes[a].begin(), axes[a].end(), axes[b].begin(), 0.0);
    if (std::abs(cosine) > kRoundedDirections && draft.image().size[a] > 1 &&
        draft.image().size[b] > 1)
      draft.warn(
          "the grid is sheared, and lengths are measured as if it were not; resample it first");
  }
}

void add_components(const Components& components, Draft& draft) {
  const std::int64_t voxels = draft.image().size.product();
  if (voxels > Components::kMaxVoxels)
    throw UnfitData(
        text("the image has ", voxels, " voxels, and the limit is ", Components::kMaxVoxels));
  draft.add(components);
}

Connectivity connectivity_of(std::int64_t neighbours) {
  if (neighbours != 6 && neighbours != 18 && neighbours != 26) {
    throw InvalidArgument(text("`connectivity` is 6, 18 or 26, not ", neighbours,
                               "; in a slice, 6 gives 4 neighbours and the others 8"));
  }
  return {neighbours == 6 ? 1 : neighbours == 18 ? 2 : 3};
}

void add_relabelling(const std::map<std::int64_t, std::int64_t>& changes, bool keeps_others,
                     Draft& draft) {
  const VoxelType old = take_labels(draft);
  std::map<std::int64_t, std::int64_t> possible;
  for (const auto& change : changes) {
    if (holds(old, change.first)) possible.insert(change);
  }
  Relabel operation{{}, keeps_others, widened(old, possible)};
  const auto bits = [&](std::int64_t label) {
    return visit_bits(operation.type, [&](auto zero) -> std::uint64_t {
      return static_cast<decltype(zero)>(label);
    });
  };
  for (const auto& [from, to] : possible) operation.changes.push_back({bits(from), bits(to)});
  std::sort(operation.changes.begin(), operation.changes.end(),
            [](const auto& a, const auto& b) { return a.from < b.from; });
  std::set<std::int64_t> made;
  for (const auto& [from, to] : possible) made.insert(to);
  made.erase(0);
  const bool leaves_one =
      made.size() <= 1 && (!keeps_others || draft.image().meaning == Description::Meaning::Mask);
  draft.add(operation);
  if (leaves_one) draft.note_meaning(Description::Meaning::MaskOrLabels);
}

}  // namespace volfilt::detail
