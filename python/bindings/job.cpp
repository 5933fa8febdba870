// Runs a draft on arrays.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <iomanip>

#include "array.h"
#include "released_gil.h"
#include "running.h"
#include "volfilt/detail/text.h"
#include "volfilt/program.h"

namespace volfilt::python {
namespace {

using detail::Draft;

/// A program, and the volumes to run it on. The arrays must outlive it.
struct Job {
  /// The first voxels of the output and of the input lie at `begin` and `origin` in their wholes.
  Job(const Draft& draft, const Array& input, const Array& output, const Axes& axes,
      const Sizes& begin, const Sizes& origin)
      : program(Program::of(draft)), frames(batches_of(input, output, axes)) {
    for (Frame& frame : frames)
      frame = {frame.input.moved_to(index_at(origin)), frame.output.moved_to(index_at(begin))};
  }

  Job(const Draft& draft, const Frame& frame) : program(Program::of(draft)), frames{frame} {}

  Program program;
  std::vector<Frame> frames;
  bool checks_input = true;
};

struct ArgmaxStep {
  static constexpr const char* kName = "resample_argmax";
  detail::ResampleArgmax operation;

  void add_to(Draft& draft) const { draft.add(operation); }
};

/// The scores have their classes along axis 0, which is outermost. `axes` are those of the labels.
Job argmax_job(const Array& scores, const Array& labels, const Axes& axes) {
  Axes score_axes = axes;
  for (int& axis : score_axes) ++axis;
  const View first = scores.volume(score_axes);
  const View output = labels.volume(axes);
  const detail::ResampleArgmax operation{first.box.size, first.row_pitch,
                                         scores.get().shape_ptr()[0], output.box.size};
  const View folded{first.data,
                    first.type,
                    {{}, operation.folded_size()},
                    first.slice_pitch,
                    scores.get().stride(0)};
  Draft draft({folded.box.size, folded.type});
  draft.add_step(ArgmaxStep{operation});
  return {draft, {folded, output}};
}

struct TransposeStep {
  static constexpr const char* kName = "transpose";
  detail::Regrid operation;

  void add_to(Draft& draft) const { draft.add(operation); }
};

/// Both arrays are packed. The input's voxels are a volume of `size`, and each axis of the output's
/// runs along one of its `axes`.
Job transpose_job(const Array& input, const Array& output, const Sizes& size,
                  const std::array<int, 3>& axes) {
  const Box from{{}, index_at(size)};
  const Box to{{}, {size.at(axes[0]), size.at(axes[1]), size.at(axes[2])}};
  Draft draft({from.size, input.type()});
  draft.add_step(TransposeStep{{{from, Boundary::Zero, 0, Lattice{{}, axes}}, to.size}});
  return {draft,
          {ConstView::packed(input.get().data(), input.type(), from),
           View::packed(output.volume({}).data, output.type(), to)}};
}

RunReport run_on_host(const Job& job, std::optional<std::string_view> device, int threads,
                      std::int64_t gpu_memory) {
  RunOptions options = host_options(device, threads, gpu_memory);
  options.check_input = job.checks_input;
  ReleasedGil released;
  options.progress = [&released](double /*done*/) {
    released.check_signals();
    return true;
  };
  return job.program.run_series(job.frames, options);
}

/// Returns the warnings, if it may wait for them.
Lines enqueue(const Job& job, std::uintptr_t stream, bool may_wait) {
  const ReleasedGil released;
  const Program::Pending pending = job.program.run_on_stream(job.frames, stream_at(stream));
  return may_wait ? pending.warnings() : Lines{};
}

Lines findings(const RunReport& report) {
  Lines lines;
  for (const Measurement& found : report.measurements) {
    lines.push_back(
        detail::text(std::setprecision(10), found.step, ": ", found.name, " = ", found.value));
  }
  return lines;
}

}  // namespace

void bind_job(nb::module_& module) {
  nb::class_<RunReport>(module, "Report")
      .def_prop_ro("device", [](const RunReport& self) { return to_string(self.device); })
      .def_ro("fallback", &RunReport::fallback)
      .def_ro("operations", &RunReport::operations)
      .def_prop_ro("measurements", &findings)
      .def_ro("saturated_voxels", &RunReport::saturated_voxels);
  nb::class_<Job>(module, "Job")
      .def(nb::init<const Draft&, const Array&, const Array&, const Axes&, const Sizes&,
                    const Sizes&>(),
           nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>())
      .def_static("argmax", &argmax_job, nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>())
      .def_static("transpose", &transpose_job, nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>())
      .def_rw("checks_input", &Job::checks_input)
      .def("run", &run_on_host)
      .def("enqueue", &enqueue)
      .def("warnings_about", [](const Job& self, const RunReport& report) {
        return all_in_python(self.program.warnings_about(report));
      });
}

}  // namespace volfilt::python
