#include "cli/side_files.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "cpu/filters.h"
#include "io/transform/transform_file.h"
#include "io/volume_file.h"
#include "volfilt/detail/placing.h"
#include "volfilt/detail/resampling.h"
#include "volfilt/detail/text.h"
#include "volfilt/memory.h"

namespace volfilt::cli {
namespace {

using Is = detail::Form::Is;
using Warnings = std::vector<std::string>;

Place place_of(const io::VolumeInfo& info, const std::string& path) {
  return {info.affine, info.oriented, path};
}

SideVolume allocated(VoxelType type, Index3 size, View& writable) {
  const std::shared_ptr<void> memory = allocate_host(size.product() * size_of(type));
  writable = View::packed(memory.get(), type, {{}, size});
  return {writable, memory};
}

SideImage read_image(const std::string& path, const char* role, Warnings& warnings) {
  io::VolumeReader reader(path);
  if (reader.info().frames != 1) {
    throw io::FileError(
        path, detail::text("a ", role, " has one frame, and this file has ", reader.info().frames));
  }
  reader.scale_for(VoxelType::Float64);
  const io::VolumeInfo& info = reader.info();
  View voxels;
  SideImage image{io::naming_file(path, [&] { return allocated(info.type, info.size, voxels); }),
                  place_of(info, path), true};
  reader.read_into(voxels.data);
  warnings.insert(warnings.end(), reader.warnings().begin(), reader.warnings().end());
  return image;
}

SideImage read_mask(const std::string& path, Warnings& warnings) {
  const SideImage stored = read_image(path, "mask", warnings);
  const ConstView& values = stored.voxels.view;
  // One byte for each voxel is the least to keep, and to send to a GPU.
  View inside;
  SideImage mask{allocated(VoxelType::UInt8, values.box.size, inside), stored.place, true};
  cpu::pointwise({{detail::Term::Kind::IsNonzero}}, selection_type(values.type), values, inside);
  if (!cpu::value_range(inside).has_nonzero())
    throw io::FileError(path, "the mask is empty: every voxel is 0 or NaN");
  return mask;
}

KernelImage read_kernel(const std::string& path, Warnings& warnings) {
  const SideImage stored = read_image(path, "kernel", warnings);
  const Index3 size = stored.voxels.view.box.size;
  KernelImage image{{size, std::vector<double>(size.product())}, stored.place};
  cpu::convert(stored.voxels.view, view_of(image.kernel.weights.data(), size));
  return image;
}

FieldImage read_field(const std::string& path, Warnings& warnings) {
  const io::DisplacementField file(path);
  FieldImage field{file.vectors, place_of(file.info, path), file.ras_vectors};
  field.longest =
      detail::longest_component(cpu::value_range(field.vectors.samples.view), field.place);
  warnings.insert(warnings.end(), file.warnings.begin(), file.warnings.end());
  return field;
}

GridImage read_grid(const std::string& path, Warnings& warnings) {
  const io::VolumeInfo info = io::read_info(path, warnings);
  return {info.size, place_of(info, path), info};
}

/// A file's name as one word of a shell command, and never an option or a step.
std::string in_shell(std::string path) {
  if (path[0] == '-' || path.find_first_of("./") == std::string::npos) path.insert(0, "./");
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("./_-+", c) != nullptr;
  };
  if (std::all_of(path.begin(), path.end(), is_plain)) return path;
  std::string quoted = "'";
  for (const char c : path) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

}  // namespace

UnfitData with_remedy(const detail::UnfitSide& error, const std::string& input,
                      const std::string& series, const detail::Draft& draft) {
  using Remedy = detail::UnfitSide::Remedy;
  if (error.remedy == Remedy::None) return UnfitData(error.what());
  // A crop or a flip keeps the input's lattice. Resampling does not, and `--like` picks no series.
  const bool is_like_input = detail::keeps_lattice(draft) && series.empty();
  return UnfitData(detail::text(
      error.what(), is_like_input ? "" : ", which you first save as GRID, as it is at this step",
      ": volfilt ", in_shell(error.file), " -o resampled.nii.gz resample --like ",
      is_like_input ? in_shell(input) : "GRID",
      error.remedy == Remedy::Select ? " --interpolation nearest" : ""));
}

SideImage read_labels(const std::string& path, Warnings& warnings) {
  return read_image(path, "volume of labels", warnings);
}

Transforms read_transforms(const std::string& path, bool inverted, Warnings& warnings) {
  Transforms all = io::names_a_transform_file(path) ? io::read_transforms(path)
                                                    : Transforms{read_field(path, warnings)};
  for (Transform& transform : all) {
    if (const auto* affine = std::get_if<AffineTransform>(&transform)) {
      const AffineTransform inverse = detail::inverse_of(*affine);  // Refuses a singular one.
      if (inverted) transform = inverse;
    } else if (inverted) {
      throw io::FileError(path,
                          "only an affine transform can be inverted; give the field's own inverse, "
                          "such as ANTs' 1InverseWarp");
    }
  }
  if (inverted) std::reverse(all.begin(), all.end());
  return all;
}

detail::Value read_side_file(const std::string& path, Is form, Warnings& warnings) {
  if (form == Is::Kernel) return read_kernel(path, warnings);
  if (form == Is::Field) return read_field(path, warnings);
  if (form == Is::Grid) return read_grid(path, warnings);
  if (form == Is::Operand) return read_image(path, "second volume", warnings);
  return read_mask(path, warnings);
}

}  // namespace volfilt::cli
