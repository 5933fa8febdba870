#include "volfilt/detail/measure.h"

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/checks.h"
#include "volfilt/detail/otsu.h"
#include "volfilt/detail/radix_selection.h"

namespace volfilt::detail {
namespace {

constexpr std::int64_t kMaxWholeBins = 1 << 20;

std::int64_t whole_bins(VoxelType type) {
  if (!is_integer(type)) return 0;
  return size_of(type) > 2 ? kMaxWholeBins : std::int64_t{1} << (8 * size_of(type));
}

/// With no memory to work in yet.
Scan scan_for(const Measure& op, const Task& task, Scan::Kind kind) {
  return {kind,
          op.statistic,
          task.input.type,
          task.volume,
          nullptr,
          nullptr,
          task.readings + op.slot,
          0,
          op.percentiles,
          whole_bins(op.described),
          op.scale,
          task.volume};
}

/// Runs each scan of a measurement, calling `cover(scan, its share of the task)` to feed it.
template <class Cover>
void run_scans(const Measure& op, const Task& task, const Cover& cover) {
  if (op.statistic == Statistic::Wholeness)
    return cover(scan_for(op, task, Scan::Kind::Wholeness), task);
  Executor& executor = task.executor;
  const std::shared_ptr<void> moments =
      executor.allocate(executor.frames() * std::int64_t{sizeof(Moments)});
  Scan scan = scan_for(op, task, {});
  scan.moments = static_cast<Moments*>(moments.get());
  std::shared_ptr<void> cells;
  const auto take_cells = [&](std::int64_t bytes, std::int64_t cleared) {
    scan.cell_pitch = bytes;
    cells = executor.allocate(executor.frames() * bytes);
    if (cleared > 0) executor.clear(cells.get(), (executor.frames() - 1) * bytes + cleared);
  };
  for (int i = 0, scans = op.scans(scan.type); i < scans; ++i) {
    if (op.statistic == Statistic::Percentiles) {
      scan.kind = Scan::Kind::Digit;
      scan.digit = i;
      if (i == 0) take_cells(sizeof(Selection), sizeof(Selection));
    } else if (op.statistic == Statistic::MeanSquareGradient) {
      scan.kind = Scan::Kind::Gradient;
      take_cells(scan.volume.size.z * std::int64_t{sizeof(double)}, 0);
    } else if (i == 0) {
      scan.kind = Scan::Kind::Moments;
      take_cells(
          Bands(scan.volume.size).per_slice * scan.volume.size.z * std::int64_t{sizeof(Moments)},
          0);
    } else {
      scan.kind = Scan::Kind::Bins;
      const std::int64_t bins = OtsuCells::capacity(scan.whole_bins);
      take_cells(bins * OtsuCells::kBytesPerBin, bins * std::int64_t{sizeof(Counter)});
    }
    scan.cells = cells.get();
    cover(scan, task.part(i, scans));
    executor.conclude(scan);
  }
}

ConstBuffer mask_at(const Measure& op, const Box& box, const Task& task) {
  return op.mask ? task.fetch_mask(*op.mask, box) : ConstBuffer{};
}

std::vector<std::string> names_of(const Measure& op) {
  if (op.statistic == Statistic::MeanAndDeviation) return {"mean", "sd"};
  if (op.statistic == Statistic::Range) return {"min", "max"};
  if (op.statistic == Statistic::OtsuThreshold) return {"threshold"};
  if (op.statistic != Statistic::Percentiles) return {};
  return {text("percentile ", op.percentiles[0]), text("percentile ", op.percentiles[1])};
}

std::string cause_of(Reading::Fault fault, bool masked) {
  const char* place = masked ? " in the mask" : "";
  if (fault == Reading::Fault::NoVoxels) {
    return masked ? "the mask is empty, or holds only NaN of the image" : "every voxel is NaN";
  }
  if (fault == Reading::Fault::NotWhole) {
    return "labels are whole numbers within 32 bits, and the image holds others, or NaN; threshold "
           "it, or resample it with `interpolation=label`";
  }
  if (fault == Reading::Fault::Constant) return text("the image is constant", place);
  if (fault == Reading::Fault::Infinite) {
    return text("the image holds infinity", place, ", or values too large to sum; clip it first");
  }
  return text("the image's integers span over ", kMaxWholeBins,
              " values, which is too many to give each a bin; multiply by 1 first to get 256 bins");
}

}  // namespace

Box Measure::window(const Box& slab, const Box& volume) const {
  const std::int64_t halo = statistic == Statistic::MeanSquareGradient ? 1 : 0;
  return slab.grown({0, 0, halo}).clipped_to(volume);
}

int Measure::scans(VoxelType type) const {
  if (statistic == Statistic::Percentiles) return digits_of(type);
  return statistic == Statistic::OtsuThreshold ? 2 : 1;
}

void Measure::enqueue(const Task& task) const {
  const ConstBuffer inside = mask_at(*this, task.volume, task);
  const auto cover = [&](const Scan& scan, const Task& /*share*/) {
    task.executor.scan(scan, task.input.cropped(task.volume), inside.view);
  };
  if (statistic == Statistic::Percentiles && task.volume.voxels() <= Scan::kMostRanked)
    return cover(scan_for(*this, task, Scan::Kind::Ranks), task);
  run_scans(*this, task, cover);
}

void Measure::enqueue_in_slabs(const Task& task, std::int64_t thickness) const {
  const Box& volume = task.volume;
  run_scans(*this, task, [&](Scan scan, const Task& share) {
    for (std::int64_t z = volume.begin.z; z < volume.end().z; z += thickness) {
      share.pass(z - volume.begin.z, volume.size.z);
      scan.part = volume.with_range(2, z, std::min(z + thickness, volume.end().z));
      const ConstBuffer voxels =
          task.executor.import(task.input.cropped(window(scan.part, volume)));
      task.executor.scan(scan, voxels.view, mask_at(*this, scan.part, task).view);
    }
  });
}

void Measure::validate() const {
  if (mask) check_view(mask->side.view, "mask");
  const auto [low, high] = percentiles;
  if (!(0 <= low && low <= high && high <= 100)) {
    throw InvalidArgument(
        text("percentiles rise from 0 to 100, and these are ", low, " and ", high));
  }
}

std::string Measure::describe() const {
  const std::array<std::string, 6> names = {
      "the mean and the deviation",
      "the range",
      text("percentiles ", percentiles[0], " and ", percentiles[1]),
      "Otsu's threshold",
      "whether the labels are whole",
      "the mean square gradient"};
  return text("measure ", names.at(static_cast<std::size_t>(statistic)), mask ? " in a mask" : "");
}

Traits Measure::traits() const {
  Traits result = Traits(Values::Measures, Types::any_but_half(), Nan::Stays,
                         scans(described) * Effort{0.5, 30}, {"it measures the volume first"},
                         Expects::anything())
                      .reading(mask ? &mask->side : nullptr);
  const bool masked = mask.has_value();
  result.finding = {slot, step, names_of(*this),
                    [masked](Reading::Fault fault) { return cause_of(fault, masked); }};
  return result;
}

}  // namespace volfilt::detail
