#include "ties.h"

#include <itkMultiThreaderBase.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <vector>

#include "volfilt/detail/sampler.h"
#include "volfilt/itk/detail/translate.h"

namespace volfilt::factory {
namespace {

using detail::Bend;
using detail::kTie;

/// In pixels. ITK's position and ours are the same if they are closer than the first, and then
/// they can fall on two sides only of a tie that is closer than the second.
constexpr double kSame = 0x1p-27;
constexpr double kNear = 0x1p-25;

bool is_same(double a, double b) {
  return std::abs(a - b) < kSame;
}

/// What a position along one axis of the input reads. A choice never falls as the position grows.
struct Axis {
  std::int64_t first;  ///< ITK's index of our pixel 0.
  std::int64_t size;
  bool nearest;

  std::int64_t our_choice(double position) const {
    const double from_face = position + 0.5 + kTie;
    if (!(from_face >= 0)) return -1;
    if (from_face >= static_cast<double>(size)) return size;
    return nearest ? static_cast<std::int64_t>(from_face) : 0;
  }

  std::int64_t itks_choice(double index) const {
    if (!(index >= static_cast<double>(first) - 0.5)) return -1;
    if (index >= static_cast<double>(first + size) - 0.5) return size;
    return nearest ? itk::Math::RoundHalfIntegerUp<std::int64_t>(index) - first : 0;
  }

  bool agrees(double position, double index) const {
    return is_same(position + static_cast<double>(first), index) &&
           our_choice(position) == itks_choice(index);
  }

  bool is_near_tie(double position) const {
    return our_choice(position - kNear) != our_choice(position + kNear);
  }
};

/// One axis of the positions along a row of the output, under a linear transform.
struct Line {
  Axis axis;
  double start;
  double step;
  double itks_start;
  double itks_end;
  double length;

  double ours(std::int64_t x) const { return start + step * static_cast<double>(x); }

  /// As `ResampleImageFilter::LinearThreadedGenerateData` rounds it.
  double itks(std::int64_t x) const {
    return itks_start + static_cast<double>(x) / length * (itks_end - itks_start);
  }

  bool repeats(const Line& other) const {
    return start == other.start && itks_start == other.itks_start && itks_end == other.itks_end;
  }

  /// Steps through the positions' fractions as integers that wrap, at about a cycle for each.
  bool passes_near_half(std::int64_t first, std::int64_t last) const {
    const auto fraction = [](double value) {
      return static_cast<std::uint64_t>((value - std::floor(value)) * 0x1p63) * 2;
    };
    const std::uint64_t stride = fraction(step);
    const std::uint64_t width = fraction(2 * kNear);
    std::uint64_t at = fraction(ours(first) + 0.5 + kNear);
    for (std::int64_t x = first; x <= last; ++x, at += stride) {
      if (at < width) return true;
    }
    return false;
  }

  /// Both run one way, so a stretch that ends with the choice that it began with has no other.
  bool agrees(std::int64_t first, std::int64_t last) const {
    if (!axis.agrees(ours(first), itks(first)) || !axis.agrees(ours(last), itks(last)))
      return false;
    if (last - first < 2 || axis.our_choice(ours(first)) == axis.our_choice(ours(last)))
      return true;
    if (axis.nearest && !passes_near_half(first, last)) return true;
    const std::int64_t middle = (first + last) / 2;
    return agrees(first, middle) && agrees(middle, last);
  }
};

/// Reads the field where ITK keeps it.
Bend bend_of(const detail::Route::Displacement& displacement) {
  const ConstView samples = displacement.field.samples.view.moved_to({});
  const Index3 size = displacement.field.size();
  const auto component = [&](int i) { return samples.address_of({i, 0, 0}); };
  Bend bend{{{component(0), component(1), component(2)},
             samples.type == VoxelType::Float64,
             {3, samples.row_pitch, samples.slice_pitch},
             0,
             detail::point_at(size - Index3{1, 1, 1})},
            displacement.to_field,
            displacement.to_next,
            displacement.to_offset,
            {},
            {}};
  for (int axis = 0; axis < 3; ++axis) {
    bend.low[axis] = -0.5 - kTie;
    bend.high[axis] = static_cast<double>(size[axis]) - 0.5 - kTie;
  }
  return bend;
}

bool is_near_face(const Bend& bend, const PerAxis& point) {
  const PerAxis index = bend.to_field(point);
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(index[axis] - bend.low[axis]) < kNear ||
        std::abs(index[axis] - bend.high[axis]) < kNear) {
      return true;
    }
  }
  return false;
}

