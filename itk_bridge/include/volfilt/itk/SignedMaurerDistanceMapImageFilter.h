#pragma once

#include <itkSignedMaurerDistanceMapImageFilter.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "volfilt/itk/EngineFilter.h"
#include "volfilt/itk/detail/masks.h"
#include "volfilt/steps/morphology.h"

namespace volfilt {
namespace detail {

/// The signed distance to the voxels of an object that touch the background, if only by a corner.
/// It is an operation and its own step.
struct ContourDistance {
  static constexpr const char* kName = "distance";
  static constexpr float kFarthest = std::numeric_limits<float>::max();  ///< ITK's, as a square.

  MaskStep erosion;
  DistanceMap distance;
  double background;
  bool inside_is_positive;
  bool squared;
  VoxelType type;

  void add_to(Draft& draft) const { draft.add(AnyOperation(*this)); }

  void validate() const { distance.validate(); }
  Reach reach() const { return kWholeVolume; }
  std::string describe() const { return "signed distance to the contour"; }

  Traits traits() const {
    Traits all = distance.traits();
    all.types = Types::only(type, VoxelType::Float32);
    all.nan = Nan::Thins;
    all.effort = all.effort + erosion.effort() + Effort{2, 24};
    return all;
  }

  void enqueue(const Task& task) const {
    using Kind = Term::Kind;
    const Buffer object =
        mask_of(task, {is_equal_to(background), is_equal_to(0)}, task.input, task.input.box);
    const Buffer lengths = allocate_volume(task.executor, VoxelType::Float32, task.input.box);
    distance.enqueue(task.between(contour_of(task, object).view, lengths.view));

    const double inside = inside_is_positive ? 1 : -1;
    Terms terms = {{Kind::Multiply, {2 * inside}},
                   {Kind::Subtract, {inside}},
                   with_operand(Kind::Multiply, lengths.view)};
    // Without a contour ITK leaves `kFarthest` everywhere, and gives a sign only to its root.
    Buffer finite;
    if (squared) {
      square(task, lengths.view);
      finite = mask_of(task, {{Kind::IsWithin, {0, kFarthest}}}, lengths.view, task.output.box);
      terms.push_back(with_operand(Kind::KeepInMask, finite.view, kFarthest));
    } else {
      const double root = std::sqrt(double{kFarthest});
      terms.push_back({Kind::Clip, {-root, root}});
    }
    task.executor.pointwise(terms, VoxelType::Float32, object.view, task.output, task.saturation);
  }

  Buffer contour_of(const Task& task, const Buffer& object) const {
    const Buffer core = erosion.apply(task, object, object.view.box);
    return mask_of(task, {with_operand(Term::Kind::Subtract, core.view)}, object.view,
                   object.view.box);
  }

  /// ITK's squares are whole numbers if the spacings are, so the root's rounding is undone there.
  void square(const Task& task, const View& lengths) const {
    constexpr double kNoFraction = 0x1p52;
    Terms terms = {with_operand(Term::Kind::Multiply, lengths)};
    const Spacing& spacing = distance.spacing;
    if (std::all_of(spacing.begin(), spacing.end(), [](double s) { return s == std::floor(s); })) {
      terms.push_back({Term::Kind::Add, {kNoFraction}});
      terms.push_back({Term::Kind::Subtract, {kNoFraction}});
    }
    task.executor.pointwise(terms, VoxelType::Float64, lengths, lengths, Saturation::Ignore);
  }
};

}  // namespace detail

/// `itk::SignedMaurerDistanceMapImageFilter`, with its settings and defaults. The engine takes an
/// output of `float`.
template <class Input, class Output>
class SignedMaurerDistanceMapImageFilter
    : public EngineFilter<SignedMaurerDistanceMapImageFilter<Input, Output>,
                          itk::SignedMaurerDistanceMapImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override {
    return "volfilt::SignedMaurerDistanceMapImageFilter";
  }

  Program MakeProgram() const {
    constexpr double kFinest = 1e-4;  // Between these, squares and their ratios stay in float.
    constexpr double kWidest = 1e4;
    if (!std::is_same_v<typename Output::PixelType, float>) {
      throw detail::Inexpressible("the output's pixels are not float");
    }
    const Description image = detail::description_of(*this->GetInput());
    const Spacing spacing = detail::grid_of(*this->GetInput(), this->GetUseImageSpacing()).spacing;
    for (const double each : spacing) {
      if (each >= kFinest && each <= kWidest) continue;
      throw detail::Inexpressible("a spacing is under 1e-4 or over 1e4");
    }
    Program program(image);
    program.add(
        detail::ContourDistance{{steps::Erode{}, image.size},
                                {detail::DistanceMap::Side::Outside, spacing, VoxelType::UInt8},
                                detail::constant_of(this->GetBackgroundValue()),
                                this->GetInsideIsPositive(),
                                this->GetSquaredDistance(),
                                image.type});
    return program;
  }

  Box GetInputBox(const Box& region, const Box& volume) const {
    return detail::source_of(MakeProgram(), region, volume, volume);
  }
};

}  // namespace volfilt
