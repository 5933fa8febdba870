#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <string>

#include "volfilt/detail/catalogue.h"

// The parts of `volfilt._engine`. Here axes are x, y and z; the package maps an array's onto them.
namespace volfilt::python {

namespace nb = nanobind;

inline std::string in_python(std::string text) {
  return detail::spelt(std::move(text), detail::Spelling::Python);
}

/// That of a step's function.
inline std::string python_name(std::string name) {
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

void bind_array(nb::module_& module);
void bind_catalogue(nb::module_& module);
void bind_files(nb::module_& module);
void bind_ndimage(nb::module_& module);
void bind_program(nb::module_& module);
void bind_side_volumes(nb::module_& module);
void bind_stats(nb::module_& module);

}  // namespace volfilt::python
