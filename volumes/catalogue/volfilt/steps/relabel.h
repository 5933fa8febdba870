#pragma once

#include "volfilt/detail/entry.h"
#include "volfilt/detail/labelling.h"

namespace volfilt::steps {

struct Relabel {
  static constexpr const char* kName = "relabel";

  std::optional<std::vector<std::int64_t>> keep = {};
  std::optional<std::map<std::int64_t, std::int64_t>> map = {};

  static detail::Entry entry() {
    using namespace detail;
    return {"Keep, merge or renumber labels",
            "All changes apply at once, so two labels can swap. The type grows if it cannot hold a "
            "new label.",
            {parameter("keep", &Relabel::keep, kinds::labels(),
                       "Clear every label but these, and those that `map` changes"),
             parameter("map", &Relabel::map, kinds::label_changes(),
                       "The new value of each label that changes")},
            {"organs.nii.gz -o some.nii.gz relabel --keep 1,2,5",
             "organs.nii.gz -o merged.nii.gz relabel --map 1:5,2:5,3:1000"}};
  }

  void check() const {
    if (!keep && !map) throw detail::WrongOptions("give `keep`, `map` or both");
  }

  void add_to(detail::Draft& draft) const {
    auto changes = map.value_or(decltype(map)::value_type{});
    for (const std::int64_t label : keep.value_or(std::vector<std::int64_t>{}))
      changes.emplace(label, label);
    add_relabelling(changes, !keep, draft);
  }
};

}  // namespace volfilt::steps
