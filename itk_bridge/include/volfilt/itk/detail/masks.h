#pragma once

#include <string>

#include "volfilt/detail/convert_voxel.h"
#include "volfilt/detail/task.h"
#include "volfilt/itk/detail/programs.h"

// ITK's binary filters take one value of an image for a mask, and pass the others through.
namespace volfilt::detail {

/// A pixel value as the engine's constants hold it.
template <class Pixel>
double constant_of(Pixel value) {
  const auto constant = static_cast<double>(value);
  if (convert_voxel<Pixel>(constant).value != value) {
    throw Inexpressible("a foreground or background value is NaN, or does not fit a double");
  }
  return constant;
}

inline void check_components_fit(const Description& image) {
  if (image.size.product() > Components::kMaxVoxels) {
    throw Inexpressible("the image has 2^31 pixels or more");
  }
}

inline Term is_equal_to(double value) {
  return {Term::Kind::IsWithin, {value, value}};
}

inline Term with_operand(Term::Kind kind, const ConstView& operand, double constant = 0) {
  return {kind, {constant, 0}, nullptr, operand};
}

/// The mask that `terms` make of a part of a volume.
inline Buffer mask_of(const Task& task, const Terms& terms, const ConstView& from, const Box& box) {
  Buffer mask = allocate_volume(task.executor, VoxelType::UInt8, box);
  task.executor.pointwise(terms, selection_type(from.type), from, mask.view, Saturation::Ignore);
  return mask;
}

/// A step from masks to masks, for an operation that still needs its own input afterwards.
class MaskStep {
 public:
  template <class Step>
  MaskStep(const Step& step, Index3 size) : name_(Step::kName) {
    Description mask{size, VoxelType::UInt8};
    mask.meaning = Description::Meaning::Mask;
    operations_ = Program(mask).add(step).draft().operations();
  }

  const std::string& name() const { return name_; }

  Reach reach() const {
    Reach all;
    for (const AnyOperation& each : operations_) {
      if (each.reach().whole != Reach{}.whole) return kWholeVolume;
      all.halo = all.halo + each.reach().halo;
    }
    return all;
  }

  Effort effort() const {
    Effort all;
    for (const AnyOperation& each : operations_) all = all + each.traits().effort;
    return all;
  }

  /// The result covers `box`, in whichever type the last operation gives.
  Buffer apply(const Task& task, Buffer mask, const Box& box) const {
    for (const AnyOperation& each : operations_) {
      const Types& types = each.traits().types;
      const VoxelType takes = types.takes == Types::Takes::One   ? types.one
                              : types.takes == Types::Takes::Any ? mask.view.type
                                                                 : VoxelType::Float32;
      if (takes != mask.view.type) {
        Buffer converted = allocate_volume(task.executor, takes, mask.view.box);
        task.copy(mask.view, converted.view);
        mask = std::move(converted);
      }
      Buffer result = allocate_volume(task.executor, types.gives.value_or(takes),
                                      &each == &operations_.back() ? box : mask.view.box);
      each.enqueue(task.between(mask.view, result.view));
      mask = std::move(result);
    }
    return mask;
  }

 private:
  std::string name_;
  Operations operations_;
};

/// Applies a step to the mask of one value, and paints the voxels that it changes. It is an
/// operation and its own step.
struct Repaint {
  static constexpr const char* kName = "repaint";

  MaskStep step;
  double foreground;
  double paint;
  VoxelType type;

  void add_to(Draft& draft) const { draft.add(AnyOperation(*this)); }

  void validate() const {}
  Reach reach() const { return step.reach(); }
  std::string describe() const { return step.name() + ", for one value"; }

  Traits traits() const {
    return {Values::Limits,
            Types::only(type),
            Nan::Thins,
            step.effort() + Effort{2, 16},
            {"a hole can reach anywhere"},
            Expects::anything()};
  }

  void enqueue(const Task& task) const {
    const Box& box = task.output.box;
    const Buffer before = mask_of(task, {is_equal_to(foreground)}, task.input, task.input.box);
    const Buffer after = step.apply(task, before, box);
    const Buffer same = mask_of(
        task, {with_operand(Term::Kind::Subtract, after.view), is_equal_to(0)}, before.view, box);
    task.executor.pointwise({with_operand(Term::Kind::KeepInMask, same.view, paint)},
                            selection_type(type), task.input, task.output, task.saturation);
  }
};

template <class Step, class Pixel>
Program repainting(const Description& image, const Step& step, Pixel foreground, Pixel paint) {
  Program program(image);
  program.add(Repaint{{step, image.size}, constant_of(foreground), constant_of(paint), image.type});
  return program;
}

}  // namespace volfilt::detail
