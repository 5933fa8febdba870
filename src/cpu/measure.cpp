#include <limits>
#include <mutex>
#include <numeric>
#include <vector>

#include "cpu/convert.h"
#include "cpu/filters.h"
#include "cpu/gradient.h"
#include "cpu/moments.h"
#include "cpu/threads.h"
#include "cpu/tiling.h"
#include "volfilt/detail/otsu.h"
#include "volfilt/detail/radix_selection.h"

namespace volfilt::cpu {
namespace {

using detail::Counter;
using detail::Moments;
using detail::Scan;
using detail::Selection;

/// Row by row, so that no bit depends on the pitches.
Moments moments_of_band(const ConstView& band, const ConstView& mask) {
  constexpr std::int64_t kBatch = 2048;
  const Conversion load(band.type, VoxelType::Float64);
  std::array<double, kBatch> values;
  Moments moments;
  Stretches{band.box, band.box.size.x, 0, band.box.voxels()}.for_each(
      kBatch, [&](Index3 at, std::int64_t count) {
        load(band.address_of(at), values.data(), count);
        if (mask.data != nullptr) {
          const auto* const inside = mask.at<std::uint8_t>(at);
          for (std::int64_t x = 0; x < count; ++x)
            values[x] = inside[x] != 0 ? values[x] : std::numeric_limits<double>::quiet_NaN();
        }
        moments.include(moments_of_run(values.data(), count));
      });
  return moments;
}

void scan_moments(const Box& volume, const ConstView& slab, const ConstView& mask, Moments* cells) {
  constexpr std::int64_t kTaskVoxels = 1 << 14;
  const detail::Bands bands(volume.size);
  cells += (slab.box.begin.z - volume.begin.z) * bands.per_slice;
  const std::int64_t grain = divide_up(kTaskVoxels, bands.rows * volume.size.x);
  parallel_for(slab.box.size.z * bands.per_slice, grain, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) {
      const Box band{
          slab.box.begin + Index3{0, i % bands.per_slice * bands.rows, i / bands.per_slice},
          {volume.size.x, bands.rows, 1}};
      cells[i] = moments_of_band(slab.cropped(band.clipped_to(slab.box)), mask);
    }
  });
}

Moments merged(const Moments* cells, Index3 size) {
  Moments total;
  const std::int64_t count = detail::Bands(size).per_slice * size.z;
  for (std::int64_t i = 0; i < count; ++i) total.include(cells[i]);
  return total;
}

/// Counts these bins, in `Copies` cells for each. Backgrounds, and the voxels that a later digit
/// leaves out, come in runs, which are counted at once.
template <std::int64_t Copies>
void add_to_copies(const int* bins, std::int64_t count, Counter* cells) {
  constexpr int kRun = 16;
  for (; count >= kRun; count -= kRun, bins += kRun) {
    int differences = 0;
#pragma GCC unroll 1
    for (int i = 0; i < kRun; ++i) differences |= bins[i] ^ bins[0];
    if (differences == 0) {
      cells[bins[0] * Copies] += kRun;
    } else {
      for (int i = 0; i < kRun; ++i) ++cells[bins[i] * Copies + i % Copies];
    }
  }
  for (int i = 0; i < count; ++i) ++cells[bins[i] * Copies + i % Copies];
}

