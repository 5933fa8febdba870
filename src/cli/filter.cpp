#include <oneapi/tbb/global_control.h>

#include <chrono>
#include <future>
#include <iomanip>
#include <set>
#include <utility>

#include "cli/commands.h"
#include "cli/console.h"
#include "io/output_file.h"
#include "io/volume_file.h"
#include "volfilt/detail/text.h"
#include "volfilt/memory.h"
#include "volfilt/run.h"

namespace volfilt::cli {
namespace {

using detail::text;

/// Says each thing once, however many frames give cause.
class Log {
 public:
  explicit Log(const FilterCommand& command) : verbose_(command.verbose), quiet_(command.quiet) {}

  void warn(const std::string& line) {
    if (!quiet_ && said_.insert(line).second) print_warning(line);
  }
  void note(const std::string& line) {
    if (verbose_ && said_.insert(line).second) print_message(line);
  }

 private:
  bool verbose_;
  bool quiet_;
  std::set<std::string> said_;
};

class Stopwatch {
 public:
  /// The milliseconds since the last lap.
  double lap() {
    const auto previous = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double, std::milli>(start_ - previous).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

Pipeline make_pipeline(const FilterCommand& command, const io::VolumeInfo& input, Log& log) {
  Pipeline pipeline;
  int number = 0;
  for (const auto& [name, step] : command.steps) {
    recipes::Step made;
    try {
      made = step->make(input);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(text(name, ": ", error.what()));
    }
    ++number;
    for (const std::string& warning : made.warnings) log.warn(text(name, ": ", warning));
    for (const Operation& operation : made.pipeline) {
      log.note(text("step ", number, ", ", name, ": ", describe(operation)));
      pipeline.push_back(operation);
    }
  }
  return pipeline;
}

VoxelType output_type(const FilterCommand& command, const io::VolumeInfo& input) {
  if (command.keep_type) return input.type;
  const bool wide = input.stored_type == VoxelType::Float64;
  return command.type.value_or(wide ? VoxelType::Float64 : VoxelType::Float32);
}

std::shared_ptr<void> allocate_frame(const std::string& path, const io::VolumeInfo& info) {
  try {
    return allocate_host(info.size.product() * size_of(info.type));
  } catch (const OutOfMemory& error) {
    throw io::FileError(path, error.what());
  }
}

}  // namespace

void filter(const FilterCommand& command) {
  io::remove_temporary_files_on_signals();
  const RunOptions options{
      command.device ? *command.device : default_device(), command.threads, command.gpu_memory, {}};
  // The engine caps its own threads, and this caps those that compress.
  constexpr auto kThreads = tbb::global_control::max_allowed_parallelism;
  const std::size_t cores = tbb::global_control::active_value(kThreads);
  const tbb::global_control cap(
      kThreads, command.threads > 0 ? std::min<std::size_t>(command.threads, cores) : cores);

  Log log(command);
  Stopwatch watch;
  io::VolumeReader reader(command.input);
  for (const std::string& warning : reader.warnings()) log.warn(warning);
  const Pipeline pipeline = make_pipeline(command, reader.info(), log);

  io::VolumeInfo info = reader.info();
  info.type = output_type(command, reader.info());
  reader.scale_for(info.type);
  if (info.holds_labels && !pipeline.empty()) {
    log.warn(command.input + ": its values are labels, which filtering mixes");
    info.holds_labels = false;
  }
  io::VolumeWriter writer(command.output, info);
  for (const std::string& warning : writer.warnings()) log.warn(warning);

  // CUDA starts while the first frame is read.
  const Workload workload{info.size, reader.info().type, info.type, info.frames};
  const auto starting =
      std::async(std::launch::async, [&] { warm_up(pipeline, workload, options); });

  std::shared_ptr<void> memory;
  std::int64_t saturated = 0;
  double reading = 0;
  double filtering = 0;
  double writing = 0;
  for (std::int64_t frame = 0; frame < info.frames; ++frame) {
    const ConstView input = reader.read();
    reading += watch.lap();

    starting.wait();
    if (!memory) memory = allocate_frame(command.output, info);
    const View output = View::packed(memory.get(), info.type, input.box);
    const RunReport report = run(pipeline, input, output, options);
    if (!report.fallback.empty()) log.warn("using the CPU: " + report.fallback);
    log.note("device: " + to_string(report.device));
    for (const std::string& operation : report.operations) log.note("ran: " + operation);
    saturated += report.saturated_voxels;
    filtering += watch.lap();

    writer.write(output);
    writing += watch.lap();
  }
  writer.commit();
  writing += watch.lap();

  if (saturated > 0) {
    log.warn(text(command.output, ": ", saturated, saturated == 1 ? " voxel" : " voxels",
                  " did not fit ", to_string(info.type), " and saturated; --type ",
                  is_integer(info.type) ? "float32" : "float64", " keeps every value"));
  }
  log.note(text(std::fixed, std::setprecision(1), "read ", reading, " ms, filter ", filtering,
                " ms, write ", writing, " ms"));
}

}  // namespace volfilt::cli
