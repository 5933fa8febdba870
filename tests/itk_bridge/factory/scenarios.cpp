#include "scenarios.h"

#include <itkAffineTransform.h>
#include <itkBSplineInterpolateImageFunction.h>
#include <itkBilateralImageFilter.h>
#include <itkBinaryBallStructuringElement.h>
#include <itkBinaryDilateImageFilter.h>
#include <itkBinaryErodeImageFilter.h>
#include <itkBinaryFillholeImageFilter.h>
#include <itkConnectedComponentImageFilter.h>
#include <itkConvolutionImageFilter.h>
#include <itkDiscreteGaussianImageFilter.h>
#include <itkDisplacementFieldTransform.h>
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
#include <itkN4BiasFieldCorrectionImageFilter.h>
#include <itkNearestNeighborInterpolateImageFunction.h>
#include <itkPeriodicBoundaryCondition.h>
#include <itkResampleImageFilter.h>
#include <itkSignedMaurerDistanceMapImageFilter.h>
#include <itkSmoothingRecursiveGaussianImageFilter.h>
#include <itkUnsharpMaskImageFilter.h>
#include <itkVersion.h>
#include <itkWarpImageFilter.h>
#if __has_include(<itkVnlFFTImageFilterInitFactory.h>)
#include <itkVnlFFTImageFilterInitFactory.h>
#endif

#include <cstdint>
#include <limits>
#include <memory>
#include <random>

