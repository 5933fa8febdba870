#pragma once

#include <cstdint>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "cli/log.h"
#include "cli/plan.h"
#include "cli/preview.h"
#include "cli/progress_bar.h"
#include "io/volume_file.h"
#include "volfilt/program.h"

namespace volfilt::cli {

/// Consecutive frames of one file, which are read, filtered and written together.
struct Chunk {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t bytes = 0;  ///< Of `memory`, which `FileJob::read` allocates.
  bool is_last = false;

  std::shared_ptr<void> memory;
  std::vector<Frame> frames;
};

/// The way of one input to its output.
///
/// Each stage takes the chunks in order, and different stages may run at once. None throws: the
/// first fault is kept for `fault`, and the stages do nothing after it.
class FileJob {
 public:
  /// Reads the header, makes the program and creates the temporary files.
  FileJob(const FilterCommand& command, Paths paths, ProgressBar& bar);

  /// After a fault, an empty last one.
  Chunk next_chunk();

  void read(Chunk& chunk);
  void filter(const Chunk& chunk, RunOptions options);

  /// The last chunk gives the output its name.
  void write(const Chunk& chunk);

  std::exception_ptr fault() const;
  const Paths& paths() const { return paths_; }
  const Program& program() const { return *program_; }
  const Workload& workload() const { return workload_; }
  Log& log() { return log_; }

 private:
  /// A step's second output. The program writes each chunk's frames to the same memory.
  struct SideFile {
    SideFile(const std::string& path, const io::VolumeInfo& info,
             std::optional<io::Compression> compression, SideOutput its_frames)
        : writer(path, info, compression), frames(std::move(its_frames)) {}

    io::VolumeWriter writer;
    SideOutput frames;
  };

  template <class Work>
  void attempt(double& milliseconds, const Work& work);

  void open(const FilterCommand& command);
  /// Opens the next of them, on the grid that `draft` has reached.
  SideOutput open_side_file(const FilterCommand& command, const detail::Draft& draft, bool is_part);
  void write_side_files(const Chunk& chunk);
  void commit();

  /// The layouts of one frame.
  View input_layout() const;
  View output_layout() const;

  /// Moves the bar by a stage's `share` of the chunk's part of this file.
  void advance(const Chunk& chunk, double share);

  Paths paths_;
  Log log_;
  ProgressBar& bar_;

  std::optional<io::VolumeReader> reader_;
  std::optional<io::VolumeWriter> writer_;
  std::list<SideFile> side_files_;
  std::optional<Preview> preview_;
  std::optional<Program> program_;
  Workload workload_;
  VoxelType own_type_ = VoxelType::Float32;  ///< What `--type input` means.

  std::int64_t chunk_frames_ = 0;  ///< The most.
  std::int64_t next_frame_ = 0;
  std::int64_t saturated_ = 0;
  struct {
    double read = 0;
    double filter = 0;
    double write = 0;
  } milliseconds_;

  mutable std::mutex mutex_;  ///< For the members below, which every stage touches.
  std::exception_ptr fault_;
  double progress_ = 0;
};

}  // namespace volfilt::cli
