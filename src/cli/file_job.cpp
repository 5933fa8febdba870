#include "cli/file_job.h"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <utility>

#include "cli/side_files.h"
#include "cpu/threads.h"
#include "io/drafts.h"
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

Program make_program(const FilterCommand& command, const std::string& path,
                     const io::VolumeInfo& input, Log& log,
                     const std::function<SideOutput(const detail::Draft&, bool)>& make_output) {
  detail::Draft draft(io::description_of(input));
  for (const Step& shared : command.steps) {
    const Step step = shared.for_input(path);
    try {
      step.add_to(draft, [&](bool is_part) { return make_output(draft, is_part); });
    } catch (const detail::UnfitSide& error) {
      throw with_remedy(error, path, command.series, draft);
    }
    for (const std::string& warning : step.warnings()) log.warn(text(step.name(), ": ", warning));
    for (const detail::AnyOperation& operation : draft.steps().back().operations) {
      log.note(text("step ", draft.steps().size(), ", ", step.name(), ": ", operation.describe()));
    }
  }
  for (const std::string& warning : draft.warnings()) log.warn(warning);
  return Program::of(std::move(draft));
}

/// For a result that is not whole.
VoxelType real_output_type(const FilterCommand& command, const io::VolumeInfo& input,
                           VoxelType own_type, const detail::Draft& draft) {
  if (command.type) return *command.type;
  if (command.keep_type) return own_type;
  // Scaled integers may be held as float64, and still give float32.
  return input.stored_type == VoxelType::Float64 && draft.image().type == VoxelType::Float64
             ? VoxelType::Float64
             : VoxelType::Float32;
}

VoxelType output_type(const FilterCommand& command, const io::VolumeInfo& input, VoxelType own_type,
                      const detail::Draft& draft) {
  const bool is_free = !command.type && !command.keep_type && !draft.operations().empty();
  if (is_free && (draft.keeps_type() || is_integer(draft.image().type))) return draft.image().type;
  return real_output_type(command, input, own_type, draft);
}

std::int64_t slot_bytes(const View& layout) {
  return (layout.bytes() + kFrameAlignment - 1) / kFrameAlignment * kFrameAlignment;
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
  io::VolumeReader& reader = reader_.emplace(paths_.input, command.series);
  for (const std::string& warning : reader.warnings()) log_.warn(warning);
  if (command.keep_type) own_type_ = io::own_type(reader.info(), command.series);
  chunk_frames_ = std::min(kMaxChunkFrames, reader.info().frames);
  const auto make_output = [&](const detail::Draft& so_far, bool is_part) {
    return open_side_file(command, so_far, is_part);
  };
  const detail::Draft& draft =
      program_.emplace(make_program(command, paths_.input, reader.info(), log_, make_output))
          .draft();

  io::VolumeInfo info = io::made_by(draft, reader.info());
  info.type = output_type(command, reader.info(), own_type_, draft);
  reader.scale_for(draft.has(detail::Values::MakesMask) ? VoxelType::UInt8 : info.type);
  workload_ = {reader.info().size, reader.info().type, info.type, info.frames};
  make_folder_for(paths_, paths_.output);
  make_folder_for(paths_, paths_.preview);
  writer_.emplace(paths_.output, info, command.compression);
  if (!paths_.preview.empty()) preview_.emplace(paths_.preview, reader.info(), info);
}

SideOutput FileJob::open_side_file(const FilterCommand& command, const detail::Draft& draft,
                                   bool is_part) {
  io::VolumeInfo info = io::made_by(draft, reader_->info());
  info.type =
      is_part ? real_output_type(command, reader_->info(), own_type_, draft) : VoxelType::Float32;
  info.holds_labels = false;
  info.has_new_scale |= !is_part;

  const std::string& path = paths_.side_outputs.at(side_files_.size());
  make_folder_for(paths_, path);
  View frame = View::packed(nullptr, info.type, {{}, info.size});
  chunk_frames_ = std::clamp<std::int64_t>(kChunkBytes / frame.bytes(), 1, chunk_frames_);
  const std::shared_ptr<void> memory =
      io::naming_file(path, [&] { return allocate_host(chunk_frames_ * frame.bytes()); });
  frame.data = memory.get();
  const SideOutput frames{frame.stacked(chunk_frames_, frame.box.voxels()), memory};
  return side_files_.emplace_back(path, info, command.compression, frames).frames;
}

void FileJob::write_side_files(const Chunk& chunk) {
  for (SideFile& side : side_files_) {
    cpu::on_own_tasks(0, [&] {
      for (std::int64_t i = 0; i < chunk.count; ++i) side.writer.write(side.frames.view.frame(i));
    });
  }
}

View FileJob::input_layout() const {
  return View::packed(nullptr, workload_.input_type, {{}, workload_.size});
}

View FileJob::output_layout() const {
  return View::packed(nullptr, workload_.output_type, {{}, program_->output().size});
}

Chunk FileJob::next_chunk() {
  Chunk chunk;
  chunk.is_last = true;
  if (fault()) return chunk;

  const std::int64_t frame = slot_bytes(input_layout()) + slot_bytes(output_layout());
  const std::int64_t room = std::clamp<std::int64_t>(kChunkBytes / frame, 1, chunk_frames_);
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
    const auto take = [&](View layout) {
      layout.data = std::exchange(next, next + slot_bytes(layout));
      return layout;
    };
    for (std::int64_t i = 0; i < chunk.count; ++i) {
      const View input = take(input_layout());
      reader_->read_into(input.data);
      chunk.frames.push_back({input, take(output_layout())});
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
    const RunReport report = program_->run_series(chunk.frames, options);
    if (!report.fallback.empty()) log_.warn("using the CPU: " + report.fallback);
    for (const std::string& line : program_->warnings_about(report))
      log_.warn(paths_.input + ": " + line);
    log_.note("device: " + to_string(report.device));
    for (const std::string& operation : report.operations) log_.note("ran: " + operation);
    for (std::size_t i = 0; i < report.stages.size(); ++i)
      log_.note(text("stage ", i + 1, ", ", report.stages[i]));
    for (const Measurement& found : report.measurements) {
      const std::string frame =
          workload_.volumes > 1 ? text(", frame ", chunk.first + found.frame) : "";
      log_.note(
          text(std::setprecision(10), found.step, frame, ": ", found.name, " = ", found.value));
    }
    saturated_ += report.saturated_voxels;
    write_side_files(chunk);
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
  for (SideFile& side : side_files_) {
    side.writer.commit();
    for (const std::string& warning : side.writer.warnings()) log_.warn(warning);
  }
  writer_->commit();
  for (const std::string& warning : writer_->warnings()) log_.warn(warning);
  if (saturated_ == 0) return;
  const VoxelType type = workload_.output_type;
  log_.warn(text(paths_.output, side_files_.empty() ? ": " : " and the files beside it: ",
                 saturated_, saturated_ == 1 ? " voxel" : " voxels", " did not fit ",
                 to_string(type), " and saturated", is_integer(type) ? " (any NaN became 0)" : "",
                 "; --type ", is_integer(type) ? "float32" : "float64", " keeps every value"));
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
