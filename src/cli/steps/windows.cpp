// The steps that look at a window of a given radius round each voxel.

#include "cli/step.h"
#include "cli/values.h"
#include "volfilt/detail/choices.h"

namespace volfilt::cli {
namespace {

using Kind = recipes::Morphology::Kind;

class MeanStep final : public RecipeStep<recipes::Mean> {
 public:
  Options options() override {
    return {radius_option(recipe_.radius), boundary_option(recipe_.boundary)};
  }
};

class MedianStep final : public RecipeStep<recipes::Median> {
 public:
  Options options() override { return {radius_option(recipe_.radius)}; }
};

template <Kind Which>
class MorphologyStep final : public RecipeStep<recipes::Morphology> {
 public:
  MorphologyStep() { recipe_.kind = Which; }

  Options options() override {
    return {
        radius_option(recipe_.radius),
        {"--shape", "NAME", "box (default) or ball",
         [this](const std::string& value) { recipe_.shape = detail::parse_shape(value); }},
    };
  }
};

}  // namespace

StepKind mean_step() {
  return {
      "mean",
      "Average a box round each voxel",
      {"ct.mha -o mean.mha mean --radius 2", "ct.mha -o thick_slices.mha mean --radius 0,0,5mm"},
      create_step<MeanStep>};
}

StepKind median_step() {
  return {"median",
          "Remove specks with the median of a box",
          {"ct.mha -o clean.mha median", "ct.mha -o in_plane.mha median --radius 2,2,0"},
          create_step<MedianStep>};
}

StepKind dilate_step() {
  return {"dilate",
          "Grow what is bright: the largest value nearby",
          {"mask.nii.gz -o margin.nii.gz dilate --radius 5mm --shape ball"},
          create_step<MorphologyStep<Kind::Dilate>>};
}

StepKind erode_step() {
  return {"erode",
          "Shrink what is bright: the smallest value nearby",
          {"mask.nii.gz -o core.nii.gz erode --radius 2"},
          create_step<MorphologyStep<Kind::Erode>>};
}

StepKind open_step() {
  return {"open",
          "Remove small bright things: erode, then dilate",
          {"mask.nii.gz -o no_islands.nii.gz open --radius 2 --shape ball"},
          create_step<MorphologyStep<Kind::Open>>};
}

StepKind close_step() {
  return {"close",
          "Fill small dark gaps: dilate, then erode",
          {"mask.nii.gz -o no_holes.nii.gz close --radius 3mm --shape ball"},
          create_step<MorphologyStep<Kind::Close>>};
}

}  // namespace volfilt::cli
