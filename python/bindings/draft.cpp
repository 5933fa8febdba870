// Steps, made for one kind of input, and what the package asks about them before they run.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "volfilt/detail/text.h"
#include "volfilt/program.h"

namespace volfilt::python {
namespace {

using detail::Draft;

Draft draft_for(const Sizes& size, const Spacing& spacing, std::string_view dtype,
                std::optional<std::string_view> orientation,
                const std::array<int, 3>& listed_axes) {
  const AffineMap scaled{{{{spacing[0], 0, 0}, {0, spacing[1], 0}, {0, 0, spacing[2]}}}};
  const bool is_bool = dtype == "bool";
  return Draft({index_at(size), type_named(dtype),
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
  return {sizes_of(box.begin), sizes_of(box.end())};
}

}  // namespace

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
      .def_prop_ro("size", [](const Draft& self) { return sizes_of(self.image().size); })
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
  module.def("parts_of", &parts_of);
}

}  // namespace volfilt::python
