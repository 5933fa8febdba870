#include "cpu/selection_network.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

namespace volfilt::cpu {
namespace {

using Operand = SelectionNetwork::Operand;
using Comparator = SelectionNetwork::Comparator;
using Shifts = SelectionNetwork::Shifts;
using Sorted = std::vector<Operand>;

/// Some of a window's voxels, each as its x and its input, in rising order.
using Voxels = std::vector<std::pair<int, int>>;

/// Lists comparators in which each result has a new place, after those of the inputs.
class Builder {
 public:
  explicit Builder(int inputs) : places_(inputs) {}

  /// It is the least of the highest values in all ways to take `rank + 1` from two sorted parts.
  Operand select(const Voxels& voxels, int rank) {
    const auto [left, right] = sorted_parts(voxels);
    const int taken = rank + 1;
    std::optional<Operand> least;
    for (int i = std::max(0, taken - static_cast<int>(right.size()));
         i <= std::min(taken, static_cast<int>(left.size())); ++i) {
      const Operand highest = i == 0       ? right[rank]
                              : i == taken ? left[rank]
                                           : compare(left[i - 1], right[rank - i]).second;
      least = least ? compare(*least, highest).first : highest;
    }
    return *least;
  }

  const std::vector<Comparator>& comparators() const { return comparators_; }
  int places() const { return places_; }

 private:
  std::pair<Operand, Operand> compare(Operand a, Operand b) {
    const int low = places_;
    places_ += 2;
    comparators_.push_back({a, b, low, low + 1});
    return {{low, 0}, {low + 1, 0}};
  }

  /// Batcher's odd-even merge, of every `step`th value from `first` on.
  Sorted merge(const Sorted& a, const Sorted& b, std::size_t first = 0, std::size_t step = 1) {
    Sorted all;
    if (first >= a.size() || first >= b.size()) {
      const Sorted& only = first < a.size() ? a : b;
      for (std::size_t i = first; i < only.size(); i += step) all.push_back(only[i]);
      return all;
    }
    if (first + step >= std::max(a.size(), b.size())) {
      const auto [low, high] = compare(a[first], b[first]);
      return {low, high};
    }
    const Sorted even = merge(a, b, first, 2 * step);
    const Sorted odd = merge(a, b, first + step, 2 * step);
    all.resize(even.size() + odd.size(), even.back());
    all[0] = even[0];
    for (std::size_t i = 0; i < odd.size(); ++i) {
      all[2 * i + 1] = odd[i];
      if (i + 1 < even.size())
        std::tie(all[2 * i + 1], all[2 * i + 2]) = compare(odd[i], even[i + 1]);
    }
    return all;
  }

  /// Parts that are a power of two wide recur most often.
  std::pair<Sorted, Sorted> sorted_parts(const Voxels& voxels) {
    const int left = voxels.front().first;
    const int right = voxels.back().first;
    int width = 1;
    while (left + 2 * width <= right) width *= 2;
    const auto middle =
        left == right ? voxels.begin() + static_cast<std::ptrdiff_t>(voxels.size() / 2)
                      : std::lower_bound(voxels.begin(), voxels.end(), std::pair{left + width, 0});
    return {sort({voxels.begin(), middle}), sort({middle, voxels.end()})};
  }

  Sorted sort(Voxels voxels) {
    const auto [shift, input] = voxels.front();
    if (voxels.size() == 1) return {{input, shift}};
    for (auto& voxel : voxels) voxel.first -= shift;
    Sorted& known = known_[voxels];
    if (known.empty()) {
      const auto [left, right] = sorted_parts(voxels);
      known = merge(left, right);
    }
    Sorted shifted = known;
    for (Operand& each : shifted) each.shift += shift;
    return shifted;
  }

  int places_;
  std::vector<Comparator> comparators_;
  std::map<Voxels, Sorted> known_;
};

Shifts covering(Shifts a, Shifts b) {
  return {std::min(a.least, b.least), std::max(a.most, b.most)};
}

/// Works back from the result. It drops what that does not need, and gives a place its slot only
/// from its last use back to its making, so that few slots are live and they stay in the cache.
void keep_what_is_needed(const Builder& builder, SelectionNetwork& network) {
  constexpr int kUnused = SelectionNetwork::kUnused;
  const int inputs = static_cast<int>(network.inputs.size());
  std::vector<int> slot_of(builder.places(), kUnused);
  std::vector<int> free_slots;
  std::vector<Shifts> needed(builder.places(), {std::numeric_limits<int>::max(), 0});
  const auto hold = [&](Operand operand, Shifts shifts) {
    needed[operand.place] = covering(needed[operand.place],
                                     {shifts.least + operand.shift, shifts.most + operand.shift});
    if (operand.place < inputs || slot_of[operand.place] != kUnused) return;
    if (free_slots.empty()) free_slots.push_back(network.slots++);
    slot_of[operand.place] = free_slots.back();
    free_slots.pop_back();
  };
  hold(network.result, {0, 0});
  for (auto step = builder.comparators().rbegin(); step != builder.comparators().rend(); ++step) {
    const int low = slot_of[step->low];
    const int high = slot_of[step->high];
    if (low == kUnused && high == kUnused) continue;
    if (low != kUnused) free_slots.push_back(low);
    if (high != kUnused) free_slots.push_back(high);
    const Shifts shifts = covering(needed[step->low], needed[step->high]);
    hold(step->first, shifts);
    hold(step->second, shifts);
    network.comparators.push_back({step->first, step->second, low, high, shifts});
  }
  std::reverse(network.comparators.begin(), network.comparators.end());

  for (int input = 0; input < inputs; ++input) slot_of[input] = network.slots + input;
  network.result.place = slot_of[network.result.place];
  for (Comparator& step : network.comparators) {
    step.first.place = slot_of[step.first.place];
    step.second.place = slot_of[step.second.place];
  }
}

}  // namespace

SelectionNetwork::SelectionNetwork(const detail::Rank& operation) {
  const Index3 radius = operation.element.radius;
  Voxels voxels;
  for (const Index3 offset : operation.offsets()) {
    const Index3 row{-radius.x, offset.y, offset.z};
    if (inputs.empty() || inputs.back() != row) inputs.push_back(row);
    voxels.emplace_back(static_cast<int>(radius.x + offset.x), static_cast<int>(inputs.size()) - 1);
  }
  std::sort(voxels.begin(), voxels.end());
  Builder builder(static_cast<int>(inputs.size()));
  result = builder.select(voxels, static_cast<int>(operation.rank));
  keep_what_is_needed(builder, *this);
}

}  // namespace volfilt::cpu
