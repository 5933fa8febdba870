#include <itkAffineTransform.h>
#include <itkAzimuthElevationToCartesianTransform.h>
#include <itkImageBufferRange.h>
#include <itkNearestNeighborExtrapolateImageFunction.h>
#include <itkScaleTransform.h>
#include <itkTranslationTransform.h>
#include <itkVectorNearestNeighborInterpolateImageFunction.h>
#include <itkWindowedSincInterpolateImageFunction.h>

#include <cmath>
#include <limits>

#include "beside_itk.h"
#include "in_a_pipeline.h"
#include "volfilt/itk/ResampleImageFilter.h"
#include "volfilt/steps/resample.h"

namespace volfilt::test {
namespace {

using Image2s = itk::Image<std::int16_t, 2>;
using Image2f = itk::Image<float, 2>;
using Floats = ResampleImageFilter<Image3f>;
using Doubles = ResampleImageFilter<Image3d>;
using Flat = ResampleImageFilter<Image2s, Image2f>;
using Transform3 = itk::Transform<double, 3, 3>;
using Composite = itk::CompositeTransform<double, 3>;
using Rows = std::array<PerAxis, 3>;

constexpr std::array kInterpolations = {Interpolation::Nearest, Interpolation::Linear,
                                        Interpolation::Cubic};

constexpr Rows kUpright = AffineMap{}.rows;
constexpr Rows kOblique = {{{0.96, -0.224, 0.168}, {0.28, 0.768, -0.576}, {0, 0.6, 0.8}}};
constexpr Rows kLeftHanded = {{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}}};
constexpr Rows kSheared = {{{1, 0, 0}, {0, 1, 0.28}, {0, 0, 0.96}}};

/// ITK ends the sum that starts a spline's recursion at 1e-10.
constexpr double kSplineInDouble = 1e-9 * kPeak;

double bound_for(Interpolation interpolation) {
  return interpolation == Interpolation::Nearest ? 0 : kRounding;
}

template <unsigned Dimension>
itk::Matrix<double, Dimension, Dimension> matrix_of(const Rows& rows) {
  itk::Matrix<double, Dimension, Dimension> matrix;
  for (unsigned i = 0; i < Dimension; ++i) std::copy_n(rows[i].begin(), Dimension, matrix[i]);
  return matrix;
}

/// Puts the centre near the origin of space, so that all grids overlap and none has a tie.
template <unsigned Dimension>
void place(itk::ImageBase<Dimension>& image, const Rows& direction, const Spacing& spacing) {
  image.SetSpacing(spacing.data());
  image.SetDirection(matrix_of<Dimension>(direction));
  const Index3 size = detail::grid_of(image).size;
  const PerAxis centre =
      detail::placement_of(image)(detail::point_at({size.x / 2, size.y / 2, size.z / 2}));
  auto origin = image.GetOrigin();
  for (unsigned i = 0; i < Dimension; ++i) origin[i] += std::sqrt(spacing[i] / 7) - centre[i];
  image.SetOrigin(origin);
}

template <class Image>
typename Image::Pointer scan(const Rows& direction = kOblique, Index3 size = kSmall) {
  auto image = random_image<Image>(size);
  place(*image, direction, {0.8, 1.1, 2.5});
  return image;
}

/// It overhangs a `scan`, and starts at another index.
template <class Image = Image3f>
typename Image::Pointer atlas(const Rows& direction = kSheared) {
  auto image = Image::New();
  image->SetRegions(detail::region_of<Image::ImageDimension>({{3, -20, 1}, {13, 12, 9}}));
  place(*image, direction, {1.13, 1.37, 3.21});
  return image;
}

template <unsigned Dimension = 3>
auto affine(const Rows& rows = {{{0.93, 0.21, -0.07}, {-0.17, 1.09, 0.11}, {0.05, -0.13, 0.97}}}) {
  auto transform = itk::AffineTransform<double, Dimension>::New();
  transform->SetCenter(itk::Point<double, Dimension>(1.5));
  transform->SetMatrix(matrix_of<Dimension>(rows));
  transform->SetTranslation(itk::Vector<double, Dimension>(-0.437));
  return transform;
}

/// Vectors of up to 2 mm.
template <unsigned Dimension>
auto field_on(const itk::ImageBase<Dimension>& grid) {
  auto field = itk::Image<itk::Vector<double, Dimension>, Dimension>::New();
  field->CopyInformation(&grid);
  field->SetRegions(grid.GetLargestPossibleRegion());
  field->Allocate();
  Index3 size = detail::grid_of(grid).size;
  size.x *= Dimension;
  const std::vector<double> values = random_volume<double>(size).voxels;
  std::transform(values.begin(), values.end(), field->GetBufferPointer()->data(),
                 [](double value) { return 2 * value / kPeak; });
  auto transform = itk::DisplacementFieldTransform<double, Dimension>::New();
  transform->SetDisplacementField(field);
  return transform;
}

/// It ends within an `atlas`.
auto small_field() {
  return field_on(*scan<Image3f>(kLeftHanded, {9, 10, 7}));
}

/// A point passes through the last of them first.
Composite::Pointer composite(const std::vector<Transform3::Pointer>& parts) {
  auto result = Composite::New();
  for (const auto& part : parts) result->AddTransform(part);
  return result;
}

template <class Filter>
void interpolate(Filter& filter, Interpolation interpolation) {
  using Image = typename Filter::InputImageType;
  if (interpolation == Interpolation::Nearest)
    filter.SetInterpolator(itk::NearestNeighborInterpolateImageFunction<Image>::New());
  if (interpolation == Interpolation::Cubic)
    filter.SetInterpolator(itk::BSplineInterpolateImageFunction<Image>::New());
}

template <class Grid, class Transform>
auto onto(const Grid& grid, const Transform& transform,
          Interpolation interpolation = Interpolation::Linear) {
  return [=](auto& filter) {
    filter.SetOutputParametersFromImage(grid);
    filter.SetTransform(transform);
    filter.SetDefaultPixelValue(-7.5);
    interpolate(filter, interpolation);
  };
}

class Resampling : public BesideItk {
 protected:
  template <class Filter = Floats, class Grid, class Transform>
  static void check_each(InputOf<Filter> input, const Grid& grid, const Transform& transform) {
    for (const Interpolation interpolation : kInterpolations) {
      SCOPED_TRACE(static_cast<int>(interpolation));
      check<Filter>(input, bound_for(interpolation), onto(grid, transform, interpolation));
    }
  }

