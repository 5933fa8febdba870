#include "engine/execute.h"

#include <algorithm>

#include "engine/plan.h"
#include "engine/readings.h"
#include "volfilt/detail/measure.h"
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
  detail::for_each_period(volume.box, window.box, [&](const Box& from, const Box& to) {
    copy(volume.cropped(from).moved_to(to.begin), window.cropped(to));
  });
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

/// Some frames on their way through one stage.
struct Leg {
  const Stage& stage;
  Frames frames;
  std::int64_t first_frame;
  Progress progress;

  std::int64_t slabs() const {
    return stage.slabs.count() * static_cast<std::int64_t>(frames.size());
  }

  std::int64_t frame_of(std::int64_t slab) const {
    return first_frame + slab / stage.slabs.count();
  }
};

class Execution {
 public:
  /// `remote` is the same executor, if it lies across a bus.
  Execution(detail::Executor& executor, detail::RemoteExecutor* remote, const Chain& chain,
            const Frames& frames, RunReport& report)
      : executor_(executor),
        remote_(remote),
        frames_(frames),
        report_(report),
        readings_(executor, chain.operations(), static_cast<std::int64_t>(frames.size())) {}

  /// What it holds of the executor's memory throughout.
  std::int64_t own_bytes() const { return readings_.bytes(); }

  void run(const Plan& plan, const Progress& progress) {
    for (const Stage& stage : plan) report_.stages.push_back(stage.describe());
    if (plan.size() == 1) {
      run({plan[0], frames_, 0, progress});
    } else {
      const auto count = static_cast<std::int64_t>(frames_.size());
      for (std::int64_t i = 0; i < count; ++i) {
        run_frame(plan, i, progress.part(fraction(i, count), fraction(i + 1, count)));
      }
    }
    readings_.read().add_to(report_);
  }

 private:
  void run_frame(const Plan& plan, std::int64_t frame, const Progress& progress) {
    std::vector<std::int64_t> done = {0};
    for (const Stage& stage : plan)
      done.push_back(done.back() + static_cast<std::int64_t>(stage.chain.operations().size()));
    detail::ConstBuffer source{nullptr, frames_[frame].input};
    detail::Buffer target;
    for (std::size_t i = 0; i < plan.size(); ++i) {
      const bool writes = plan[i].cut != Stage::Cut::OnlyMeasures;
      if (writes && !plan[i].overwrites) target = target_for(plan, i, frames_[frame].output);
      run({plan[i],
           {{source.view, target.view}},
           frame,
           progress.part(fraction(done[i], done.back()), fraction(done[i + 1], done.back()))});
      if (writes) source = {target.memory, target.view};
    }
  }

  static detail::Buffer target_for(const Plan& plan, std::size_t position, const View& output) {
    const auto later = plan.begin() + static_cast<std::ptrdiff_t>(position) + 1;
    if (std::all_of(later, plan.end(), [](const Stage& stage) { return stage.overwrites; }))
      return {nullptr, output};
    const Stage& stage = plan[position];
    const Box box = stage.turned ? stage.slabs.region.turned() : stage.slabs.region;
    const VoxelType type = stage.chain.output_type();
    const std::shared_ptr<void> memory = allocate_host(box.voxels() * size_of(type));
    return {memory, View::packed(memory.get(), type, box)};
  }

  void run(Leg leg) {
    for (Frame& frame : leg.frames) {
      if (leg.stage.turned) frame = {frame.input.turned(), frame.output.turned()};
    }
    if (leg.stage.cut == Stage::Cut::OnlyMeasures) {
      measure(leg);
    } else {
      remote_ != nullptr ? stream_slabs(leg) : make_slabs_in_place(leg);
      report_.slabs += leg.slabs();
    }
    finish();
    leg.progress.report(1);
  }

  void measure(const Leg& leg) {
    const auto& measure = *leg.stage.chain.operations()[0].as<detail::Measure>();
    const ConstView input = leg.frames[0].input.cropped(leg.stage.chain.volume());
    measure.enqueue_in_slabs({executor_,
                              input.box,
                              input,
                              {},
                              Saturation::Ignore,
                              readings_.of_frame(leg.first_frame),
                              waiting_checkpoint(leg.progress)},
                             leg.stage.slabs.thickness);
    for (std::int64_t i = 0; remote_ != nullptr && i < leg.stage.slabs.count(); ++i) {
      const Box window = measure.window(leg.stage.slabs.slab(i), input.box);
      report_.uploaded_bytes += measure.scans(input.type) * input.cropped(window).bytes();
    }
  }

