#include "volfilt/stats.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "released_gil.h"
#include "running.h"

namespace volfilt::python {
namespace {

/// The arrays must outlive it.
struct StatsJob {
  StatsJob(const Array& values, const Array* names, const Axes& axes, const Spacing& spacing)
      : image(values.volume(axes)) {
    if (names != nullptr) labels = names->volume(axes);
    for (int axis = 0; axis < 3; ++axis) to_space.rows[axis][axis] = spacing[axis];
  }

  ConstView image;
  std::optional<ConstView> labels;
  AffineMap to_space;
};

auto run_on_host(const StatsJob& job, std::optional<std::string_view> device, int threads,
                 std::int64_t gpu_memory) {
  const RunOptions options = host_options(device, threads, gpu_memory);
  const ReleasedGil released;
  StatsReport report = stats(job.image, job.labels, job.to_space, options);
  return std::tuple(std::move(report.regions), to_string(report.device), report.fallback);
}

std::vector<RegionStats> run_on_gpu(const StatsJob& job, std::uintptr_t stream) {
  const ReleasedGil released;
  return stats_on_stream(job.image, job.labels, job.to_space, stream_at(stream));
}

std::array<Sizes, 2> bounds_of(const RegionStats& region) {
  return {sizes_of(region.bounds.begin), sizes_of(region.bounds.end() - Index3{1, 1, 1})};
}

}  // namespace

void bind_stats(nb::module_& module) {
  nb::class_<RegionStats>(module, "Region")
      .def_ro("label", &RegionStats::label)
      .def_ro("voxels", &RegionStats::voxels)
      .def_ro("volume", &RegionStats::volume)
      .def_ro("mean", &RegionStats::mean)
      .def_ro("sd", &RegionStats::sd)
      .def_ro("min", &RegionStats::min)
      .def_ro("max", &RegionStats::max)
      .def_ro("median", &RegionStats::median)
      .def_ro("centroid", &RegionStats::centroid)
      .def_prop_ro("bounds", &bounds_of);
  nb::class_<StatsJob>(module, "StatsJob")
      .def(nb::init<const Array&, const Array*, const Axes&, const Spacing&>(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("run", &run_on_host)
      .def("run_on_stream", &run_on_gpu);
}

}  // namespace volfilt::python
