#pragma once

#include <itkImageBase.h>
#include <itkProcessObject.h>
#include <itkTransform.h>

#include "volfilt/detail/resampling.h"

namespace volfilt::factory {

/// What ITK computes a resampled pixel's position from.
struct ItkPositions {
  const itk::ImageBase<3>& output;
  const itk::Transform<double, 3, 3>& transform;
  const itk::ImageBase<3>& input;
};

/// A position may lie on a face of the input or of a field, or halfway between nearest neighbours.
/// The engine sends every such tie up, and ITK where its rounding does. Throws
/// `detail::Inexpressible` if they differ at any pixel of the output's requested region.
void check_ties(const detail::Resampling& ours, const ItkPositions& itks,
                itk::ProcessObject& filter);

}  // namespace volfilt::factory