  void make_slabs_in_place(const Leg& leg) {
    const SlabPlan& plan = leg.stage.slabs;
    for (std::int64_t i = 0; i < leg.slabs(); ++i) {
      leg.progress.report(fraction(i, leg.slabs()));
      const auto& [input, output] = leg.frames[i / plan.count()];
      evaluate_in_place(executor_, leg.stage.chain, input, output.cropped(plan.slab(i)),
                        readings_for(leg, i), checkpoint_for(leg, i), leg.frame_of(i));
    }
  }

  void stream_slabs(const Leg& leg) {
    const SlabPlan& plan = leg.stage.slabs;
    const Slots slots(*remote_, leg.stage.chain, plan);
    const auto upload = [&](const ConstView& from, const View& to) {
      remote_->upload(from, to);
      report_.uploaded_bytes += from.bytes();
    };

    std::int64_t slices_in_place = 0;
    for (std::int64_t i = 0; i < leg.slabs(); ++i) {
      const auto& [input, output] = leg.frames[i / plan.count()];

      // The slot is free once the slab that last had it is back on the host.
      remote_->await_downloads(plan.slots - 1);
      leg.progress.report(fraction(std::max<std::int64_t>(i + 1 - plan.slots, 0), leg.slabs()));

      const View window = slots.input(i);
      const View result = slots.output(i);
      const Box missing =
          window.box.with_range(2, window.box.begin.z + slices_in_place, window.box.end().z);
      gather(input, window.cropped(missing), upload);
      leg.stage.chain.evaluate(executor_, window, result, readings_for(leg, i),
                               checkpoint_for(leg, i), leg.frame_of(i));

      const bool has_next = plan.slots > 1 && (i + 1) % plan.count() != 0;
      slices_in_place = has_next ? pass_on(window, slots.input(i + 1)) : 0;

      remote_->download(result, output.cropped(result.box));
      report_.downloaded_bytes += result.bytes();
    }
    finish();  // While the slots are still there.
  }

  /// Gives the next slab the first of its slices without another upload. Returns how many.
  std::int64_t pass_on(const View& window, const View& next) {
    const Box shared = next.box.clipped_to(window.box);
    if (shared.empty() || shared != next.box.with_range(2, next.box.begin.z, shared.end().z))
      return 0;
    executor_.convert(window.cropped(shared), next.cropped(shared), Saturation::Ignore);
    return shared.size.z;
  }

  detail::Reading* readings_for(const Leg& leg, std::int64_t slab) const {
    return readings_.of_frame(leg.frame_of(slab));
  }

  detail::Checkpoint checkpoint_for(const Leg& leg, std::int64_t slab) {
    return waiting_checkpoint(
        leg.progress.part(fraction(slab, leg.slabs()), fraction(slab + 1, leg.slabs())));
  }

  /// Reports progress once the work up to there is done.
  detail::Checkpoint waiting_checkpoint(const Progress& progress) {
    if (!progress.is_followed()) return {};
    return [this, progress](double done) {
      finish();
      progress.report(done);
    };
  }

  void finish() {
    const detail::Tally tally = executor_.finish();
    report_.saturated_voxels += tally.saturated_voxels;
    report_.input_range.include(tally.range);
  }

  detail::Executor& executor_;
  detail::RemoteExecutor* remote_;
  const Frames& frames_;
  RunReport& report_;
  Readings readings_;
};

}  // namespace

void evaluate_in_place(detail::Executor& executor, const Chain& chain, const ConstView& input,
                       const View& slab, detail::Reading* readings,
                       const detail::Checkpoint& checkpoint, std::int64_t frame) {
  const Box window = chain.window(slab.box);
  if (input.box.contains(window))
    return chain.evaluate(executor, input, slab, readings, checkpoint, frame);
  const detail::Buffer wrapped = detail::allocate_volume(executor, input.type, window);
  gather(input, wrapped.view, [&](const ConstView& from, const View& to) {
    executor.convert(from, to, Saturation::Ignore);
  });
  chain.evaluate(executor, wrapped.view, slab, readings, checkpoint, frame);
}

void run_in_place(detail::Executor& executor, const Chain& chain, const Frames& frames,
                  const Progress& progress, RunReport& report) {
  Execution(executor, nullptr, chain, frames, report)
      .run(plan_on_host(chain, frames[0].output.box, executor), progress);
}

void run_across_bus(detail::RemoteExecutor& executor, std::int64_t budget, const Chain& chain,
                    const Frames& frames, const Progress& progress, RunReport& report) {
  Execution execution(executor, &executor, chain, frames, report);
  execution.run(
      plan_on_remote(chain, frames[0].output.box, executor,
                     static_cast<std::int64_t>(frames.size()), budget - execution.own_bytes()),
      progress);
}

}  // namespace volfilt::engine
