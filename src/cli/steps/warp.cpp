#include <algorithm>
#include <cmath>

#include "cli/side_files.h"
#include "cli/step.h"
#include "cpu/filters.h"
#include "io/volume_file.h"
#include "volfilt/detail/choices.h"

namespace volfilt::cli {
namespace {

struct FieldFile : io::DisplacementField {
  explicit FieldFile(const std::string& path) : DisplacementField(path) {
    const ValueRange range = cpu::value_range(vectors.samples.view);
    if (range.has_nan) throw io::FileError(path, "the field holds NaN");
    if (range.has_infinity()) throw io::FileError(path, "the field holds infinity");
  }

  /// From a grid's indices to the coordinates of the vectors. Fields come from ITK, so a grid with
  /// no orientation runs towards LPS, as it does there.
  AffineMap to_space(const io::VolumeInfo& grid) const {
    AffineMap map;
    for (int i = 0; i < 3; ++i) {
      const double sign = i < 2 && grid.oriented != ras_vectors ? -1 : 1;
      for (int axis = 0; axis < 3; ++axis) map.rows[i][axis] = sign * grid.affine.rows[i][axis];
      map.shift[i] = sign * grid.affine.shift[i];
    }
    return map;
  }
};

/// Whether vectors with no z stay within this grid's one slice.
bool is_axial_slice(const io::VolumeInfo& grid) {
  const auto [x, y, z] = grid.affine.directions();
  return grid.size.z == 1 && std::max(std::abs(x[2]), std::abs(y[2])) < 1e-6;
}

/// Whether each corner of the image is within one voxel of the field's grid.
bool covers(const Warp& warp, Index3 image) {
  const Index3 field = warp.field.size();
  for (int corner = 0; corner < 8; ++corner) {
    PerAxis index{};
    for (int axis = 0; axis < 3; ++axis) {
      index[axis] = static_cast<double>((corner >> axis & 1) * (image[axis] - 1));
    }
    index = warp.to_field(index);
    for (int axis = 0; axis < warp.field.components; ++axis) {
      if (index[axis] < -1 || index[axis] > static_cast<double>(field[axis])) return false;
    }
  }
  return true;
}

class WarpStep final : public Step {
 public:
  Options options() override {
    return {
        {"--field", "FILE", "Displacements in mm from ITK or ANTs, on any grid",
         [this](const std::string& value) { file_.path = value; }},
        {"--interpolation", "NAME", "linear (default), or nearest for labels",
         [this](const std::string& value) { interpolation_ = detail::parse_interpolation(value); }},
    };
  }

  void check() const override {
    if (file_.path.empty()) throw InvalidArgument("give the displacements with --field FILE");
  }

  void read_files() override { file_.read(); }

  recipes::Step make(const io::VolumeInfo& input) const override {
    const FieldFile& field = file_.get();
    if (field.vectors.components == 2 && !(is_axial_slice(input) && is_axial_slice(field.info))) {
      throw io::FileError(file_.path,
                          "each voxel has 2 components, which is too few unless the field and the "
                          "image are single axial slices");
    }
    const AffineMap image = field.to_space(input);
    recipes::Step step =
        recipes::Warp{field.vectors, field.to_space(field.info), image, image, interpolation_}
            .make();

    step.warnings.insert(step.warnings.end(), field.warnings.begin(), field.warnings.end());
    if (!input.oriented || !field.info.oriented) {
      step.warnings.push_back(file_.path + ": the " + (input.oriented ? "field" : "image") +
                              " stores no orientation, so its axes are taken as LPS, as in ITK");
    }
    if (!covers(std::get<Warp>(step.pipeline.front()), input.size)) {
      step.warnings.push_back(
          file_.path + ": the image reaches beyond the field, where the nearest vector is used");
    }
    return step;
  }

 private:
  SideFile<FieldFile> file_;
  Warp::Interpolation interpolation_ = Warp::Interpolation::Linear;
};

}  // namespace

StepKind warp_step() {
  return {"warp",
          "Correct distortion with a displacement field",
          {"bold.nii.gz -o unwarped.nii.gz warp --field 1Warp.nii.gz",
           "labels.mha -o moved.mha warp --field field.mha --interpolation nearest"},
          create_step<WarpStep>};
}

}  // namespace volfilt::cli
