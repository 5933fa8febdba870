#include "volfilt/recipes.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "array.h"
#include "volfilt/detail/choices.h"
#include "volfilt/detail/parse_length.h"

namespace volfilt::python {
namespace {

using recipes::Grid;
using recipes::Step;
using Name = std::string_view;
using Sizes = std::array<std::int64_t, 3>;
using Weights = nb::ndarray<const double, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

/// Each is a number, or a word that says its unit.
using Lengths = std::array<std::variant<double, std::string>, 3>;

std::array<recipes::Length, 3> in_unit(const Lengths& given, recipes::Length::Unit unit) {
  std::array<recipes::Length, 3> lengths;
  for (int axis = 0; axis < 3; ++axis) {
    const auto* word = std::get_if<std::string>(&given[axis]);
    lengths[axis] = word != nullptr ? detail::parse_length(*word, unit)
                                    : recipes::Length{std::get<double>(given[axis]), unit};
  }
  return lengths;
}

std::array<recipes::Length, 3> in_mm(const Lengths& lengths) {
  return in_unit(lengths, recipes::Length::Unit::Millimetres);
}

recipes::Radius in_voxels(const Lengths& radius) {
  return in_unit(radius, recipes::Length::Unit::Voxels);
}

Kernel kernel_of(const Weights& weights) {
  const std::int64_t* shape = weights.shape_ptr();
  return {{shape[2], shape[1], shape[0]}, {weights.data(), weights.data() + weights.size()}};
}

SideVolume mask_of(const Array& mask, const Axes& axes) {
  return {mask.volume(axes), std::make_shared<Array>(mask)};
}

/// `field` is packed, with its components along axis 0.
VectorField field_of(const Array& field, const Axes& axes, bool planar) {
  const std::int64_t* shape = field.get().shape_ptr();
  Index3 size{1, 1, 1};
  for (int i = 0; i < static_cast<int>(axes.size()); ++i) size[i] = shape[axes[i]];
  size[planar ? 2 : 0] *= shape[0];
  return {{ConstView::packed(field.get().data(), field.type(), {{}, size}),
           std::make_shared<Array>(field)},
          planar ? VectorField::Layout::Planar : VectorField::Layout::Interleaved,
          static_cast<int>(shape[0])};
}

Step gaussian(const Grid& grid, const Lengths& width, bool is_fwhm, std::optional<Name> method,
              Name boundary, std::optional<SideVolume> mask, bool ignore_nan) {
  auto blur = is_fwhm ? recipes::Gaussian::of_fwhm(in_mm(width)) : recipes::Gaussian{in_mm(width)};
  if (method) blur.method = detail::parse_gaussian_method(*method);
  blur.boundary = parse_boundary(boundary);
  blur.mask = std::move(mask);
  blur.ignore_nan = ignore_nan;
  return blur.make_for(grid);
}

Step separable(std::array<Taps, 3> taps, bool normalize, Name boundary) {
  return recipes::SeparableConvolution{std::move(taps), normalize, parse_boundary(boundary)}.make();
}

Step convolve(const Weights& kernel, bool normalize, Name boundary, Name method) {
  return recipes::Convolution{kernel_of(kernel), normalize, parse_boundary(boundary),
                              detail::parse_convolve_method(method)}
      .make();
}

Step mean(const Grid& grid, const Lengths& radius, Name boundary) {
  return recipes::Mean{in_voxels(radius), parse_boundary(boundary)}.make(grid);
}

Step median(const Grid& grid, const Lengths& radius) {
  return recipes::Median{in_voxels(radius)}.make(grid);
}

template <recipes::Morphology::Kind Which>
Step morphology(const Grid& grid, const Lengths& radius, Name shape) {
  return recipes::Morphology{Which, in_voxels(radius), detail::parse_shape(shape)}.make(grid);
}

template <recipes::Derivative::Measure Which>
Step derivative(const Grid& grid, const Lengths& sigma, Name boundary) {
  return recipes::Derivative{Which, in_mm(sigma), parse_boundary(boundary)}.make(grid);
}

Step unsharp(const Grid& grid, const Lengths& sigma, double amount, double threshold) {
  return recipes::Unsharp{in_mm(sigma), amount, threshold}.make(grid);
}

Step bilateral(const Grid& grid, const Lengths& sigma, double range_sigma) {
  return recipes::Bilateral{in_mm(sigma), range_sigma}.make(grid);
}

Step diffusion(const Grid& grid, std::int64_t iterations, double conductance,
               std::optional<double> time_step) {
  return recipes::Diffusion{iterations, conductance, time_step}.make(grid);
}

Step vesselness(const Grid& grid, std::vector<double> sigmas, double alpha, double beta,
                double gamma, bool dark) {
  Objectness objectness{alpha, beta, gamma};
  objectness.bright = !dark;
  return recipes::Vesselness{std::move(sigmas), objectness}.make(grid);
}

Step deconvolve(const Grid& grid, const Weights& kernel, std::int64_t iterations, bool normalize,
                Name boundary) {
  return recipes::Deconvolution{kernel_of(kernel), iterations, normalize, parse_boundary(boundary)}
      .make_for_a_blur(grid);
}

/// `components` says which of the field's lies along x, y and z.
Step warp(const Grid& grid, VectorField field, const Sizes& components, Name interpolation) {
  AffineMap to_space{{}, {}};
  for (int axis = 0; axis < 3; ++axis)
    to_space.rows.at(components[axis])[axis] = grid.spacing[axis];
  return recipes::Warp{std::move(field), to_space, to_space, to_space,
                       detail::parse_interpolation(interpolation)}
      .make();
}

/// The reach of the step's operations, one after the other.
Reach total_reach(const Step& step) {
  Reach total;
  for (const Operation& operation : step.pipeline) {
    const Reach reach = reach_of(operation);
    total.halo = total.halo + reach.halo;
    total.wraps |= reach.wraps;
    for (int axis = 0; axis < 3; ++axis) total.whole[axis] |= reach.whole[axis];
  }
  return total;
}

void bind_values(nb::module_& module) {
  nb::class_<Grid>(module, "Grid")
      .def("__init__", [](Grid* self, const Sizes& size, const Spacing& spacing) {
        new (self) Grid{{size[0], size[1], size[2]}, spacing};
      });
  nb::class_<SideVolume>(module, "Mask").def(nb::new_(&mask_of));
  nb::class_<VectorField>(module, "Field").def(nb::new_(&field_of));
  nb::class_<Reach>(module, "Reach")
      .def_prop_ro("halo",
                   [](const Reach& self) {
                     return Sizes{self.halo.x, self.halo.y, self.halo.z};
                   })
      .def_ro("wraps", &Reach::wraps)
      .def_ro("whole", &Reach::whole);
  nb::class_<Step>(module, "Step")
      .def_ro("warnings", &Step::warnings)
      .def_prop_ro("reach", &total_reach, nb::rv_policy::move)
      .def_prop_ro("keeps_values", [](const Step& self) {
        const Pipeline& all = self.pipeline;
        return !all.empty() && std::all_of(all.begin(), all.end(), keeps_values);
      });
}

}  // namespace

void bind_recipes(nb::module_& module) {
  using Kind = recipes::Morphology::Kind;
  using Measure = recipes::Derivative::Measure;

  bind_values(module);
  module.def("gaussian", &gaussian)
      .def("separable", &separable)
      .def("convolve", &convolve)
      .def("mean", &mean)
      .def("median", &median)
      .def("dilate", &morphology<Kind::Dilate>)
      .def("erode", &morphology<Kind::Erode>)
      .def("open", &morphology<Kind::Open>)
      .def("close", &morphology<Kind::Close>)
      .def("gradient_magnitude", &derivative<Measure::GradientMagnitude>)
      .def("laplacian", &derivative<Measure::Laplacian>)
      .def("unsharp", &unsharp)
      .def("bilateral", &bilateral)
      .def("diffusion", &diffusion)
      .def("vesselness", &vesselness)
      .def("deconvolve", &deconvolve)
      .def("warp", &warp);
}

}  // namespace volfilt::python