  template <class Change>
  void expect_itk(const char* why, const Change& change) const {
    expect_itks_code<Floats>(noise, why, [&](auto& filter) {
      onto(atlas(), affine())(filter);
      change(filter);
    });
  }

  static AffineMap to_ras(const itk::ImageBase<3>& image) {
    return AffineMap{{{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}}}.after(detail::placement_of(image));
  }

  void expect_step(steps::Resample step, const Image3f::Pointer& expected) const {
    const Index3 size = pixels(expected).box.size;
    step.like = GridImage{size, {to_ras(*expected)}};
    step.fill = -7.5;
    Program program({kSmall, VoxelType::Float32, to_ras(*noise)});
    program.add(step);
    std::vector<float> result(size.product());
    const View output = view_of(result.data(), size);
    RunOptions options;
    options.device = device();
    EXPECT_EQ(program.run(pixels(noise).moved_to({}), output, options).device, device());
    EXPECT_TRUE(is_near(output, pixels(expected).moved_to({}), kRounding));
  }

  const Image3f::Pointer noise = scan<Image3f>();
  const Transform3::Pointer identity = itk::IdentityTransform<double, 3>::New().GetPointer();
};

TEST_P(Resampling, BetweenAnyGrids) {
  for (const Rows& from : {kUpright, kOblique, kLeftHanded, kSheared}) {
    for (const Rows& to : {kUpright, kOblique, kLeftHanded, kSheared})
      check_each(scan<Image3f>(from), atlas(to), identity);
    check_each(scan<Image3f>(from), atlas(), affine());
  }
}

TEST_P(Resampling, ThinImages) {
  for (const Index3 size : {Index3{3, 9, 4}, Index3{9, 7, 1}}) {
    const auto input = scan<Image3f>(kOblique, size);
    input->SetRegions(
        input->GetBufferedRegion().GetSize());  // ITK's spline reads index 0 of a slice.
    place(*input, kOblique, {2.3, 1.7, 6.1});
    check_each(input, atlas(), affine());
    check_each(input, atlas(kOblique), identity);
  }
}

TEST_P(Resampling, ParallelObliqueGridsRunAlongTheAxes) {
  const auto filter = ours<Floats>(noise, onto(atlas(kOblique), identity));
  filter->UpdateOutputInformation();
  EXPECT_THAT(filter->MakeProgram().draft().operations().back().describe(),
              testing::HasSubstr("along the axes"));
}

TEST_P(Resampling, TiesGoUp) {
  const auto half = itk::TranslationTransform<double, 3>::New();
  half->SetOffset(noise->GetDirection() * noise->GetSpacing() * -0.5);
  const auto filter = ours<Floats>(noise, onto(noise, half, Interpolation::Nearest));
  expect_output(*filter, pixels(noise), 0);
}

TEST_P(Resampling, EachKindOfLinearTransform) {
  const auto shift = itk::TranslationTransform<double, 3>::New();
  shift->SetOffset(Transform3::OutputVectorType(PerAxis{0.31, -1.7, 2.9}.data()));
  const auto scale = itk::ScaleTransform<double, 3>::New();
  scale->Scale(itk::FixedArray<double, 3>(1.21));  // Its matrix stays the identity.
  const auto singular = affine({{{1, 0.3, 0}, {2, 0.6, 0}, {0, 0, 0}}});
  const auto chain = composite({affine(), composite({shift, affine(kOblique)}), scale});
  for (const auto& transform :
       std::vector<Transform3::Pointer>{shift, scale, singular, affine({}), chain, composite({})}) {
    SCOPED_TRACE(transform->GetNameOfClass());
    check_each(noise, atlas(), transform);
  }
}

TEST_P(Resampling, FieldsAloneAndAmongOtherTransforms) {
  check_each(noise, atlas(), field_on(*atlas()));
  check_each(noise, atlas(), small_field());
  check_each(noise, atlas(), composite({affine(), small_field()}));
  check_each(noise, atlas(), composite({small_field(), affine()}));
  check_each(noise, atlas(),
             composite({affine(kOblique), small_field(), affine(), field_on(*atlas())}));
}

TEST_P(Resampling, Doubles) {
  const auto input = scan<Image3d>();
  for (const auto& transform :
       std::vector<Transform3::Pointer>{identity, affine(), small_field()}) {
    check<Doubles>(input, 1e-12 * kPeak, onto(atlas(kOblique), transform));
    check<Doubles>(input, kSplineInDouble, onto(atlas(kOblique), transform, Interpolation::Cubic));
  }
}

TEST_P(Resampling, IntegersToFloatsInTwoDimensions) {
  const Rows turned = {{{0.96, -0.28, 0}, {0.28, 0.96, 0}, {0, 0, 1}}};
  const auto input = scan<Image2s>(turned);
  for (auto& pixel : itk::ImageBufferRange(*input)) pixel %= static_cast<std::int16_t>(kPeak);
  check_each<Flat>(input, atlas<Image2f>(turned), affine<2>(kUpright));
  check_each<Flat>(input, atlas<Image2f>(kLeftHanded), affine<2>());
  check_each<Flat>(input, atlas<Image2f>(), field_on(*input));
}

TEST_P(Resampling, ReferenceImageAndNanOutside) {
  for (const Rows& direction : {kOblique, kSheared}) {
    for (const Interpolation interpolation : kInterpolations) {
      check<Floats>(noise, bound_for(interpolation), [&](auto& filter) {
        filter.SetReferenceImage(atlas(direction));
        filter.UseReferenceImageOn();
        filter.SetDefaultPixelValue(std::numeric_limits<float>::quiet_NaN());
        interpolate(filter, interpolation);
      });
    }
  }
}

TEST_P(Resampling, AGridBesideTheImageIsFilledAndWarns) {
  const Quiet quiet;
  const auto away = affine();
  away->SetTranslation(Transform3::OutputVectorType(1e3));
  check_each(noise, atlas(), away);
  const auto filter = ours<Floats>(noise, onto(atlas(), away));
  filter->Update();
  EXPECT_THAT(filter->GetExecution().warnings, testing::Contains(testing::HasSubstr("overlap")));
}

TEST_P(Resampling, StreamsAndAsksOnlyForWhatItReads) {
  const auto input = scan<Image3d>(kUpright, {9, 8, 90});
  const auto grid = scan<Image3d>(kUpright, {8, 7, 60});
  place(*grid, kUpright, {0.93, 1.21, 3.57});
  for (const auto& transform : std::vector<Transform3::Pointer>{identity, affine(kSheared)}) {
    for (const Interpolation interpolation : kInterpolations) {
      const auto source = copier(input);
      const auto filter = ours<Doubles>(source->GetOutput(), onto(grid, transform, interpolation));
      const auto expected = itks<Doubles>(input, onto(grid, transform, interpolation));
      EXPECT_TRUE(
          is_near(pixels(streamed(filter->GetOutput())), pixels(expected), kSplineInDouble));
      EXPECT_TRUE(ran_on(filter->GetExecution(), device()));
      EXPECT_LT(pixels(source->GetOutput()).box.size.z, pixels(input).box.size.z);
      EXPECT_EQ(filter->GetInterpolator()->GetInputImage(), nullptr);  // No spline was computed.
    }
  }
}

TEST_P(Resampling, RunsApartFromReleasedNeighbours) {
  const auto input = scan<Image3d>();
  const auto before = copier(input);
  const auto filter = ours<Doubles>(before->GetOutput(), onto(atlas(), affine()));
  const auto after = copier(filter->GetOutput());
  before->ReleaseDataFlagOn();
  filter->ReleaseDataFlagOn();
  after->Update();
  EXPECT_TRUE(before->GetExecution().engine && filter->GetExecution().engine);
  EXPECT_TRUE(is_near(pixels(after->GetOutput()),
                      pixels(itks<Doubles>(input, onto(atlas(), affine()))), 1e-12 * kPeak));
}

TEST_P(Resampling, AbortsAndRunsAgain) {
  const auto filter = ours<Floats>(noise, onto(atlas(), affine()));
  const auto tag = filter->AddObserver(
      itk::ProgressEvent(), [&](const itk::EventObject&) { filter->AbortGenerateDataOn(); });
  EXPECT_THROW(filter->Update(), itk::ProcessAborted);
  EXPECT_TRUE(pixels(filter->GetOutput()).box.empty());
  filter->RemoveObserver(tag);
  expect_output(*filter, pixels(itks<Floats>(noise, onto(atlas(), affine()))), kRounding);
}

TEST_P(Resampling, OtherSettingsRunItksCode) {
  for (const unsigned order : {0U, 1U, 2U, 5U}) {
    expect_itk("interpolator", [&](auto& filter) {
      const auto spline = itk::BSplineInterpolateImageFunction<Image3f>::New();
      spline->SetSplineOrder(order);
      filter.SetInterpolator(spline);
    });
  }
  expect_itk("extrapolator", [](auto& filter) {
    filter.SetExtrapolator(itk::NearestNeighborExtrapolateImageFunction<Image3f, double>::New());
  });
  expect_itk("transform", [](auto& filter) {
    const auto polar = itk::AzimuthElevationToCartesianTransform<double, 3>::New();
    filter.SetTransform(composite({affine(), polar}));
  });
  expect_itk("field's interpolator", [](auto& filter) {
    using Field = itk::Image<itk::Vector<double, 3>, 3>;
    const auto field = small_field();
    field->SetInterpolator(itk::VectorNearestNeighborInterpolateImageFunction<Field>::New());
    filter.SetTransform(field);
  });
}

TEST_P(Resampling, OtherPixelsRunItksCode) {
  using Vectors = itk::Image<itk::Vector<double, 3>, 3>;
  const Quiet quiet;
  const auto field = small_field();
  const Vectors& input = *field->GetDisplacementField();
  const auto filter = ours<ResampleImageFilter<Vectors>>(
      &input, [&](auto& each) { each.SetOutputParametersFromImage(&input); });
  filter->Update();
  EXPECT_THAT(filter->GetExecution().why_itk, testing::HasSubstr("pixels are not"));
  const auto index = input.GetBufferedRegion().GetUpperIndex();
  EXPECT_LT((filter->GetOutput()->GetPixel(index) - input.GetPixel(index)).GetNorm(), 1e-12);
}

TEST_P(Resampling, FloatPrecisionKeepsPositionsInDouble) {
  const PerAxis offset{0.3125, -1.6875, 2.90625};
  const auto narrow = itk::TranslationTransform<float, 3>::New();
  const auto wide = itk::TranslationTransform<double, 3>::New();
  narrow->SetOffset(itk::Vector<float, 3>(offset.data()));
  wide->SetOffset(itk::Vector<double, 3>(offset.data()));
  const auto filter = ours<ResampleImageFilter<Image3f, Image3f, float>>(noise, [&](auto& each) {
    each.SetOutputParametersFromImage(atlas());
    each.SetTransform(narrow);
    each.SetDefaultPixelValue(-7.5);
  });
  expect_output(*filter, pixels(itks<Floats>(noise, onto(atlas(), wide))), kRounding);
}

TEST_P(Resampling, AnEmptyOutputIsItks) {
  const Quiet quiet;
  const auto filter = ours<Floats>(noise);
  filter->Update();
  EXPECT_TRUE(pixels(filter->GetOutput()).box.empty());
}

TEST_P(Resampling, RefusesWhatIsMissingOrNan) {
  const auto no_field = itk::DisplacementFieldTransform<double, 3>::New();
  expect_refusal(ours<Floats>(noise, onto(atlas(), no_field)), "no displacement field");
  expect_refusal(ours<Floats>(noise, onto(atlas(), affine({{{std::nan(""), 0, 0}}}))), "holds NaN");
  const auto filter = ours<Floats>(noise, onto(atlas(), identity));
  filter->SetInterpolator(nullptr);
  expect_refusal(filter, "interpolator is null");
}

TEST_P(Resampling, TheStepsSincIsItksLanczos) {
  using Sinc = itk::WindowedSincInterpolateImageFunction<Image3f, 3,
                                                         itk::Function::LanczosWindowFunction<3>>;
  steps::Resample step;
  step.interpolation = Interpolation::Sinc;
  for (const Rows& direction : {kOblique, kLeftHanded, kSheared}) {
    expect_step(step, itks<Floats>(noise, [&](auto& filter) {
                  onto(atlas(direction), identity)(filter);
                  filter.SetInterpolator(Sinc::New());
                }));
  }
}

// antsApplyTransforms stacks its `-t` options, so the last one is the composite's first part.
TEST_P(Resampling, TheStepsTransformsAreInTheOrderOfAnts) {
  const auto warp = small_field();
  const auto& field = *warp->GetDisplacementField();
  steps::Resample step;
  step.transforms = {FieldImage{detail::vectors_of(field), {to_ras(field)}},
                     AffineTransform{detail::map_of(*affine())}};
  expect_step(step, itks<Floats>(noise, onto(atlas(), composite({affine(), warp}))));
}

VOLFILT_ON_EACH_DEVICE(Resampling);

}  // namespace
}  // namespace volfilt::test
