#include "volfilt/run.h"

#include <tbb/task_arena.h>

#include <algorithm>
#include <new>

#include "engine/device_choice.h"
#include "engine/host_executor.h"
#include "engine/host_pool.h"
#include "engine/lower.h"
#include "engine/slabs.h"
#include "gpu/backend.h"
#include "volfilt/detail/check_views.h"
#include "volfilt/run_on_stream.h"

namespace volfilt {
namespace {

using engine::Chain;

void check_request(const Pipeline& pipeline, const engine::Frames& frames) {
  if (frames.empty()) throw InvalidArgument("the series has no frames");
  const auto alike = [](const ConstView& a, const ConstView& b) {
    return a.box == b.box && a.type == b.type;
  };
  std::vector<ConstView> read;
  std::vector<ConstView> written;
  for (const Operation& operation : pipeline) {
    validate(operation);
    if (const SideVolume* side = side_volume_of(operation)) read.push_back(side->view);
  }
  for (const Frame& frame : frames) {
    detail::check_views(frame.input, frame.output);
    read.push_back(frame.input);
    written.push_back(frame.output);
    if (!alike(frame.input, frames[0].input) || !alike(frame.output, frames[0].output)) {
      throw InvalidArgument("the frames of a series differ in their boxes or types");
    }
  }
  detail::check_apart(read, written);
}

/// A request whose views have been checked.
struct Job {
  const Pipeline& pipeline;
  const engine::Frames& frames;
  const RunOptions& options;

  Workload workload() const {
    const auto& [input, output] = frames[0];
    return {input.box.size, input.type, output.type, static_cast<std::int64_t>(frames.size())};
  }

  /// Lowers the pipeline for `device`, and starts its report.
  Chain chain_for(Device device, RunReport& report) const {
    Chain chain(engine::lower(pipeline, workload(), device.kind), frames[0].input.type,
                frames[0].input.box, detail::Saturation::Count);
    report.device = device;
    for (const Operation& operation : chain.operations()) {
      report.operations.push_back(describe(operation));
    }
    return chain;
  }
};

RunReport run_on_cpu(const Job& job) {
  RunReport report;
  engine::HostExecutor executor;
  run_in_place(executor, job.chain_for(Device::cpu(), report), job.frames,
               engine::Progress(job.options.progress), report);
  return report;
}

RunReport run_on_gpu(const Job& job, int index) {
  RunReport report;
  const auto executor = gpu::open(index, cpu::convert);
  const Chain chain = job.chain_for(Device::cuda(index), report);
  for (const Frame& frame : job.frames) {
    engine::HostPool::instance().pin_if_reused(frame.input.data);
    engine::HostPool::instance().pin_if_reused(frame.output.data);
  }

  std::int64_t budget = executor->available_memory();
  if (job.options.gpu_memory > 0) budget = std::min(budget, job.options.gpu_memory);
  run_across_bus(*executor, budget, chain, job.frames, engine::Progress(job.options.progress),
                 report);
  return report;
}

RunReport run_on_the_quicker(const Job& job) {
  std::string fallback;
  Workload work = job.workload();
  work.size = input_region(job.pipeline, job.frames[0].output.box, job.frames[0].input.box).size;
  if (const auto index = engine::choose_gpu(engine::gpu_saving(job.pipeline, work))) {
    try {
      return run_on_gpu(job, *index);
    } catch (const OutOfMemory& error) {
      fallback = error.what();
    } catch (const DeviceError& error) {
      // A GPU that cannot be opened is busy or reserved. One that fails at work is faulty.
      if (gpu::is_started(*index)) throw;
      fallback = error.what();
    }
  }
  RunReport report = run_on_cpu(job);
  report.fallback = std::move(fallback);
  return report;
}

RunReport run_job(const Job& job) {
  const Device device = job.options.device;
  if (device.kind == Device::Kind::Cpu) return run_on_cpu(job);
  if (device.kind == Device::Kind::Cuda) return run_on_gpu(job, device.index);
  return run_on_the_quicker(job);
}

/// Runs `work` on at most `threads` threads. While it waits for its own tasks, the calling thread
/// takes none of the caller's: one of those could start a run and wait for the bus that this holds.
template <class Work>
auto on_own_tasks(int threads, Work&& work) {
  if (threads == 0 || threads >= tbb::this_task_arena::max_concurrency()) {
    return tbb::this_task_arena::isolate(work);
  }
  return tbb::task_arena(threads).execute(work);
}

}  // namespace

RunReport run(const Pipeline& pipeline, const ConstView& input, const View& output,
              const RunOptions& options) {
  return run_series(pipeline, {{input, output}}, options);
}

RunReport run_series(const Pipeline& pipeline, const std::vector<Frame>& frames,
                     const RunOptions& options) {
  if (options.threads < 0) throw InvalidArgument("the number of threads cannot be negative");
  if (options.gpu_memory < 0) throw InvalidArgument("the cap on GPU memory cannot be negative");
  check_request(pipeline, frames);
  try {
    const Job job{pipeline, frames, options};
    return on_own_tasks(options.threads, [&] { return run_job(job); });
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("the host ran out of memory");
  }
}

void warm_up(const Pipeline& pipeline, const Workload& workload,
             const RunOptions& options) noexcept {
  try {
    std::optional<int> index;
    if (options.device.kind == Device::Kind::Cuda) index = options.device.index;
    if (options.device.kind == Device::Kind::Auto) {
      const double saving =
          on_own_tasks(options.threads, [&] { return engine::gpu_saving(pipeline, workload); });
      if (engine::pays_for_starting(saving)) index = engine::choose_gpu(saving);
    }
    if (!index) return;
    const auto executor = gpu::open(*index, cpu::convert);
    engine::lower(pipeline, workload, Device::Kind::Cuda);  // Loads cuFFT, if it will be needed.
  } catch (const std::exception&) {
    // `run` meets the same fault, and can report it.
  }
}

void run_on_stream(const Pipeline& pipeline, const ConstView& input, const View& output,
                   CUstream_st* stream) {
  check_request(pipeline, {{input, output}});
  const Chain chain(
      engine::lower(pipeline, {input.box.size, input.type, output.type}, Device::Kind::Cuda),
      input.type, input.box, detail::Saturation::Ignore);
  const auto executor = gpu::on_stream(stream, input.data, output.data);
  evaluate_in_place(*executor, chain, input, output);
}

}  // namespace volfilt
