#pragma once

#include <vector>

#include "volfilt/detail/any_operation.h"
#include "volfilt/detail/executor.h"
#include "volfilt/run.h"

namespace volfilt::engine {

/// What a run's operations have found, on the host.
class Findings {
 public:
  /// `readings` has one for each finding, frame after frame. Throws `UnfitData` if one has a fault.
  Findings(std::vector<detail::Finding> findings, std::vector<detail::Reading> readings);

  std::vector<Measurement> measurements() const;
  std::vector<std::string> warnings() const;

  void add_to(RunReport& report) const {
    report.measurements = measurements();
    report.step_warnings = warnings();
  }

 private:
  const detail::Finding& finding_of(std::size_t reading) const {
    return findings_[reading % findings_.size()];
  }

  std::vector<detail::Finding> findings_;
  std::vector<detail::Reading> readings_;
};

/// The results of a run's measurements, for each of its frames, in an executor's memory.
class Readings {
 public:
  /// The executor must outlive it.
  Readings(detail::Executor& executor, const detail::Operations& operations, std::int64_t frames);

  std::int64_t bytes() const;
  std::int64_t per_frame() const { return spares_ + static_cast<std::int64_t>(findings_.size()); }
  detail::Reading* of_frame(std::int64_t frame) const;

  /// Waits for them, if there are any. Throws `UnfitData` if one could not be made.
  Findings read() const;

 private:
  detail::Executor& executor_;
  std::vector<detail::Finding> findings_;
  std::int64_t spares_ = 0;  ///< 1 if each frame has a `kSpareSlot`.
  std::int64_t frames_;
  std::shared_ptr<void> memory_;
};

}  // namespace volfilt::engine
