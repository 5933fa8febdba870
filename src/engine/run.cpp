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
#include "volfilt/run_on_stream.h"

namespace volfilt {
namespace {

using engine::Chain;

/// A request whose arguments have been checked.
struct Job {
  Chain chain;
  ConstView input;
  View output;
  const RunOptions& options;
};

RunReport run_on_cpu(const Job& job) {
  RunReport report;
  report.device = Device::cpu();
  engine::HostExecutor executor;
  run_in_place(executor, job.chain, job.input, job.output, engine::Progress(job.options.progress),
               report);
  return report;
}

RunReport run_on_gpu(const Job& job, int index) {
  RunReport report;
  report.device = Device::cuda(index);
  const auto executor = gpu::open(index, cpu::convert);
  engine::HostPool::instance().pin_if_reused(job.input.data);
  engine::HostPool::instance().pin_if_reused(job.output.data);

  std::int64_t budget = executor->available_memory();
  if (job.options.gpu_memory > 0) budget = std::min(budget, job.options.gpu_memory);
  run_across_bus(*executor, budget, job.chain, job.input, job.output,
                 engine::Progress(job.options.progress), report);
  return report;
}

RunReport run_on_the_quicker(const Job& job) {
  std::string fallback;
  if (const auto index = engine::choose_gpu(gpu_saving(job.chain, job.output.box))) {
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
  if (options.threads < 0) throw InvalidArgument("the number of threads cannot be negative");
  if (options.gpu_memory < 0) throw InvalidArgument("the cap on GPU memory cannot be negative");
  try {
    const Job job{
        {engine::lower(pipeline, input, output), input.type, input.box, detail::Saturation::Count},
        input,
        output,
        options};
    return on_own_tasks(options.threads, [&] { return run_job(job); });
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("the host ran out of memory");
  }
}

void run_on_stream(const Pipeline& pipeline, const ConstView& input, const View& output,
                   CUstream_st* stream) {
  const Chain chain(engine::lower(pipeline, input, output), input.type, input.box,
                    detail::Saturation::Ignore);
  const auto executor = gpu::on_stream(stream, input.data, output.data);
  evaluate_in_place(*executor, chain, input, output);
}

}  // namespace volfilt
