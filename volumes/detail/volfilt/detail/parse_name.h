#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "volfilt/error.h"

namespace volfilt::detail {

/// The enumerator whose place in `names` holds `name`. `what` says what is named, for the error.
template <class Enum, std::size_t Count>
Enum parse_name(std::string_view name, const std::array<std::string_view, Count>& names,
                std::string_view what) {
  std::string choices;
  for (std::size_t i = 0; i < Count; ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
    choices.append(i == 0 ? "" : i + 1 == Count ? " or " : ", ").append(names[i]);
  }
  throw InvalidArgument("unknown " + std::string(what) + " '" + std::string(name) + "'; use " +
                        choices);
}

}  // namespace volfilt::detail