/// Adds each voxel that is present to `totals[bin_of(value)]`, unless that bin is `bins`.
/// `bin_of` also sees the voxels that are absent.
template <class T, class BinOf>
void count_bins(const ConstView& slab, const ConstView& mask, std::int64_t bins, Counter* totals,
                const BinOf& bin_of) {
  // The bins of a batch are found first, in vectors, and only the counting goes voxel by voxel.
  constexpr std::int64_t kBatch = 1024;
  const auto for_each_batch = [&](std::int64_t first, std::int64_t end, const auto& add) {
    std::array<int, kBatch> found;
    Stretches{slab.box, slab.box.size.x, first, end}.for_each(
        kBatch, [&](Index3 at, std::int64_t count) {
          const T* const values = slab.at<T>(at);
          const auto* const inside = mask.data != nullptr ? mask.at<std::uint8_t>(at) : nullptr;
          const BinOf local = bin_of;  // No store can change a copy.
          const auto none = static_cast<int>(bins);
          for (std::int64_t x = 0; x < count; ++x) {
            const T value = values[x];
            const int bin = local(value);
            found[x] = std::isnan(value) ? none : bin;
          }
          for (std::int64_t x = 0; x < count && inside != nullptr; ++x)
            found[x] = inside[x] != 0 ? found[x] : none;
          add(found.data(), count);
        });
  };
  // A task clears and merges counts of its own, which takes some voxels for each bin to repay.
  constexpr std::int64_t kTaskVoxelsPerBin = 16;
  constexpr std::int64_t kTasksPerThread = 4;
  const std::int64_t voxels = slab.box.voxels();
  if (voxels <= kTaskVoxelsPerBin / 2 * bins) {
    return for_each_batch(0, voxels, [&](const int* found, std::int64_t count) {
      for (std::int64_t x = 0; x < count; ++x) {
        if (found[x] < bins) ++totals[found[x]];
      }
    });
  }

  // Neighbours often share a bin, so they take turns among copies and do not wait for each other.
  constexpr std::int64_t kCopies = 4;
  constexpr std::int64_t kMostBinsToCopy = 1 << 14;
  const std::int64_t copies = bins <= kMostBinsToCopy ? kCopies : 1;
  const std::int64_t grain =
      std::max(kTaskVoxelsPerBin * bins, voxels / kTasksPerThread / thread_count());
  std::mutex mutex;
  parallel_for(voxels, grain, [&](std::int64_t first, std::int64_t end) {
    std::vector<Counter> counts((bins + 1) * copies);
    for_each_batch(first, end, [&](const int* found, std::int64_t count) {
      (copies == 1 ? add_to_copies<1> : add_to_copies<kCopies>)(found, count, counts.data());
    });
    const std::lock_guard lock(mutex);
    for (std::int64_t bin = 0; bin < bins; ++bin)
      totals[bin] =
          std::accumulate(&counts[bin * copies], &counts[(bin + 1) * copies], totals[bin]);
  });
}

template <class T>
void scan_digit(const Scan& scan, const ConstView& slab, const ConstView& mask) {
  using Key = typename detail::Keys<T>::Key;
  constexpr int kBins = Selection::kRanks * detail::kDigitValues;
  auto& selection = *static_cast<Selection*>(scan.cells);
  const detail::Digit digit(scan.type, scan.digit);
  const auto count = [&](const auto& bin_of) {
    count_bins<T>(slab, mask, kBins, &selection.counts[0][0], bin_of);
  };
  const auto digit_of = [digit](Key key) {
    return static_cast<int>(key >> digit.shift & digit.mask);
  };
  if (scan.digit == 0) return count([=](T value) { return digit_of(detail::Keys<T>::of(value)); });

  std::array<Key, Selection::kRanks> prefixes{};
  std::copy_n(selection.prefixes, prefixes.size(), prefixes.begin());
  count([=, known = static_cast<Key>(digit.known)](T value) {
    const Key key = detail::Keys<T>::of(value);
    int bin = kBins;
    for (int row = Selection::kRanks - 1; row >= 0; --row)
      bin = (key & known) == prefixes[row] ? row * detail::kDigitValues + digit_of(key) : bin;
    return bin;
  });
}

void conclude_digit(const Scan& scan) {
  auto& selection = *static_cast<Selection*>(scan.cells);
  if (scan.digit == 0) {
    const Counter* const counts = selection.counts[0];
    selection.aim(std::accumulate(counts, counts + detail::kDigitValues, Counter{0}),
                  scan.percentiles);
  }
  // Backwards, because a rank finds its row by the prefixes before it.
  for (int i = Selection::kRanks - 1; i >= 0 && selection.voxels > 0; --i) {
    const Counter* const counts = selection.counts[selection.row_of(i)];
    std::uint64_t value = 0;
    while (selection.ranks[i] >= counts[value]) selection.ranks[i] -= counts[value++];
    selection.prefixes[i] |= value << detail::Digit(scan.type, scan.digit).shift;
  }
  std::memset(selection.counts, 0, sizeof(selection.counts));
  *scan.reading =
      visit_type(scan.type, [&](auto zero) { return selection.reading<decltype(zero)>(); });
}

