// The filters for masks against ITK's own, at every voxel.

#include <itkFlatStructuringElement.h>

#include <cmath>
#include <limits>
#include <random>

#include "beside_itk.h"
#include "volfilt/itk/BinaryDilateImageFilter.h"
#include "volfilt/itk/BinaryErodeImageFilter.h"
#include "volfilt/itk/BinaryFillholeImageFilter.h"
#include "volfilt/itk/ConnectedComponentImageFilter.h"
#include "volfilt/itk/SignedMaurerDistanceMapImageFilter.h"

namespace volfilt::test {
namespace {

using Image2f = itk::Image<float, 2>;
using Element = itk::FlatStructuringElement<3>;
using Element2 = itk::FlatStructuringElement<2>;
using DilateMask = BinaryDilateImageFilter<Bytes, Bytes, Element>;
using ErodeMask = BinaryErodeImageFilter<Bytes, Bytes, Element>;
using Erode2f = BinaryErodeImageFilter<Image2f, Image2f, Element2>;
using Fill = BinaryFillholeImageFilter<Bytes>;
using Fill2 = BinaryFillholeImageFilter<itk::Image<std::int16_t, 2>>;
using Number = ConnectedComponentImageFilter<Bytes, Bytes>;
using Number2f = ConnectedComponentImageFilter<Image2f, itk::Image<std::uint32_t, 2>>;
using Maurer = SignedMaurerDistanceMapImageFilter<Bytes, Image3f>;
using Maurer2f = SignedMaurerDistanceMapImageFilter<Image2f, Image2f>;

constexpr int kObject = 7;
constexpr int kOther = 3;
constexpr double kDiagonal = 34;  // Of `kSmall`, in mm.

/// This share of the pixels is `kObject`. A fifth of the rest is `kOther`, and the others are 0.
template <class Image = Bytes>
typename Image::Pointer specks(double share, Index3 size = kSmall) {
  auto image = random_image<Image>(size);
  std::mt19937 random(size.x);
  std::generate_n(image->GetBufferPointer(), image->GetPixelContainer()->Size(), [&] {
    if (static_cast<double>(random() % 1000) < 1000 * share) return kObject;
    return random() % 5 == 0 ? kOther : 0;
  });
  return image;
}

class Masks : public BesideItk {
 protected:
  template <class Filter>
  static void check_numbers(InputOf<Filter> input, const Setup<Filter>& setup) {
    const auto theirs = Filter::Superclass::New();
    theirs->SetInput(input);
    setup(*theirs);
    theirs->Update();
    const auto filter = ours<Filter>(input, setup);
    expect_output(*filter, pixels(theirs->GetOutput()), 0);
    EXPECT_EQ(filter->GetObjectCount(), theirs->GetObjectCount());
  }
};

TEST_P(Masks, DilationAndErosionAreExactAndPassOtherValuesThrough) {
  for (const Index3 size : kSizes) {
    for (const itk::Size<3>& radius : {itk::Size<3>{{1, 1, 1}}, {{3, 0, 1}}, {{2, 4, 2}}}) {
      for (const Element& element : {Element::Box(radius), Element::Ball(radius)}) {
        SCOPED_TRACE(testing::Message() << to_string(size) << ", radius " << radius);
        const auto setup = [&](auto& filter) {
          filter.SetKernel(element);
          filter.SetForegroundValue(kObject);
          filter.SetBackgroundValue(9);
        };
        check<DilateMask>(specks(0.02, size), 0, setup);
        check<ErodeMask>(specks(0.98, size), 0, setup);
      }
    }
  }
  check<DilateMask>(specks(0.9), 0, [](auto& filter) { filter.SetForegroundValue(0); });
  check<Erode2f>(specks<Image2f>(0.95), 0, [](auto& filter) {
    filter.SetKernel(Element2::Ball({{2, 1}}));
    filter.SetForegroundValue(kObject);
  });
}

TEST_P(Masks, OtherElementsAndBoundariesRunItksCode) {
  expect_itks_code<DilateMask>(specks(0.02), "neither", [](auto& filter) {
    filter.SetForegroundValue(kObject);
    filter.SetKernel(Element::Cross({{2, 2, 2}}));
  });
  const auto turn_boundary = [](auto& filter) {
    filter.SetForegroundValue(kObject);
    filter.SetBoundaryToForeground(!filter.GetBoundaryToForeground());
  };
  expect_itks_code<DilateMask>(specks(0.02), "BoundaryToForeground", turn_boundary);
  expect_itks_code<ErodeMask>(specks(0.98), "BoundaryToForeground", turn_boundary);
}

TEST_P(Masks, HolesAreFilledWhateverTheyHold) {
  for (const bool fully : {false, true}) {
    for (const double share : {0.0, 0.5, 0.7, 0.9, 1.0}) {
      SCOPED_TRACE(testing::Message() << "fully " << fully << ", share " << share);
      const auto setup = [&](auto& filter) {
        filter.SetForegroundValue(kObject);
        filter.SetFullyConnected(fully);
      };
      check<Fill>(specks(share), 0, setup);
      check<Fill2>(specks<Fill2::InputImageType>(share), 0, setup);
    }
  }
  check<Fill>(specks(0.1), 0, [](auto& filter) { filter.SetForegroundValue(0); });
  expect_itks_code<Fill>(specks(0.9, {9, 7, 1}), "one pixel",
                         [](auto& filter) { filter.SetForegroundValue(kObject); });
}

TEST_P(Masks, ComponentsHaveItksNumbersAndCount) {
  for (const bool fully : {false, true}) {
    const auto setup = [&](auto& filter) { filter.SetFullyConnected(fully); };
    for (const Index3 size : kSizes) check_numbers<Number>(specks(0.1, size), setup);
    const auto flat = specks<Image2f>(0.2);
    flat->GetBufferPointer()[20] = std::numeric_limits<float>::quiet_NaN();
    check_numbers<Number2f>(flat, setup);
  }
  const auto mask = specks(0.05);
  check_numbers<Number>(specks(0.02, kSmall), [&](auto& filter) {
    filter.SetFullyConnected(true);
    filter.SetMaskImage(mask);
  });
  std::reverse(mask->GetBufferPointer(), mask->GetBufferPointer() + kSmall.product());
  check_numbers<Number>(specks(0.5), [&](auto& filter) { filter.SetMaskImage(mask); });
  mask->FillBuffer(0);
  check_numbers<Number>(mask, [](auto&) {});
}

TEST_P(Masks, TooManyComponentsAreRefusedAndTheCountFollowsWhicheverCodeRan) {
  expect_refusal(ours<Number>(specks(0, {40, 30, 20})), "objects");

  const Quiet quiet;
  const auto filter = ours<Number>(specks(0.1));
  filter->Update();
  EXPECT_GT(filter->GetObjectCount(), 1U);
  filter->SetInput(specks(1));
  filter->SetBackgroundValue(5);
  filter->Update();
  EXPECT_THAT(filter->GetExecution().why_itk, testing::HasSubstr("background"));
  EXPECT_EQ(filter->GetObjectCount(), 1U);
}

TEST_P(Masks, DistancesAreExactInPixelsAndWithinRoundingInMillimetres) {
  for (int flags = 0; flags < 8; ++flags) {
    const bool squared = (flags & 1) != 0;
    const bool spaced = (flags & 2) != 0;
    const auto setup = [&](auto& filter) {
      filter.SetSquaredDistance(squared);
      filter.SetUseImageSpacing(spaced);
      filter.SetInsideIsPositive((flags & 4) != 0);
      filter.SetBackgroundValue(kObject);
    };
    const double bound = spaced ? 2e-6 * std::pow(kDiagonal, squared ? 2 : 1) : 0;
    for (const double share : {0.0, 0.02, 0.98, 1.0}) {
      SCOPED_TRACE(testing::Message() << "flags " << flags << ", share " << share);
      for (const Index3 size : kSizes) check<Maurer>(specks(share, size), bound, setup);
      check<Maurer2f>(specks<Image2f>(share), bound, setup);
    }
  }
  const auto tiny = specks(0.1);
  tiny->SetSpacing(1e-6);
  expect_itks_code<Maurer>(tiny, "spacing", [](auto&) {});
}

VOLFILT_ON_EACH_DEVICE(Masks);

}  // namespace
}  // namespace volfilt::test
