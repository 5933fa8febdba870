#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "volfilt/detail/catalogue.h"

// The parts of `volfilt._engine`. Here axes are x, y and z; the package maps an array's onto them.
namespace volfilt::python {

namespace nb = nanobind;

using Lines = std::vector<std::string>;
using Sizes = std::array<std::int64_t, 3>;

inline Index3 index_at(const Sizes& xyz) {
  return {xyz[0], xyz[1], xyz[2]};
}

inline Sizes sizes_of(Index3 index) {
  return {index.x, index.y, index.z};
}

inline std::string in_python(std::string text) {
  return detail::spelt(std::move(text), detail::Spelling::Python);
}

inline Lines all_in_python(Lines lines) {
  for (std::string& line : lines) line = in_python(std::move(line));
  return lines;
}

/// That of a step's function.
inline std::string python_name(std::string name) {
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

void bind_array(nb::module_& module);
void bind_catalogue(nb::module_& module);
void bind_draft(nb::module_& module);
void bind_files(nb::module_& module);
void bind_job(nb::module_& module);
void bind_ndimage(nb::module_& module);
void bind_side_volumes(nb::module_& module);
void bind_stats(nb::module_& module);

}  // namespace volfilt::python
