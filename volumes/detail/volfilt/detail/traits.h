#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "volfilt/detail/reading.h"
#include "volfilt/operations/common.h"

// What the engine and the front ends need to know of an operation. None of it has a default.
namespace volfilt::detail {

/// What it does to values.
enum class Values {
  Keeps,        ///< Makes no new one, so the type and the meaning stay.
  Limits,       ///< The same, but for constants that the type holds.
  Maps,         ///< Changes each by itself, into a real number.
  Mixes,        ///< Makes real numbers from several.
  MakesMask,    ///< Of uint8.
  MakesLabels,  ///< Of `Types::gives`.
  Converts,     ///< To `Types::gives`.
  Measures,     ///< Has no output. The next operation reads its input.
};

/// The types that its kernels load and store.
struct Types {
  enum class Takes {
    Real,      ///< `arithmetic_type`
    Narrower,  ///< The same, or where that is float32 any narrower type, in and out.
    Exact,     ///< Any, among whose values it selects.
    Any,
    AnyButHalf,
    One,  ///< `one`
  };

  Takes takes;
  std::optional<VoxelType> gives;  ///< Unset, what it takes.
  VoxelType one = {};

  static constexpr Types real() { return {Takes::Real, {}}; }
  static constexpr Types narrower() { return {Takes::Narrower, {}}; }
  static constexpr Types any_but_half() { return {Takes::AnyButHalf, {}}; }
  static constexpr Types exact() { return {Takes::Exact, {}}; }
  static constexpr Types any(std::optional<VoxelType> gives = {}) { return {Takes::Any, gives}; }
  static constexpr Types only(VoxelType type, std::optional<VoxelType> gives = {}) {
    return {Takes::One, gives, type};
  }
};

/// What becomes of a NaN in its input.
enum class Nan {
  Stays,
  Thins,    ///< Some go, and none spreads.
  Ignored,  ///< It stays, but an infinity spreads.
  SpreadsNearby,
  SpreadsEverywhere,
};

/// For each voxel that it makes, in float32.
struct Effort {
  double passes = 0;       ///< Each reads and writes a volume once.
  double fmas = 0;         ///< Or other work of the same time.
  double square_fmas = 0;  ///< In a dense kernel that is square in x and y, with a side of up to 9.
  double ffts = 0;         ///< Convolutions by FFT, with a kernel of this size:
  Index3 fft_kernel = {};

  /// Of one recursive Gaussian along one axis.
  static constexpr Effort recursion() { return {1.5, 48}; }
};

constexpr Effort operator+(const Effort& a, const Effort& b) {
  return {a.passes + b.passes, a.fmas + b.fmas, a.square_fmas + b.square_fmas, a.ffts + b.ffts,
          a.ffts > 0 ? a.fft_kernel : b.fft_kernel};
}

constexpr Effort operator*(double times, const Effort& effort) {
  return {times * effort.passes, times * effort.fmas, times * effort.square_fmas,
          times * effort.ffts, effort.fft_kernel};
}

constexpr double window_voxels(Index3 radius) {
  return static_cast<double>((radius + radius + Index3{1, 1, 1}).product());
}

/// A volume can be cut along the axes that `Reach::whole` does not name. This says why not others.
struct Cut {
  const char* why_not;  ///< It completes "it needs the whole volume, because".

  static constexpr Cut anywhere() { return {""}; }
  static constexpr Cut not_through_a_recursion() {
    return {"a recursive Gaussian carries each voxel along its whole line"};
  }
};

/// The values that it is meant for.
struct Expects {
  enum class Kind { Anything, GreyValues, Intensities, Counts };

  Kind kind;
  double least_peak;  ///< Counts below this are lost.

  static constexpr Expects anything() { return {Kind::Anything, 0}; }
  static constexpr Expects grey_values() { return {Kind::GreyValues, 0}; }
  static constexpr Expects intensities() { return {Kind::Intensities, 0}; }
  static constexpr Expects counts(double least_peak) { return {Kind::Counts, least_peak}; }
};

/// The grid of an output that is not on its input's. Its indices start at 0.
struct NewGrid {
  Index3 size;
  AffineMap to_input;
  bool reads_afar;  ///< Whether a slab of the output may need more than a slab of the input.
  std::function<Box(const Box& region)> source_of;  ///< What a region reads. Never empty.
  bool along_axes;  ///< Whether that depends, along each axis, only on the region's range along it.
};

/// A reading that an operation leaves beside its output.
struct Finding {
  int slot;
  std::string step;
  std::vector<std::string> names;  ///< Of the reading's first values, which a report shows.
  std::function<std::string(Reading::Fault)> cause_of;
  std::string warning = {};  ///< A line about "it", the input, for when the second value is not 0.
};

struct Traits {
  Traits(Values its_values, Types its_types, Nan its_nan, Effort its_effort, Cut its_cut,
         Expects its_expects)
      : values(its_values),
        types(its_types),
        nan(its_nan),
        effort(its_effort),
        cut(its_cut),
        expects(its_expects) {}

  Traits reading(const SideVolume* side) && {
    if (side != nullptr) sides.push_back(side->view);
    return std::move(*this);
  }

  Traits onto(NewGrid new_grid) && {
    grid = std::move(new_grid);
    return std::move(*this);
  }

  Values values;
  Types types;
  Nan nan;
  Effort effort;
  Cut cut;
  Expects expects;

  std::vector<ConstView> sides;
  std::optional<NewGrid> grid;
  std::vector<ConstView> side_outputs;
  std::optional<Finding> finding;
};

}  // namespace volfilt::detail
