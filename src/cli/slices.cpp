#include "cli/slices.h"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace volfilt::cli {
namespace {

constexpr double kLongestSide = 320;  ///< In pixels.

char opposite(char side) {
  constexpr std::string_view kSides = "RASLPI";
  return kSides[(kSides.find(side) + 3) % 6];
}

/// A single slice's thickness is not drawn, and must not shrink the rest.
double extent_of(const io::VolumeInfo& info, int axis) {
  const std::int64_t voxels = info.size[axis];
  return voxels > 1 ? info.affine.spacing()[axis] * static_cast<double>(voxels) : 0;
}

/// The direction that runs towards this side of the patient.
ScreenAxis towards(char side, const io::VolumeInfo& info, double field_of_view) {
  // Without an orientation, x runs right and y down, as in a photograph.
  const std::string orientation = info.oriented ? info.affine.orientation() : "LPS";
  ScreenAxis result;
  result.axis = static_cast<int>(orientation.find_first_of({side, opposite(side)}));
  result.reversed = orientation.at(result.axis) != side;
  if (info.oriented) {
    result.start = opposite(side);
    result.end = side;
  }

  if (const double extent = extent_of(info, result.axis); extent > 0) {
    result.pixels = static_cast<int>(std::ceil(extent / field_of_view * kLongestSide));
  } else {
    result.pixels = 16;
  }
  return result;
}

/// `box`, narrowed to the voxels under one pixel.
Box under_pixel(const Box& box, const ScreenAxis& screen, std::int64_t pixel) {
  const std::int64_t count = box.size[screen.axis];
  const bool enlarged = screen.pixels >= count;
  const std::int64_t first = (2 * pixel + (enlarged ? 1 : 0)) * count / screen.pixels / 2;
  const std::int64_t last = enlarged ? first + 1 : (pixel + 1) * count / screen.pixels;
  const std::int64_t begin = box.begin[screen.axis] + (screen.reversed ? count - last : first);
  return box.with_range(screen.axis, begin, begin + last - first);
}

Box middle_of(const Box& box) {
  return {box.begin + Index3{box.size.x / 2, box.size.y / 2, box.size.z / 2}, {1, 1, 1}};
}

double mean_in(const ConstView& frame, const Box& box) {
  double sum = 0;
  for (Index3 at = box.begin; at.z < box.end().z; ++at.z) {
    for (at.y = box.begin.y; at.y < box.end().y; ++at.y) {
      for (at.x = box.begin.x; at.x < box.end().x; ++at.x) {
        sum += visit_type(frame.type, [&](auto zero) {
          return static_cast<double>(*frame.at<decltype(zero)>(at));
        });
      }
    }
  }
  return sum / static_cast<double>(box.voxels());
}

}  // namespace

std::vector<double> Slice::sample(const ConstView& frame, bool holds_labels) const {
  const int normal = 3 - across.axis - down.axis;
  const std::int64_t middle = frame.box.begin[normal] + frame.box.size[normal] / 2;
  const Box plane = frame.box.with_range(normal, middle, middle + 1);
  std::vector<double> picture;
  for (int y = 0; y < down.pixels; ++y) {
    const Box row = under_pixel(plane, down, y);
    for (int x = 0; x < across.pixels; ++x) {
      const Box under = under_pixel(row, across, x);
      picture.push_back(mean_in(frame, holds_labels ? middle_of(under) : under));
    }
  }
  return picture;
}

double longest_side(const io::VolumeInfo& info) {
  return std::max({extent_of(info, 0), extent_of(info, 1), extent_of(info, 2)});
}

std::vector<Slice> standard_slices(const io::VolumeInfo& info, double field_of_view) {
  const auto to = [&](char side) { return towards(side, info, field_of_view); };
  std::vector<Slice> slices = {{to('L'), to('P')}, {to('L'), to('I')}, {to('P'), to('I')}};
  for (const Slice& slice : slices) {
    if (info.size[3 - slice.across.axis - slice.down.axis] == 1) return {slice};
  }
  return slices;
}

}  // namespace volfilt::cli
