#include "volfilt/run.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "engine/input_check.h"
#include "released_gil.h"
#include "volfilt/recipes.h"
#include "volfilt/run_on_stream.h"

namespace volfilt::python {
namespace {

/// Steps, and the volumes to run them on. The arrays must outlive it.
struct Job {
  /// The output's first voxel lies at `begin` in the input.
  Job(const std::vector<const recipes::Step*>& steps, const Array& input, const Array& output,
      const Axes& axes, const std::array<std::int64_t, 3>& begin) {
    for (const recipes::Step* step : steps) {
      pipeline.insert(pipeline.end(), step->pipeline.begin(), step->pipeline.end());
    }
    const std::vector<View> inputs = input.frames(axes);
    const std::vector<View> outputs = output.frames(axes);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      frames.push_back({inputs[i], outputs.at(i).moved_to({begin[0], begin[1], begin[2]})});
    }
  }

  Pipeline pipeline;
  std::vector<Frame> frames;
};

RunReport run_on_host(const Job& job, std::optional<std::string_view> device, int threads,
                      std::int64_t gpu_memory) {
  RunOptions options{
      device ? parse_device(*device) : default_device(), threads, gpu_memory, {}, true};
  ReleasedGil released;
  options.progress = [&released](double /*done*/) {
    released.check_signals();
    return true;
  };
  return run_series(job.pipeline, job.frames, options);
}

std::vector<std::string> input_warnings(const RunReport& report,
                                        const std::vector<std::string>& names,
                                        const std::vector<const recipes::Step*>& steps) {
  engine::InputCheck check(engine::InputCheck::Spelling::Python);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const Operation& operation : steps[i]->pipeline) check.add(names.at(i), operation);
  }
  return check.warnings(report);
}

void enqueue(const Job& job, std::uintptr_t stream) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): array libraries give their stream as a number.
  auto* const handle = reinterpret_cast<CUstream_st*>(stream);
  const ReleasedGil released;
  for (const auto& [input, output] : job.frames) run_on_stream(job.pipeline, input, output, handle);
}

}  // namespace

void bind_run(nb::module_& module) {
  nb::class_<RunReport>(module, "Report")
      .def_prop_ro("device", [](const RunReport& self) { return to_string(self.device); })
      .def_ro("fallback", &RunReport::fallback)
      .def_ro("operations", &RunReport::operations)
      .def_ro("saturated_voxels", &RunReport::saturated_voxels)
      .def("input_warnings", &input_warnings);
  nb::class_<Job>(module, "Job")
      .def(nb::init<const std::vector<const recipes::Step*>&, const Array&, const Array&,
                    const Axes&, const std::array<std::int64_t, 3>&>(),
           nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>())
      .def("run", &run_on_host)
      .def("enqueue", &enqueue);
}

}  // namespace volfilt::python
