#include "itk_reference.h"

#include <itkConvolutionImageFilter.h>
#include <itkDiscreteGaussianImageFilter.h>
#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>

#include <numeric>

namespace volfilt::test {
namespace {

template <class Filter>
Image3d::Pointer output_of(const itk::SmartPointer<Filter>& filter) {
  const Quiet quiet;
  filter->Update();
  Image3d::Pointer output = filter->GetOutput();
  output->DisconnectPipeline();
  return output;
}

}  // namespace

Image3d::Pointer itk_result(const Image3d* input, const GaussianSettings& settings) {
  return output_of(make_filter<itk::DiscreteGaussianImageFilter<Image3d>>(input, settings));
}

Image3d::Pointer itk_result(const Image3d* input, const ConvolutionSettings& settings) {
  return output_of(make_filter<itk::ConvolutionImageFilter<Image3d>>(input, settings));
}

Taps itk_operator_taps(double variance, const ItkGaussianLimits& limits) {
  const Quiet quiet;
  itk::GaussianOperator<double, 3> gaussian;
  gaussian.SetVariance(variance);
  gaussian.SetMaximumError(limits.maximum_error);
  gaussian.SetMaximumKernelWidth(static_cast<unsigned>(limits.maximum_kernel_width));
  gaussian.CreateDirectional();
  return {gaussian.Begin(), gaussian.End()};
}

Image3d::Pointer itk_read(const std::string& path) {
  itk::ImageIOBase::Pointer format = itk::MetaImageIO::New();
  if (!format->CanReadFile(path.c_str())) format = itk::NiftiImageIO::New();
  auto reader = itk::ImageFileReader<Image3d>::New();
  reader->SetImageIO(format);
  reader->SetFileName(path);
  return output_of(reader);
}

void itk_write(const Kernel& kernel, const std::string& path) {
  auto writer = itk::ImageFileWriter<Image3d>::New();
  writer->SetImageIO(itk::MetaImageIO::New());
  writer->SetInput(image_of<Image3d>({{}, kernel.size}, kernel.weights));
  writer->SetFileName(path);
  writer->Update();
}

double tolerance(const GaussianSettings& /*settings*/, const ConstView& input, VoxelType output) {
  return tolerance(Pipeline{}, input, output);  // The taps are positive and sum to 1.
}

double tolerance(const ConvolutionSettings& settings, const ConstView& input, VoxelType output) {
  Kernel kernel = settings.kernel;
  if (settings.normalize) {
    const double sum = std::accumulate(kernel.weights.begin(), kernel.weights.end(), 0.0);
    for (double& weight : kernel.weights) weight /= sum;
  }
  return tolerance(Pipeline{Convolve{kernel}}, input, output);
}

}  // namespace volfilt::test
