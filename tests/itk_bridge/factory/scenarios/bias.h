#pragma once

#include <itkN4BiasFieldCorrectionImageFilter.h>

#include "noise.h"

// N4, and the fit that it reports.
namespace stock {

inline std::vector<Scenario> bias() {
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

}  // namespace stock
