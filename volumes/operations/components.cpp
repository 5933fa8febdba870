#include "volfilt/detail/components.h"

#include <algorithm>
#include <numeric>

#include "volfilt/detail/task.h"
#include "volfilt/detail/text.h"

namespace volfilt::detail {

std::optional<std::uint64_t> ComponentTable::only_label() const {
  const std::uint64_t largest = *std::max_element(values.begin(), values.end());
  const auto is_other = [&](std::uint64_t value) { return value != 0 && value != largest; };
  return std::any_of(values.begin(), values.end(), is_other) ? std::nullopt
                                                             : std::optional(largest);
}

std::string Components::describe() const {
  return text(purpose, ", ", std::array{6, 18, 26}.at(connectivity.axes - 1), "-connected");
}

Traits Components::traits() const {
  const bool numbers = of == Of::Mask;
  return {numbers ? Values::MakesLabels : Values::Keeps,
          numbers ? Types::only(type, VoxelType::UInt32) : Types::only(type),
          Nan::Stays,
          {2, 20},
          {"a component can reach anywhere"},
          Expects::anything()};
}

void Components::enqueue(const Task& task) const {
  task.filter_all(*this);
}

void keep_largest(ComponentTable& table, std::int64_t count) {
  std::vector<ComponentTable::Number> order(table.values.size());
  std::iota(order.begin(), order.end(), 0);
  const auto by_label = [&](auto a, auto b) { return table.values[a] < table.values[b]; };
  const auto is_larger = [&](auto a, auto b) {
    return std::tie(table.voxels[b], a) < std::tie(table.voxels[a], b);
  };
  if (!std::is_sorted(order.begin(), order.end(), by_label))
    std::sort(order.begin(), order.end(), by_label);
  for (auto first = order.begin(); first != order.end();) {
    const auto end = std::upper_bound(first, order.end(), *first, by_label);
    const auto kept = first + std::min<std::int64_t>(count, end - first);
    std::partial_sort(first, kept, end, is_larger);
    std::for_each(kept, end, [&](auto number) { table.values[number] = 0; });
    first = end;
  }
}

void remove_smaller(ComponentTable& table, double voxels) {
  for (std::size_t i = 0; i < table.values.size(); ++i) {
    if (table.voxels[i] < voxels) table.values[i] = 0;
  }
}

}  // namespace volfilt::detail
