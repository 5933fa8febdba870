#include "volfilt/detail/filter_bank.h"

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/checks.h"
#include "volfilt/detail/task.h"

namespace volfilt::detail {
namespace {

/// A volume between two filters has the input's box, so that each meets the faces where they are.
void respond(const Operations& cascade, const Task& task, const View& response) {
  ConstBuffer latest{nullptr, task.input};
  for (const AnyOperation& filter : cascade) {
    const Buffer next =
        &filter == &cascade.back() ? Buffer{nullptr, response} : task.temporary(task.input.box);
    Task own = task.between(latest.view, next.view);
    own.checkpoint = {};
    filter.enqueue(own);
    latest = {next.memory, next.view};
  }
}

}  // namespace

Reach FilterBank::reach() const {
  Reach all;
  for (const Operations& cascade : filters) {
    Index3 halo;
    for (const AnyOperation& filter : cascade) {
      halo = halo + filter.reach().halo;
      all.wraps |= filter.reach().wraps;
    }
    for (int axis = 0; axis < 3; ++axis) all.halo[axis] = std::max(all.halo[axis], halo[axis]);
  }
  return all;
}

std::string FilterBank::describe() const {
  return text(pooling.takes_largest ? "largest" : "sum", " of ", filters.size(),
              " filters such as ", filters[0].back().describe());
}

Traits FilterBank::traits() const {
  Effort effort;
  for (const Operations& cascade : filters) {
    for (const AnyOperation& filter : cascade) effort = effort + filter.traits().effort;
    effort.passes += 1;
  }
  return {Values::Mixes, Types::real(),   Nan::SpreadsNearby,
          effort,        Cut::anywhere(), Expects::anything()};
}

void FilterBank::enqueue(const Task& task) const {
  const auto count = static_cast<std::int64_t>(filters.size()) / (of_moduli ? 2 : 1);
  const auto make = [&](std::int64_t number, const View& response) {
    if (!of_moduli) return respond(filters[number], task, response);
    const Buffer imaginary = task.temporary(response.box);
    respond(filters[2 * number], task, response);
    respond(filters[2 * number + 1], task, imaginary.view);
    task.executor.map(Modulus{}, {response, imaginary.view}, response);
  };
  make(0, task.output);
  if (count == 1 && !pooling.of_magnitudes && !pooling.drops_sign) return;

  std::int64_t done = 1;
  do {
    task.pass(done, count + 1);
    Pooling formula = pooling;
    std::array<Buffer, Pooling::kOperands> responses;
    Operands operands(Pooling::kOperands, task.output);
    for (formula.count = 1; formula.count < Pooling::kOperands && done < count; ++formula.count) {
      const View& response = (responses[formula.count] = task.temporary(task.output.box)).view;
      make(done++, response);
      operands[formula.count] = response;
    }
    formula.drops_sign = pooling.drops_sign && done == count;
    task.executor.map(formula, operands, task.output);
  } while (done < count);
}

FilterBank SumOverAxes::terms() const {
  FilterBank bank;
  for (int axis = 0; axis < 3; ++axis) {
    if (!pair.second[axis].empty()) bank.filters.push_back({pair.product(1 << axis)});
  }
  return bank;
}

void SumOverAxes::enqueue(const Task& task) const {
  if (!task.executor.try_sum(pair, task.input, task.output)) terms().enqueue(task);
}

void SideBySide::validate() const {
  pair.first.validate();
  for (const SideOutput& other : others) check_side_output(other.view, "second output");
  if (others.size() + 1 == products.size()) return;
  throw InvalidArgument(
      text("it needs ", products.size() - 1, " second outputs, not ", others.size()));
}

std::string SideBySide::describe() const {
  return text(products.size(), " results such as ", pair.first.describe());
}

Traits SideBySide::traits() const {
  Traits all = pair.first.traits();
  all.types = Types::real();
  all.effort = static_cast<double>(products.size()) * all.effort;
  for (const SideOutput& other : others) all.side_outputs.push_back(other.view);
  return all;
}

void SideBySide::enqueue(const Task& task) const {
  PairOutputs outputs;
  outputs[products[0]] = task.output;
  bool reaches_all = true;
  for (std::size_t i = 0; i < others.size(); ++i) {
    outputs[products[i + 1]] = task.reachable_part(others[i].view);
    reaches_all = reaches_all && outputs[products[i + 1]].data != nullptr;
  }
  if (reaches_all && task.executor.try_products(pair, task.input, outputs)) return;

  task.filter(pair.product(products[0]));
  for (std::size_t i = 0; i < others.size(); ++i) {
    const View& part = outputs[products[i + 1]];
    const Buffer band =
        part.data != nullptr ? Buffer{nullptr, part} : task.temporary(task.output.box);
    task.executor.filter(pair.product(products[i + 1]), task.input, band.view);
    if (part.data == nullptr) task.deliver(band.view, task.part_of_side(others[i].view));
  }
}

}  // namespace volfilt::detail
