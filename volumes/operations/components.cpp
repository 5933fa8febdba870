#include "volfilt/detail/components.h"

#include <algorithm>
#include <numeric>

#include "volfilt/detail/task.h"
#include "volfilt/detail/text.h"

namespace volfilt::detail {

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
  const std::vector<std::uint64_t> labels = table.values;
  std::sort(order.begin(), order.end(), [&](auto a, auto b) {
    return std::tie(labels[a], table.voxels[b], a) < std::tie(labels[b], table.voxels[a], b);
  });
  for (auto i = static_cast<std::size_t>(count); i < order.size(); ++i) {
    if (labels[order[i]] == labels[order[i - count]]) table.values[order[i]] = 0;
  }
}

void remove_smaller(ComponentTable& table, double voxels) {
  for (std::size_t i = 0; i < table.values.size(); ++i) {
    if (table.voxels[i] < voxels) table.values[i] = 0;
  }
}

}  // namespace volfilt::detail