class Comparison {
 public:
  Comparison(const detail::Resampling& ours, const ItkPositions& itks)
      : itks_(itks),
        straight_(ours.route.straight()),
        output_(detail::box_of(itks.output.GetLargestPossibleRegion())),
        region_(detail::box_of(itks.output.GetRequestedRegion())) {
    region_.begin = region_.begin - output_.begin;
    const Box input = detail::box_of(itks.input.GetLargestPossibleRegion());
    const bool nearest = ours.interpolation == Interpolation::Nearest;
    for (int i = 0; i < 3; ++i) axes_[i] = {input.begin[i], input.size[i], nearest};
    for (const auto& each : ours.route.displacements()) bends_.push_back(bend_of(each));
  }

  std::int64_t slices() const { return region_.size.z; }

  bool agrees(std::int64_t slice) const {
    const std::int64_t z = region_.begin.z + slice;
    return bends_.empty() ? lines_agree(z) : pixels_agree(z);
  }

 private:
  itk::ContinuousIndex<double, 3> itks_position(Index3 pixel) const {
    const Index3 index = output_.begin + pixel;
    itk::Point<double, 3> point;
    itks_.output.TransformIndexToPhysicalPoint({{index.x, index.y, index.z}}, point);
    return itks_.input.TransformPhysicalPointToContinuousIndex<double>(
        itks_.transform.TransformPoint(point));
  }

  bool lines_agree(std::int64_t z) const {
    const auto length = static_cast<double>(output_.size.x);
    std::array<Line, 3> before{};
    for (std::int64_t y = region_.begin.y; y < region_.end().y; ++y) {
      const PerAxis ours = straight_(detail::point_at({0, y, z}));
      const auto start = itks_position({0, y, z});
      const auto end = itks_position({output_.size.x, y, z});
      for (int i = 0; i < 3; ++i) {
        const Line line{axes_[i], ours[i], straight_.rows[i][0], start[i], end[i], length};
        if (y > region_.begin.y && line.repeats(before[i])) continue;
        if (!line.agrees(region_.begin.x, region_.end().x - 1)) return false;
        before[i] = line;
      }
    }
    return true;
  }

  /// A field can put a tie anywhere. ITK's transform is slow, and is asked only about those.
  bool pixels_agree(std::int64_t z) const {
    const Bend& first = bends_[0];
    const bool on_its_grid = first.field.is_double && first.has_voxels_at(region_);
    for (std::int64_t y = region_.begin.y; y < region_.end().y; ++y) {
      for (std::int64_t x = region_.begin.x; x < region_.end().x; ++x) {
        PerAxis point = detail::point_at({x, y, z});
        if (on_its_grid)
          point = first.moved(point, first.field.at<double>(first.field.offset_of({x, y, z})));
        bool near_tie = false;
        for (std::size_t i = on_its_grid ? 1 : 0; i < bends_.size(); ++i) {
          near_tie = near_tie || is_near_face(bends_[i], point);
          point = bends_[i](point);
        }
        for (int i = 0; i < 3; ++i) near_tie = near_tie || axes_[i].is_near_tie(point[i]);
        if (!near_tie) continue;
        const auto index = itks_position({x, y, z});
        for (int i = 0; i < 3; ++i) {
          if (!axes_[i].agrees(point[i], index[i])) return false;
        }
      }
    }
    return true;
  }

  ItkPositions itks_;
  AffineMap straight_;
  Box output_;
  Box region_;  ///< Counted from the output's first pixel.
  std::array<Axis, 3> axes_{};
  std::vector<Bend> bends_;
};

}  // namespace

void check_ties(const detail::Resampling& ours, const ItkPositions& itks,
                itk::ProcessObject& filter) {
  const Comparison comparison(ours, itks);
  std::atomic<bool> differs = false;
  const auto compare = [&](itk::SizeValueType slice) {
    if (!differs && !comparison.agrees(static_cast<std::int64_t>(slice))) differs = true;
  };
  itk::MultiThreaderBase& threads = *filter.GetMultiThreader();
  threads.SetNumberOfWorkUnits(filter.GetNumberOfWorkUnits());
  threads.ParallelizeArray(0, comparison.slices(), compare, nullptr);
  if (differs) throw detail::Inexpressible("ITK's rounding decides a position or a tie otherwise");
}

}  // namespace volfilt::factory
