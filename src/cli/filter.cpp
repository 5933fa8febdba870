#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>

#include "cli/cohort.h"
#include "cli/commands.h"
#include "cli/file_job.h"
#include "engine/memory_limit.h"
#include "io/output_file.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

using detail::text;

/// One to filter, one to write, and two to read, as each is inflated by a single thread.
constexpr std::size_t kMaxChunksUnderWay = 4;

/// Chunks overlap only while they fit in one part in this many of the machine's memory.
constexpr std::int64_t kMemoryShare = 8;

/// Moves the chunks of all the files through reading, filtering and writing, which overlap.
class Conveyor {
 public:
  Conveyor(const FilterCommand& command, const std::vector<Paths>& files)
      : command_(command),
        files_(files),
        options_{command.device ? *command.device : default_device(),
                 command.threads,
                 command.gpu_memory,
                 {},
                 !command.quiet},
        bar_(files.size(), command.quiet) {}

  /// Returns the inputs that failed, each of which has been reported.
  std::vector<std::string> run(std::size_t threads) {
    const auto source = [this](tbb::flow_control& flow) {
      Item item = next_that_fits();
      if (!item) flow.stop();
      // The chunks of one file are read in turn, and whole files side by side.
      if (item && !item->is_whole_file()) read(*item);
      return item;
    };
    const auto read_whole = [](Item item) {
      if (item->is_whole_file()) read(*item);
      return item;
    };
    const auto compute = [this](Item item) {
      if (item->gpu_start.valid()) item->gpu_start.wait();
      if (!stopped_) item->job->filter(item->chunk, options_);
      return item;
    };
    const auto sink = [this](const Item& item) {
      if (!stopped_) write(*item);
    };

    using Mode = tbb::filter_mode;
    const auto stages = tbb::make_filter<void, Item>(Mode::serial_in_order, source) &
                        tbb::make_filter<Item, Item>(Mode::parallel, read_whole) &
                        tbb::make_filter<Item, Item>(Mode::serial_in_order, compute) &
                        tbb::make_filter<Item, void>(Mode::serial_in_order, sink);
    // A chunk that does not fit ends the flow, and starts the next once the others have left.
    do {
      tbb::parallel_pipeline(std::min(threads, kMaxChunksUnderWay), stages);
    } while (waiting_ && !stopped_);
    if (stopped_) std::rethrow_exception(fatal_);
    return failed_;
  }

 private:
  struct Parcel {
    std::shared_ptr<FileJob> job;
    Chunk chunk;
    std::shared_future<void> gpu_start;

    bool is_whole_file() const { return chunk.first == 0 && chunk.is_last; }
  };
  using Item = std::shared_ptr<Parcel>;

  Item next_that_fits() {
    if (stopped_) return nullptr;
    if (!waiting_) waiting_ = next();
    if (!waiting_) return nullptr;
    const std::int64_t held = bytes_under_way_;
    if (held > 0 && held + waiting_->chunk.bytes > budget_) return nullptr;
    bytes_under_way_ += waiting_->chunk.bytes;
    return std::exchange(waiting_, nullptr);
  }

  Item next() {
    if (!open_) {
      if (next_file_ == files_.size()) return nullptr;
      open_ = std::make_shared<FileJob>(command_, files_[next_file_], bar_);
      if (!gpu_start_.valid() && !open_->fault()) start_gpu(*open_, files_.size() - next_file_);
      ++next_file_;
    }
    Item item = std::make_shared<Parcel>(Parcel{open_, open_->next_chunk(), gpu_start_});
    if (item->chunk.is_last) open_.reset();
    return item;
  }

  /// CUDA starts while the first chunks are read. The first file stands for all that are left.
  void start_gpu(const FileJob& job, std::size_t files) {
    Workload workload = job.workload();
    workload.volumes *= static_cast<std::int64_t>(files);
    gpu_start_ =
        std::async(std::launch::async, &Program::warm_up, job.program(), workload, options_);
  }

  // Isolated, so that a thread which waits for a stage's own tasks does not start another stage.
  static void read(Parcel& parcel) {
    tbb::this_task_arena::isolate([&] { parcel.job->read(parcel.chunk); });
  }

  void write(Parcel& parcel) {
    tbb::this_task_arena::isolate([&] { parcel.job->write(parcel.chunk); });
    parcel.chunk.memory.reset();
    bytes_under_way_ -= parcel.chunk.bytes;
    if (parcel.chunk.is_last) report(*parcel.job);
  }

  void report(FileJob& job) {
    try {
      if (job.fault()) std::rethrow_exception(job.fault());
    } catch (const std::exception& error) {
      // Every other file would meet a fault of the device too.
      if (!command_.is_batch() || dynamic_cast<const DeviceError*>(&error) != nullptr) {
        fatal_ = job.fault();
        stopped_ = true;
        return;
      }
      job.log().error(cause_of(error));
      failed_.push_back(job.paths().input);
    }
    job.log().flush();
  }

  const FilterCommand& command_;
  const std::vector<Paths>& files_;
  const RunOptions options_;
  const std::int64_t budget_ = engine::usable_memory() / kMemoryShare;
  ProgressBar bar_;

  std::size_t next_file_ = 0;
  std::shared_ptr<FileJob> open_;  ///< The file that has chunks still to start.
  Item waiting_;
  std::shared_future<void> gpu_start_;
  std::atomic<std::int64_t> bytes_under_way_ = 0;
  std::vector<std::string> failed_;

  // Thrown once the stages are empty: TBB would leak what is in them, temporary files included.
  std::exception_ptr fatal_;
  std::atomic<bool> stopped_ = false;
};

std::string summary(const Plan& plan, const std::vector<std::string>& failed) {
  std::string line =
      text(plan.files.size() - failed.size(), " of ", plan.files.size() + plan.skipped, " written");
  if (plan.skipped > 0) line += text(", ", plan.skipped, " already there");
  if (!failed.empty()) line += text(", ", failed.size(), " failed:");
  for (const std::string& input : failed) line += " " + input;
  return line;
}

}  // namespace

void filter(FilterCommand command) {
  io::remove_temporary_files_on_signals();
  const Plan plan = make_plan(command);

  constexpr auto kThreads = tbb::global_control::max_allowed_parallelism;
  std::size_t threads = tbb::global_control::active_value(kThreads);
  if (command.threads > 0) threads = std::min<std::size_t>(command.threads, threads);
  const tbb::global_control cap(kThreads, threads);

  if (!plan.files.empty()) {
    for (Step& step : command.steps) step.read_shared_files();
    check_own_files(command, plan.files);
  }
  const std::vector<std::string> failed = Conveyor(command, plan.files).run(threads);
  if (!failed.empty()) throw Error(summary(plan, failed));
  if (!command.quiet && (command.is_batch() || plan.skipped > 0)) {
    print_message(summary(plan, failed));
  }
}

}  // namespace volfilt::cli
