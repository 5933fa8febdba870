#pragma once

#include <itkAffineTransform.h>
#include <itkBSplineInterpolateImageFunction.h>
#include <itkDisplacementFieldTransform.h>
#include <itkNearestNeighborInterpolateImageFunction.h>
#include <itkResampleImageFilter.h>

#include <limits>

#include "noise.h"

// Resampling, and the ties that ITK's rounding decides.
namespace stock {

using Resample = itk::ResampleImageFilter<Floats, Floats>;
using ResampleShorts = itk::ResampleImageFilter<Shorts, Shorts>;

template <class Filter>
Filter& nearest(Filter& resample) {
  using Image = typename Filter::InputImageType;
  resample.SetInterpolator(itk::NearestNeighborInterpolateImageFunction<Image>::New());
  return resample;
}

inline Resample& cubic(Resample& resample, unsigned order = 3) {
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
inline Values displaced(Resample& resample, double scale) {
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

inline std::vector<Scenario> resampling() {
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

}  // namespace stock
