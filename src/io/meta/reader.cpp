#include <algorithm>

#include "io/formats.h"
#include "io/meta/data.h"
#include "io/meta/header.h"
#include "io/strings.h"
#include "volfilt/error.h"

namespace volfilt::io::meta {
namespace {

std::int64_t channel_count(const Header& header, Content content) {
  const Field* channels = header.find({"ElementNumberOfChannels"});
  if (channels == nullptr) return 1;
  const std::int64_t count = channels->integers(1)[0];
  if (count < 1) throw Error("ElementNumberOfChannels must be 1 or more");
  if (count > 1 && content == Content::Scalars) {
    throw Error("each voxel has " + channels->value +
                " channels, and volfilt filters scalar volumes; save each on its own");
  }
  return count;
}

VoxelType element_type(const Header& header) {
  const std::string& value = header.at("ElementType").value;
  std::string name = lower_case(value);
  name = name.substr(0, name.rfind("_array"));
  // MetaImage's long has 32 bits on every platform.
  if (name == "met_long") return VoxelType::Int32;
  if (name == "met_ulong") return VoxelType::UInt32;
  for (std::size_t i = 0; i < kElementTypes.size(); ++i) {
    if (lower_case(kElementTypes[i]) == name) return static_cast<VoxelType>(i);
  }
  throw Error("unsupported voxel type: ElementType is '" + value + "'");
}

void read_size(const Header& header, VolumeInfo& info) {
  const std::int64_t count = header.at("NDims").integers(1)[0];
  if (count < 1 || count > 4) {
    throw Error("NDims is " + std::to_string(count) + ", and volfilt reads 1 to 4 dimensions");
  }
  std::vector<std::int64_t> size = header.at("DimSize").integers(count);
  size.resize(4, 1);
  info.dimensions = static_cast<int>(count);
  info.size = {size[0], size[1], size[2]};
  info.frames = size[3];
}

/// One number for each of four axes.
std::vector<double> per_axis(const Field* field, int dimensions, double otherwise) {
  std::vector<double> values =
      field != nullptr ? field->numbers(dimensions) : std::vector<double>{};
  values.resize(4, otherwise);
  return values;
}

/// Each run of NDims numbers in the matrix is the direction of one axis, in LPS.
std::array<Vector3, 3> directions(const Header& header, std::size_t dimensions) {
  std::array<Vector3, 3> result = AffineMap{}.axes();
  const Field* field = header.find({"TransformMatrix", "Rotation", "Orientation"});
  if (field == nullptr) return result;
  const std::vector<double> matrix = field->numbers(dimensions * dimensions);
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    for (std::size_t row = 0; row < dimensions; ++row) {
      const double value = matrix[axis * dimensions + row];
      if (axis < 3 && row < 3) result[axis][row] = value;
      if ((axis == 3) != (row == 3) && value != 0)
        throw Error(field->key + " mixes space and time");
    }
  }
  return result;
}

void read_geometry(const Header& header, VolumeInfo& info) {
  const Field* spacing_field = header.find({"ElementSpacing"});
  if (spacing_field == nullptr) spacing_field = header.find({"ElementSize"});
  const std::vector<double> spacing = per_axis(spacing_field, info.dimensions, 1);
  const std::vector<double> offset =
      per_axis(header.find({"Offset", "Position", "Origin"}), info.dimensions, 0);
  const std::array<Vector3, 3> direction = directions(header, info.dimensions);

  std::array<Vector3, 3> axes{};
  for (int axis = 0; axis < 3; ++axis) {
    if (spacing[axis] == 0 && info.size[axis] > 1) {
      throw Error("the spacing along an axis is 0; correct ElementSpacing");
    }
    const double step = spacing[axis] == 0 ? 1 : spacing[axis];
    axes[axis] = swap_ras_lps(scaled(direction[axis], step));
  }
  info.affine = AffineMap::of_axes(axes, swap_ras_lps({offset[0], offset[1], offset[2]}));
  if (info.size.z == 1) info.affine = with_slice_normal(info.affine);
  if (!is_valid(info.affine)) {
    throw Error("TransformMatrix is flat, so the orientation is unknown; correct the header");
  }
  if (info.dimensions < 4) return;
  info.frame_interval = std::max(0.0, spacing[3]);
  info.first_frame_time = offset[3];
}

/// Converting them would part the output from its input in every viewer that is built on ITK.
void warn_of_units(const Header& header, StoredVolume& volume) {
  const Field* units = header.find({"DistanceUnits"});
  if (units == nullptr || units->value == "?" || lower_case(units->value) == "mm") return;
  volume.warnings.push_back("its DistanceUnits is '" + units->value +
                            "', but its lengths are taken as mm, as in ITK");
}

Scaling scaling_of(const Header& header) {
  Scaling scaling;
  if (const Field* slope = header.find({"ElementToIntensityFunctionSlope"})) {
    scaling.slope = slope->numbers(1)[0];
  }
  if (const Field* offset = header.find({"ElementToIntensityFunctionOffset"})) {
    scaling.intercept = offset->numbers(1)[0];
  }
  return scaling.slope == 0 ? Scaling{} : scaling;
}

}  // namespace

StoredVolume open(const std::string& path, Content content) {
  FileSource file(path);
  const Header header(file);
  const Field* object = header.find({"ObjectType"});
  if (object != nullptr && lower_case(object->value) != "image") {
    throw Error("its ObjectType is '" + object->value + "', not Image");
  }

  StoredVolume volume;
  VolumeInfo& info = volume.info;
  info.format = "MetaImage";
  info.files = {path};
  read_size(header, info);
  info.components = channel_count(header, content);
  volume.interleaved = true;
  info.stored_type = element_type(header);
  read_geometry(header, info);
  warn_of_units(header, volume);

  const Field* msb = header.find({"BinaryDataByteOrderMSB", "ElementByteOrderMSB"});
  volume.big_endian = msb != nullptr && msb->flag();
  volume.scaling = scaling_of(header);
  if (volume.scaling.applies()) {
    volume.warnings.emplace_back("applying its ElementToIntensityFunction, which ITK ignores");
  }
  open_voxels(header, volume);
  return volume;
}

}  // namespace volfilt::io::meta
