#include "cpu/intensities.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "cpu/threads.h"

namespace volfilt::cpu {
namespace {

using detail::Counter;
using detail::Intensities;

constexpr std::int64_t kGrain = 1 << 16;

/// Each task adds its values, NaN aside, to a copy of `blank`. These are merged in any order.
template <class Real, class Part, class Add, class Merge>
Part reduce(const Real* first, const Real* end, const Part& blank, Add add, Merge merge) {
  Part all = blank;
  std::mutex mutex;
  parallel_for(end - first, kGrain, [&](std::int64_t from, std::int64_t to) {
    Part own = blank;
    for (const Real* value = first + from; value != first + to; ++value) {
      if (!std::isnan(*value)) add(own, *value);
    }
    const std::lock_guard lock(mutex);
    merge(all, own);
  });
  return all;
}

template <class Real>
struct LowerMiddle {
  Real value = 0;
  Counter count = 0;      ///< Of all the values.
  bool is_upper = false;  ///< Whether the upper middle one equals it.
};

/// A radix selection.
template <class Real>
LowerMiddle<Real> lower_middle(const Real* first, const Real* end) {
  using Keys = detail::Keys<Real>;
  using Counts = std::array<Counter, detail::kDigitValues>;
  constexpr VoxelType kType = voxel_type_of<Real>();
  LowerMiddle<Real> result;
  std::uint64_t prefix = 0;
  Counter rank = 0;
  for (int number = 0; number < detail::digits_of(kType); ++number) {
    const detail::Digit digit(kType, number);
    const Counts counts = reduce(
        first, end, Counts{},
        [digit, prefix](Counts& own, Real value) {
          const std::uint64_t key = Keys::of(value);
          if ((key & digit.known) == prefix) ++own[(key >> digit.shift) & digit.mask];
        },
        [](Counts& all, const Counts& own) {
          for (std::size_t i = 0; i < all.size(); ++i) all[i] += own[i];
        });
    if (number == 0) {
      result.count = std::accumulate(counts.begin(), counts.end(), Counter{0});
      if (result.count == 0) return result;
      rank = (result.count - 1) / 2;
    }
    std::uint64_t bin = 0;
    while (rank >= counts[bin]) rank -= counts[bin++];
    prefix |= bin << digit.shift;
    result.is_upper = result.count % 2 == 1 || rank + 1 < counts[bin];
  }
  result.value = Keys::value_of(static_cast<typename Keys::Key>(prefix));
  return result;
}

}  // namespace

template <class Real>
Intensities intensities_of_few(Real* first, Real* end) {
  Intensities result{};
  end = std::remove_if(first, end, [](Real value) { return std::isnan(value); });
  if (first == end) return result;
  result.count = end - first;
  Real* const upper = first + result.count / 2;
  std::nth_element(first, upper, end);
  result.middle[0] = result.count % 2 == 1 ? *upper : *std::max_element(first, upper);
  result.middle[1] = *upper;
  result.least = *std::min_element(first, upper + 1);
  result.greatest = *std::max_element(upper, end);
  result.choose_scale();
  if (result.has_sums()) std::for_each(first, end, [&](Real value) { result.add(value); });
  return result;
}

template <class Real>
Intensities intensities_of_many(const Real* first, const Real* end) {
  using Keys = detail::Keys<Real>;
  using Key = typename Keys::Key;
  Intensities result{};
  const LowerMiddle<Real> middle = lower_middle(first, end);
  if (middle.count == 0) return result;

  struct Extremes {
    Key least = Keys::kAll;
    Key greatest = 0;
    Key gap = Keys::kAll;  ///< The keys between the middle and the next. Those below wrap round.

    void include(const Extremes& other) {
      *this = {std::min(least, other.least), std::max(greatest, other.greatest),
               std::min(gap, other.gap)};
    }
  };
  const Key after = Keys::of(middle.value) + 1;
  const Extremes found = reduce(
      first, end, Extremes{},
      [after](Extremes& own, Real value) {
        const Key key = Keys::of(value);
        own.include({key, key, key - after});
      },
      [](Extremes& all, const Extremes& own) { all.include(own); });
  result.count = middle.count;
  result.least = Keys::value_of(found.least);
  result.greatest = Keys::value_of(found.greatest);
  result.middle[0] = middle.value;
  result.middle[1] = middle.is_upper ? middle.value : Keys::value_of(after + found.gap);
  result.choose_scale();
  if (!result.has_sums()) return result;
  return reduce(
      first, end, result, [](Intensities& own, Real value) { own.add(value); },
      [](Intensities& all, const Intensities& own) {
        for (int i = 0; i < detail::FixedSum::kLimbs; ++i) {
          all.offsets.limbs[i] += own.offsets.limbs[i];
          all.squares.limbs[i] += own.squares.limbs[i];
        }
      });
}

template Intensities intensities_of_few(float*, float*);
template Intensities intensities_of_few(double*, double*);
template Intensities intensities_of_many(const float*, const float*);
template Intensities intensities_of_many(const double*, const double*);

}  // namespace volfilt::cpu
