#pragma once

#include <itkBilateralImageFilter.h>
#include <itkConvolutionImageFilter.h>
#include <itkDiscreteGaussianImageFilter.h>
#include <itkFFTConvolutionImageFilter.h>
#include <itkGradientAnisotropicDiffusionImageFilter.h>
#include <itkGradientMagnitudeImageFilter.h>
#include <itkGradientMagnitudeRecursiveGaussianImageFilter.h>
#include <itkGrayscaleDilateImageFilter.h>
#include <itkGrayscaleErodeImageFilter.h>
#include <itkLaplacianImageFilter.h>
#include <itkLaplacianRecursiveGaussianImageFilter.h>
#include <itkMeanImageFilter.h>
#include <itkMedianImageFilter.h>
#include <itkMultiResolutionPyramidImageFilter.h>
#include <itkNearestNeighborInterpolateImageFunction.h>
#include <itkPeriodicBoundaryCondition.h>
#include <itkSmoothingRecursiveGaussianImageFilter.h>
#include <itkUnsharpMaskImageFilter.h>
#include <itkVersion.h>
#include <itkWarpImageFilter.h>

#include <limits>
#include <memory>

#include "noise.h"

// The classes that volfilt runs as pipelines.
namespace stock {

using Field = itk::Image<itk::Vector<float, 3>, 3>;
using Blur = itk::DiscreteGaussianImageFilter<Floats, Floats>;
using Convolution = itk::ConvolutionImageFilter<Floats>;
using Diffusion = itk::GradientAnisotropicDiffusionImageFilter<Floats, Floats>;
using Dilate = itk::GrayscaleDilateImageFilter<Shorts, Shorts, Flat>;
using Gradient = itk::GradientMagnitudeRecursiveGaussianImageFilter<Floats, Floats>;
using Laplacian = itk::LaplacianImageFilter<Floats, Floats>;
using Median = itk::MedianImageFilter<Floats, Floats>;
using Recursive = itk::SmoothingRecursiveGaussianImageFilter<Floats, Floats>;
using Warp = itk::WarpImageFilter<Floats, Floats, Field>;

inline constexpr double kLaplacianGain = 4 * (1 / 0.64 + 1 / 1.21 + 1 / 6.25);

template <class Filter>
Values blurred(Filter& blur) {
  blur.SetVariance(3.0);
  return result_of(blur);
}

template <class Filter>
Values convolved(Filter& convolution) {
  convolution.SetKernelImage(noise<Floats>({{3, 4, 5}}));
  convolution.NormalizeOn();
  return result_of(convolution);
}

inline Field::Pointer displacements(itk::Size<3> size = kSize) {
  auto field = noise<Field>(size);
  for (itk::SizeValueType i = 0; i < field->GetPixelContainer()->Size(); ++i) {
    (*field->GetPixelContainer())[i] /= 97;
  }
  return field;
}

inline Warp& along(Warp& warp, const Field* field) {
  warp.SetDisplacementField(field);
  warp.SetOutputParametersFromImage(warp.GetInput());
  return warp;
}

inline Values warped(Warp& warp) {
  return result_of(along(warp, displacements()));
}

inline Values median_with_pixel(float pixel) {
  auto image = noise<Floats>();
  image->SetPixel({{14, 12, 10}}, pixel);
  auto median = Median::New();
  median->SetInput(image);
  return result_of(*median);
}

inline std::vector<Scenario> each_class() {
  using Bilateral = itk::BilateralImageFilter<Floats, Floats>;
  using DoubleBlur = itk::DiscreteGaussianImageFilter<Doubles, Doubles>;
  using Erode = itk::GrayscaleErodeImageFilter<Bytes, Bytes, Ball>;
  using Fft = itk::FFTConvolutionImageFilter<Floats>;
  return {
      {"blur", "", kRounding, with<Blur>(blurred)},
      {"blur_of_doubles", "", 1e-12 * kPeak, with<DoubleBlur>(blurred)},
      {"recursive", "", kRounding, with<Recursive>()},
      {"convolution", "", kRounding, with<Convolution>(convolved)},
      {"fft_convolution", "", kRounding, with<Fft>(convolved)},
      {"mean", "", kRounding, with<itk::MeanImageFilter<Floats, Floats>>()},
      {"median", "", 0, with<Median>()},
      {"gradient", "", 2 * kRounding, with<itk::GradientMagnitudeImageFilter<Floats, Floats>>()},
      {"laplacian", "", kLaplacianGain * kRounding, with<Laplacian>()},
      {"recursive_gradient", "", kRounding, with<Gradient>()},
      {"narrow_derivative", "", 2 * kRounding, with<Gradient>([](Gradient& gradient) {
         gradient.SetSigma(0.26);
         return result_of(gradient);
       })},
      {"recursive_laplacian", "", kLaplacianGain * kRounding,
       with<itk::LaplacianRecursiveGaussianImageFilter<Floats, Floats>>()},
      {"unsharp", "", 2 * kRounding, with<itk::UnsharpMaskImageFilter<Floats>>()},
      {"warp", "", kRounding, with<Warp>(warped)},
      {"dilate", "", 0, with<Dilate>()},
      {"erode", "", 0, with<Erode>([](Erode& erode) {
         Ball ball;
         ball.SetRadius(2);
         ball.CreateStructuringElement();
         erode.SetKernel(ball);
         return result_of(erode);
       })},
      {"bilateral", "", kRounding, with<Bilateral>([](Bilateral& bilateral) {
         bilateral.SetDomainSigma(0.6);
         return result_of(bilateral);
       })},
      {"diffusion", "", kRounding, with<Diffusion>([](Diffusion& diffusion) {
         diffusion.SetTimeStep(0.04);
         diffusion.SetNumberOfIterations(3);
         Values seen = result_of(diffusion);
         seen.push_back(static_cast<double>(diffusion.GetElapsedIterations()));
         return seen;
       })},
  };
}

inline std::vector<Scenario> habits() {
  using Pyramid = itk::MultiResolutionPyramidImageFilter<Floats, Floats>;
  return {
      {"inside_a_pyramid", "", kRounding, with<Pyramid>()},
      {"part_of_a_median", "", 0, with<Median>(lower_slices)},
      {"flat_box", "", 0, with<Dilate>([](Dilate& dilate) {
         dilate.SetKernel(Flat::Box({{1, 1, 0}}));
         dilate.SetNumberOfWorkUnits(1);  // ITK garbles a piece of one slice.
         return result_of(dilate);
       })},
      {"class_name", "", 0, with<Median>([](Median& median) {
         median.Update();
         const std::string name = median.GetNameOfClass();
         return Values(name.begin(), name.end());
       })},
      {"released_chain", "", kRounding, with<Blur>([](Blur& blur) {
         blur.SetVariance(3.0);
         blur.ReleaseDataFlagOn();
         auto median = Median::New();
         median->SetInput(blur.GetOutput());
         return result_of(*median);
       })},
      {"buffer_taken_over", "", 0,
       [] {
         std::unique_ptr<float[]> taken;
         for (const bool take : {true, false}) {  // The second would reuse a pooled buffer.
           auto median = Median::New();
           median->SetInput(noise<Floats>({{take ? 128U : 129U, 64, 64}}));
           median->SetRadius(0);
           median->Update();
           if (!take) continue;
           taken.reset(median->GetOutput()->GetBufferPointer());
           median->GetOutput()->GetPixelContainer()->ContainerManageMemoryOff();
         }
         return Values(taken.get(), taken.get() + std::size_t{128} * 64 * 64);
       }},
      {"zeros_of_a_wide_convolution", "", 0, with<Convolution>([](Convolution& convolution) {
         auto spot = noise<Floats>();
         spot->FillBuffer(0);
         spot->SetPixel({{1, 1, 1}}, 1);
         convolution.SetInput(spot);
         convolution.SetKernelImage(noise<Floats>({{11, 11, 11}}));
         return result_of(convolution);
       })},
  };
}

inline std::vector<Scenario> left_to_itk() {
  return {
      {"input_grafted_as_output", "buffer is shared", 0, with<Blur>([](Blur& blur) {
         blur.GraftOutput(const_cast<Floats*>(blur.GetInput()));
         blurred(blur);
         return pixels_of(*blur.GetInput());
       })},
      {"in_place", "in place", 0, with<Recursive>([](Recursive& blur) {
         blur.InPlaceOn();
         Values seen = result_of(blur);
         seen.push_back(blur.GetInput()->GetBufferPointer() == nullptr ? 1 : 0);
         return seen;
       })},
      {"nan", "NaN", 0, [] { return median_with_pixel(std::numeric_limits<float>::quiet_NaN()); }},
      {"huge", "1e12", 0, [] { return median_with_pixel(std::numeric_limits<float>::max()); }},
      {"thin", "under 4", 0, with<Recursive>([](Recursive& blur) {
         blur.SetInput(noise<Floats>({{9, 9, 3}}));
         return refuses(blur);
       })},
      {"no_sigma", "sigma is 0", 0, with<Recursive>([](Recursive& blur) {
         blur.SetSigma(0);
         return refuses(blur);
       })},
      {"overflowing_sigma", "26.6", 0, with<Blur>([](Blur& blur) {
         blur.SetVariance(std::array{500.0, 0.0, 0.0}.data());
         return result_of(blur);
       })},
      {"unstable_diffusion", "time step", 0, with<Diffusion>([](Diffusion& diffusion) {
         diffusion.SetTimeStep(0.5);
         return result_of(diffusion);
       })},
      {"part_of_a_periodic_blur", "part of the output", 0, with<Blur>([](Blur& blur) {
         static itk::PeriodicBoundaryCondition<Floats> periodic;
         blur.SetInputBoundaryCondition(&periodic);
         blur.SetVariance(3.0);
         return lower_slices(blur);
       })},
      {"polygon", "polygon", 0, with<Dilate>([](Dilate& dilate) {
         dilate.SetKernel(Flat::Polygon(itk::Size<3>::Filled(3), 7));
         return result_of(dilate);
       })},
      {"overhanging_box", "wider", 0, with<Dilate>([](Dilate& dilate) {
         dilate.SetKernel(Flat::Box({{1, 1, 14}}));
         return result_of(dilate);
       })},
      {"vanishing_derivative", "0.1", 0, with<Gradient>([](Gradient& gradient) {
         gradient.SetSigma(0.1);
         return result_of(gradient);
       })},
      {"nearest_warp", "nearest", 0, with<Warp>([](Warp& warp) {
         warp.SetInterpolator(itk::NearestNeighborInterpolateImageFunction<Floats>::New());
         return warped(warp);
       })},
      {"field_too_small", "indices", 0, with<Warp>([](Warp& warp) {
         warp.SetNumberOfWorkUnits(1);  // ITK throws while its other threads still run.
         return refuses(along(warp, displacements({{15, 13, 9}})));
       })},
      {"infinite_displacement", "displacement", 0, with<Warp>([](Warp& warp) {
         auto field = displacements({{17, 13, 11}});
         field->SetRegions({{{-2, 0, 0}}, field->GetBufferedRegion().GetSize()});
         field->GetPixel({{5, 5, 5}}).Fill(std::numeric_limits<float>::infinity());
         return result_of(along(warp, field));
       })},
      {"laplacian_without_spacing", ITK_VERSION_MINOR < 4 ? "UseImageSpacing" : "", 12 * kRounding,
       with<Laplacian>([](Laplacian& laplacian) {
         laplacian.UseImageSpacingOff();
         return result_of(laplacian);
       })},
  };
}

}  // namespace stock
