#include "volfilt/boundary.h"
#include "volfilt/detail/parse_name.h"
#include "volfilt/voxel_type.h"

namespace volfilt {
namespace {

constexpr std::array<std::string_view, 12> kVoxelTypeNames = {
    "uint8",  "int8",  "uint16",  "int16",   "uint32",  "int32",
    "uint64", "int64", "float32", "float64", "float16", "bfloat16"};

constexpr std::array<std::string_view, 5> kBoundaryNames = {"clamp", "zero", "wrap", "reflect",
                                                            "mirror"};

}  // namespace

std::string_view to_string(VoxelType type) {
  return kVoxelTypeNames.at(static_cast<std::size_t>(type));
}

VoxelType parse_voxel_type(std::string_view name) {
  return detail::parse_name<VoxelType>(name, kVoxelTypeNames, "voxel type");
}

std::string_view to_string(Boundary boundary) {
  return kBoundaryNames.at(static_cast<std::size_t>(boundary));
}

Boundary parse_boundary(std::string_view name) {
  return detail::parse_name<Boundary>(name, kBoundaryNames, "boundary rule");
}

}  // namespace volfilt
