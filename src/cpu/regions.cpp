#include "cpu/regions.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <unordered_map>

#include "cpu/convert.h"
#include "cpu/intensities.h"
#include "cpu/threads.h"

// One pass counts each label's voxels, and a second gathers its values side by side.
namespace volfilt::cpu {
namespace {

using detail::Counter;
using detail::Footprint;
using detail::Regions;

constexpr std::int64_t kBandsPerThread = 4;

/// From this many voxels, a region is worth sharing among threads.
constexpr Counter kLargeRegion = 1 << 19;

/// Some rows, and what they hold of each label.
struct RowBand {
  struct Share {
    Footprint footprint;
    std::size_t region;
    Counter next;  ///< The place of its next value among the region's.
  };

  std::int64_t first_row = 0;
  std::int64_t end_row = 0;
  std::unordered_map<std::int64_t, Share> shares;
};

using RunVisitor = std::function<void(std::int64_t label, Index3 first, std::int64_t count)>;

/// Visits the runs along x of each label but 0. Returns false at a voxel that is no label.
bool for_each_label_run(const ConstView& labels, Index3 size, const RowBand& band,
                        const RunVisitor& visit) {
  return visit_type(labels.type, [&](auto zero) {
    for (std::int64_t row = band.first_row; row < band.end_row; ++row) {
      const Index3 start{0, row % size.y, row / size.y};
      if (labels.data == nullptr) {
        visit(1, start, size.x);
        continue;
      }
      const auto* voxels = labels.at<decltype(zero)>(labels.box.begin + start);
      for (std::int64_t x = 0, end = 0; x < size.x; x = end) {
        const auto label = voxels[x];
        if (!detail::names_a_region(label)) return false;
        end = std::find_if(voxels + x, voxels + size.x, [=](auto next) { return next != label; }) -
              voxels;
        if (label != 0) visit(static_cast<std::int64_t>(label), {x, start.y, start.z}, end - x);
      }
    }
    return true;
  });
}

void for_each_band(std::vector<RowBand>& bands, const std::function<void(RowBand&)>& work) {
  parallel_for(static_cast<std::int64_t>(bands.size()), 1,
               [&](std::int64_t first, std::int64_t end) {
                 std::for_each(bands.begin() + first, bands.begin() + end, work);
               });
}

std::vector<RowBand> find_labels(const ConstView& labels, Index3 size) {
  const std::int64_t rows = size.y * size.z;
  const std::int64_t count = std::min(rows, kBandsPerThread * thread_count());
  std::vector<RowBand> bands;
  bands.reserve(count);
  for (std::int64_t i = 0; i < count; ++i)
    bands.push_back({rows * i / count, rows * (i + 1) / count, {}});

  std::atomic<bool> are_labels = true;
  for_each_band(bands, [&](RowBand& band) {
    const auto enter = [&](std::int64_t label, Index3 first, std::int64_t voxels) {
      band.shares[label].footprint.include(
          Footprint::of_run(first.x, first.x + voxels - 1, first.y, first.z));
    };
    if (!for_each_label_run(labels, size, band, enter)) are_labels = false;
  });
  if (!are_labels) detail::refuse_labels();
  return bands;
}

/// Also tells each share where its values go.
Regions merge(std::vector<RowBand>& bands) {
  Regions regions;
  std::unordered_map<std::int64_t, std::size_t> indices;
  for (RowBand& band : bands) {
    for (auto& [label, share] : band.shares) {
      share.region = indices.try_emplace(label, regions.size()).first->second;
      if (share.region == regions.size()) regions.push_back({label, {}, {}});
      Footprint& footprint = regions[share.region].footprint;
      share.next = footprint.voxels;
      footprint.include(share.footprint);
    }
  }
  return regions;
}

/// `starts` has the place of each region's values, and then their end.
template <class Real>
void measure_values(Real* values, const std::vector<Counter>& starts, Regions& regions) {
  const auto is_large = [&](std::size_t i) { return regions[i].footprint.voxels >= kLargeRegion; };
  parallel_for(
      static_cast<std::int64_t>(regions.size()), 1, [&](std::int64_t first, std::int64_t end) {
        for (std::int64_t i = first; i < end; ++i) {
          if (!is_large(i))
            regions[i].values = intensities_of_few(values + starts[i], values + starts[i + 1]);
        }
      });
  for (std::size_t i = 0; i < regions.size(); ++i) {
    if (is_large(i))
      regions[i].values = intensities_of_many(values + starts[i], values + starts[i + 1]);
  }
}

}  // namespace

Regions measure_regions(const ConstView& image, const ConstView& labels) {
  std::vector<RowBand> bands = find_labels(labels, image.box.size);
  Regions regions = merge(bands);
  if (regions.empty()) return regions;
  std::vector<Counter> starts = {0};
  for (const detail::Region& region : regions)
    starts.push_back(starts.back() + region.footprint.voxels);

  const VoxelType type = arithmetic_type(image.type, image.type);
  const Conversion convert(image.type, type);
  visit_real_type(type, [&](auto zero) {
    using Real = decltype(zero);
    const std::unique_ptr<Real[]> memory(new Real[starts.back()]);  // A vector would clear it.
    Real* const values = memory.get();
    for_each_band(bands, [&](RowBand& band) {
      for_each_label_run(labels, image.box.size, band,
                         [&](std::int64_t label, Index3 first, std::int64_t count) {
                           RowBand::Share& share = band.shares.at(label);
                           convert(image.address_of(image.box.begin + first),
                                   values + starts[share.region] + share.next, count);
                           share.next += count;
                         });
    });
    measure_values(values, starts, regions);
  });
  return regions;
}

}  // namespace volfilt::cpu
