#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::detail {

/// A step as the front ends see it: its entry, and its functions on an object of its type.
struct Listing : Entry {
  std::string name;
  std::any blank;  ///< With every default.
  void (*check)(const std::any& step);
  void (*add)(const std::any& step, const std::string& name, Draft& draft);

  /// Null if it has none of that name.
  const Parameter* find(std::string_view parameter) const;
};

template <class Step>
Listing listing() {
  return {Step::entry(), Step::kName, Step{},
          [](const std::any& step) { check_step(std::any_cast<const Step&>(step)); },
          [](const std::any& step, const std::string& name, Draft& draft) {
            draft.add_step(std::any_cast<const Step&>(step), name);
          }};
}

/// Every step, in the order of the help.
const std::vector<Listing>& catalogue();

/// Null if there is none of that name.
const Listing* find_listing(std::string_view name);

enum class Spelling { CommandLine, Python };

/// `text` with each parameter in it as a front end writes it: `--ignore-nan` or `ignore_nan`.
std::string spelt(std::string text, Spelling spelling);

}  // namespace volfilt::detail
