#include "volfilt/detail/pointwise.h"

#include <algorithm>

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/text.h"

namespace volfilt::detail {
namespace {

Values values_of(const Pointwise::Link& link) {
  if (link.kind >= Term::Kind::IsWithin) return Values::MakesMask;
  return link.kind >= Term::Kind::Clip && link.constants_fit ? Values::Limits : Values::Maps;
}

std::string describe(const Pointwise::Link& link) {
  const auto [a, b] = link.constants;
  const std::string operand = link.has_operand() ? "a volume" : text(a);
  const std::string bounds = link.reading ? "what was measured" : text(a, " and ", b);
  // clang-format off
  switch (link.kind) {
    case Term::Kind::Add:         return "add " + operand;
    case Term::Kind::Subtract:    return "subtract " + operand;
    case Term::Kind::Multiply:    return "multiply by " + operand;
    case Term::Kind::Divide:      return "divide by " + operand;
    case Term::Kind::Standardise: return "standardise";
    case Term::Kind::Stretch:     return "stretch from 0 to 1";
    case Term::Kind::Clip:        return "clip to " + bounds;
    case Term::Kind::KeepInMask:  return text("fill with ", a, " outside a mask");
    case Term::Kind::IsWithin:    return "mark what lies between " + bounds;
    case Term::Kind::IsAbove:     return "mark what lies above " + (link.reading ? bounds : operand);
    case Term::Kind::IsNonzero:   break;
  }
  // clang-format on
  return "mark what is not 0";
}

}  // namespace

bool Pointwise::needs_real_arithmetic() const {
  return std::any_of(links.begin(), links.end(),
                     [](const Link& link) { return values_of(link) == Values::Maps; });
}

void Pointwise::validate() const {
  for (const Link& link : links) {
    if (link.has_operand()) check_view(link.operand.side.view, "second volume");
  }
}

std::string Pointwise::describe() const {
  std::string line;
  for (const Link& link : links) line += (line.empty() ? "" : ", ") + detail::describe(link);
  return result ? text(line, ", as ", to_string(*result)) : line;
}

Traits Pointwise::traits() const {
  Traits all(Values::Limits, Types::any(result), Nan::Stays, {1}, Cut::anywhere(),
             Expects::anything());
  for (const Link& link : links) {
    if (values_of(link) != Values::Limits) all.values = values_of(link);
    if (link.kind >= Term::Kind::KeepInMask) all.nan = Nan::Thins;
    all.effort = all.effort + Effort{link.has_operand() ? 0.5 : 0, 4};
    if (link.has_operand()) all.sides.push_back(link.operand.side.view);
  }
  return all;
}

void Pointwise::enqueue(const Task& task) const {
  std::vector<ConstBuffer> operands;
  Terms terms;
  for (const Link& link : links) {
    Term& term = terms.emplace_back(Term{link.kind, link.constants});
    if (link.reading) term.reading = task.readings + static_cast<int>(*link.reading);
    if (!link.has_operand()) continue;
    const Box& box = task.output.box;
    operands.push_back(link.kind == Term::Kind::KeepInMask ? task.fetch_mask(link.operand, box)
                                                           : task.fetch(link.operand, box));
    term.operand = operands.back().view;
  }
  task.executor.pointwise(terms, arithmetic, task.input, task.output, task.saturation);
}

}  // namespace volfilt::detail
