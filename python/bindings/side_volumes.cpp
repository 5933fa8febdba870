#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "cpu/filters.h"
#include "gpu/backend.h"
#include "released_gil.h"
#include "running.h"

namespace volfilt::python {
namespace {

using Weights = nb::ndarray<const double, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

KernelImage kernel_of(const Weights& weights) {
  const std::int64_t* shape = weights.shape_ptr();
  return {{{shape[2], shape[1], shape[0]}, {weights.data(), weights.data() + weights.size()}}};
}

SideImage image_of(const Array& array, const Axes& axes, bool can_be_read) {
  return {{array.volume(axes), std::make_shared<Array>(array)}, {}, can_be_read};
}

/// `array` is packed, with its frames outermost.
SideOutput output_of(const Array& array, const Axes& axes) {
  const View first = array.volume(axes);
  const std::int64_t voxels = first.box.voxels();
  return {first.stacked(static_cast<std::int64_t>(array.get().size()) / voxels, voxels),
          std::make_shared<Array>(array)};
}

/// `field` is packed, with its components along axis 0.
FieldImage field_of(const Array& field, const Axes& axes, bool planar,
                    const std::array<int, 3>& components, std::optional<double> longest) {
  const std::int64_t* shape = field.get().shape_ptr();
  Index3 size{1, 1, 1};
  for (int i = 0; i < static_cast<int>(axes.size()); ++i) size[i] = shape[axes[i]];
  size[planar ? 2 : 0] *= shape[0];
  const VectorField vectors{{ConstView::packed(field.get().data(), field.type(), {{}, size}),
                             std::make_shared<Array>(field)},
                            planar ? VectorField::Layout::Planar : VectorField::Layout::Interleaved,
                            static_cast<int>(shape[0])};
  return {vectors, {}, false, components, longest};
}

/// For a program that is planned and never run.
SideVolume stand_in(const Sizes& size) {
  static const float kNeverRead = 0;
  return {view_of(&kNeverRead, index_at(size))};
}

using Corners = std::array<Sizes, 2>;  // A box's first voxel, and its end.

Box box_of(const Corners& corners) {
  return {index_at(corners[0]), index_at(corners[1]) - index_at(corners[0])};
}

Corners corners_of(const Box& box) {
  return {sizes_of(box.begin), sizes_of(box.end())};
}

SideImage image_with_bounds(const Sizes& size, const std::function<Corners(Corners)>& within) {
  return {stand_in(size), {}, false, [within](const Box& box) {
            return box_of(within(corners_of(box)));
          }};
}

Corners bounds_on_stream(const Array& mask, const Axes& axes, const Corners& within,
                         std::uintptr_t stream) {
  const ConstView part = mask.volume(axes).cropped(box_of(within));
  const ReleasedGil released;
  return corners_of(part.box.empty() ? Box{} : gpu::mask_bounds_on_stream(stream_at(stream), part));
}

}  // namespace

void bind_side_volumes(nb::module_& module) {
  nb::class_<KernelImage>(module, "Kernel").def(nb::new_(&kernel_of));
  nb::class_<SideImage>(module, "Image")
      .def(nb::new_(&image_of))
      .def_static("stand_in", [](const Sizes& size) { return SideImage{stand_in(size)}; })
      .def_static("with_bounds", &image_with_bounds);
  nb::class_<SideOutput>(module, "Output").def(nb::new_(&output_of));
  nb::class_<FieldImage>(module, "Field")
      .def(nb::new_(&field_of), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_static("stand_in", [](const Sizes& size) {
        return FieldImage{{stand_in({size[0], size[1], 3 * size[2]})}};
      });
  nb::class_<GridImage>(module, "Grid").def(nb::new_([](const Sizes& size) {
    return GridImage{index_at(size)};
  }));
  nb::class_<AffineTransform>(module, "Affine")
      .def(nb::new_([](const std::array<PerAxis, 3>& rows, const PerAxis& shift) {
        return AffineTransform{{rows, shift}, AffineTransform::Space::InputAxes};
      }));
  module.def("bounds_on_stream", &bounds_on_stream);
  module.def("longest_component", [](const Array& row) {
    return detail::longest_component(cpu::value_range(row.volume({0})), {});
  });
}

}  // namespace volfilt::python
