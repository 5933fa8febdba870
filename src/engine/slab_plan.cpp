#include "engine/slab_plan.h"

#include <algorithm>

#include "engine/memory_meter.h"
#include "volfilt/detail/measure.h"

namespace volfilt::engine {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

/// The thinnest slab worth making, as a size in bytes and as a multiple of the halo.
struct Grain {
  std::int64_t bytes;
  std::int64_t halos;
};

// In place, work on a halo is time lost. Across a bus it hides behind the transfers, and thin slabs
// shorten the start and the end, where nothing overlaps.
constexpr Grain kInPlaceGrain{64 * kMiB, 24};
constexpr Grain kLeastInPlaceGrain{1, 4};
constexpr Grain kBusGrain{8 * kMiB, 2};

/// An FFT transforms its halo, and its kernel once more for each slab.
constexpr std::int64_t kFftHalos = 8;

/// A slab whose z runs along the input's x reads this much of each row.
constexpr std::int64_t kLeastRowBytes = 256;

constexpr std::int64_t kInPlaceWorkingBytes = 160 * kMiB;
constexpr int kSlotsForFullOverlap = 4;
constexpr std::int64_t kSlotAlignment = 256;

std::int64_t thickness_for(Grain grain, const Chain& chain, const Box& region) {
  if (!chain.can_be_cut_into_slabs()) return region.size.z;
  const std::int64_t voxel = std::max(size_of(chain.input_type()), size_of(chain.output_type()));
  const std::int64_t read = chain.window(region).voxels();
  const std::int64_t slice = voxel * std::max(region.size.x * region.size.y,
                                              chain.changes_grid() ? read / region.size.z : 0);
  const std::int64_t halos = chain.has_fft() ? std::max(grain.halos, kFftHalos) : grain.halos;
  const auto& grid = chain.operations().front().traits().grid;
  const bool crosses_rows = grid && grid->to_input.rows[0][2] != 0;
  const std::int64_t wanted =
      std::max({grain.bytes / slice, halos * chain.z_halo(),
                crosses_rows ? kLeastRowBytes / size_of(chain.input_type()) : 0});
  return std::clamp<std::int64_t>(wanted, 1, region.size.z);
}

/// The window of a turned slab is far larger than the slab. This thickens them until their windows
/// together are at most twice what the region reads.
std::int64_t with_little_overlap(std::int64_t thickness, const Chain& chain, const Box& region) {
  if (!chain.changes_grid()) return thickness;
  for (; thickness < region.size.z; thickness *= 2) {
    const SlabPlan plan{region, thickness};
    const std::int64_t each = chain.window(plan.slab((plan.count() - 1) / 2)).voxels();
    if (each * region.size.z / thickness <= 2 * chain.window(region).voxels()) return thickness;
  }
  return region.size.z;
}

std::int64_t slot_size(const Box& box, VoxelType type) {
  return (box.voxels() * size_of(type) + kSlotAlignment - 1) / kSlotAlignment * kSlotAlignment;
}

SlabPlan measured_plan(const Chain& chain, const detail::Executor& executor, const Box& region,
                       std::int64_t thickness, int slots) {
  SlabPlan plan{region, thickness, slots};
  const auto make_room_for = [&](const Box& slab) {
    plan.slot_input_bytes =
        std::max(plan.slot_input_bytes, slot_size(chain.window(slab), chain.input_type()));
    plan.slot_output_bytes = std::max(plan.slot_output_bytes, slot_size(slab, chain.output_type()));
    plan.working_bytes = std::max(plan.working_bytes, chain.working_bytes(executor, slab));
  };
  const detail::Operations& operations = chain.operations();
  const auto has_sides = [](const detail::AnyOperation& op) { return !op.traits().sides.empty(); };
  if (thickness == region.size.z || chain.changes_grid() ||
      std::any_of(operations.begin(), operations.end(), has_sides)) {
    for (std::int64_t i = 0; i < plan.count(); ++i) make_room_for(plan.slab(i));
  } else {
    // Slabs differ only in their halos, and none has a larger one than a slab in the middle of the
    // volume.
    const std::int64_t first = chain.volume().begin.z + (chain.volume().size.z - thickness) / 2;
    make_room_for(region.with_range(2, first, first + thickness));
  }
  return plan;
}

/// The plan of the thickest slabs, from `thinnest` to `thickest`, that `budget` holds.
SlabPlan thickest_within(std::int64_t budget, const Chain& chain, const detail::Executor& executor,
                         const Box& region, std::int64_t thinnest, std::int64_t thickest,
                         int slots) {
  SlabPlan plan = measured_plan(chain, executor, region, thickest, slots);
  while (plan.bytes() > budget && plan.thickness > thinnest) {
    const std::int64_t thinner = std::max(thinnest, plan.thickness * 3 / 4);
    plan = measured_plan(chain, executor, region, thinner, slots);
  }
  return plan;
}

}  // namespace

SlabPlan plan_in_place(const Chain& chain, const detail::Executor& executor, const Box& region) {
  return thickest_within(kInPlaceWorkingBytes, chain, executor, region,
                         thickness_for(kLeastInPlaceGrain, chain, region),
                         thickness_for(kInPlaceGrain, chain, region), 0);
}

SlabPlan plan_measurement(const Chain& chain, const detail::Executor& executor,
                          std::int64_t budget) {
  const Box& volume = chain.volume();
  const std::int64_t slice = volume.size.x * volume.size.y * size_of(chain.input_type());
  SlabPlan plan{volume, std::clamp<std::int64_t>(kInPlaceGrain.bytes / slice, 1, volume.size.z)};
  for (;; plan.thickness /= 2) {
    MemoryMeter meter(executor);
    const View input = View::packed(meter.stand_in(), chain.input_type(), volume);
    chain.operations().front().as<detail::Measure>()->enqueue_in_slabs(
        {meter,
         volume,
         input,
         {},
         detail::Saturation::Ignore,
         static_cast<detail::Reading*>(meter.stand_in()),
         {}},
        plan.thickness);
    plan.working_bytes = meter.peak();
    if (plan.bytes() <= budget || plan.thickness == 1) return plan;
  }
}

SlabPlan plan_across_bus(const Chain& chain, const detail::Executor& executor, const Box& region,
                         std::int64_t frames, std::int64_t budget) {
  const std::int64_t thickest =
      with_little_overlap(thickness_for(kBusGrain, chain, region), chain, region);
  const std::int64_t thinnest = chain.can_be_cut_into_slabs() ? 1 : thickest;
  // Below this, work on halos costs more than overlap gains.
  const std::int64_t thin = std::clamp(chain.z_halo() / 2, thinnest, thickest);

  // A small job needs no more slots than it has slabs.
  const std::int64_t slabs = SlabPlan{region, thickest}.count() * frames;
  if (slabs < kSlotsForFullOverlap) {
    const SlabPlan plan = measured_plan(chain, executor, region, thickest, static_cast<int>(slabs));
    if (plan.bytes() <= budget) return plan;
  }
  for (int slots = kSlotsForFullOverlap;; slots /= 2) {
    const SlabPlan plan = thickest_within(budget, chain, executor, region,
                                          slots == 1 ? thinnest : thin, thickest, slots);
    if (plan.bytes() <= budget || slots == 1) return plan;
  }
}

}  // namespace volfilt::engine
