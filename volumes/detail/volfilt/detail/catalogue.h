#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::detail {

/// A step as the front ends see it: its entry, and its functions on an object of its type.
struct Listing : Entry {
  std::string name;
  std::any blank;  ///< With every default.
  void (*check)(const std::any& step);
  void (*add)(const std::any& step, const std::string& name, Draft& draft);

  /// The names of its results if it has several, and where all but the first go. Both may be null.
  std::vector<std::string> (*parts)(const std::any& step) = nullptr;
  void (*set_other_parts)(std::any& step, const std::vector<SideOutput>& outputs) = nullptr;

  /// Null if it has none of that name.
  const Parameter* find(std::string_view parameter) const;
};

template <class Step, class = void>
inline constexpr bool kHasParts = false;
template <class Step>
inline constexpr bool kHasParts<Step, std::void_t<decltype(&Step::parts)>> = true;

template <class Step>
Listing listing() {
  Listing listed{Step::entry(), Step::kName, Step{},
                 [](const std::any& step) { check_step(std::any_cast<const Step&>(step)); },
                 [](const std::any& step, const std::string& name, Draft& draft) {
                   draft.add_step(std::any_cast<const Step&>(step), name);
                 }};
  if constexpr (kHasParts<Step>) {
    listed.parts = [](const std::any& step) { return std::any_cast<const Step&>(step).parts(); };
    listed.set_other_parts = [](std::any& step, const std::vector<SideOutput>& outputs) {
      std::any_cast<Step&>(step).other_parts = outputs;
    };
  }
  return listed;
}

/// Every step, in the order of the help.
const std::vector<Listing>& catalogue();

/// Null if there is none of that name.
const Listing* find_listing(std::string_view name);

enum class Spelling { CommandLine, Python };

/// `text` with each parameter in it as a front end writes it: `--ignore-nan` or `ignore_nan`.
std::string spelt(std::string text, Spelling spelling);

}  // namespace volfilt::detail
