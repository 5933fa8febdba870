#include "engine/batches.h"

#include <algorithm>
#include <mutex>

#include "engine/host_executor.h"
#include "engine/plan.h"
#include "gpu/backend.h"

namespace volfilt::engine {
namespace {

/// In voxels, to `later` from the last frame of `earlier`. 0 unless it could go on from there.
std::int64_t step_to(const ConstView& earlier, const ConstView& later) {
  if (later.frames > 1 || later.row_pitch != earlier.row_pitch ||
      later.slice_pitch != earlier.slice_pitch)
    return 0;
  const auto address = [](const ConstView& view) {
    return reinterpret_cast<std::intptr_t>(view.data);
  };
  const std::int64_t step =
      (address(later) - address(earlier.frame(earlier.frames - 1))) / size_of(later.type);
  return step > 0 && (earlier.frames == 1 || step == earlier.frame_pitch) ? step : 0;
}

}  // namespace

Frames unstacked(const Frames& batches) {
  Frames frames;
  for (const auto& [input, output] : batches) {
    for (std::int64_t i = 0; i < input.frames; ++i)
      frames.push_back({input.frame(i), output.frame(i)});
  }
  return frames;
}

Frames stacked(const Frames& frames) {
  Frames batches;
  for (const Frame& next : frames) {
    const std::int64_t input_step = batches.empty() ? 0 : step_to(batches.back().input, next.input);
    const std::int64_t output_step =
        batches.empty() ? 0 : step_to(batches.back().output, next.output);
    if (input_step == 0 || output_step == 0) {
      batches.push_back(next);
      continue;
    }
    auto& [input, output] = batches.back();
    input = input.stacked(input.frames + 1, input_step);
    output = output.stacked(output.frames + 1, output_step);
  }
  return batches;
}

void enqueue_batches(const detail::Executor& executor, CUstream_st* stream, const Chain& chain,
                     const Frames& batches, const Readings& readings) {
  constexpr std::int64_t kWorkingBytes = 1 << 30;
  const bool has_several = std::any_of(batches.begin(), batches.end(),
                                       [](const Frame& batch) { return batch.input.frames > 1; });
  const std::int64_t each =
      1 + (has_several ? chain.working_bytes(executor, batches[0].output.box) : 0);
  const std::int64_t most =
      std::clamp<std::int64_t>(kWorkingBytes / each, 1, gpu::kMostFramesInBatch);
  std::int64_t done = 0;
  for (const auto& [input, output] : batches) {
    for (std::int64_t first = 0; first < input.frames; first += most) {
      const auto count = static_cast<int>(std::min(most, input.frames - first));
      evaluate_in_place(
          *gpu::batch_on_stream(stream, count, static_cast<int>(readings.per_frame())), chain,
          input.frame(first).stacked(count, input.frame_pitch),
          output.frame(first).stacked(count, output.frame_pitch), readings.of_frame(done), {},
          done);
      done += count;
    }
  }
}

bool suits_one_thread_each(const Chain& chain, const Frames& frames) {
  constexpr std::int64_t kMostVoxels = 1 << 18;
  constexpr std::int64_t kLeastFramesPerThread = 4;
  constexpr double kMostFmas = 1e8;  // Nothing can cancel a frame.
  double fmas = 0;
  for (const detail::AnyOperation& operation : chain.operations()) {
    fmas += operation.traits().effort.fmas + operation.traits().effort.square_fmas;
  }
  const std::int64_t voxels = std::max(chain.volume().voxels(), chain.result().voxels());
  return static_cast<std::int64_t>(frames.size()) >= kLeastFramesPerThread * cpu::thread_count() &&
         voxels <= kMostVoxels && fmas * static_cast<double>(voxels) <= kMostFmas;
}

void run_one_thread_each(const Chain& chain, const Frames& frames, const Progress& progress,
                         RunReport& report) {
  // What each thread makes between two reports of progress.
  constexpr std::int64_t kLeastFrames = 16;
  constexpr std::int64_t kLeastVoxels = 1 << 16;
  const auto count = static_cast<std::int64_t>(frames.size());
  const std::int64_t between_reports =
      std::max(kLeastFrames, kLeastVoxels / chain.volume().voxels()) * cpu::thread_count();
  HostExecutor own;
  const Readings readings(own, chain.operations(), count);
  std::mutex mutex;
  for (std::int64_t done = 0; done < count; done += between_reports) {
    progress.report(static_cast<double>(done) / static_cast<double>(count));
    const std::int64_t now = std::min(between_reports, count - done);
    const auto run_span = [&](std::int64_t first, std::int64_t end) {
      HostExecutor executor;
      for (std::int64_t i = done + first; i < done + end; ++i)
        evaluate_in_place(executor, chain, frames[i].input, frames[i].output, readings.of_frame(i),
                          {}, i);
      const detail::Tally tally = executor.finish();
      const std::lock_guard lock(mutex);
      report.saturated_voxels += tally.saturated_voxels;
      report.input_range.include(tally.range);
    };
    cpu::parallel_for(now, 1, [&](std::int64_t first, std::int64_t end) {
      cpu::on_this_thread([&] { run_span(first, end); });
    });
  }
  readings.read().add_to(report);
  report.slabs += count;
  report.stages.push_back(Stage{Stage::Cut::NotAtAll, chain, {}, false, false}.describe());
  progress.report(1);
}

}  // namespace volfilt::engine
