#include "engine/readings.h"

namespace volfilt::engine {

Readings::Readings(detail::Executor& executor, const detail::Operations& operations,
                   std::int64_t frames)
    : executor_(executor), frames_(frames) {
  for (const detail::AnyOperation& operation : operations) {
    if (const auto& finding = operation.traits().finding) findings_.push_back(*finding);
    if (operation.as<Diffusion>() != nullptr) spares_ = 1;
  }
  if (per_frame() == 0) return;
  memory_ = executor.allocate(bytes());
  executor.clear(memory_.get(), bytes());
}

std::int64_t Readings::bytes() const {
  return frames_ * per_frame() * std::int64_t{sizeof(detail::Reading)};
}

detail::Reading* Readings::of_frame(std::int64_t frame) const {
  return static_cast<detail::Reading*>(memory_.get()) + frame * per_frame() + spares_;
}

std::vector<Measurement> Readings::collect() const {
  if (findings_.empty()) return {};
  std::vector<detail::Reading> readings(frames_ * per_frame());
  executor_.read(memory_.get(), readings.data(), bytes());
  std::vector<Measurement> all;
  for (std::int64_t frame = 0; frame < frames_; ++frame) {
    for (const detail::Finding& finding : findings_) {
      const auto found =
          finding.results(readings[frame * per_frame() + spares_ + finding.slot], frame, frames_);
      all.insert(all.end(), found.begin(), found.end());
    }
  }
  return all;
}

}  // namespace volfilt::engine
