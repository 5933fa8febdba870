#include "ndimage/totals.h"

#include "ndimage/kernels.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::ndimage {

using namespace detail;

namespace {

std::int64_t cells_of(const Totals::Bound& what) {
  return std::int64_t{what.rows.count} * what.bins * Totals::columns(what.of);
}

}  // namespace

void Totals::validate() const {
  constexpr std::int64_t kMostCells = 1 << 27;
  if (cells_of(what) < 1 || cells_of(what) > kMostCells)
    throw InvalidArgument(text("the table must have 1 to ", kMostCells, " cells"));
}

Traits Totals::traits() const {
  Traits all = Traits(Values::Mixes, Types::any(VoxelType::Float64), Nan::SpreadsEverywhere,
                      {1, 40}, {"a label can lie anywhere"}, Expects::anything())
                   .onto({{cells_of(what), 1, 1},
                          {},
                          true,
                          [whole = volume](const Box&) { return whole; },
                          false});
  for (const ConstView& side : {what.values, constants}) {
    if (side.data != nullptr) all.sides.push_back(side);
  }
  return all;
}

void Totals::enqueue(const Task& task) const {
  const auto imported = [&](const ConstView& side) {
    return side.data != nullptr ? task.executor.import(side) : ConstBuffer{};
  };
  const ConstBuffer values = imported(what.values);
  const ConstBuffer numbers = imported(constants);
  Bound bound = what;
  bound.values = values.view;
  bound.constants = static_cast<const double*>(numbers.view.data);
  task.filter(guest_of(bound));
}

}  // namespace volfilt::ndimage
