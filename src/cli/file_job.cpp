#include "cli/file_job.h"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <utility>

#include "volfilt/detail/text.h"
#include "volfilt/memory.h"

namespace volfilt::cli {
namespace {

using detail::text;

/// Enough frames to keep a GPU busy, and few enough that a series never weighs on the memory.
constexpr std::int64_t kChunkBytes = 16 << 20;
constexpr std::int64_t kMaxChunkFrames = 256;
constexpr std::int64_t kFrameAlignment = 64;

// Of the bar. Work that lasts long enough to show one is mostly filtering.
constexpr double kReadShare = 0.1;
constexpr double kFilterShare = 0.8;
constexpr double kWriteShare = 0.1;

Pipeline make_pipeline(const FilterCommand& command, const io::VolumeInfo& input, Log& log,
                       engine::InputCheck& check) {
  Pipeline pipeline;
  int number = 0;
  for (const auto& [name, step, files] : command.steps) {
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
      check.add(name, operation);
      pipeline.push_back(operation);
    }
  }
  return pipeline;
}

VoxelType output_type(const FilterCommand& command, const io::VolumeInfo& input,
                      bool only_selects) {
  if (command.keep_type || (only_selects && !command.type)) return input.type;
  const bool wide = input.stored_type == VoxelType::Float64;
  return command.type.value_or(wide ? VoxelType::Float64 : VoxelType::Float32);
}

}  // namespace

template <class Work>
void FileJob::attempt(double& milliseconds, const Work& work) {
  if (fault()) return;
  const auto start = std::chrono::steady_clock::now();
  try {
    work();
  } catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    if (!fault_) fault_ = std::current_exception();
  }
  const auto elapsed = std::chrono::steady_clock::now() - start;
  milliseconds += std::chrono::duration<double, std::milli>(elapsed).count();
}

FileJob::FileJob(const FilterCommand& command, Paths paths, ProgressBar& bar)
    : paths_(std::move(paths)), log_(command, paths_.input), bar_(bar) {
  attempt(milliseconds_.read, [&] { open(command); });
}

void FileJob::open(const FilterCommand& command) {
  io::VolumeReader& reader = reader_.emplace(paths_.input);
  for (const std::string& warning : reader.warnings()) log_.warn(warning);
  pipeline_ = make_pipeline(command, reader.info(), log_, check_);
  const bool mixes = !std::all_of(pipeline_.begin(), pipeline_.end(), keeps_values);

  io::VolumeInfo info = reader.info();
  info.type = output_type(command, reader.info(), !mixes && !pipeline_.empty());
  reader.scale_for(info.type);
  workload_ = {info.size, reader.info().type, info.type, info.frames};
  if (info.holds_labels && mixes) {
    log_.warn(paths_.input + ": its values are labels, which filtering mixes");
    info.holds_labels = false;
  }
  const io::VolumeWriter& writer = writer_.emplace(paths_.output, info, command.compression);
  for (const std::string& warning : writer.warnings()) log_.warn(warning);
  if (!paths_.preview.empty()) preview_.emplace(paths_.preview, info, info);
}

std::int64_t FileJob::slot_bytes(VoxelType type) const {
  const std::int64_t bytes = workload_.size.product() * size_of(type);
  return (bytes + kFrameAlignment - 1) / kFrameAlignment * kFrameAlignment;
}

Chunk FileJob::next_chunk() {
  Chunk chunk;
  chunk.is_last = true;
  if (fault()) return chunk;

  const std::int64_t frame = slot_bytes(workload_.input_type) + slot_bytes(workload_.output_type);
  const std::int64_t room = std::clamp<std::int64_t>(kChunkBytes / frame, 1,
                                                     std::min(kMaxChunkFrames, workload_.volumes));
  chunk.first = next_frame_;
  chunk.count = std::min(room, workload_.volumes - next_frame_);
  chunk.bytes = room * frame;  // A shorter last chunk still fits the pool's block.
  next_frame_ += chunk.count;
  chunk.is_last = next_frame_ == workload_.volumes;
  return chunk;
}

void FileJob::read(Chunk& chunk) {
  attempt(milliseconds_.read, [&] {
    chunk.memory = io::naming_file(paths_.input, [&] { return allocate_host(chunk.bytes); });
    auto* next = static_cast<std::byte*>(chunk.memory.get());
    const auto take = [&](VoxelType type) {
      return View::packed(std::exchange(next, next + slot_bytes(type)), type, {{}, workload_.size});
    };
    for (std::int64_t i = 0; i < chunk.count; ++i) {
      const View input = take(workload_.input_type);
      reader_->read_into(input.data);
      chunk.frames.push_back({input, take(workload_.output_type)});
    }
    advance(chunk, kReadShare);
  });
}

void FileJob::filter(const Chunk& chunk, RunOptions options) {
  attempt(milliseconds_.filter, [&] {
    double reported = 0;
    options.progress = [&](double done) {
      advance(chunk, kFilterShare * (done - std::exchange(reported, done)));
      return true;
    };
    const RunReport report = run_series(pipeline_, chunk.frames, options);
    if (!report.fallback.empty()) log_.warn("using the CPU: " + report.fallback);
    for (const std::string& line : check_.warnings(report)) log_.warn(paths_.input + ": " + line);
    log_.note("device: " + to_string(report.device));
    for (const std::string& operation : report.operations) log_.note("ran: " + operation);
    saturated_ += report.saturated_voxels;
  });
}

void FileJob::write(const Chunk& chunk) {
  attempt(milliseconds_.write, [&] {
    if (preview_ && chunk.first == 0) {
      preview_->set_before(chunk.frames[0].input);
      preview_->set_after(chunk.frames[0].output);
    }
    for (const Frame& frame : chunk.frames) writer_->write(frame.output);
    advance(chunk, kWriteShare);
    if (chunk.is_last) commit();
  });
  if (!chunk.is_last) return;

  bar_.advance(1 - progress_);
  bar_.count_file();
  if (fault()) return;
  log_.note(text(std::fixed, std::setprecision(1), "read ", milliseconds_.read, " ms, filter ",
                 milliseconds_.filter, " ms, write ", milliseconds_.write, " ms"));
}

void FileJob::commit() {
  // The output comes last, because `--skip-existing` takes it as the sign that all is done.
  if (preview_) preview_->commit();
  writer_->commit();
  if (saturated_ == 0) return;
  const VoxelType type = workload_.output_type;
  log_.warn(text(paths_.output, ": ", saturated_, saturated_ == 1 ? " voxel" : " voxels",
                 " did not fit ", to_string(type), " and saturated",
                 is_integer(type) ? " (any NaN became 0)" : "", "; --type ",
                 is_integer(type) ? "float32" : "float64", " keeps every value"));
}

void FileJob::advance(const Chunk& chunk, double share) {
  share *= static_cast<double>(chunk.count) / static_cast<double>(workload_.volumes);
  bar_.advance(share);
  const std::lock_guard lock(mutex_);
  progress_ += share;
}

std::exception_ptr FileJob::fault() const {
  const std::lock_guard lock(mutex_);
  return fault_;
}

}  // namespace volfilt::cli
