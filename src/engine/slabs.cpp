#include "engine/slabs.h"

#include <algorithm>

#include "engine/slab_plan.h"
#include "volfilt/detail/text.h"
#include "volfilt/memory.h"

namespace volfilt::engine {
namespace {

using detail::Saturation;

double fraction(std::int64_t done, std::int64_t total) {
  return static_cast<double>(done) / static_cast<double>(total);
}

/// Fills `window` from `volume` with `copy(from, to)`, wrapping round where it passes a face in z.
template <class Copy>
void gather(const ConstView& volume, const View& window, Copy&& copy) {
  const std::int64_t depth = volume.box.size.z;
  for (std::int64_t z = window.box.begin.z; z < window.box.end().z;) {
    const std::int64_t slice = source_index(z - volume.box.begin.z, depth, Boundary::Wrap);
    const std::int64_t count = std::min(window.box.end().z - z, depth - slice);
    const Box to = window.box.with_range(2, z, z + count);
    Box from = to;
    from.begin.z = volume.box.begin.z + slice;
    copy(volume.cropped(from).moved_to(to.begin), window.cropped(to));
    z += count;
  }
}

/// Runs the two parts of a chain with `run_part`, through a volume on the host.
template <class RunPart>
void run_in_two_parts(const Chain& chain, const ConstView& input, const View& output,
                      const Progress& progress, RunPart&& run_part) {
  const auto [head, tail] = chain.split();
  const Box between = input_region(tail.operations(), output.box, chain.volume());
  const std::shared_ptr<void> memory = allocate_host(between.voxels() * size_of(tail.input_type()));
  const View middle = View::packed(memory.get(), tail.input_type(), between);
  const double share = fraction(static_cast<std::int64_t>(head.operations().size()),
                                static_cast<std::int64_t>(chain.operations().size()));
  run_part(head, input, middle, progress.part(0, share));
  run_part(tail.on(between), middle, output, progress.part(share, 1));
}

/// The remote buffers that slabs take in turn.
class Slots {
 public:
  Slots(detail::RemoteExecutor& executor, const Chain& chain, const SlabPlan& plan)
      : chain_(chain),
        plan_(plan),
        memory_(executor.allocate_for_transfers(plan.slots * plan.slot_bytes())) {}

  View input(std::int64_t slab) const {
    return View::packed(start(slab), chain_.input_type(), chain_.window(plan_.slab(slab)));
  }

  View output(std::int64_t slab) const {
    return View::packed(start(slab) + plan_.slot_input_bytes, chain_.output_type(),
                        plan_.slab(slab));
  }

 private:
  std::byte* start(std::int64_t slab) const {
    return static_cast<std::byte*>(memory_.get()) + slab % plan_.slots * plan_.slot_bytes();
  }

  const Chain& chain_;
  const SlabPlan& plan_;
  std::shared_ptr<void> memory_;
};

void stream_slabs(detail::RemoteExecutor& executor, const Chain& chain, const SlabPlan& plan,
                  const ConstView& input, const View& output, const Progress& progress,
                  RunReport& report) {
  const Slots slots(executor, chain, plan);
  const auto upload = [&](const ConstView& from, const View& to) {
    executor.upload(from, to);
    report.uploaded_bytes += from.bytes();
  };

  std::int64_t slices_in_place = 0;
  for (std::int64_t i = 0; i < plan.count(); ++i) {
    // The slot is free once the slab that last had it is back on the host.
    executor.await_downloads(plan.slots - 1);
    progress.report(fraction(std::max<std::int64_t>(i + 1 - plan.slots, 0), plan.count()));

    const View window = slots.input(i);
    const View result = slots.output(i);
    const Box missing =
        window.box.with_range(2, window.box.begin.z + slices_in_place, window.box.end().z);
    gather(input, window.cropped(missing), upload);
    chain.evaluate(executor, window, result);

    // The next slab gets the slices that it shares with this one without another upload.
    if (plan.slots > 1 && i + 1 < plan.count()) {
      const View next = slots.input(i + 1);
      const Box shared = next.box.clipped_to(window.box);
      slices_in_place = shared.empty() || shared.begin != next.box.begin ? 0 : shared.size.z;
      if (slices_in_place > 0) {
        executor.convert(window.cropped(shared), next.cropped(shared), Saturation::Ignore);
      }
    }

    executor.download(result, output.cropped(result.box));
    report.downloaded_bytes += result.bytes();
  }
  report.saturated_voxels += executor.finish();
  report.slabs += plan.count();
  progress.report(1);
}

}  // namespace

void evaluate_in_place(detail::Executor& executor, const Chain& chain, const ConstView& input,
                       const View& slab) {
  const Box window = chain.window(slab.box);
  if (input.box.contains(window)) {
    chain.evaluate(executor, input, slab);
    return;
  }
  const detail::Buffer wrapped = detail::allocate_volume(executor, input.type, window);
  gather(input, wrapped.view, [&](const ConstView& from, const View& to) {
    executor.convert(from, to, Saturation::Ignore);
  });
  chain.evaluate(executor, wrapped.view, slab);
}

void run_in_place(detail::Executor& executor, const Chain& chain, const ConstView& input,
                  const View& output, const Progress& progress, RunReport& report) {
  if (chain.can_be_split()) {
    run_in_two_parts(chain, input, output, progress,
                     [&](const auto&... part) { run_in_place(executor, part..., report); });
    return;
  }

  const SlabPlan plan = plan_in_place(chain, executor, output.box);
  for (std::int64_t i = 0; i < plan.count(); ++i) {
    progress.report(fraction(i, plan.count()));
    evaluate_in_place(executor, chain, input, output.cropped(plan.slab(i)));
  }
  report.saturated_voxels += executor.finish();
  report.slabs += plan.count();
  progress.report(1);
}

void run_across_bus(detail::RemoteExecutor& executor, std::int64_t budget, const Chain& chain,
                    const ConstView& input, const View& output, const Progress& progress,
                    RunReport& report) {
  const SlabPlan plan = plan_across_bus(chain, executor, output.box, budget);
  if (plan.bytes() <= budget) {
    stream_slabs(executor, chain, plan, input, output, progress, report);
  } else if (chain.can_be_split()) {
    run_in_two_parts(chain, input, output, progress, [&](const auto&... part) {
      run_across_bus(executor, budget, part..., report);
    });
  } else {
    const char* least =
        chain.can_be_cut_into_slabs() ? "the thinnest slab" : "a filter of the whole volume";
    throw OutOfMemory(detail::text(least, " needs ", detail::size_text(plan.bytes()),
                                   " of GPU memory, but only ", detail::size_text(budget),
                                   " may be used"));
  }
}

}  // namespace volfilt::engine
