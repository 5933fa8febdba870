#include "volfilt/detail/parse_length.h"

#include <cmath>

#include "volfilt/detail/strings.h"
#include "volfilt/error.h"

namespace volfilt::detail {

recipes::Length parse_length(std::string_view word, recipes::Length::Unit unit) {
  using Unit = recipes::Length::Unit;
  const bool mm = ends_in(word, "mm");
  const bool voxels = ends_in(word, "vox");
  const std::size_t suffix = mm ? 2 : voxels ? 3 : 0;
  const auto number = to_number<double>(trimmed(word.substr(0, word.size() - suffix)));
  if (!number || !std::isfinite(*number) || *number < 0) {
    throw InvalidArgument("'" + std::string(word) +
                          "' is not a length of 0 or more, such as 2, 2mm or 1.5vox");
  }
  return {*number, mm ? Unit::Millimetres : voxels ? Unit::Voxels : unit};
}

}  // namespace volfilt::detail
