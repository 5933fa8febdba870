#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/options.h"
#include "io/volume_info.h"
#include "volfilt/recipes.h"

namespace volfilt::cli {

/// One use of a step in a chain. To add a step, write it in steps/, declare its function below
/// and list that in step.cpp.
class Step {
 public:
  virtual ~Step() = default;

  /// Options that set this object's members.
  virtual Options options() = 0;

  /// Throws `InvalidArgument` if an option is missing or two conflict. No file is open yet.
  virtual void check() const {}

  /// Reads the step's own files, before any input. A fault in one ends the whole command.
  virtual void read_files() {}

  /// Called once for each input of a batch.
  virtual recipes::Step make(const io::VolumeInfo& input) const = 0;
};

inline recipes::Grid grid_of(const io::VolumeInfo& input) {
  return {input.size, input.affine.spacing()};
}

/// A step whose options are the members of one recipe.
template <class Recipe>
class RecipeStep : public Step {
 public:
  recipes::Step make(const io::VolumeInfo& input) const override {
    return recipe_.make(grid_of(input));
  }

 protected:
  Recipe recipe_;
};

struct StepKind {
  std::string name;
  std::string summary;                ///< One line.
  std::vector<std::string> examples;  ///< The arguments of whole commands.
  std::unique_ptr<Step> (*create)();
};

template <class Derived>
std::unique_ptr<Step> create_step() {
  return std::make_unique<Derived>();
}

/// In the order of the help.
const std::vector<StepKind>& step_kinds();

StepKind gaussian_step();
StepKind mean_step();
StepKind median_step();
StepKind bilateral_step();
StepKind diffusion_step();
StepKind gradient_magnitude_step();
StepKind laplacian_step();
StepKind unsharp_step();
StepKind vesselness_step();
StepKind dilate_step();
StepKind erode_step();
StepKind open_step();
StepKind close_step();
StepKind separable_step();
StepKind convolve_step();
StepKind deconvolve_step();
StepKind warp_step();

}  // namespace volfilt::cli
