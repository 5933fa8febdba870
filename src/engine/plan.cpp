#include "engine/plan.h"

#include <limits>
#include <optional>

#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::engine {
namespace {

using detail::text;

/// Whether it is a recursion along z and conversions. With y and z exchanged, that can be cut.
bool can_be_turned(const Chain& chain) {
  return !chain.can_be_cut_into_slabs() && chain.turnable_prefix() == chain.operations().size();
}

bool only_measures(const Chain& chain) {
  return chain.operations().size() == 1 &&
         chain.operations()[0].traits().values == detail::Values::Measures;
}

/// Where to split it into parts that each need less of the volume at once, or the end.
std::size_t split_position(const Chain& chain) {
  const std::size_t obstacle = chain.first_obstacle();
  if (obstacle == chain.operations().size()) return chain.leader(chain.leader() + 1);
  if (chain.turnable_prefix() > obstacle) return chain.turnable_prefix();
  return std::max<std::size_t>(obstacle, 1);
}

bool can_be_split(const Chain& chain) {
  return split_position(chain) < chain.operations().size();
}

class Planner {
 public:
  /// With no budget, the executor works in host memory.
  Planner(const detail::Executor& executor, std::optional<std::int64_t> budget)
      : executor_(executor), budget_(budget) {}

  struct Part {
    Chain chain;
    Box region;
    std::int64_t frames = 1;
    bool turned = false;
    bool overwrites = false;
  };

  void add(const Part& part, Plan& plan) const {
    for (std::optional<Part> rest = part; rest;) rest = add_some(*rest, plan);
  }

 private:
  /// Adds the stages of the whole part, or of its start, or none. Returns what is left to add.
  std::optional<Part> add_some(const Part& part, Plan& plan) const {
    const Chain& chain = part.chain;
    const bool has_remedy = can_be_turned(chain) || can_be_split(chain);
    if (budget_ || chain.can_be_cut_into_slabs() || !has_remedy) {
      const SlabPlan slabs = slabs_for(part);
      if (!budget_ || slabs.bytes() <= *budget_) {
        plan.push_back({cut_of(part, slabs), chain, slabs, part.turned, part.overwrites});
        return std::nullopt;
      }
      if (const std::optional<Chain> local = with_a_local_obstacle(part))
        return Part{*local, part.region, part.frames, part.turned, part.overwrites};
      if (!has_remedy) refuse(chain, slabs);
    }
    if (can_be_turned(chain))
      return Part{chain.turned(), part.region.turned(), part.frames, !part.turned, part.overwrites};

    const auto [head, tail] = chain.split(split_position(chain));
    const Box between = tail.source_of(part.region);
    // A turned slab reads only the voxels that it writes, so its output can be the volume between.
    const bool overwrites = can_be_turned(tail) && !only_measures(head) &&
                            tail.input_type() == tail.output_type() && between == part.region;
    add({head, between, 1, part.turned, part.overwrites}, plan);
    return Part{overwrites ? tail.on(between).after_a_copy() : tail.on(between), part.region, 1,
                part.turned, overwrites};
  }

  /// The chain with its first obstacle in a local form. That can change the rounding, so it is only
  /// for one that neither turns nor fits by itself.
  std::optional<Chain> with_a_local_obstacle(const Part& part) const {
    const Chain& chain = part.chain;
    const std::size_t position = chain.first_obstacle();
    if (chain.can_be_cut_into_slabs() || chain.operations()[position].turned()) return std::nullopt;
    const auto [alone, after] = chain.split(position).second.split(1);
    const detail::Operations local = alone.operations()[0].local(alone.input_type());
    if (local.empty() || slabs_for({alone, after.source_of(part.region)}).bytes() <= *budget_)
      return std::nullopt;
    return chain.replacing(position, local);
  }

  SlabPlan slabs_for(const Part& part) const {
    if (only_measures(part.chain)) {
      return plan_measurement(part.chain, executor_,
                              budget_.value_or(std::numeric_limits<std::int64_t>::max()));
    }
    if (!budget_) return plan_in_place(part.chain, executor_, part.region);
    return plan_across_bus(part.chain, executor_, part.region, part.frames, *budget_);
  }

  static Stage::Cut cut_of(const Part& part, const SlabPlan& slabs) {
    if (only_measures(part.chain)) return Stage::Cut::OnlyMeasures;
    if (slabs.count() == 1) return Stage::Cut::NotAtAll;
    return part.turned ? Stage::Cut::AlongY : Stage::Cut::AlongZ;
  }

  [[noreturn]] void refuse(const Chain& chain, const SlabPlan& slabs) const {
    const bool cuts = chain.can_be_cut_into_slabs() || only_measures(chain);
    throw OutOfMemory(text(cuts ? "the thinnest slab" : "a filter of the whole volume", " needs ",
                           detail::size_text(slabs.bytes()), " of GPU memory, but only ",
                           detail::size_text(*budget_), " may be used"));
  }

  const detail::Executor& executor_;
  std::optional<std::int64_t> budget_;
};

}  // namespace

std::string Stage::describe() const {
  std::string line = cut == Cut::NotAtAll ? "in one piece"
                     : cut == Cut::OnlyMeasures
                         ? "only measures"
                         : text(slabs.count(), " slabs along ", cut == Cut::AlongY ? "y" : "z");
  const char* separator = ": ";
  for (const detail::AnyOperation& operation : chain.operations()) {
    line += std::exchange(separator, "; ") + (turned ? *operation.turned() : operation).describe();
  }
  return line;
}

Plan plan_on_host(const Chain& chain, const Box& region, const detail::Executor& executor) {
  Plan plan;
  Planner(executor, std::nullopt).add({chain, region}, plan);
  return plan;
}

Plan plan_on_remote(const Chain& chain, const Box& region, const detail::Executor& executor,
                    std::int64_t frames, std::int64_t budget) {
  Plan plan;
  Planner(executor, budget).add({chain, region, frames}, plan);
  return plan;
}

}  // namespace volfilt::engine
