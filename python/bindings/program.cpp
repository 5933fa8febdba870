#include "volfilt/program.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <iomanip>

#include "array.h"
#include "released_gil.h"
#include "volfilt/detail/text.h"

namespace volfilt::python {
namespace {

using detail::Draft;
using Lines = std::vector<std::string>;
using Sizes = std::array<std::int64_t, 3>;

Draft draft_for(const Sizes& size, const Spacing& spacing, std::string_view dtype,
                std::optional<std::string_view> orientation,
                const std::array<int, 3>& listed_axes) {
  const AffineMap scaled{{{{spacing[0], 0, 0}, {0, spacing[1], 0}, {0, 0, spacing[2]}}}};
  const bool is_bool = dtype == "bool";
  return Draft({{size[0], size[1], size[2]},
                type_named(dtype),
                orientation ? detail::axes_towards(*orientation).after(scaled) : scaled,
                orientation.has_value(),
                is_bool ? Description::Meaning::Mask : Description::Meaning::Intensities,
                listed_axes});
}

using Given = std::vector<std::pair<const detail::Parameter*, detail::Value>>;

std::any step_with(const detail::Listing& listing, const Given& given) {
  std::any step = listing.blank;
  for (const auto& [parameter, value] : given) {
    try {
      parameter->set(step, value);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(detail::text("`", parameter->names, "`: ", error.what()));
    }
  }
  return step;
}

Lines parts_of(const detail::Listing& listing, const Given& given) {
  return listing.parts(step_with(listing, given));
}

void add(Draft& draft, const detail::Listing& listing, const Given& given,
         const std::vector<SideOutput>& other_parts) {
  std::any step = step_with(listing, given);
  if (!other_parts.empty()) listing.set_other_parts(step, other_parts);
  listing.add(step, python_name(listing.name), draft);
}

Lines all_in_python(Lines lines) {
  for (std::string& line : lines) line = in_python(std::move(line));
  return lines;
}

/// What a step's operations read, one after the other.
struct StepReach {
  Sizes halo = {};
  bool wraps = false;
  std::array<bool, 3> whole = {};
  std::string why_whole;
  bool changes_grid = false;
};

std::vector<StepReach> reaches(const Draft& draft) {
  std::vector<StepReach> all;
  for (const Draft::Made& step : draft.steps()) {
    StepReach& total = all.emplace_back();
    for (const detail::AnyOperation& operation : step.operations) {
      const detail::Traits& traits = operation.traits();
      const Reach& reach =
          traits.grid && !traits.grid->along_axes ? kWholeVolume : operation.reach();
      total.wraps |= reach.wraps;
      total.changes_grid |= traits.grid.has_value();
      if (total.why_whole.empty()) total.why_whole = traits.cut.why_not;
      for (int axis = 0; axis < 3; ++axis) {
        total.halo[axis] += reach.halo[axis];
        total.whole[axis] |= reach.whole[axis];
      }
    }
  }
  return all;
}

/// A step whose operations have been made.
struct MadeStep {
  detail::Operations operations;

  void add_to(Draft& draft) const {
    for (const detail::AnyOperation& operation : operations) draft.add(operation);
  }
};

/// The draft with halos in place of whole axes, wherever that needs no measurement.
Draft local_form(const Draft& draft, std::string_view arithmetic) {
  const auto measures = [](const detail::AnyOperation& operation) {
    return operation.traits().values == detail::Values::Measures;
  };
  Draft result(draft.original());
  for (const Draft::Made& step : draft.steps()) {
    MadeStep made;
    for (const detail::AnyOperation& operation : step.operations) {
      detail::Operations local = operation.local(parse_voxel_type(arithmetic));
      if (local.empty() || std::any_of(local.begin(), local.end(), measures)) local = {operation};
      made.operations.insert(made.operations.end(), local.begin(), local.end());
    }
    result.add_step(made, step.name);
  }
  return result;
}

Index3 index_at(const Sizes& xyz) {
  return {xyz[0], xyz[1], xyz[2]};
}

/// Whether no result depends on where its voxel lies, or on any other voxel.
bool is_pointwise(const Draft& draft) {
  return std::all_of(draft.operations().begin(), draft.operations().end(),
                     [](const detail::AnyOperation& operation) {
                       return operation.as<detail::Pointwise>() != nullptr &&
                              operation.traits().sides.empty();
                     });
}

/// A pointwise draft, for a volume of another size.
Draft resized(const Draft& draft, const Sizes& size) {
  Description input = draft.original();
  input.size = index_at(size);
  Draft result(input);
  for (const Draft::Made& step : draft.steps())
    result.add_step(MadeStep{step.operations}, step.name);
  return result;
}

/// The first index that is read to make a region, and the one after the last.
std::pair<Sizes, Sizes> source_of(const Draft& draft, const Sizes& begin, const Sizes& size) {
  const Box box = Program::of(draft).source_of({index_at(begin), index_at(size)});
  return {{box.begin.x, box.begin.y, box.begin.z}, {box.end().x, box.end().y, box.end().z}};
}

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
  RunOptions options{
      device ? parse_device(*device) : default_device(), threads, gpu_memory, {}, job.checks_input};
  ReleasedGil released;
  options.progress = [&released](double /*done*/) {
    released.check_signals();
    return true;
  };
  return job.program.run_series(job.frames, options);
}

/// Returns the warnings, if it may wait for them.
Lines enqueue(const Job& job, std::uintptr_t stream, bool may_wait) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): array libraries give their stream as a number.
  auto* const handle = reinterpret_cast<CUstream_st*>(stream);
  const ReleasedGil released;
  const Program::Pending pending = job.program.run_on_stream(job.frames, handle);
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

void bind_draft(nb::module_& module) {
  nb::class_<StepReach>(module, "Reach")
      .def_ro("halo", &StepReach::halo)
      .def_ro("wraps", &StepReach::wraps)
      .def_ro("whole", &StepReach::whole)
      .def_ro("why_whole", &StepReach::why_whole)
      .def_ro("changes_grid", &StepReach::changes_grid);
  nb::class_<Draft>(module, "Draft")
      .def(nb::new_(&draft_for))
      .def("add", &add)
      .def("local", &local_form)
      .def("resized", &resized)
      .def("source_of", &source_of)
      .def_prop_ro("is_pointwise", &is_pointwise)
      .def_prop_ro("size",
                   [](const Draft& self) {
                     const Index3 size = self.image().size;
                     return Sizes{size.x, size.y, size.z};
                   })
      .def_prop_ro("dtype", [](const Draft& self) { return to_string(self.image().type); })
      .def_prop_ro(
          "is_mask",
          [](const Draft& self) { return self.image().meaning == Description::Meaning::Mask; })
      .def_prop_ro("keeps_type", &Draft::keeps_type)
      .def_prop_ro("measures", &Draft::measures)
      .def_prop_ro("has_idle_step",
                   [](const Draft& self) {
                     return std::any_of(
                         self.steps().begin(), self.steps().end(),
                         [](const Draft::Made& step) { return step.operations.empty(); });
                   })
      .def_prop_ro("warnings", [](const Draft& self) { return all_in_python(self.warnings()); })
      .def_prop_ro("reaches", &reaches, nb::rv_policy::move);
}

}  // namespace

void bind_program(nb::module_& module) {
  bind_draft(module);
  module.def("parts_of", &parts_of);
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
