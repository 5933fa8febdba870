#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "volfilt/detail/components.h"

namespace volfilt::detail {
namespace {

using Number = ComponentTable::Number;
using Numbers = std::vector<Number>;

/// Which components touch, and the shortest ways from them to the outside, which is number 0.
class Contacts {
 public:
  explicit Contacts(const ComponentTable& table)
      : starts_(table.values.size() + 1),
        others_(2 * table.contacts.size()),
        depths_(table.values.size(), kUnreached),
        nearer_(depths_.size()) {
    for (const auto& [a, b] : table.contacts) ++starts_[a], ++starts_[b];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const auto& [a, b] : table.contacts) others_[--starts_[a]] = b, others_[--starts_[b]] = a;

    Numbers queue = {0};
    depths_[0] = 0;
    for (std::size_t i = 0; i < queue.size(); ++i) {
      for_each_beside(queue[i], [&](Number next) {
        if (depths_[next] != kUnreached) return;
        depths_[next] = depths_[queue[i]] + 1;
        nearer_[next] = queue[i];
        queue.push_back(next);
      });
    }
  }

  template <class Visitor>
  void for_each_beside(Number component, Visitor&& visit) const {
    std::for_each(others_.data() + starts_[component], others_.data() + starts_[component + 1],
                  visit);
  }

  Number depth(Number component) const { return depths_[component]; }

  /// The next on its shortest way out.
  Number nearer(Number component) const { return nearer_[component]; }

  /// As in a volume of one voxel, which has no faces.
  static constexpr Number kUnreached = std::numeric_limits<Number>::max();

 private:
  std::vector<std::size_t> starts_;
  Numbers others_;
  Numbers depths_;
  Numbers nearer_;
};

class Filling {
 public:
  explicit Filling(const ComponentTable& table)
      : table_(table),
        contacts_(table),
        values_(table.values),
        cavities_(values_.size(), std::numeric_limits<std::uint64_t>::max()),
        floods_(values_.size()) {}

  /// Floods from all that touches a label, without passing through it.
  void fill(const Numbers& label) {
    first_flood_ = flood_ + 1;
    wall_ = table_.values[label[0]];
    least_depth_ = Contacts::kUnreached;
    for (const Number part : label) least_depth_ = std::min(least_depth_, contacts_.depth(part));
    for (const Number part : label) {
      contacts_.for_each_beside(part, [&](Number start) {
        if (floods_[start] < first_flood_ && is_enclosed(start)) fill_cavity();
      });
    }
  }

  std::vector<std::uint64_t> values() && { return std::move(values_); }

 private:
  bool has_a_short_way_out(Number component) const {
    while (table_.values[component] != wall_ && contacts_.depth(component) > least_depth_)
      component = contacts_.nearer(component);
    return table_.values[component] != wall_;
  }

  /// A flood ends as soon as it meets a component whose shortest way out is too short to cross the
  /// label, or one that an earlier flood has found free. So it seldom goes far.
  bool is_enclosed(Number start) {
    floods_[start] = ++flood_;
    flooded_ = {start};
    bool is_free = has_a_short_way_out(start);
    for (std::size_t i = 0; i < flooded_.size() && !is_free; ++i) {
      contacts_.for_each_beside(flooded_[i], [&](Number next) {
        if (table_.values[next] == wall_ || floods_[next] == flood_) return;
        is_free = is_free || floods_[next] >= first_flood_ || contacts_.depth(next) <= least_depth_;
        floods_[next] = flood_;
        flooded_.push_back(next);
      });
    }
    return !is_free;
  }

  void fill_cavity() {
    std::uint64_t voxels = 0;
    for (const Number part : flooded_) voxels += table_.voxels[part];
    for (const Number part : flooded_) {
      if (table_.values[part] != 0 || voxels >= cavities_[part]) continue;
      cavities_[part] = voxels;
      values_[part] = wall_;
    }
  }

  const ComponentTable& table_;
  Contacts contacts_;
  std::vector<std::uint64_t> values_;
  std::vector<std::uint64_t> cavities_;  ///< The voxels of the least that holds each component.
  std::vector<std::uint64_t> floods_;    ///< The latest that has reached each.
  std::uint64_t flood_ = 0;
  Numbers flooded_;

  // Of the label at hand.
  std::uint64_t wall_ = 0;
  std::uint64_t first_flood_ = 0;
  Number least_depth_ = 0;
};

}  // namespace

void fill_holes(ComponentTable& table) {
  if (const std::optional<std::uint64_t> label = table.only_label()) {
    std::vector<std::uint64_t> filled(table.values.size(), *label);
    for (const auto& [outside, part] : table.contacts) {
      if (outside == 0) filled[part] = table.values[part];
    }
    table.values = std::move(filled);
    return;
  }
  std::map<std::uint64_t, Numbers> labels;
  for (Number i = 1; i < table.values.size(); ++i) {
    if (table.values[i] != 0) labels[table.values[i]].push_back(i);
  }
  Filling filling(table);
  for (const auto& [value, parts] : labels) filling.fill(parts);
  table.values = std::move(filling).values();
}

}  // namespace volfilt::detail
