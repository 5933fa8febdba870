#include "volfilt/detail/catalogue.h"

#include "volfilt/steps.h"

namespace volfilt::detail {

const std::vector<Listing>& catalogue() {
  // clang-format off
  static const std::vector<Listing> all = {
      listing<steps::Gaussian>(),
      listing<steps::Mean>(),
      listing<steps::Median>(),
      listing<steps::Rank>(),
      listing<steps::Bilateral>(),
      listing<steps::Nlmeans>(),
      listing<steps::Diffusion>(),
      listing<steps::GradientMagnitude>(),
      listing<steps::Laplacian>(),
      listing<steps::Unsharp>(),
      listing<steps::Vesselness>(),
      listing<steps::LaplacianOfGaussian>(),
      listing<steps::Laws>(),
      listing<steps::Gabor>(),
      listing<steps::Wavelet>(),
      listing<steps::Dilate>(),
      listing<steps::Erode>(),
      listing<steps::Open>(),
      listing<steps::Close>(),
      listing<steps::Separable>(),
      listing<steps::Convolve>(),
      listing<steps::Deconvolve>(),
      listing<steps::N4>(),
      listing<steps::Resample>(),
      listing<steps::Warp>(),
      listing<steps::Threshold>(),
      listing<steps::Clip>(),
      listing<steps::Normalize>(),
      listing<steps::Add>(),
      listing<steps::Subtract>(),
      listing<steps::Multiply>(),
      listing<steps::Divide>(),
      listing<steps::ApplyMask>(),
      listing<steps::Crop>(),
      listing<steps::Pad>(),
      listing<steps::Reorient>(),
      listing<steps::Distance>(),
      listing<steps::Margin>(),
      listing<steps::Components>(),
      listing<steps::KeepLargest>(),
      listing<steps::RemoveSmall>(),
      listing<steps::FillHoles>(),
      listing<steps::Relabel>(),
  };
  // clang-format on
  return all;
}

}  // namespace volfilt::detail
