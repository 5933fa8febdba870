#include "engine/readings.h"

#include <algorithm>

#include "volfilt/detail/text.h"

namespace volfilt::engine {

Findings::Findings(std::vector<detail::Finding> findings, std::vector<detail::Reading> readings)
    : findings_(std::move(findings)), readings_(std::move(readings)) {
  for (std::size_t i = 0; i < readings_.size(); ++i) {
    if (readings_[i].fault == detail::Reading::Fault::None) continue;
    const bool is_series = readings_.size() > findings_.size();
    throw UnfitData(detail::text(finding_of(i).step, ": ",
                                 is_series ? "in one of the frames, " : "",
                                 finding_of(i).cause_of(readings_[i].fault)));
  }
}

std::vector<Measurement> Findings::measurements() const {
  std::vector<Measurement> all;
  all.reserve(2 * readings_.size());
  for (std::size_t i = 0; i < readings_.size(); ++i) {
    const detail::Finding& finding = finding_of(i);
    const auto frame = static_cast<std::int64_t>(i / findings_.size());
    for (std::size_t j = 0; j < finding.names.size(); ++j)
      all.push_back({finding.step, finding.names[j], frame, readings_[i].values.at(j)});
  }
  return all;
}

std::vector<std::string> Findings::warnings() const {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < readings_.size(); ++i) {
    const std::string& line = finding_of(i).warning;
    if (!line.empty() && readings_[i].values[1] != 0 &&
        std::count(lines.begin(), lines.end(), line) == 0)
      lines.push_back(line);
  }
  return lines;
}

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

Findings Readings::read() const {
  if (findings_.empty()) return {{}, {}};
  std::vector<detail::Reading> all(frames_ * per_frame());
  executor_.read(memory_.get(), all.data(), bytes());
  std::vector<detail::Reading> shown;
  shown.reserve(all.size());
  for (std::int64_t frame = 0; frame < frames_; ++frame) {
    for (const detail::Finding& finding : findings_)
      shown.push_back(all[frame * per_frame() + spares_ + finding.slot]);
  }
  return {findings_, std::move(shown)};
}

}  // namespace volfilt::engine
