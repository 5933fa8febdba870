#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bindings.h"
#include "io/volume_file.h"
#include "volfilt/device.h"
#include "volfilt/error.h"
#include "volfilt/memory.h"
#include "volfilt/voxel_type.h"

namespace volfilt::python {
namespace {

void bind_errors(nb::module_& module) {
  nb::exception<DeviceError>(module, "DeviceError", PyExc_RuntimeError).attr("__doc__") =
      "The GPU that was asked for is missing, or a CUDA call failed.";
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const detail::WrongOptions& error) {
      PyErr_SetString(PyExc_TypeError, in_python(error.what()).c_str());
    } catch (const InvalidArgument& error) {
      PyErr_SetString(PyExc_ValueError, in_python(error.what()).c_str());
    } catch (const io::FileError& error) {
      PyErr_SetString(PyExc_OSError, error.what());
    } catch (const OutOfMemory& error) {
      PyErr_SetString(PyExc_MemoryError, error.what());
    }
  });
}

nb::dict devices() {
  nb::dict names;
  for (const DeviceInfo& info : list_devices().devices) {
    names[to_string(info.device).c_str()] = info.name;
  }
  return names;
}

std::string_view arithmetic_dtype(std::string_view input, std::string_view output) {
  return to_string(arithmetic_type(parse_voxel_type(input), parse_voxel_type(output)));
}

}  // namespace
}  // namespace volfilt::python

NB_MODULE(_engine, module) {
  using namespace volfilt::python;
  // A daemon thread that is filtering at exit still holds its objects, which is no leak.
  nb::set_leak_warnings(false);
  module.attr("VERSION") = VOLFILT_VERSION;
  bind_errors(module);
  bind_array(module);
  bind_side_volumes(module);
  bind_catalogue(module);
  bind_draft(module);
  bind_job(module);
  bind_files(module);
  bind_stats(module);
  bind_ndimage(module);
  module.def("arithmetic_dtype", &arithmetic_dtype)
      .def("check_device", [](std::string_view name) { volfilt::parse_device(name); })
      .def("devices", &devices)
      .def("release_memory", &volfilt::release_memory);
}
