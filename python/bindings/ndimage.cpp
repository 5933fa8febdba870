// The operations of `volfilt.ndimage`. Each function adds some to a draft.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "ndimage/formula_image.h"
#include "ndimage/tap_filter.h"
#include "ndimage/totals.h"
#include "ndimage/windows.h"
#include "volfilt/detail/labelling.h"
#include "volfilt/detail/resample.h"
#include "volfilt/detail/resampling.h"

namespace volfilt::python {
namespace {

using namespace ndimage;
using detail::AnyOperation;
using detail::Draft;
using Flags = std::array<bool, 3>;
using OffsetRows = nb::ndarray<const std::int64_t, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;
using Numbers = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

template <class Add>
struct Adding {
  Add add_to;
};

template <class Add>
void add_by(Draft& draft, Add add) {
  draft.add_step(Adding<Add>{std::move(add)}, "ndimage");
}

void add(Draft& draft, const AnyOperation& operation) {
  add_by(draft, [&](Draft& to) { to.add(operation); });
}

Offsets offsets_in(const OffsetRows& rows) {
  Offsets offsets;
  for (std::size_t i = 0; i < rows.shape(0); ++i)
    offsets.push_back({rows(i, 0), rows(i, 1), rows(i, 2)});
  return offsets;
}

std::vector<double> values_in(const Numbers& numbers) {
  return {numbers.data(), numbers.data() + numbers.size()};
}

/// The array is packed, and has as many voxels as `size`.
ConstView view_as(const Array* array, Index3 size) {
  return array != nullptr ? ConstView::packed(array->get().data(), array->type(), {{}, size})
                          : ConstView{};
}

void bind_windows(nb::module_& module) {
  nb::class_<Beyond>(module, "Beyond").def(nb::new_([](std::string_view boundary, double fill) {
    return Beyond{parse_boundary(boundary), fill};
  }));
  nb::enum_<TapFilter::Kind>(module, "Taps")
      .value("SUM", TapFilter::Kind::Sum)
      .value("EVEN_SUM", TapFilter::Kind::EvenSum)
      .value("ODD_SUM", TapFilter::Kind::OddSum)
      .value("LEAST", TapFilter::Kind::Least)
      .value("GREATEST", TapFilter::Kind::Greatest);
  module
      .def("convert",
           [](Draft& draft, std::string_view type) { add(draft, Convert{parse_voxel_type(type)}); })
      .def("separable",
           [](Draft& draft, const std::array<Taps, 3>& taps, const Sizes& shift, Beyond beyond) {
             add(draft, convolution(Separable{taps}, index_at(shift), beyond));
           })
      .def("dense",
           [](Draft& draft, const Numbers& weights, const Sizes& size, const Sizes& shift,
              Beyond beyond) {
             add(draft,
                 convolution(Kernel{index_at(size), values_in(weights)}, index_at(shift), beyond));
           })
      .def("taps",
           [](Draft& draft, TapFilter::Kind kind, const OffsetRows& rows, const Numbers& weights,
              double divisor, Beyond beyond, std::string_view result) {
             TapFilter op{kind, {}, divisor, beyond.boundary, beyond.fill, type_named(result)};
             const std::vector<double> each = values_in(weights);
             for (const Index3 offset : offsets_in(rows))
               op.taps.push_back({offset, each.at(op.taps.size())});
             add(draft, op);
           })
      .def("rank",
           [](Draft& draft, const OffsetRows& rows, std::int64_t place, Beyond beyond) {
             add(draft, rank(offsets_in(rows), place, beyond, draft.image().type));
           })
      .def(
          "extreme_of_box",
          [](Draft& draft, const Sizes& begin, const Sizes& size, bool is_greatest, Beyond beyond) {
            const Box box{index_at(begin), index_at(size)};
            for (const auto& op : extreme_of_box(box, is_greatest, beyond, draft.image().type))
              add(draft, op);
          })
      .def("any_or_all",
           [](Draft& draft, const OffsetRows& rows, bool is_all, bool is_set_beyond, int times) {
             add(draft, any_or_all(offsets_in(rows), is_all, is_set_beyond, times));
           });
}

void pad(Draft& draft, const Sizes& margin, Beyond beyond) {
  const Box volume{{}, draft.image().size};
  const Box box = volume.grown(index_at(margin));
  add(draft, detail::Regrid{{volume, beyond.boundary, beyond.fill, {box.begin}}, box.size});
}

void resample_along_axes(Draft& draft, const PerAxis& scale, const PerAxis& shift,
                         const Sizes& size, int order, Beyond beyond) {
  const AffineMap map{{{{scale[0], 0, 0}, {0, scale[1], 0}, {0, 0, scale[2]}}}, shift};
  const Interpolation interpolation = order == 0   ? Interpolation::Nearest
                                      : order == 1 ? Interpolation::Linear
                                                   : Interpolation::Cubic;
  draft.add_step(
      detail::Resampling{
          {index_at(size), map}, detail::Route(map), interpolation, 0, beyond.boundary},
      "ndimage");
}

void add_formula(Draft& draft, const FormulaImage::Formula& formula, Index3 size, VoxelType takes,
                 VoxelType result) {
  add(draft, FormulaImage{formula, {{}, draft.image().size}, size, takes, result});
}

/// The coordinates must outlive the draft.
void interpolate(Draft& draft, int order, Mode mode, double fill,
                 const std::array<PerAxis, 3>& rows, const PerAxis& shift, const PerAxis& start,
                 const Flags& skips, const std::array<std::optional<Array>, 3>& coordinates,
                 const Sizes& size, std::string_view dtype) {
  Spline spline{order, mode, fill, {rows, shift}, start, skips, dtype != "bool"};
  for (int axis = 0; axis < 3; ++axis) {
    if (coordinates[axis]) spline.coordinates[axis] = view_as(&*coordinates[axis], index_at(size));
  }
  const VoxelType type = draft.image().type;
  add_formula(draft, spline, index_at(size), arithmetic_type(type, type), type_named(dtype));
}

void bind_interpolation(nb::module_& module) {
  nb::enum_<Mode>(module, "Mode")
      .value("CONSTANT", Mode::Constant)
      .value("NEAREST", Mode::Nearest)
      .value("MIRROR", Mode::Mirror)
      .value("REFLECT", Mode::Reflect)
      .value("WRAP", Mode::Wrap)
      .value("GRID_WRAP", Mode::GridWrap)
      .value("GRID_CONSTANT", Mode::GridConstant);
  module.def("pad", &pad)
      .def("resample_along_axes", &resample_along_axes)
      .def("interpolate", &interpolate)
      .def("prefilter", [](Draft& draft, const Flags& axes, Beyond beyond) {
        add(draft, detail::SplinePrefilter{axes, beyond.boundary});
      });
}

void check_countable(const Draft& draft) {
  if (draft.image().size.product() > detail::Components::kMaxVoxels)
    throw InvalidArgument("it has too many voxels to number");
}

/// Gives each voxel of a mask the number of the nearest zero.
void spread_zeros(Draft& draft, const PerAxis& spacing) {
  const Index3 size = draft.image().size;
  check_countable(draft);
  add_formula(draft, NumberZeros{}, size, VoxelType::UInt8, VoxelType::Int32);
  add(draft, NearestValue{spacing});
}

void read_zeros(Draft& draft, int axis, const PerAxis& spacing, int outermost) {
  add_formula(draft, ReadZeros{axis, spacing, outermost}, draft.image().size, draft.image().type,
              axis == ReadZeros::kDistance ? VoxelType::Float64 : VoxelType::Int32);
}

/// Makes these labels 1, and all others 0.
void mark(Draft& draft, const std::vector<std::int64_t>& labels) {
  std::map<std::int64_t, std::int64_t> changes = {{0, 0}};
  for (const std::int64_t label : labels) changes.emplace_hint(changes.end(), label, 1);
  add_by(draft, [&](Draft& to) { detail::add_relabelling(changes, false, to); });
}

/// The arrays are packed, and must outlive the draft.
void totals(Draft& draft, Totals::Of of, Totals::Rows::Pick pick, double first, int count, int bins,
            bool finds_last, const Array* values, const Array* constants) {
  const Box volume{{}, draft.image().size};
  const auto numbers =
      static_cast<std::int64_t>(constants != nullptr ? constants->get().size() : 0);
  add(draft,
      Totals{{of, {pick, first, count}, bins, finds_last, view_as(values, volume.size), nullptr},
             volume,
             view_as(constants, {numbers, 1, 1})});
}

void bind_labels(nb::module_& module) {
  using detail::Components;
  nb::enum_<Totals::Of>(module, "Of")
      .value("SUMS", Totals::Of::Sums)
      .value("MOMENTS", Totals::Of::Moments)
      .value("SQUARES", Totals::Of::Squares)
      .value("HISTOGRAM", Totals::Of::Histogram)
      .value("EXTREMES", Totals::Of::Extremes)
      .value("PLACES", Totals::Of::Places)
      .value("BOUNDS", Totals::Of::Bounds);
  nb::enum_<Totals::Rows::Pick>(module, "Pick")
      .value("RANGE", Totals::Rows::Pick::Range)
      .value("POSITIVE", Totals::Rows::Pick::Positive)
      .value("ALL", Totals::Rows::Pick::All);
  module.attr("LARGEST_SQUARE") = ReadZeros::kLargestSquare;
  module
      .def("totals", &totals, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none(), nb::arg().none())
      .def("spread_zeros", &spread_zeros)
      .def("read_zeros", &read_zeros)
      .def("distance_to_zero",
           [](Draft& draft) {
             add(draft, detail::DistanceMap{
                            detail::DistanceMap::Side::Inside, {1, 1, 1}, VoxelType::UInt8});
           })
      .def("number_components",
           [](Draft& draft, int axes, const Flags& along) {
             check_countable(draft);
             add(draft, numbering({axes, along}));
           })
      .def("mark", &mark)
      .def("fill_holes", [](Draft& draft, int axes, const Flags& along) {
        add_by(draft, [&](Draft& to) {
          add_components({Components::Of::Everything,
                          {axes, along},
                          VoxelType::UInt8,
                          "fill holes",
                          detail::fill_holes},
                         to);
        });
      });
}

}  // namespace

void bind_ndimage(nb::module_& module) {
  nb::module_ own = module.def_submodule("ndimage");
  bind_windows(own);
  bind_interpolation(own);
  bind_labels(own);
}

}  // namespace volfilt::python