template <class T>
void scan_ranks(const Scan& scan, const ConstView& volume, const ConstView& mask) {
  std::array<typename detail::Keys<T>::Key, Scan::kMostRanked> keys;
  auto end = keys.begin();
  Stretches{volume.box, volume.box.size.x, 0, volume.box.voxels()}.for_each(
      [&](Index3 at, std::int64_t count) {
        const T* const values = volume.at<T>(at);
        const auto* const inside = mask.data != nullptr ? mask.at<std::uint8_t>(at) : nullptr;
        for (std::int64_t x = 0; x < count; ++x) {
          if (!std::isnan(values[x]) && (inside == nullptr || inside[x] != 0))
            *end++ = detail::Keys<T>::of(values[x]);
        }
      });
  detail::Ranks wanted{};
  wanted.aim(end - keys.begin(), scan.percentiles);
  auto unsettled = keys.begin();  // A wanted key that lies before it is in its place.
  for (int i = 0; i < wanted.kRanks && wanted.voxels > 0; ++i) {
    const auto place = keys.begin() + wanted.ranks[i];
    if (place == unsettled) std::iter_swap(place, std::min_element(place, end));
    if (place > unsettled) std::nth_element(unsettled, place, end);
    unsettled = std::max(unsettled, place + 1);
    wanted.prefixes[i] = *place;
  }
  *scan.reading = wanted.reading<T>();
}

template <class T>
void scan_bins(const Scan& scan, const ConstView& slab, const ConstView& mask) {
  detail::visit_otsu_type<T>(scan, [&](auto zero) {
    using Real = decltype(zero);
    const detail::Histogram<Real> histogram(*scan.moments, scan.whole_bins);
    if (histogram.bins == 0) return;
    count_bins<T>(slab, mask, histogram.bins, detail::OtsuCells(scan).counts, [histogram](T voxel) {
      const auto value = static_cast<Real>(voxel);
      const bool has_bin = value >= histogram.least && value <= histogram.greatest;
      return has_bin ? histogram.bin_of(value) : static_cast<int>(histogram.bins);
    });
  });
}

template <class Real>
detail::Reading otsu_threshold(const Scan& scan) {
  const detail::Histogram<Real> histogram(*scan.moments, scan.whole_bins);
  if (histogram.bins == 0) return {{0, 1}, histogram.fault};
  const detail::OtsuCells cells(scan);
  cells.sum_from(0, histogram);
  cells.sum_from(1, histogram);
  int best = 0;
  Real highest = 0;
  for (int bin = 0; bin + 1 < histogram.bins; ++bin) {
    if (!(cells.variance<Real>(bin) > highest)) continue;
    best = bin;
    highest = cells.variance<Real>(bin);
  }
  return {{histogram.centre(best), 0}};
}

void scan_wholeness(const ConstView& slab, detail::Reading& reading) {
  std::atomic<bool> found = false;
  visit_real_type(slab.type, [&](auto zero) {
    using T = decltype(zero);
    for_each_run(slab.box, [&](Index3 first, std::int64_t count) {
      if (!std::all_of(slab.at<T>(first), slab.at<T>(first) + count, detail::is_label<T>))
        found = true;
    });
  });
  if (found) reading.fault = detail::Reading::Fault::NotWhole;
}

}  // namespace

void scan(const Scan& scan, const ConstView& slab, const ConstView& mask) {
  if (scan.kind == Scan::Kind::Wholeness) return scan_wholeness(slab, *scan.reading);
  if (scan.kind == Scan::Kind::Gradient) return scan_gradient(scan, slab);
  if (scan.kind == Scan::Kind::Moments)
    return scan_moments(scan.volume, slab, mask, static_cast<Moments*>(scan.cells));
  visit_type(slab.type, [&](auto zero) {
    using T = decltype(zero);
    (scan.kind == Scan::Kind::Digit   ? scan_digit<T>
     : scan.kind == Scan::Kind::Ranks ? scan_ranks<T>
                                      : scan_bins<T>)(scan, slab, mask);
  });
}

void conclude(const Scan& scan) {
  if (scan.kind == Scan::Kind::Moments) {
    *scan.moments = merged(static_cast<const Moments*>(scan.cells), scan.volume.size);
    *scan.reading = scan.moments->reading(scan.statistic, scan.type);
  } else if (scan.kind == Scan::Kind::Digit) {
    conclude_digit(scan);
  } else if (scan.kind == Scan::Kind::Gradient) {
    conclude_gradient(scan);
  } else {
    detail::visit_otsu_type(
        scan, [&](auto zero) { *scan.reading = otsu_threshold<decltype(zero)>(scan); });
  }
}

Moments moments_of(const ConstView& volume) {
  std::vector<Moments> cells(detail::Bands(volume.box.size).per_slice * volume.box.size.z);
  scan_moments(volume.box, volume, {}, cells.data());
  return merged(cells.data(), volume.box.size);
}

}  // namespace volfilt::cpu
