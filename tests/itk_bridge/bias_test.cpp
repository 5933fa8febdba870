#include <cmath>
#include <random>

#include "beside_itk.h"
#include "volfilt/itk/N4BiasFieldCorrectionImageFilter.h"

namespace volfilt::test {
namespace {

using Mask = itk::Image<unsigned char, 3>;
using N4 = N4BiasFieldCorrectionImageFilter<Image3f>;
using StockN4 = N4::Superclass;

/// Of the field, at every pixel.
constexpr double kShare = 0.005;

/// Three tissues in an ellipsoid, with noise and a smooth field, and zeros round them.
template <class Image>
typename Image::Pointer phantom(Index3 size = {30, 26, 22}) {
  Volume<float> volume(Box{{-7, 4, size.z > 1 ? 100 : 0}, size});
  std::mt19937 random(1);
  std::uniform_real_distribution<double> noise(-3, 3);
  for_each_position({{}, size}, [&](Index3 at) {
    const auto place = [&](int axis) {
      return (2.0 * static_cast<double>(at[axis]) + 1) / static_cast<double>(size[axis]) - 1;
    };
    const double tissue =
        std::array{60, 100, 150}.at((at.x / 3 + at.y / 2 + at.z / 4) % 3) + noise(random);
    const double field = std::exp(0.2 * place(0) - 0.15 * place(1) * place(1) + 0.1 * place(2));
    volume[volume.box.begin + at] =
        std::hypot(place(0), place(1), place(2)) < 1 ? static_cast<float>(tissue * field) : 0;
  });
  auto image = image_of<Image>(volume.box, volume.voxels);
  image->SetSpacing(Spacing{0.8, 1.1, 2.5}.data());
  return image;
}

/// `value(pixel, i)` for each of the image's.
template <class Result, class Value>
typename Result::Pointer made_from(const Image3f::Pointer& image, const Value& value) {
  Volume<double> volume = as_float64(pixels(image));
  for (std::size_t i = 0; i < volume.voxels.size(); ++i)
    volume.voxels[i] = value(volume.voxels[i], i);
  auto result = image_of<Result>(volume.box, volume.voxels);
  result->CopyInformation(image);
  return result;
}

template <class Filter>
void set_levels(Filter& filter, const std::vector<unsigned>& iterations) {
  filter.SetNumberOfFittingLevels(static_cast<unsigned>(iterations.size()));
  filter.SetMaximumNumberOfIterations({iterations.data(), iterations.size()});
}

class BiasFilter : public BesideItk {
 protected:
  template <class Filter>
  static void expect_itks_fit(InputOf<Filter> input, const Setup<Filter>& setup) {
    const auto theirs = Filter::Superclass::New();
    theirs->SetInput(input);
    setup(*theirs);
    theirs->Update();
    const auto filter = ours<Filter>(input, setup);
    filter->Update();
    ASSERT_TRUE(ran_on(filter->GetExecution(), device()));

    const Volume<double> actual = as_float64(pixels(filter->GetOutput()));
    const Volume<double> expected = as_float64(pixels(theirs->GetOutput()));
    for (std::size_t i = 0; i < expected.voxels.size(); ++i)
      ASSERT_NEAR(actual.voxels[i], expected.voxels[i], kShare * expected.voxels[i]) << i;

    const auto& lattice = *filter->GetLogBiasFieldControlPointLattice();
    const auto& their_lattice = *theirs->GetLogBiasFieldControlPointLattice();
    ASSERT_EQ(lattice.GetLargestPossibleRegion(), their_lattice.GetLargestPossibleRegion());
    EXPECT_TRUE(is_near(pixels(filter->ReconstructBiasField(&lattice)),
                        pixels(theirs->ReconstructBiasField(&their_lattice)), kShare));
    EXPECT_EQ(filter->GetElapsedIterations(), theirs->GetElapsedIterations());
    EXPECT_EQ(filter->GetCurrentLevel(), theirs->GetCurrentLevel());
    const double convergence = theirs->GetCurrentConvergenceMeasurement();
    EXPECT_NEAR(filter->GetCurrentConvergenceMeasurement(), convergence, 0.05 * convergence);
  }

