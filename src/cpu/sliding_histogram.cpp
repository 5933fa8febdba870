#include "cpu/sliding_histogram.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/tiling.h"

namespace volfilt::cpu {
namespace {

/// The search passes this many bins at a time.
constexpr SlidingHistogram::Bin kBlock = 16;

std::int32_t block_sum(const std::int32_t* counts) {
  return std::accumulate(counts, counts + kBlock, 0);
}

/// Every shape is symmetric, and narrows away from its centre.
std::int64_t half_length(const Morphology& shape, Index3 at, int axis) {
  std::int64_t inside = -1;
  for (std::int64_t outside = shape.radius[axis] + 1; outside - inside > 1;) {
    at[axis] = (inside + outside) / 2;
    (std::abs(at.x) <= shape.half_width(at.y, at.z) ? inside : outside) = at[axis];
  }
  return inside;
}

std::vector<Lines::Line> lines_of(const Morphology& shape, int axis) {
  std::vector<Lines::Line> lines;
  Index3 face = shape.radius;
  face[axis] = 0;
  for (std::int64_t z = -face.z; z <= face.z; ++z) {
    for (std::int64_t y = -face.y; y <= face.y; ++y) {
      for (std::int64_t x = -face.x; x <= face.x; ++x) {
        Index3 first{x, y, z};
        first[axis] = -half_length(shape, first, axis);
        if (first[axis] <= 0) lines.push_back({first, 1 - 2 * first[axis]});
      }
    }
  }
  return lines;
}

std::vector<Lines::Line> lines_of(std::vector<Index3> offsets, int axis) {
  const auto order = [axis](Index3 at) {
    return std::array{at[(axis + 2) % 3], at[(axis + 1) % 3], at[axis]};
  };
  std::sort(offsets.begin(), offsets.end(),
            [&](Index3 a, Index3 b) { return order(a) < order(b); });
  std::vector<Lines::Line> lines;
  Index3 next;
  for (const Index3 offset : offsets) {
    if (lines.empty() || offset != next) lines.push_back({offset, 0});
    ++lines.back().length;
    next = offset;
    ++next[axis];
  }
  return lines;
}

}  // namespace

Lines::Lines(const detail::Rank& operation) : radius(operation.element.radius), axes{2, 1, 0} {
  for (int axis = 0; axis < 3; ++axis) {
    along[axis] = operation.footprint.empty() ? lines_of(operation.element, axis)
                                              : lines_of(operation.footprint, axis);
  }
  const auto has_fewer_lines = [&](int a, int b) { return along[a].size() < along[b].size(); };
  std::iter_swap(axes.begin(), std::min_element(axes.begin(), axes.end(), has_fewer_lines));
  std::iter_swap(axes.begin() + 1, std::min_element(axes.begin() + 1, axes.end(), has_fewer_lines));
}

TileLayout::TileLayout(const Lines& lines, const Box& its_tile, const Box& volume)
    : tile(its_tile), source(tile.grown(lines.radius).clipped_to(volume)) {
  const int axis = lines.axes[0];
  const Box grown = tile.grown(lines.radius);
  stored = source.with_range(axis, grown.begin[axis], grown.end()[axis]);
  pitch[axis] = 1;
  for (int other = 0; other < 3; ++other) {
    if (other == axis) continue;
    pitch[other] = pitch[axis];
    pitch[axis] *= stored.size[other];
  }
}

double SlidingHistogram::cost(const Lines& lines, double window_voxels, Index3 tile,
                              double bin_count) {
  constexpr double kStepCost = 900;
  constexpr double kExchangeCost = 50;
  constexpr double kListingCost = 150;
  constexpr double kBinCost = 3;
  const auto face = static_cast<double>(lines.along[lines.axes[0]].size());
  const auto side = static_cast<double>(lines.along[lines.axes[1]].size());
  const double spill = spill_cost(static_cast<std::int64_t>(bin_count * sizeof(std::int32_t)));
  // The rank moves by a whole face of voxels on a slope, and by its root in noise.
  const double bins_passed = std::pow(face, 0.75) * bin_count / window_voxels;
  return kStepCost + kExchangeCost * (1 + spill / 4) * face + kBinCost * bins_passed +
         kListingCost * (face + side) / static_cast<double>(tile[lines.axes[0]]) +
         kExchangeCost * window_voxels / static_cast<double>(tile.product());
}

const std::vector<SlidingHistogram::Bin>& SlidingHistogram::select(const TileLayout& layout,
                                                                   Bin* bins, Bin bin_count) {
  start(layout, bins, bin_count);
  choose();
  const auto [inner, middle, outer] = lines_.axes;
  const auto away_from_face = [&](int axis) { return centre_[axis] == 0 ? 1 : -1; };
  for (std::int64_t plane = 0; plane < tile_size_[outer]; ++plane) {
    if (plane > 0) slide(outer, 1, 1);
    const int direction = away_from_face(middle);
    for (std::int64_t row = 0; row < tile_size_[middle]; ++row) {
      if (row > 0) slide(middle, direction, 1);
      if (tile_size_[inner] > 1) slide(inner, away_from_face(inner), tile_size_[inner] - 1);
    }
  }
  return chosen_;
}

void SlidingHistogram::start(const TileLayout& layout, Bin* bins, Bin bin_count) {
  bins_ = bins;
  tile_size_ = layout.tile.size;
  pitch_ = layout.pitch;
  centre_ = {};
  chosen_.resize(layout.tile.voxels());

  const int inner = lines_.axes[0];
  const std::int64_t plane = pitch_[inner];
  const std::int64_t first = layout.source.begin[inner] - layout.stored.begin[inner];
  for (std::int64_t to = 0; to < layout.stored.size[inner]; ++to) {
    const std::int64_t from = std::clamp(to, first, first + layout.source.size[inner] - 1);
    if (from != to) std::copy_n(bins + from * plane, plane, bins + to * plane);
  }

  const Box grown = layout.tile.grown(lines_.radius);
  for (int axis = 0; axis < 3; ++axis) {
    clamped_[axis].resize(grown.size[axis]);
    std::int64_t step = grown.begin[axis] - layout.stored.begin[axis];
    for (std::int64_t& share : clamped_[axis]) {
      share = pitch_[axis] * std::clamp<std::int64_t>(step++, 0, layout.stored.size[axis] - 1);
    }
  }

  counts_.assign(round_up(bin_count, kBlock), 0);
  pivot_ = 0;
  below_ = 0;
  for (const Lines::Line& line : lines_.along[inner]) {
    const Bin* const start = bins + place_of(line.first);
    for (std::int64_t i = 0; i < line.length; ++i) ++counts_[start[i * plane]];
  }
}

inline std::int64_t SlidingHistogram::place_of(Index3 from_centre) const {
  const Index3 at = centre_ + lines_.radius + from_centre;
  return clamped_[0][at.x] + clamped_[1][at.y] + clamped_[2][at.z];
}

/// Only along the axis of sliding may there be several steps.
void SlidingHistogram::slide(int axis, std::int64_t direction, std::int64_t steps) {
  const std::vector<Lines::Line>& lines = lines_.along[axis];
  const std::int64_t* const shares = &clamped_[axis][centre_[axis] + lines_.radius[axis]];
  gained_.resize(lines.size());
  lost_.resize(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::int64_t first = lines[i].first[axis];
    const std::int64_t last = first + lines[i].length - 1;
    const std::int64_t across = place_of(lines[i].first) - shares[first];
    gained_[i] = static_cast<std::uint32_t>(across + shares[direction > 0 ? last + 1 : first - 1]);
    lost_[i] = static_cast<std::uint32_t>(across + shares[direction > 0 ? first : last]);
  }
  for (std::int64_t step = 0; step < steps; ++step) {
    exchange(bins_ + step * direction * pitch_[axis]);
    centre_[axis] += direction;
    choose();
  }
}

void SlidingHistogram::exchange(const Bin* bins) {
  const Bin pivot = pivot_;
  std::int32_t* const counts = counts_.data();
  std::int64_t gained_below = 0;
  std::int64_t lost_below = 0;
  for (std::size_t i = 0; i < gained_.size(); ++i) {
    const Bin gained = bins[gained_[i]];
    const Bin lost = bins[lost_[i]];
    ++counts[gained];
    --counts[lost];
    gained_below += gained < pivot ? 1 : 0;
    lost_below += lost < pivot ? 1 : 0;
  }
  below_ += gained_below - lost_below;
}

void SlidingHistogram::choose() {
  const std::int32_t* block = &counts_[pivot_];
  auto left = static_cast<std::int32_t>(rank_ - below_);
  while (left < 0) left += block_sum(block -= kBlock);
  for (std::int32_t sum = 0; (sum = block_sum(block)) <= left; block += kBlock) left -= sum;
  pivot_ = static_cast<Bin>(block - counts_.data());
  below_ = rank_ - left;

  Bin bin = pivot_;
  for (Bin i = 0; i < kBlock; ++i) {
    left -= block[i];
    bin += left >= 0 ? 1 : 0;
  }
  chosen_[centre_.x + tile_size_.x * (centre_.y + tile_size_.y * centre_.z)] = bin;
}

}  // namespace volfilt::cpu
