#pragma once

#include <functional>
#include <string>
#include <vector>

#include "volfilt/detail/entry.h"
#include "volfilt/detail/filter_bank.h"
#include "volfilt/detail/spectrum.h"

// What the IBSI's filters share.
namespace volfilt {

/// How the responses to several orientations of a filter become one.
enum class Pool { Mean, Max };

}  // namespace volfilt

namespace volfilt::detail {

Kind<Pool> pool_kind();

/// Taps of odd length for the first few listed axes.
using ListedTaps = std::vector<Taps>;

/// Warns of taps along an axis of one voxel.
Separable on_listed_axes(const ListedTaps& taps, Boundary boundary, Draft& draft);

/// For some filters in a row, as they are or else pooled over the right-angle rotations of their
/// axes. Those that differ at most in their sign are computed once.
FilterBank over_rotations(const std::vector<ListedTaps>& cascade, std::optional<Pool> pool,
                          Boundary boundary, Draft& draft);

/// Adds what `add_before` adds, and then `spectral`, on a volume that the boundary rule has
/// extended by at least `margin` along the axes that count.
void add_in_frequency(Spectral spectral, Boundary boundary, std::int64_t margin, Draft& draft,
                      const std::function<void()>& add_before = {});

}  // namespace volfilt::detail
