#include "volfilt/run.h"

#include <algorithm>
#include <new>

#include "cpu/threads.h"
#include "engine/device_choice.h"
#include "engine/host_executor.h"
#include "engine/host_pool.h"
#include "engine/input_check.h"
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

  engine::InputCheck check() const {
    engine::InputCheck result;
    for (const Operation& operation : pipeline) result.add("", operation);
    return result;
  }

  bool needs_survey() const {
    return options.check_input && check().needs_range(frames[0].input.type);
  }

  /// Lowers the pipeline for `device`, and starts its report.
  Chain chain_for(Device device, bool surveys, RunReport& report) const {
    const ConstView& input = frames[0].input;
    Chain chain(engine::lower(pipeline, workload(), device.kind), input.type, input.box,
                detail::Saturation::Count, surveys);
    report.device = device;
    for (const Operation& operation : chain.operations()) {
      report.operations.push_back(describe(operation));
    }
    return chain;
  }
};

/// The rows of a blur's output of which one is sure to show any NaN or infinity in the input.
std::optional<ConstView> witness_rows(const Pipeline& pipeline, const Frame& frame) {
  const auto* blur = pipeline.size() == 1 ? std::get_if<Separable>(&pipeline[0]) : nullptr;
  ConstView rows = frame.output;
  if (blur == nullptr || is_integer(rows.type) || rows.box != frame.input.box) return std::nullopt;
  for (int axis = 0; axis < 3; ++axis) {
    const Taps& taps = blur->taps[axis];
    const auto is_skipped = [](double tap) { return static_cast<float>(tap) == 0; };
    if (std::any_of(taps.begin(), taps.end(), is_skipped)) return std::nullopt;
    if (axis == 0) continue;
    const auto step = static_cast<std::int64_t>(taps.size() + 1) / 2;
    rows.box.size[axis] = (rows.box.size[axis] + step - 1) / step;
    (axis == 1 ? rows.row_pitch : rows.slice_pitch) *= step;
  }
  return rows;
}

RunReport run_on_cpu(const Job& job) {
  // Reading the input once more would add a third to the time of a blur.
  const bool surveys = job.needs_survey();
  const bool by_witness = surveys && witness_rows(job.pipeline, job.frames[0]);
  RunReport report;
  engine::HostExecutor executor;
  run_in_place(executor, job.chain_for(Device::cpu(), surveys && !by_witness, report), job.frames,
               engine::Progress(job.options.progress), report);
  if (!by_witness) return report;
  for (const Frame& frame : job.frames) {
    const ValueRange seen = cpu::value_range(*witness_rows(job.pipeline, frame));
    if (seen.has_nan || seen.has_infinity())
      report.input_range.include(cpu::value_range(frame.input));
  }
  return report;
}

RunReport run_on_gpu(const Job& job, int index) {
  RunReport report;
  const auto executor = gpu::open(index, cpu::convert);
  const Chain chain = job.chain_for(Device::cuda(index), job.needs_survey(), report);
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
  const auto [index, obstacle] = engine::choose_gpu(engine::gpu_saving(job.pipeline, work));
  if (!obstacle.empty() && engine::is_first_to_tell()) fallback = obstacle;
  if (index) {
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

RunReport run_on_its_device(const Job& job) {
  const Device device = job.options.device;
  if (device.kind == Device::Kind::Cpu) return run_on_cpu(job);
  if (device.kind == Device::Kind::Cuda) return run_on_gpu(job, device.index);
  return run_on_the_quicker(job);
}

std::vector<const void*> addresses_in(const Job& job) {
  std::vector<const void*> addresses;
  for (const auto& [input, output] : job.frames) {
    addresses.insert(addresses.end(), {input.data, output.data});
  }
  for (const Operation& operation : job.pipeline) {
    if (const SideVolume* side = side_volume_of(operation)) addresses.push_back(side->view.data);
  }
  return addresses;
}

RunReport run_job(const Job& job) {
  engine::HostPool::instance().await_transfers(addresses_in(job));
  RunReport report = run_on_its_device(job);
  if (job.options.check_input && job.check().minds_labels()) {
    std::vector<ConstView> inputs;
    for (const Frame& frame : job.frames) inputs.push_back(frame.input);
    report.input_holds_labels = cpu::looks_like_labels(inputs);
  }
  return report;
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
    RunReport report;
    cpu::on_own_tasks(options.threads, [&] { report = run_job(job); });
    return report;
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
      double saving = 0;
      cpu::on_own_tasks(options.threads, [&] { saving = engine::gpu_saving(pipeline, workload); });
      if (engine::pays_for_starting(saving)) index = engine::choose_gpu(saving).index;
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
