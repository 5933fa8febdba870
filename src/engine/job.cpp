#include "engine/job.h"

#include <algorithm>
#include <new>

#include "cpu/threads.h"
#include "engine/batches.h"
#include "engine/device_choice.h"
#include "engine/folding.h"
#include "engine/host_executor.h"
#include "engine/host_pool.h"
#include "engine/input_check.h"
#include "engine/lower.h"
#include "gpu/backend.h"
#include "volfilt/detail/check_views.h"
#include "volfilt/detail/text.h"

namespace volfilt::engine {
namespace {

using detail::AnyOperation;
using detail::Operations;

/// Batches stay whole only if each lies in one stretch of memory, from its first frame to its last.
Frames in_order(const Frames& batches) {
  bool are_in_order = true;
  for (const auto& [input, output] : batches) {
    if (input.frames < 1 || output.frames != input.frames) {
      throw InvalidArgument(detail::text("an input of ", input.frames,
                                         " frames cannot make an output of ", output.frames));
    }
    are_in_order = are_in_order && input.frame_pitch >= 0 && detail::has_frames_in_order(output);
  }
  return are_in_order ? batches : unstacked(batches);
}

/// Returns the whole of the input.
Box check_request(const Operations& operations, const Frames& frames,
                  const std::optional<Box>& whole) {
  if (frames.empty()) throw InvalidArgument("the series has no frames");
  const auto alike = [](const ConstView& a, const ConstView& b) {
    return a.box == b.box && a.type == b.type;
  };
  std::vector<ConstView> read;
  std::vector<ConstView> written;
  std::int64_t count = 0;
  for (const Frame& frame : frames) {
    detail::check_view(frame.input.frame(0), "input");
    detail::check_view(frame.output.frame(0), "output");
    count += frame.input.frames;
    read.push_back(frame.input);
    written.push_back(frame.output);
    if (!alike(frame.input, frames[0].input) || !alike(frame.output, frames[0].output)) {
      throw InvalidArgument("the frames of a series differ in their boxes or types");
    }
  }
  const Box volume = whole.value_or(frames[0].input.box);
  Box result = volume;
  for (const AnyOperation& operation : operations) {
    read.insert(read.end(), operation.traits().sides.begin(), operation.traits().sides.end());
    for (const ConstView& side : operation.traits().side_outputs) {
      if (side.frames < count) {
        throw InvalidArgument(detail::text(
            "the run has ", count, " frames, and a step's second output has only ", side.frames));
      }
      written.push_back(side);
    }
    result = operation.result_of(result);
  }
  if (!result.contains(frames[0].output.box)) {
    throw InvalidArgument(result == volume
                              ? "the output region does not lie inside the input"
                              : "the output region does not lie inside the result, of " +
                                    to_string(result.size) + " voxels");
  }
  detail::check_apart(read, written);
  return volume;
}

Workload workload_of(const Frames& frames, const Box& volume) {
  const auto& [input, output] = frames[0];
  return {volume.size, input.type, output.type, static_cast<std::int64_t>(frames.size())};
}

/// A request whose views have been checked.
struct Job {
  const Operations& operations;
  const Frames& frames;
  const RunOptions& options;
  Box volume;

  InputCheck check() const {
    InputCheck result;
    for (const AnyOperation& operation : operations) result.add("a step", operation.traits());
    return result;
  }

  bool needs_survey() const {
    return options.check_input && check().needs_range(frames[0].input.type);
  }

