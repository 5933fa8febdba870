#pragma once

#include "engine/execute.h"
#include "engine/readings.h"
#include "volfilt/run_on_stream.h"

// What pipelines and programs share: checking a request, and running it on the right device.
namespace volfilt::engine {

/// With a `volume`, each input is a window of that, which holds what its output reads.
RunReport run_job(const detail::Operations& operations, const Frames& frames,
                  const RunOptions& options, const std::optional<Box>& volume = {});

void warm_up(const detail::Operations& operations, const Workload& workload,
             const RunOptions& options);

/// Work on a stream of the caller's.
class Enqueued {
 public:
  Enqueued(const detail::Operations& operations, const Frames& frames, CUstream_st* stream,
           const std::optional<Box>& volume = {});

  Findings findings() const { return readings_->read(); }

 private:
  std::unique_ptr<detail::Executor> executor_;
  std::optional<Readings> readings_;  ///< Set once the request has been checked.
};

}  // namespace volfilt::engine
