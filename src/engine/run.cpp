#include "volfilt/run.h"

#include "engine/job.h"

namespace volfilt {

using detail::operations_of;

RunReport run(const Pipeline& pipeline, const ConstView& input, const View& output,
              const RunOptions& options) {
  return run_series(pipeline, {{input, output}}, options);
}

RunReport run_series(const Pipeline& pipeline, const std::vector<Frame>& frames,
                     const RunOptions& options) {
  return engine::run_job(operations_of(pipeline), frames, options);
}

void warm_up(const Pipeline& pipeline, const Workload& workload,
             const RunOptions& options) noexcept {
  try {
    engine::warm_up(operations_of(pipeline), workload, options);
  } catch (const std::exception&) {
    // `run` meets the same fault, and can report it.
  }
}

void run_on_stream(const Pipeline& pipeline, const ConstView& input, const View& output,
                   CUstream_st* stream) {
  const engine::Enqueued work(operations_of(pipeline), {{input, output}}, stream);
}

}  // namespace volfilt
