#pragma once

#include <nanobind/nanobind.h>

// The parts of `volfilt._engine`. Here axes are x, y and z; the package maps an array's onto them.
namespace volfilt::python {

namespace nb = nanobind;

void bind_array(nb::module_& module);
void bind_recipes(nb::module_& module);
void bind_run(nb::module_& module);

}  // namespace volfilt::python
