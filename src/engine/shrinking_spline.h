#pragma once

#include <optional>

#include "cpu/banded.h"
#include "volfilt/detail/any_operation.h"
#include "volfilt/detail/regrid.h"
#include "volfilt/detail/resample.h"

namespace volfilt::engine {

/// A cubic spline's prefilter, padding and interpolation as one operation, in float32 on the CPU.
/// Along the axes all three are linear, so their weights multiply out, and no coefficient is
/// stored.
class ShrinkingSpline {
 public:
  /// Of the operations from `position` on, if `Resampling` made them so and it would be quicker.
  static std::optional<ShrinkingSpline> of(const detail::Operations& operations,
                                           std::size_t position);

  /// How many operations it stands for.
  std::size_t parts() const { return padding_ ? 3 : 2; }

  void validate() const {}
  Reach reach() const { return prefilter_.reach(); }
  std::string describe() const { return resample_.describe() + ", with its prefilter"; }
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;

 private:
  ShrinkingSpline(const detail::SplinePrefilter& prefilter, const detail::Regrid* padding,
                  detail::Resample resample);

  Box volume() const { return padding_ ? padding_->volume : resample_.volume; }

  /// The weights of the input's voxels, for those of the padded coefficients.
  cpu::Band prefiltered(const cpu::Band& coefficients, int axis) const;

  void make(const ConstView& input, const View& output) const;

  Separable prefilter_;
  std::optional<detail::Rearrange> padding_;
  detail::Resample resample_;
};

}  // namespace volfilt::engine