namespace stock {
namespace {

using Values = std::vector<double>;
using Floats = itk::Image<float, 3>;
using Doubles = itk::Image<double, 3>;
using Bytes = itk::Image<std::uint8_t, 3>;
using Shorts = itk::Image<std::int16_t, 3>;
using Field = itk::Image<itk::Vector<float, 3>, 3>;
using Flat = itk::FlatStructuringElement<3>;
using Ball = itk::BinaryBallStructuringElement<std::uint8_t, 3>;

using Blur = itk::DiscreteGaussianImageFilter<Floats, Floats>;
using Convolution = itk::ConvolutionImageFilter<Floats>;
using Diffusion = itk::GradientAnisotropicDiffusionImageFilter<Floats, Floats>;
using Dilate = itk::GrayscaleDilateImageFilter<Shorts, Shorts, Flat>;
using Gradient = itk::GradientMagnitudeRecursiveGaussianImageFilter<Floats, Floats>;
using Laplacian = itk::LaplacianImageFilter<Floats, Floats>;
using Median = itk::MedianImageFilter<Floats, Floats>;
using Recursive = itk::SmoothingRecursiveGaussianImageFilter<Floats, Floats>;
using Resample = itk::ResampleImageFilter<Floats, Floats>;
using ResampleShorts = itk::ResampleImageFilter<Shorts, Shorts>;
using Warp = itk::WarpImageFilter<Floats, Floats, Field>;

constexpr int kPeak = 250;
constexpr double kRounding = 2e-6 * kPeak;
constexpr double kLaplacianGain = 4 * (1 / 0.64 + 1 / 1.21 + 1 / 6.25);
constexpr itk::Size<3> kSize = {{15, 13, 11}};

/// Whole numbers, as scans have, so that ties are common.
template <class Image>
typename Image::Pointer noise(itk::Size<3> size = kSize) {
  auto image = Image::New();
  image->SetRegions(size);
  image->SetSpacing(std::array{0.8, 1.1, 2.5}.data());
  image->Allocate();
  std::minstd_rand random(size[0]);
  std::generate_n(image->GetBufferPointer(), image->GetPixelContainer()->Size(),
                  [&] { return static_cast<typename Image::PixelType>(random() % (kPeak + 1)); });
  return image;
}

template <class Image>
Values pixels_of(const Image& image) {
  const auto* pixels = image.GetBufferPointer();
  return {pixels, pixels + image.GetBufferedRegion().GetNumberOfPixels()};
}

template <class Filter>
Values result_of(Filter& filter) {
  filter.Update();
  return pixels_of(*filter.GetOutput());
}

template <class Filter>
Values refuses(Filter& filter) {
  try {
    filter.Update();
  } catch (const itk::ExceptionObject&) {
    return {1};
  }
  return {0};
}

/// Runs `use` on a new filter whose input is noise.
template <class Filter>
std::function<Values()> with(Values (*use)(Filter&) = result_of<Filter>) {
  return [use] {
    auto filter = Filter::New();
    filter->SetInput(noise<typename Filter::InputImageType>());
    return use(*filter);
  };
}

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

Field::Pointer displacements(itk::Size<3> size = kSize) {
  auto field = noise<Field>(size);
  for (itk::SizeValueType i = 0; i < field->GetPixelContainer()->Size(); ++i) {
    (*field->GetPixelContainer())[i] /= 97;
  }
  return field;
}

Warp& along(Warp& warp, const Field* field) {
  warp.SetDisplacementField(field);
  warp.SetOutputParametersFromImage(warp.GetInput());
  return warp;
}

Values warped(Warp& warp) {
  return result_of(along(warp, displacements()));
}

template <class Filter>
Values lower_slices(Filter& filter) {
  filter.UpdateOutputInformation();
  filter.GetOutput()->SetRequestedRegion(itk::ImageRegion<3>(itk::Size<3>{{15, 13, 3}}));
  return result_of(filter);
}

Values median_with_pixel(float pixel) {
  auto image = noise<Floats>();
  image->SetPixel({{14, 12, 10}}, pixel);
  auto median = Median::New();
  median->SetInput(image);
  return result_of(*median);
}

std::vector<Scenario> each_class() {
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

std::vector<Scenario> habits() {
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

std::vector<Scenario> left_to_itk() {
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

template <class Filter>
Filter& nearest(Filter& resample) {
  using Image = typename Filter::InputImageType;
  resample.SetInterpolator(itk::NearestNeighborInterpolateImageFunction<Image>::New());
  return resample;
}

Resample& cubic(Resample& resample, unsigned order = 3) {
  const auto spline = itk::BSplineInterpolateImageFunction<Floats>::New();
  spline->SetSplineOrder(order);
  resample.SetInterpolator(spline);
  return resample;
}

template <class Filter>
Filter& turning(Filter& resample) {
  const auto turn = itk::AffineTransform<double, 3>::New();
  turn->Rotate(0, 1, 0.3);
  turn->Rotate(1, 2, -0.1);
  resample.SetTransform(turn);
  resample.SetOutputStartIndex({{-2, 1, 0}});
  resample.SetSize(kSize);
  resample.SetDefaultPixelValue(-7);
  return resample;
}

template <class Filter>
Values turned(Filter& resample) {
  return result_of(turning(resample));
}

/// From pixels of `spacing` to ones that are `factor` times as wide, with the same origin.
template <class Filter>
Filter& scaling(Filter& resample, double spacing, double factor) {
  const auto input = noise<typename Filter::InputImageType>({{16, 8, 8}});
  input->SetSpacing(spacing);
  resample.SetInput(input);
  resample.SetOutputSpacing(itk::Vector<double, 3>(spacing * factor));
  const auto count = static_cast<itk::SizeValueType>(8 / factor);
  resample.SetSize({{2 * count, count, count}});
  return resample;
}

/// Through a field on the output's grid, whose vectors are noise times `scale`.
Values displaced(Resample& resample, double scale) {
  using Transform = itk::DisplacementFieldTransform<double, 3>;
  const auto field = noise<Transform::DisplacementFieldType>(resample.GetSize());
  field->SetSpacing(resample.GetOutputSpacing());
  for (itk::SizeValueType i = 0; i < field->GetPixelContainer()->Size(); ++i) {
    (*field->GetPixelContainer())[i] *= scale;
  }
  const auto transform = Transform::New();
  transform->SetDisplacementField(field);
  resample.SetTransform(transform);
  return result_of(resample);
}

std::vector<Scenario> resampling() {
  using Shrink = itk::ResampleImageFilter<Doubles, Doubles>;
  constexpr double kAwkward = 0.7;  // ITK's positions miss the halves, to either side.
  const auto of = with<Resample>;
  return {
      {"resample", "", kRounding, of(turned)},
      {"resample_doubles", "", 1e-12 * kPeak, with<Shrink>(turned)},
      {"resample_cubic", "", kRounding, of([](Resample& it) { return turned(cubic(it)); })},
      {"resample_labels", "", 0,
       with<ResampleShorts>([](ResampleShorts& it) { return turned(nearest(it)); })},
      {"part_of_a_resampling", "", kRounding, of([](Resample& it) {
         turning(cubic(it)).SetOutputStartIndex({{0, 0, 0}});
         return lower_slices(it);
       })},
      {"resampling_lets_go", "", 0, of([](Resample& it) {
         turned(it);
         return Values{static_cast<double>(it.GetInput()->GetReferenceCount())};
       })},
      {"half_spacing", "", kRounding,
       of([](Resample& it) { return result_of(scaling(it, 1, 0.5)); })},
      {"nearest_at_half_spacing", "", 0,
       of([](Resample& it) { return result_of(scaling(nearest(it), 1, 0.5)); })},
      {"nearest_at_twice_the_spacing", "", 0,
       of([](Resample& it) { return result_of(scaling(nearest(it), kAwkward, 2)); })},
      {"resample_by_field", "", kRounding,
       of([](Resample& it) { return displaced(scaling(it, 1, 0.5), 0.00731); })},
      {"nearest_by_field", "", 0,
       of([](Resample& it) { return displaced(scaling(nearest(it), 1, 0.5), 1.0 / 64); })},
      {"rounded_ties", "tie", 0,
       of([](Resample& it) { return result_of(scaling(nearest(it), kAwkward, 0.5)); })},
      {"rounded_ties_in_a_field", "tie", 0,
       of([](Resample& it) { return displaced(scaling(nearest(it), kAwkward, 0.5), 0); })},
      {"just_outside_a_face", "tie", 0, of([](Resample& it) {
         scaling(it, 1, 1).SetOutputOrigin(itk::Point<double, 3>(-0.5 - 1e-12));
         return result_of(it);
       })},
      {"nan_in_a_field", "displacement", 0, of([](Resample& it) {
         return displaced(scaling(it, 1, 1), std::numeric_limits<double>::quiet_NaN());
       })},
      {"interpolated_integers", "truncates", 0, with<ResampleShorts>(turned)},
      {"quadratic_spline", "interpolator", 0,
       of([](Resample& it) { return turned(cubic(it, 2)); })},
      {"thin_spline", "under 4", 0, of([](Resample& it) {
         it.SetInput(noise<Floats>({{9, 9, 3}}));
         return turned(cubic(it));
       })},
      {"resampling_onto_its_input", "shared", 0, of([](Resample& it) {
         it.SetOutputParametersFromImage(it.GetInput());
         nearest(it).GraftOutput(const_cast<Floats*>(it.GetInput()));
         return result_of(it);
       })},
  };
}

/// Gives the filter a mask of 255 where its noise is below `level`.
template <class Filter>
Filter& masked(Filter& filter, int level) {
  const auto mask = noise<Bytes>();
  for (itk::SizeValueType i = 0; i < mask->GetPixelContainer()->Size(); ++i) {
    std::uint8_t& pixel = (*mask->GetPixelContainer())[i];
    pixel = pixel < level ? 255 : 0;
  }
  filter.SetInput(mask);
  return filter;
}

std::vector<Scenario> masks() {
  using Grow = itk::BinaryDilateImageFilter<Bytes, Bytes, Flat>;
  using Shrink = itk::BinaryErodeImageFilter<Bytes, Bytes, Ball>;
  using Fill = itk::BinaryFillholeImageFilter<Bytes>;
  using Number = itk::ConnectedComponentImageFilter<Bytes, itk::Image<std::uint32_t, 3>>;
  using Maurer = itk::SignedMaurerDistanceMapImageFilter<Bytes, Floats>;
  constexpr double kDiagonal = 34;
  static constexpr auto kCounted = [](Number& number) {
    Values seen = result_of(masked(number, 60));
    seen.push_back(static_cast<double>(number.GetObjectCount()));
    return seen;
  };
  return {
      {"binary_dilate", "", 0, with<Grow>([](Grow& it) {
         it.SetKernel(Flat::Ball({{2, 3, 1}}));
         return result_of(masked(it, 3));
       })},
      {"binary_erode", "", 0, with<Shrink>([](Shrink& it) { return result_of(masked(it, 245)); })},
      {"fill_holes", "", 0, with<Fill>([](Fill& it) { return result_of(masked(it, 180)); })},
      {"components", "", 0, with<Number>(kCounted)},
      {"distance", "", 2e-6 * kDiagonal,
       with<Maurer>([](Maurer& it) { return result_of(masked(it, 3)); })},
      {"squared_distance_in_pixels", "", 0, with<Maurer>([](Maurer& it) {
         it.SquaredDistanceOn();
         it.UseImageSpacingOff();
         return result_of(masked(it, 3));
       })},
      {"part_of_a_distance", "part of the output", 0,
       with<Maurer>([](Maurer& it) { return lower_slices(masked(it, 3)); })},
      {"components_on_another_background", "background", 0, with<Number>([](Number& it) {
         it.SetBackgroundValue(2);
         return kCounted(it);
       })},
  };
}

std::vector<Scenario> bias() {
  using N4 = itk::N4BiasFieldCorrectionImageFilter<Floats>;
  static constexpr auto kCorrected = [](N4& it) {
    it.SetMaximumNumberOfIterations(itk::Array<unsigned>(1, 3));
    Values seen = result_of(it);
    const auto field = it.ReconstructBiasField(it.GetLogBiasFieldControlPointLattice());
    seen.push_back(kPeak * field->GetPixel({{3, 4, 5}}));
    seen.push_back(kPeak * it.GetElapsedIterations());
    return seen;
  };
  return {{"n4", "", 0.005 * kPeak, with<N4>(kCorrected)},
          {"n4_with_a_label_that_the_mask_lacks", "no pixel", 0, with<N4>([](N4& it) {
             it.SetMaskImage(noise<Bytes>());
             it.UseMaskLabelOn();
             it.SetMaskLabel(kPeak + 1);
             it.SetMaximumNumberOfIterations(itk::Array<unsigned>(1, 1));
             return result_of(it);
           })}};
}

class OwnMedian : public Median {
 public:
  using Pointer = itk::SmartPointer<OwnMedian>;
  itkFactorylessNewMacro(OwnMedian);
  const char* GetNameOfClass() const override { return "OwnMedian"; }
};

class OwnFactory : public itk::ObjectFactoryBase {
 public:
  using Pointer = itk::SmartPointer<OwnFactory>;
  itkFactorylessNewMacro(OwnFactory);
  const char* GetDescription() const override { return "the program's own"; }
  const char* GetITKSourceVersion() const override { return ITK_SOURCE_VERSION; }

 private:
  OwnFactory() {
    RegisterOverride(typeid(Median).name(), typeid(OwnMedian).name(), "", true,
                     itk::CreateObjectFunction<OwnMedian>::New());
  }
};

}  // namespace

const std::vector<Scenario>& scenarios() {
  static const std::vector<Scenario> all = [] {
    itk::Object::GlobalWarningDisplayOff();
#if __has_include(<itkVnlFFTImageFilterInitFactory.h>)
    itk::VnlFFTImageFilterInitFactory::RegisterFactories();
#endif
    std::vector<Scenario> list;
    for (const auto& group :
         {each_class(), habits(), left_to_itk(), resampling(), masks(), bias()}) {
      list.insert(list.end(), group.begin(), group.end());
    }
    return list;
  }();
  return all;
}

Scenario after_main() {
  return {"after_main", "exiting", 0, with<Recursive>()};
}

std::string median_beside_own_factory() {
  const auto factory = OwnFactory::New();
  itk::ObjectFactoryBase::RegisterFactory(factory);
  std::string name = Median::New()->GetNameOfClass();
  itk::ObjectFactoryBase::UnRegisterFactory(factory);
  return name;
}

Values median_around(const std::function<void()>& between) {
  auto median = Median::New();
  median->SetInput(noise<Floats>());
  between();
  return result_of(*median);
}

}  // namespace stock