  /// Lowers the operations for `device`, and starts its report.
  Chain chain_for(Device device, bool surveys, RunReport& report) const {
    const ConstView& input = frames[0].input;
    Chain chain(lower(operations, workload_of(frames, volume), device.kind), input.type, volume,
                detail::Saturation::Count, surveys);
    report.device = device;
    for (const AnyOperation& operation : chain.operations()) {
      report.operations.push_back(operation.describe());
    }
    return chain;
  }
};

/// The rows of a blur's output of which one is sure to show any NaN or infinity in the input.
std::optional<ConstView> witness_rows(const Operations& operations, const Frame& frame) {
  const auto* blur = operations.size() == 1 ? operations[0].as<Separable>() : nullptr;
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
  const bool by_witness = surveys && witness_rows(job.operations, job.frames[0]);
  RunReport report;
  HostExecutor executor;
  const Chain chain = job.chain_for(Device::cpu(), surveys && !by_witness, report);
  if (suits_one_thread_each(chain, job.frames)) {
    run_one_thread_each(chain, job.frames, Progress(job.options.progress), report);
  } else {
    run_in_place(executor, chain, job.frames, Progress(job.options.progress), report);
  }
  if (!by_witness) return report;
  for (const Frame& frame : job.frames) {
    const ValueRange seen = cpu::value_range(*witness_rows(job.operations, frame));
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
    HostPool::instance().pin_if_reused(frame.input.data);
    HostPool::instance().pin_if_reused(frame.output.data);
  }

  std::int64_t budget = executor->available_memory();
  if (job.options.gpu_memory > 0) budget = std::min(budget, job.options.gpu_memory);
  run_across_bus(*executor, budget, chain, job.frames, Progress(job.options.progress), report);
  return report;
}

RunReport run_on_the_quicker(const Job& job) {
  Workload work = workload_of(job.frames, job.volume);
  const Chain unlowered(job.operations, work.input_type, job.volume, detail::Saturation::Ignore);
  if (!unlowered.changes_grid()) work.size = unlowered.source_of(job.frames[0].output.box).size;

  RunReport report;
  std::string fallback;
  const auto on_gpu = [&](int index) { report = run_on_gpu(job, index); };
  if (try_on_gpu(gpu_saving(job.operations, work), fallback, on_gpu)) return report;
  report = run_on_cpu(job);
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
  for (const AnyOperation& operation : job.operations) {
    for (const ConstView& side : operation.traits().sides) addresses.push_back(side.data);
    for (const ConstView& side : operation.traits().side_outputs) addresses.push_back(side.data);
  }
  return addresses;
}

RunReport run_and_check(const Job& job) {
  HostPool::instance().await_transfers(addresses_in(job));
  RunReport report = run_on_its_device(job);
  if (job.options.check_input && job.check().minds_labels()) {
    std::vector<ConstView> inputs;
    inputs.reserve(job.frames.size());
    for (const Frame& frame : job.frames) inputs.push_back(frame.input);
    report.input_holds_labels = cpu::looks_like_labels(inputs);
  }
  return report;
}

}  // namespace

RunReport run_job(const Operations& operations, const Frames& frames, const RunOptions& options,
                  const std::optional<Box>& volume) {
  check_caps(options);
  Frames batches = in_order(frames);
  Box whole = check_request(operations, batches, volume);
  try {
    Operations folded = operations;
    fold_flat_frames(folded, batches, whole);
    RunReport report;
    cpu::on_own_tasks(options.threads, [&] {
      report = run_and_check({folded, unstacked(batches), options, whole});
    });
    return report;
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("the host ran out of memory");
  }
}

void warm_up(const Operations& operations, const Workload& workload, const RunOptions& options) {
  std::optional<int> index;
  if (options.device.kind == Device::Kind::Cuda) index = options.device.index;
  if (options.device.kind == Device::Kind::Auto) {
    double saving = 0;
    cpu::on_own_tasks(options.threads, [&] { saving = gpu_saving(operations, workload); });
    if (pays_for_starting(saving)) index = choose_gpu(saving).index;
  }
  if (!index) return;
  const auto executor = gpu::open(*index, cpu::convert);
  lower(operations, workload, Device::Kind::Cuda);  // Loads cuFFT, if it will be needed.
}

Enqueued::Enqueued(const Operations& operations, const Frames& frames, CUstream_st* stream,
                   const std::optional<Box>& volume) {
  Frames batches = in_order(frames);
  Box whole = check_request(operations, batches, volume);
  executor_ = gpu::on_stream(stream, batches[0].input.data, batches[0].output.data);
  Operations folded = operations;
  fold_flat_frames(folded, batches, whole);
  const Chain chain(lower(folded, workload_of(batches, whole), Device::Kind::Cuda),
                    batches[0].input.type, whole, detail::Saturation::Ignore);
  std::int64_t count = 0;
  for (const Frame& batch : batches) count += batch.input.frames;
  readings_.emplace(*executor_, operations, count);
  enqueue_batches(*executor_, stream, chain, stacked(batches), *readings_);
}

}  // namespace volfilt::engine