  const Image3f::Pointer image = phantom<Image3f>();
  const Mask::Pointer head = made_from<Mask>(image, [](double value, std::size_t i) {
    return value > 0 ? 1 + static_cast<double>(i % 2) : 0;
  });
};

TEST_P(BiasFilter, FitsAsItkDoesInAMask) {
  expect_itks_fit<N4>(image, [&](StockN4& it) {
    it.SetMaskImage(head);
    set_levels(it, {20, 6, 4});
    it.SetConvergenceThreshold(0.004F);
  });
}

TEST_P(BiasFilter, TakesALabelAConfidenceAndItsOtherSettings) {
  const auto confidence = made_from<Image3f>(
      image, [](double /*value*/, std::size_t i) { return static_cast<double>(i % 7) / 6; });
  expect_itks_fit<N4>(image, [&](StockN4& it) {
    it.SetMaskImage(head);
    it.UseMaskLabelOn();
    it.SetMaskLabel(2);
    it.SetConfidenceImage(confidence);
    it.SetNumberOfControlPoints(StockN4::ArrayType(std::array{5U, 4U, 6U}));
    it.SetNumberOfHistogramBins(128);
    it.SetWienerFilterNoise(0.05F);
    it.SetBiasFieldFullWidthAtHalfMaximum(0.25F);
    set_levels(it, {4, 3});
  });
}

TEST_P(BiasFilter, TakesInZerosAsItkDoes) {
  expect_itks_fit<N4>(image, [](StockN4& it) { set_levels(it, {5, 3}); });
}

TEST_P(BiasFilter, TakesASliceOfDoubles) {
  using Slice = itk::Image<double, 2>;
  expect_itks_fit<N4BiasFieldCorrectionImageFilter<Slice>>(phantom<Slice>({60, 50, 1}),
                                                           [](auto& it) {
                                                             set_levels(it, {5, 3});
                                                           });
}

TEST_P(BiasFilter, LeavesToItkWhatItCannotExpress) {
  const auto negative =
      made_from<Image3f>(image, [](double value, std::size_t /*i*/) { return value - 1; });
  const auto why = [&](const Image3f::Pointer& input, unsigned order) {
    const Quiet quiet;
    const auto filter = ours<N4>(input, [&](StockN4& it) {
      set_levels(it, {1});
      it.SetSplineOrder(order);
    });
    filter->Update();
    EXPECT_EQ(filter->GetLogBiasFieldControlPointLattice(),
              filter->N4::Superclass::GetLogBiasFieldControlPointLattice());
    return filter->GetExecution().why_itk;
  };
  EXPECT_THAT(why(negative, 3), testing::HasSubstr("negative"));
  EXPECT_THAT(why(image, 2), testing::HasSubstr("not cubic"));
  const auto with_pixel = [&](std::size_t place, double pixel) {
    return made_from<Image3f>(
        image, [=](double value, std::size_t i) { return i == place ? pixel : value; });
  };
  EXPECT_THAT(why(with_pixel(7, 1e-40), 3), testing::HasSubstr("denormal"));
  EXPECT_THAT(why(with_pixel(0, 1e-3), 3), testing::HasSubstr("darkest"));
}

TEST_P(BiasFilter, RefusesAnEmptyMask) {
  const auto empty =
      made_from<Mask>(image, [](double /*value*/, std::size_t /*i*/) { return 0.0; });
  expect_refusal(ours<N4>(image, [&](StockN4& it) { it.SetMaskImage(empty); }), "mask");
}

VOLFILT_ON_EACH_DEVICE(BiasFilter);

}  // namespace
}  // namespace volfilt::test
