#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "itk_reference.h"
#include "support/devices.h"

namespace volfilt::test {

/// Noise lies within this of zero.
inline constexpr double kPeak = 1000;

/// The float32 bound for a kernel whose magnitudes sum to 1.
inline constexpr double kRounding = 2e-6 * kPeak;

inline constexpr Index3 kSmall{15, 13, 11};
inline constexpr std::array<Index3, 3> kSizes = {kSmall, {9, 7, 1}, {2, 8, 3}};

/// Runs a filter of ours beside the ITK class that it derives from, with the same settings.
class BesideItk : public OnEachDevice {
 protected:
  template <class Filter>
  using Setup = std::function<void(typename Filter::Superclass&)>;

  template <class Filter>
  using InputOf = const typename Filter::InputImageType*;

  template <class Filter>
  static typename Filter::Pointer ours(
      InputOf<Filter> input, const Setup<Filter>& setup = [](auto&) {}) {
    auto filter = Filter::New();
    filter->SetInput(input);
    filter->SetDevice(device());
    setup(*filter);
    return filter;
  }

  /// Compares a part of the output, and then the whole.
  template <class Filter>
  static void expect_output(Filter& filter, const ConstView& expected, double bound) {
    const Box whole = expected.box;
    const Box part = whole.with_range(1, whole.begin.y + 2, whole.end().y - 3);
    for (const Box& box : {part, whole}) {
      auto& output = *filter.GetOutput();
      output.SetRequestedRegion(detail::region_of<Filter::OutputImageType::ImageDimension>(box));
      filter.Update();
      EXPECT_TRUE(ran_on(filter.GetExecution(), device()));
      EXPECT_TRUE(pixels(&output).box.contains(box));
      EXPECT_TRUE(is_near(pixels(&output), expected, bound));
    }
  }

  template <class Filter>
  static void check(
      InputOf<Filter> input, double bound, const Setup<Filter>& setup = [](auto&) {}) {
    const auto expected = itks<Filter>(input, setup);
    expect_output(*ours<Filter>(input, setup), pixels(expected), bound);
  }

  template <class Filter>
  static void expect_itks_code(InputOf<Filter> input, const char* why, const Setup<Filter>& setup) {
    const auto expected = itks<Filter>(input, setup);
    const Quiet quiet;
    const auto filter = ours<Filter>(input, setup);
    filter->Update();
    EXPECT_THAT(filter->GetExecution().why_itk, testing::HasSubstr(why));
    EXPECT_TRUE(is_near(pixels(filter->GetOutput()), pixels(expected), 0));
  }

  static void expect_refusal(itk::ProcessObject* filter, const char* cause) {
    EXPECT_THAT([&] { filter->Update(); },
                testing::ThrowsMessage<itk::ExceptionObject>(testing::HasSubstr(cause)));
  }

  template <class Filter>
  static typename Filter::OutputImageType::Pointer itks(InputOf<Filter> input,
                                                        const Setup<Filter>& setup) {
    const Quiet quiet;
    const auto filter = Filter::Superclass::New();
    filter->SetInput(input);
    setup(*filter);
    filter->Update();
    return filter->GetOutput();
  }
};

}  // namespace volfilt::test
