#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"

namespace volfilt::python {
namespace {

using detail::Listing;
using detail::Parameter;

void bind_enums(nb::module_& module) {
  using Is = detail::Form::Is;
  nb::enum_<Is>(module, "Form")
      .value("FLAG", Is::Flag)
      .value("NUMBER", Is::Number)
      .value("COUNT", Is::Count)
      .value("NUMBERS", Is::Numbers)
      .value("CHOICE", Is::Choice)
      .value("LENGTHS", Is::Lengths)
      .value("INDICES", Is::Indices)
      .value("TAPS", Is::Taps)
      .value("LETTERS", Is::Letters)
      .value("MASK", Is::Mask)
      .value("MASK_TO_READ", Is::MaskToRead)
      .value("OPERAND", Is::Operand)
      .value("KERNEL", Is::Kernel)
      .value("FIELD", Is::Field)
      .value("GRID", Is::Grid)
      .value("TRANSFORMS", Is::Transforms)
      .value("VOLUME", Is::Volume)
      .value("AXIS", Is::Axis)
      .value("LABELS", Is::Labels)
      .value("LABEL_CHANGES", Is::LabelChanges)
      .value("COUNTS", Is::Counts)
      .value("OUTPUT", Is::Output)
      .value("WORD", Is::Word)
      .value("BAND", Is::Band);
  using Use = Parameter::Use;
  nb::enum_<Use>(module, "Use")
      .value("BY_NAME", Use::ByName)
      .value("BY_POSITION", Use::ByPosition)
      .value("REQUIRED", Use::Required)
      .value("ONLY_WITH_FILES", Use::OnlyWithFiles);
}

}  // namespace

void bind_catalogue(nb::module_& module) {
  bind_enums(module);
  nb::class_<Parameter>(module, "Parameter")
      .def_prop_ro("name", &Parameter::name)
      .def_prop_ro("keyword",
                   [](const Parameter& self) { return in_python("`" + self.names + "`"); })
      .def_ro("help", &Parameter::help)
      .def_ro("default", &Parameter::default_value)
      .def_ro("use", &Parameter::use)
      .def_prop_ro("form", [](const Parameter& self) { return self.form.is; })
      .def_prop_ro("placeholder", [](const Parameter& self) { return self.form.placeholder; })
      .def_prop_ro("note", [](const Parameter& self) { return self.form.note; })
      .def_prop_ro("type_name", [](const Parameter& self) { return self.form.type_name; })
      .def_prop_ro("choices", [](const Parameter& self) { return self.form.choices; });
  nb::class_<Listing>(module, "Listing")
      .def_ro("name", &Listing::name)
      .def_prop_ro("function", [](const Listing& self) { return python_name(self.name); })
      .def_ro("summary", &Listing::summary)
      .def_ro("details", &Listing::details)
      .def_ro("parameters", &Listing::parameters)
      .def_prop_ro("has_parts", [](const Listing& self) { return self.parts != nullptr; })
      .def_ro("examples", &Listing::examples);
  module.def("catalogue", &detail::catalogue, nb::rv_policy::reference)
      .def("in_python", &in_python)
      .def("in_a_command", [](std::string text) {
        return detail::spelt(std::move(text), detail::Spelling::CommandLine);
      });
}

}  // namespace volfilt::python
