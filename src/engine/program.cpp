#include "volfilt/program.h"

#include "engine/input_check.h"
#include "engine/job.h"
#include "volfilt/detail/text.h"

namespace volfilt {

Box Program::source_of(const Box& region) const {
  return engine::Chain(draft_.operations(), input().type, volume(), detail::Saturation::Ignore)
      .source_of(region);
}

void Program::check_size(const std::vector<Frame>& frames) const {
  if (frames.empty()) return;
  const Box& held = frames[0].input.box;
  if (held == volume() ||
      (volume().contains(held) && held.contains(source_of(frames[0].output.box))))
    return;
  throw InvalidArgument(detail::text("the program is for an input of ", to_string(input().size),
                                     " voxels that starts at index 0"));
}

RunReport Program::run(const ConstView& input, const View& output,
                       const RunOptions& options) const {
  return run_series({{input, output}}, options);
}

RunReport Program::run_series(const std::vector<Frame>& frames, const RunOptions& options) const {
  check_size(frames);
  return engine::run_job(draft_.operations(), frames, options, volume());
}

std::vector<std::string> Program::warnings_about(const RunReport& report) const {
  engine::InputCheck check;
  for (const detail::Draft::Made& step : draft_.steps()) {
    for (const detail::AnyOperation& operation : step.operations)
      check.add(step.name, operation.traits());
  }
  std::vector<std::string> lines = check.warnings(report);
  lines.insert(lines.end(), report.step_warnings.begin(), report.step_warnings.end());
  return lines;
}

void Program::warm_up(const Workload& workload, const RunOptions& options) const noexcept {
  try {
    engine::warm_up(draft_.operations(), workload, options);
  } catch (const std::exception&) {
    // A run meets the same fault, and can report it.
  }
}

std::vector<Measurement> Program::Pending::measurements() const {
  return work_ ? work_->findings().measurements() : std::vector<Measurement>{};
}

std::vector<std::string> Program::Pending::warnings() const {
  return work_ ? work_->findings().warnings() : std::vector<std::string>{};
}

Program::Pending Program::run_on_stream(const std::vector<Frame>& frames,
                                        CUstream_st* stream) const {
  check_size(frames);
  Pending pending;
  pending.work_ = std::make_shared<engine::Enqueued>(draft_.operations(), frames, stream, volume());
  return pending;
}

}  // namespace volfilt
