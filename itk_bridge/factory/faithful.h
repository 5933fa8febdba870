#pragma once

#include <itkProcessObject.h>

#include <optional>

#include "volfilt/itk/Execution.h"
#include "volfilt/program.h"

// The part of a replacement that does not depend on the image type.
namespace volfilt::factory {

/// One update of a filter.
struct Job {
  Pipeline pipeline;
  ConstView input;  ///< The pixels that `pipeline` reads.
  Box volume;       ///< The whole input image.
  bool whole;       ///< Whether the whole output is wanted.

  std::optional<Program> program = {};  ///< Runs in place of `pipeline`.
  Box result = {};                      ///< The whole output image, for `program`.
};

/// The engine's job, cut down to the `needed` part of its input. Throws `detail::Inexpressible`
/// where the result could differ from ITK's by more than rounding.
Job faithful(Job job, const Box& needed, itk::ProcessObject& filter);

/// Throws `detail::Inexpressible` if a vector is NaN or huge. Interpolation would spread it to
/// voxels where ITK gives it no weight.
void check_displacements(const VectorField& field, itk::ProcessObject& filter);

/// Fills `output`, which ITK has allocated. Throws ITK's exceptions.
RunReport run_for(itk::ProcessObject& filter, const Job& job, const View& output);

}  // namespace volfilt::factory
