#pragma once

#include <optional>
#include <string>
#include <vector>

#include "volfilt/run.h"

namespace volfilt {

/// What an ITK filter of ours did to make its output. Under streaming, that is the last piece.
struct Execution {
  std::optional<RunReport> engine;    ///< Set if volfilt's engine ran.
  std::string why_itk;                ///< If ITK's own code ran instead, why. One line.
  std::vector<std::string> warnings;  ///< These also go to ITK's output window.
  bool handed_over = false;  ///< Whether the next filter took on the work, in one run with its own.
};

/// For example "volfilt on cuda:0", "ITK's own code: ..." or "nothing".
inline std::string to_string(const Execution& execution) {
  if (execution.engine) return "volfilt on " + to_string(execution.engine->device);
  if (execution.handed_over) return "volfilt, fused into the next filter";
  return execution.why_itk.empty() ? "nothing" : "ITK's own code: " + execution.why_itk;
}

}  // namespace volfilt
