// A segmentation has a frame for each segment at each level, and leaves out those that are empty.

#include <cmath>
#include <set>
#include <utility>

#include "io/import/pixels.h"
#include "io/import/plane_source.h"
#include "io/import/readers.h"
#include "volfilt/detail/text.h"

namespace volfilt::io::import {
namespace {

using detail::text;

/// Puts empty levels where the gaps call for them.
std::vector<Level> with_gaps(std::vector<Level> levels) {
  constexpr double kMaxLevels = 1 << 16;
  const Vector3 normal = normal_of(levels[0][0]);
  std::vector<double> gaps;
  for (std::size_t i = 1; i < levels.size(); ++i)
    gaps.push_back(dot(minus(levels[i][0].position.value_or(Vector3{}),
                             levels[i - 1][0].position.value_or(Vector3{})),
                       normal));
  if (gaps.empty()) return levels;
  const double declared = levels[0][0].between;
  const auto divides = [&](double gap) {
    return gap > declared / 2 && std::abs(std::remainder(gap, declared)) < declared / 4;
  };
  const double step = declared > 0 && std::all_of(gaps.begin(), gaps.end(), divides)
                          ? declared
                          : *std::min_element(gaps.begin(), gaps.end());

  std::vector<Level> all = {std::move(levels[0])};
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    const double count = static_cast<double>(all.size()) + std::round(gaps[i] / step);
    if (!(count <= kMaxLevels)) throw Error("its frames span more slices than the limit of 65536");
    all.resize(static_cast<std::size_t>(count));
    all.back() = std::move(levels[i + 1]);
  }
  return all;
}

bool overlap(const Level& level, PixelReader& reader) {
  if (level.size() < 2) return false;
  std::vector<char> taken(level[0].columns * level[0].rows);
  char clashes = 0;
  for (const Slice& slice : level) {
    const char* inside = reader.pixels_of(slice);
    for (std::size_t i = 0; i < taken.size(); ++i) {
      clashes = static_cast<char>(clashes | (taken[i] & inside[i]));
      taken[i] = static_cast<char>(taken[i] | inside[i]);
    }
  }
  return clashes != 0;
}

class SegmentVoxels final : public PlaneSource {
 public:
  /// Each of `segments` gets a frame with its own values. With none, each gets its number as label.
  SegmentVoxels(std::vector<Level> levels, std::vector<int> segments, PixelReader reader,
                const VolumeInfo& info)
      : PlaneSource(info),
        levels_(std::move(levels)),
        segments_(std::move(segments)),
        reader_(std::move(reader)),
        type_(info.stored_type) {}

 private:
  const char* plane(std::int64_t number) override {
    plane_.assign(bytes_each(), 0);
    for (const Slice& slice : levels_[number % levels_.size()]) {
      if (segments_.empty()) {
        type_ == VoxelType::UInt8 ? paint<std::uint8_t>(slice) : paint<std::uint16_t>(slice);
      } else if (slice.segment == segments_[number / levels_.size()]) {
        return reader_.pixels_of(slice);
      }
    }
    return plane_.data();
  }

  template <class Label>
  void paint(const Slice& slice) {
    const char* inside = reader_.pixels_of(slice);
    auto* labels = reinterpret_cast<Label*>(plane_.data());
    for (std::int64_t i = 0; i < slice.columns * slice.rows; ++i)
      labels[i] = inside[i] != 0 ? slice.segment : labels[i];
  }

  std::vector<Level> levels_;
  std::vector<int> segments_;
  PixelReader reader_;
  VoxelType type_;
  std::vector<char> plane_;
};

}  // namespace

void read_segmentation(std::vector<Level> levels, StoredVolume& volume) {
  std::set<int> segments;
  for (const Level& level : levels) {
    std::set<int> here;
    for (const Slice& slice : level) {
      if (!here.insert(slice.segment).second)
        throw Error(
            text("unsupported: segment ", slice.segment, " has two frames at one position"));
    }
    segments.merge(here);
  }
  levels = with_gaps(std::move(levels));
  place_levels(levels, volume);

  PixelReader reader;
  const Slice& first = levels[0][0];
  const bool is_labelled = first.is_binary && segments.count(0) == 0 &&
                           std::none_of(levels.begin(), levels.end(),
                                        [&](const Level& level) { return overlap(level, reader); });
  VolumeInfo& info = volume.info;
  info.stored_type = is_labelled && *segments.rbegin() > UINT8_MAX ? VoxelType::UInt16 : first.type;
  info.holds_labels = first.is_binary || first.is_label_map;
  if (is_labelled) segments.clear();
  if (segments.size() > 1) {
    info.frames = static_cast<std::int64_t>(segments.size());
    info.dimensions = 4;
    // An empty segment has no frame, so a frame's place need not tell its segment.
    std::string numbers;
    for (const int number : segments) numbers += text(numbers.empty() ? "" : ", ", number);
    volume.warnings.push_back(
        text("its ", info.frames, " segments ", first.is_binary ? "overlap" : "are fractions",
             ", so each is a frame, in the order of their numbers: ", numbers));
  }
  volume.voxels = std::make_unique<SegmentVoxels>(
      std::move(levels), std::vector(segments.begin(), segments.end()), std::move(reader), info);
}

}  // namespace volfilt::io::import
