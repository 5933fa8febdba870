#include "cli/side_files.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cli/values.h"
#include "io/volume_file.h"
#include "volfilt/detail/text.h"
#include "volfilt/run.h"

namespace volfilt::cli {
namespace {

using detail::text;

/// How far apart two grids may lie, in voxels. Tools round the same geometry differently.
constexpr double kGridTolerance = 0.1;

ConstView only_frame(io::VolumeReader& reader, const std::string& path, const char* role) {
  if (reader.info().frames != 1) {
    throw io::FileError(
        path, text("a ", role, " has one frame, and this file has ", reader.info().frames));
  }
  reader.scale_for(VoxelType::Float64);
  return reader.read();
}

/// The largest distance in mm between the places that two affines give to a corner voxel.
double corner_distance(const AffineMap& a, const AffineMap& b, Index3 size) {
  double largest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    io::Vector3 gap = {};
    for (int i = 0; i < 3; ++i) {
      gap[i] = a.shift[i] - b.shift[i];
      for (int axis = 0; axis < 3; ++axis) {
        const auto index = static_cast<double>((corner >> axis & 1) * (size[axis] - 1));
        gap[i] += index * (a.rows[i][axis] - b.rows[i][axis]);
      }
    }
    largest = std::max(largest, io::length(gap));
  }
  return largest;
}

/// What sets the mask's grid apart from the image's, or nothing.
std::string grid_difference(const io::VolumeInfo& mask, const io::VolumeInfo& image) {
  const auto differs = [](const char* what, const std::string& own, const std::string& other) {
    return text("its ", what, " is ", own, " and the image's is ", other);
  };
  if (mask.size != image.size) return differs("size", to_string(mask.size), to_string(image.size));

  const Spacing own = mask.affine.spacing();
  const Spacing other = image.affine.spacing();
  for (int axis = 0; axis < 3; ++axis) {
    const double drift = (own[axis] / other[axis] - 1) * static_cast<double>(image.size[axis] - 1);
    if (std::abs(drift) > kGridTolerance) {
      return differs("spacing", spacing_text(own), spacing_text(other));
    }
  }

  if (!mask.oriented || !image.oriented) return "";
  const double tolerance = kGridTolerance * *std::min_element(other.begin(), other.end());
  const double apart = corner_distance(mask.affine, image.affine, image.size);
  if (apart <= tolerance) return "";
  if (mask.affine.orientation() != image.affine.orientation()) {
    return differs("orientation", mask.affine.orientation(), image.affine.orientation());
  }
  const double shift = corner_distance(mask.affine, image.affine, {1, 1, 1});
  if (apart - shift <= tolerance && shift > tolerance) {
    return text("its origin is ", shift, " mm from the image's");
  }
  return text("its axes are tilted, so that a corner is ", apart, " mm from the image's");
}

}  // namespace

KernelFile::KernelFile(const std::string& path) {
  io::VolumeReader reader(path);
  const ConstView stored = only_frame(reader, path, "kernel");
  kernel = {stored.box.size, std::vector<double>(stored.box.voxels())};
  run({}, stored, view_of(kernel.weights.data(), kernel.size), {Device::cpu(), 1, 0, {}});
  spacing = reader.info().affine.spacing();
  warnings = reader.warnings();
}

MaskFile::MaskFile(std::string path) : path_(std::move(path)) {
  io::VolumeReader reader(path_);
  const ConstView stored = only_frame(reader, path_, "mask");
  info_ = reader.info();
  warnings_ = reader.warnings();

  // One byte for each voxel is the least to keep, and to send to a GPU.
  const auto inside = std::make_shared<std::vector<std::uint8_t>>(stored.box.voxels());
  visit_type(stored.type, [&](auto zero) {
    const auto* voxels = stored.at<decltype(zero)>({});
    std::transform(voxels, voxels + inside->size(), inside->begin(),
                   [](auto value) { return std::abs(static_cast<double>(value)) > 0; });
  });
  if (std::find(inside->begin(), inside->end(), 1) == inside->end()) {
    throw io::FileError(path_, "the mask is empty: every voxel is 0 or NaN");
  }
  inside_ = {view_of(inside->data(), info_.size), inside};
}

SideVolume MaskFile::on_grid_of(const io::VolumeInfo& input,
                                std::vector<std::string>& warnings) const {
  if (const std::string difference = grid_difference(info_, input); !difference.empty()) {
    throw io::FileError(path_, "the mask is on another grid: " + difference);
  }
  warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
  if (info_.oriented != input.oriented) {
    warnings.push_back(text(path_, ": the ", input.oriented ? "mask" : "image",
                            " stores no orientation, so only size and spacing were compared"));
  }
  return inside_;
}

}  // namespace volfilt::cli
