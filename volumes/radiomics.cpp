#include "volfilt/detail/radiomics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "volfilt/detail/checks.h"

namespace volfilt::detail {
namespace {

using Cascade = std::vector<ListedTaps>;

/// Makes the first tap that is not 0 positive in every line. Returns the sign that this took out.
int take_sign(Cascade& cascade) {
  int sign = 1;
  for (ListedTaps& filter : cascade) {
    for (Taps& taps : filter) {
      if (*std::find_if(taps.begin(), taps.end(), [](double tap) { return tap != 0; }) > 0)
        continue;
      for (double& tap : taps) tap = -tap;
      sign = -sign;
    }
  }
  return sign;
}

/// A rotation permutes the axes and flips some, with an even count of exchanges and flips.
std::vector<Cascade> rotations_of(const Cascade& cascade) {
  const auto axes = static_cast<int>(cascade[0].size());
  std::vector<int> order(axes);
  std::iota(order.begin(), order.end(), 0);
  std::vector<Cascade> all;
  do {
    for (int flips = 0; flips < 1 << axes; ++flips) {
      Cascade turned = cascade;
      int changes = 0;
      for (int i = 0; i < axes; ++i) {
        const int flipped = flips >> i & 1;
        changes += flipped;
        for (int j = 0; j < i; ++j) changes += order[j] > order[i] ? 1 : 0;
        for (std::size_t level = 0; level < cascade.size(); ++level) {
          Taps& taps = turned[level][i] = cascade[level][order[i]];
          if (flipped != 0) std::reverse(taps.begin(), taps.end());
        }
      }
      if (changes % 2 == 0) all.push_back(std::move(turned));
    }
  } while (std::next_permutation(order.begin(), order.end()));
  return all;
}

}  // namespace

Kind<Pool> pool_kind() {
  return kinds::choice<Pool>("Pool", "pooling", {"mean", "max"});
}

Separable on_listed_axes(const ListedTaps& taps, Boundary boundary, Draft& draft) {
  Separable filter;
  filter.boundary = boundary;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const int axis = draft.image().listed_axes.at(i);
    if (draft.image().size[axis] == 1)
      draft.warn(
          "it filters along an axis of one voxel; for a slice, name two filters, as in L5S5, LH or "
          "AA");
    filter.taps[axis] = taps[i];
  }
  return filter;
}

FilterBank over_rotations(const Cascade& cascade, std::optional<Pool> pool, Boundary boundary,
                          Draft& draft) {
  const std::vector<Cascade> all = pool ? rotations_of(cascade) : std::vector<Cascade>{cascade};
  struct Count {
    int times = 0;
    int signs = 0;  ///< Their sum.
  };
  std::map<Cascade, Count> distinct;
  for (Cascade each : all) {
    const int sign = take_sign(each);
    Count& count = distinct[each];
    count = {count.times + 1, count.signs + sign};
  }

  // If one comes with both signs, then all do.
  const Count& first = distinct.begin()->second;
  const bool has_both_signs = std::abs(first.signs) < first.times;
  FilterBank bank;
  bank.pooling.takes_largest = pool == Pool::Max;
  bank.pooling.of_magnitudes = pool == Pool::Max && has_both_signs;
  if (pool == Pool::Mean && has_both_signs)
    draft.warn("the rotations of this kernel cancel, so their mean is 0; use `pool=max`");
  for (const auto& [each, count] : distinct) {
    const double weight = pool == Pool::Mean ? count.signs / static_cast<double>(all.size())
                          : count.signs < 0  ? -1
                                             : 1;
    Cascade weighted = each;
    for (double& tap : weighted.back()[0]) tap *= weight;
    Operations& filters = bank.filters.emplace_back();
    for (const ListedTaps& taps : weighted)
      filters.emplace_back(on_listed_axes(taps, boundary, draft));
  }
  return bank;
}

void add_in_frequency(Spectral spectral, Boundary boundary, std::int64_t margin, Draft& draft,
                      const std::function<void()>& add_before) {
  constexpr std::int64_t kLeastMargin = 16;  // That of the IBSI's maps.
  const Box volume{{}, draft.image().size};
  Index3 margins;
  for (int axis = 0; axis < 3; ++axis) {
    spectral.along[axis] = spectral.along[axis] && volume.size[axis] > 1;
    if (spectral.along[axis] && boundary != Boundary::Wrap)
      margins[axis] = std::max(margin, kLeastMargin);
  }
  const Box padded = volume.grown(margins);
  // On the IBSI's grid, the constant term of an even axis has half a step as its frequency.
  double squared = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (spectral.along[axis] && padded.size[axis] % 2 == 0)
      squared += std::pow(M_PI / static_cast<double>(padded.size[axis] - 1), 2);
  }
  if (spectral.top > 0 && 4 * std::sqrt(squared) > spectral.top)
    draft.warn(
        "the volume is so short that this band passes its mean; use a lower `level`, or another "
        "`boundary`");
  if (padded != volume) draft.add(Regrid{{volume, boundary, 0, {padded.begin}}, padded.size});
  if (add_before) add_before();
  draft.add(spectral);
  if (padded != volume) draft.add(Regrid{{{{}, padded.size}, boundary, 0, {margins}}, volume.size});
}

}  // namespace volfilt::detail
