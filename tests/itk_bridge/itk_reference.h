#pragma once

#include <string>

#include "images.h"
#include "volfilt/gaussian_taps.h"

// What ITK's own CPU filters give. They are slow to compile, so they are built once, for 3D
// float64.
namespace volfilt::test {

Image3d::Pointer itk_result(const Image3d* input, const GaussianSettings& settings);
Image3d::Pointer itk_result(const Image3d* input, const ConvolutionSettings& settings);

Taps itk_operator_taps(double variance, const ItkGaussianLimits& limits);

/// Reads a MetaImage or NIfTI file.
Image3d::Pointer itk_read(const std::string& path);

/// Writes a MetaImage file.
void itk_write(const Kernel& kernel, const std::string& path);

/// The documented bound on the difference from `itk_result`.
double tolerance(const GaussianSettings& settings, const ConstView& input, VoxelType output);
double tolerance(const ConvolutionSettings& settings, const ConstView& input, VoxelType output);

/// Keeps ITK's warnings off the screen while it lives.
class Quiet {
 public:
  Quiet() { itk::Object::GlobalWarningDisplayOff(); }
  ~Quiet() { itk::Object::SetGlobalWarningDisplay(was_on_); }

 private:
  bool was_on_ = itk::Object::GetGlobalWarningDisplay();
};

}  // namespace volfilt::test
