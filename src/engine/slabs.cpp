#include "engine/slabs.h"

#include <algorithm>

#include "engine/gather.h"
#include "engine/slab_plan.h"
#include "volfilt/detail/text.h"
#include "volfilt/memory.h"

namespace volfilt::engine {
namespace {

using detail::Saturation;

double fraction(std::int64_t done, std::int64_t total) {
  return static_cast<double>(done) / static_cast<double>(total);
}

Progress share_of(const Progress& progress, std::size_t frame, const Frames& frames) {
  const auto count = static_cast<double>(frames.size());
  return progress.part(static_cast<double>(frame) / count, static_cast<double>(frame + 1) / count);
}

void finish(detail::Executor& executor, RunReport& report) {
  const detail::Tally tally = executor.finish();
  report.saturated_voxels += tally.saturated_voxels;
  report.input_range.include(tally.range);
}

/// Reports progress within a slab, once the work up to there is done.
Checkpoint waiting_checkpoint(detail::Executor& executor, const Progress& progress,
                              std::int64_t slab, std::int64_t slabs, RunReport& report) {
  if (!progress.is_followed()) return {};
  return [&, share = progress.part(fraction(slab, slabs), fraction(slab + 1, slabs))](double done) {
    finish(executor, report);
    share.report(done);
  };
}

/// Runs the two parts of a chain with `run_part`, through a volume on the host.
template <class RunPart>
void run_in_two_parts(const Chain& chain, const Frames& frames, const Progress& progress,
                      RunPart&& run_part) {
  const auto [head, tail] = chain.split();
  const Box between = input_region(tail.operations(), frames[0].output.box, chain.volume());
  const double share = fraction(static_cast<std::int64_t>(head.operations().size()),
                                static_cast<std::int64_t>(chain.operations().size()));

  // A turned slab reads only the voxels that it writes, so the output can be the volume between.
  const bool in_output = tail.can_be_turned() && tail.input_type() == chain.output_type() &&
                         between == frames[0].output.box;
  const Chain second = in_output ? tail.on(between).after_a_copy() : tail.on(between);
  const auto memory =
      in_output ? nullptr : allocate_host(between.voxels() * size_of(tail.input_type()));

  for (std::size_t i = 0; i < frames.size(); ++i) {
    const Progress frame = share_of(progress, i, frames);
    const View middle =
        in_output ? frames[i].output : View::packed(memory.get(), tail.input_type(), between);
    run_part(head, Frames{{frames[i].input, middle}}, frame.part(0, share));
    run_part(second, Frames{{middle, frames[i].output}}, frame.part(share, 1));
  }
}

Frames turned(Frames frames) {
  for (Frame& frame : frames) frame = {frame.input.turned(), frame.output.turned()};
  return frames;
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
                  const Frames& frames, const Progress& progress, RunReport& report) {
  const Slots slots(executor, chain, plan);
  const auto upload = [&](const ConstView& from, const View& to) {
    executor.upload(from, to);
    report.uploaded_bytes += from.bytes();
  };

  const std::int64_t slabs = plan.count() * static_cast<std::int64_t>(frames.size());
  std::int64_t slices_in_place = 0;
  for (std::int64_t i = 0; i < slabs; ++i) {
    const auto& [input, output] = frames[i / plan.count()];

    // The slot is free once the slab that last had it is back on the host.
    executor.await_downloads(plan.slots - 1);
    progress.report(fraction(std::max<std::int64_t>(i + 1 - plan.slots, 0), slabs));

    const View window = slots.input(i);
    const View result = slots.output(i);
    const Box missing =
        window.box.with_range(2, window.box.begin.z + slices_in_place, window.box.end().z);
    gather(input, window.cropped(missing), upload);
    chain.evaluate(executor, window, result,
                   waiting_checkpoint(executor, progress, i, slabs, report));

    // The next slab gets the slices that it shares with this one without another upload.
    slices_in_place = 0;
    if (plan.slots > 1 && (i + 1) % plan.count() != 0) {
      const View next = slots.input(i + 1);
      const Box shared = next.box.clipped_to(window.box);
      if (!shared.empty() && shared.begin == next.box.begin) {
        slices_in_place = shared.size.z;
        executor.convert(window.cropped(shared), next.cropped(shared), Saturation::Ignore);
      }
    }

    executor.download(result, output.cropped(result.box));
    report.downloaded_bytes += result.bytes();
  }
  finish(executor, report);
  report.slabs += slabs;
  progress.report(1);
}

}  // namespace

void evaluate_in_place(detail::Executor& executor, const Chain& chain, const ConstView& input,
                       const View& slab, const Checkpoint& checkpoint) {
  const Box window = chain.window(slab.box);
  if (input.box.contains(window)) {
    chain.evaluate(executor, input, slab, checkpoint);
    return;
  }
  const detail::Buffer wrapped = detail::allocate_volume(executor, input.type, window);
  gather(input, wrapped.view, [&](const ConstView& from, const View& to) {
    executor.convert(from, to, Saturation::Ignore);
  });
  chain.evaluate(executor, wrapped.view, slab, checkpoint);
}

void run_in_place(detail::Executor& executor, const Chain& chain, const Frames& frames,
                  const Progress& progress, RunReport& report) {
  if (chain.can_be_turned()) {
    run_in_place(executor, chain.turned(), turned(frames), progress, report);
    return;
  }
  if (!chain.can_be_cut_into_slabs() && chain.can_be_split()) {
    run_in_two_parts(chain, frames, progress,
                     [&](const auto&... part) { run_in_place(executor, part..., report); });
    return;
  }

  const SlabPlan plan = plan_in_place(chain, executor, frames[0].output.box);
  const std::int64_t slabs = plan.count() * static_cast<std::int64_t>(frames.size());
  for (std::int64_t i = 0; i < slabs; ++i) {
    progress.report(fraction(i, slabs));
    const auto& [input, output] = frames[i / plan.count()];
    evaluate_in_place(executor, chain, input, output.cropped(plan.slab(i)),
                      waiting_checkpoint(executor, progress, i, slabs, report));
  }
  finish(executor, report);
  report.slabs += slabs;
  progress.report(1);
}

void run_across_bus(detail::RemoteExecutor& executor, std::int64_t budget, const Chain& chain,
                    const Frames& frames, const Progress& progress, RunReport& report) {
  const SlabPlan plan = plan_across_bus(chain, executor, frames[0].output.box,
                                        static_cast<std::int64_t>(frames.size()), budget);
  if (plan.bytes() <= budget) {
    stream_slabs(executor, chain, plan, frames, progress, report);
  } else if (chain.can_be_turned()) {
    run_across_bus(executor, budget, chain.turned(), turned(frames), progress, report);
  } else if (chain.can_be_split()) {
    run_in_two_parts(chain, frames, progress, [&](const auto&... part) {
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
