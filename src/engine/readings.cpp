#include "engine/readings.h"

namespace volfilt::engine {

Readings::Readings(detail::Executor& executor, const detail::Operations& operations,
                   std::int64_t frames)
    : executor_(executor), frames_(frames) {
  for (const detail::AnyOperation& operation : operations) {
    if (const auto* measure = operation.as<detail::Measure>()) measures_.push_back(*measure);
  }
  if (measures_.empty()) return;
  memory_ = executor.allocate(bytes());
  executor.clear(memory_.get(), bytes());
}

std::int64_t Readings::bytes() const {
  return frames_ * static_cast<std::int64_t>(measures_.size() * sizeof(detail::Reading));
}

detail::Reading* Readings::of_frame(std::int64_t frame) const {
  return static_cast<detail::Reading*>(memory_.get()) + frame * measures_.size();
}

std::vector<Measurement> Readings::collect() const {
  if (measures_.empty()) return {};
  std::vector<detail::Reading> readings(frames_ * measures_.size());
  executor_.read(memory_.get(), readings.data(), bytes());
  std::vector<Measurement> all;
  for (std::int64_t frame = 0; frame < frames_; ++frame) {
    for (const detail::Measure& measure : measures_) {
      const auto found =
          measure.results(readings[frame * measures_.size() + measure.slot], frame, frames_);
      all.insert(all.end(), found.begin(), found.end());
    }
  }
  return all;
}

}  // namespace volfilt::engine
