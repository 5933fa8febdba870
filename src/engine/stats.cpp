#include "volfilt/stats.h"

#include <algorithm>
#include <cmath>
#include <new>

#include "cpu/filters.h"
#include "cpu/regions.h"
#include "cpu/threads.h"
#include "engine/cost_model.h"
#include "engine/device_choice.h"
#include "engine/host_pool.h"
#include "gpu/backend.h"
#include "volfilt/detail/check_views.h"

namespace volfilt {
namespace {

using detail::Regions;

constexpr double kCpuSecondsPerVoxel = 1e-8;
constexpr double kGpuCallSeconds = 2e-3;

/// Returns the labels as back ends take them.
ConstView check_request(const ConstView& image, const std::optional<ConstView>& labels) {
  detail::check_view(image, "image");
  if (is_half(image.type) || (labels && is_half(labels->type)))
    throw InvalidArgument("statistics take no real type of 16 bits; convert it to float32");
  if (!labels) return {};
  detail::check_view(*labels, "volume of labels");
  if (labels->box != image.box)
    throw InvalidArgument("the labels and the image differ in their boxes");
  return *labels;
}

void fill_intensities(const detail::Intensities& values, RegionStats& stats) {
  stats.mean = stats.sd = stats.min = stats.max = stats.median = NAN;
  if (values.count == 0) return;
  // Adding 0 drops the sign of a zero, which the back ends order differently.
  stats.min = values.least + 0;
  stats.max = values.greatest + 0;
  stats.median =
      static_cast<double>((static_cast<long double>(values.middle[0]) + values.middle[1]) / 2) + 0;
  if (!values.has_sums()) {
    stats.mean = values.least + values.greatest;  // The infinity, or NaN if both are there.
    return;
  }
  const long double unit = 2.0L / values.scale;
  const long double offset = values.offsets.total() / values.count;
  const long double variance = values.squares.total() / values.count - offset * offset;
  stats.mean = static_cast<double>(values.middle[0] + offset * unit);
  stats.sd = static_cast<double>(std::sqrt(std::max(variance, 0.0L)) * unit);
}

std::vector<RegionStats> conclude(Regions regions, const Box& box, bool has_labels,
                                  const AffineMap& to_space) {
  std::sort(regions.begin(), regions.end(),
            [](const auto& a, const auto& b) { return a.label < b.label; });
  const double voxel_volume = std::abs(to_space.determinant());
  std::vector<RegionStats> all;
  for (const auto& [label, footprint, values] : regions) {
    RegionStats& stats = all.emplace_back();
    if (has_labels) stats.label = label;
    const auto voxels = static_cast<double>(footprint.voxels);
    stats.voxels = static_cast<std::int64_t>(footprint.voxels);
    stats.volume = voxels * voxel_volume;
    PerAxis centre = {};
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t begin = box.begin[axis];
      centre[axis] =
          static_cast<double>(begin) + static_cast<double>(footprint.index_sums[axis]) / voxels;
      stats.bounds = stats.bounds.with_range(axis, begin + ~footprint.not_first[axis],
                                             begin + footprint.last[axis] + 1);
    }
    stats.centroid = to_space(centre);
    fill_intensities(values, stats);
  }
  return all;
}

double gpu_saving(const ConstView& image, const ConstView& labels) {
  const int cores = cpu::thread_count();
  return static_cast<double>(image.box.voxels()) * kCpuSecondsPerVoxel / cores -
         engine::bus_seconds(image.bytes() + labels.bytes(), cores) - kGpuCallSeconds;
}

Regions measure(const ConstView& image, const ConstView& labels, const RunOptions& options,
                StatsReport& report) {
  Regions regions;
  const auto on_gpu = [&](int index) {
    report.device = Device::cuda(index);
    regions = gpu::measure_regions(index, cpu::convert, options.gpu_memory, image, labels);
  };
  if (options.device.kind == Device::Kind::Cuda) {
    on_gpu(options.device.index);
    return regions;
  }
  if (options.device.kind == Device::Kind::Auto &&
      engine::try_on_gpu(gpu_saving(image, labels), report.fallback, on_gpu))
    return regions;
  report.device = Device::cpu();
  return cpu::measure_regions(image, labels);
}

}  // namespace

StatsReport stats(const ConstView& image, const std::optional<ConstView>& labels,
                  const AffineMap& to_space, const RunOptions& options) {
  engine::check_caps(options);
  const ConstView names = check_request(image, labels);
  try {
    engine::HostPool::instance().await_transfers({image.data, labels.value_or(image).data});
    StatsReport report;
    Regions regions;
    cpu::on_own_tasks(options.threads, [&] { regions = measure(image, names, options, report); });
    report.regions = conclude(std::move(regions), image.box, labels.has_value(), to_space);
    return report;
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("the host ran out of memory");
  }
}

std::vector<RegionStats> stats_on_stream(const ConstView& image,
                                         const std::optional<ConstView>& labels,
                                         const AffineMap& to_space, CUstream_st* stream) {
  return conclude(gpu::measure_regions_on_stream(stream, image, check_request(image, labels)),
                  image.box, labels.has_value(), to_space);
}

}  // namespace volfilt
