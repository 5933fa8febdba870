#pragma once

#include <itkN4BiasFieldCorrectionImageFilter.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "volfilt/detail/bias_correction.h"
#include "volfilt/detail/bias_plan.h"
#include "volfilt/itk/EngineFilter.h"
#include "volfilt/itk/detail/programs.h"

namespace volfilt {
namespace detail {

struct ItkBiasStep {
  static constexpr const char* kName = "n4";

  BiasCorrection correction;

  /// Set if the fit takes in zeros. ITK leaves a zero where its logarithm would stand, so in the
  /// fit it counts as 1.
  std::optional<Placed> input_with_zeros;

  void add_to(Draft& draft) const {
    const auto replace_zeros = [&](double value) {
      if (!input_with_zeros) return;
      Pointwise::Link link(Term::Kind::KeepInMask, *input_with_zeros);
      link.constants[0] = value;
      draft.add(link);
    };
    replace_zeros(1);
    draft.add(AnyOperation(correction));
    replace_zeros(0);
  }
};

/// Takes the pixels of a fit in order, and throws unless ITK would fit them as we do.
class FittedPixels {
 public:
  void add(double value) {
    if (value != 0 && !BiasSamples::has_logarithm(static_cast<float>(value)))
      throw Inexpressible("a pixel in the mask is negative, denormal or not finite");
    has_zeros_ = has_zeros_ || value == 0;
    const double counted = value == 0 ? 1 : value;
    if (first_) least_of_others_ = std::min(least_of_others_, counted);
    first_ = first_.value_or(counted);
  }

  void check() const {
    if (!first_) throw InvalidArgument("the mask and the confidence image leave no pixel to fit");
    if (*first_ < least_of_others_)
      throw Inexpressible("the first pixel is the darkest, and ITK's histogram leaves that out");
  }

  bool has_zeros() const { return has_zeros_; }

 private:
  std::optional<double> first_;
  double least_of_others_ = std::numeric_limits<double>::infinity();
  bool has_zeros_ = false;
};

}  // namespace detail

/// `itk::N4BiasFieldCorrectionImageFilter`, with its settings, its defaults and its lattice of
/// control points. Like ITK's, it does not shrink its input.
template <class Input, class Mask = itk::Image<unsigned char, Input::ImageDimension>,
          class Output = Input>
class N4BiasFieldCorrectionImageFilter
    : public EngineFilter<N4BiasFieldCorrectionImageFilter<Input, Mask, Output>,
                          itk::N4BiasFieldCorrectionImageFilter<Input, Mask, Output>> {
  using Stock = itk::N4BiasFieldCorrectionImageFilter<Input, Mask, Output>;
  using Lattice = typename Stock::BiasFieldControlPointLatticeType;
  static constexpr unsigned kAxes = Input::ImageDimension;
  static constexpr unsigned kSplineOrder = 3;

 public:
  const char* GetNameOfClass() const override {
    return "volfilt::N4BiasFieldCorrectionImageFilter";
  }

  const Lattice* GetLogBiasFieldControlPointLattice() const override {
    return lattice_ ? lattice_.GetPointer() : Stock::GetLogBiasFieldControlPointLattice();
  }

  /// ITK's count also holds the test that ended the last level.
  unsigned GetElapsedIterations() const override {
    return lattice_ ? static_cast<unsigned>(fitted_->iterations.back()) + 1
                    : Stock::GetElapsedIterations();
  }

  unsigned GetCurrentLevel() const override {
    return lattice_ ? static_cast<unsigned>(fitted_->iterations.size()) : Stock::GetCurrentLevel();
  }

  float GetCurrentConvergenceMeasurement() const override {
    return lattice_ ? static_cast<float>(fitted_->convergence)
                    : Stock::GetCurrentConvergenceMeasurement();
  }

  /// Forgets the last fit. `ReadResult` notes the new one.
  Program MakeProgram() const {
    lattice_ = nullptr;
    detail::check_iterations_are_unobserved(*this);
    detail::ItkBiasStep step{{Settings()}, {}};
    step.correction.fitted = fitted_;
    AddPixels(step);
    Program program(detail::description_of(*this->GetInput()));
    program.add(step);
    return program;
  }

  Box GetInputBox(const Box& /*region*/, const Box& volume) const { return volume; }

  void ReadResult(const RunReport& /*report*/) {
    const Input& input = *this->GetInput();
    typename Lattice::SpacingType spacing;
    for (unsigned axis = 0; axis < kAxes; ++axis) {
      const auto steps = static_cast<double>(input.GetLargestPossibleRegion().GetSize(axis) - 1);
      const std::int64_t spans = fitted_->lattice_size[static_cast<int>(axis)] - kSplineOrder;
      spacing[axis] = input.GetSpacing()[axis] * steps / static_cast<double>(spans);
    }
    const auto lattice = Lattice::New();
    lattice->SetRegions(detail::region_of<kAxes>({{}, fitted_->lattice_size}));
    lattice->SetSpacing(spacing);
    lattice->SetDirection(input.GetDirection());
    lattice->SetOrigin(input.GetOrigin() - input.GetDirection() * spacing);
    lattice->Allocate();
    std::transform(fitted_->lattice.begin(), fitted_->lattice.end(), lattice->GetBufferPointer(),
                   [](float value) { return typename Lattice::PixelType(value); });
    lattice_ = lattice;
  }

 private:
  detail::BiasSettings Settings() const {
    using detail::BiasSettings;
    using detail::Inexpressible;
    const auto& iterations = this->GetMaximumNumberOfIterations();
    if (this->GetSplineOrder() != kSplineOrder) throw Inexpressible("the spline is not cubic");
    if (this->GetNumberOfHistogramBins() > BiasSettings::kMaxBins ||
        iterations.size() > BiasSettings::kMaxLevels)
      throw Inexpressible("there are over 511 bins, or over 12 levels");
    BiasSettings settings{{iterations.begin(), iterations.end()}, this->GetConvergenceThreshold()};
    for (unsigned axis = 0; axis < kAxes; ++axis) {
      if (this->GetNumberOfFittingLevels()[axis] != iterations.size())
        throw Inexpressible("an axis has not one level for each count of iterations");
      if (this->GetInput()->GetLargestPossibleRegion().GetSize(axis) < 2)
        throw Inexpressible("an axis has one pixel");
      settings.control_points[static_cast<int>(axis)] = this->GetNumberOfControlPoints()[axis];
    }
    settings.bins = this->GetNumberOfHistogramBins();
    settings.wiener_noise = this->GetWienerFilterNoise();
    settings.fwhm = this->GetBiasFieldFullWidthAtHalfMaximum();
    return settings;
  }

  /// Null if there is no such image. ITK pairs their pixels by their places in memory.
  template <class Image>
  const typename Image::PixelType* PixelsOf(const Image* image) const {
    if (image == nullptr) return nullptr;
    if (image->GetBufferedRegion().GetSize() !=
        this->GetInput()->GetLargestPossibleRegion().GetSize())
      throw detail::Inexpressible("an image does not hold a pixel for each of the input's");
    return image->GetBufferPointer();
  }

  /// Says which pixels the fit takes in, and how it weighs them.
  void AddPixels(detail::ItkBiasStep& step) const {
    const auto* const input = PixelsOf(this->GetInput());
    const auto* const mask = PixelsOf(this->GetMaskImage());
    const float* const confidence = PixelsOf(this->GetConfidenceImage());
    const Index3 size = detail::description_of(*this->GetInput()).size;
    const bool has_label = this->GetUseMaskLabel();
    const auto label = this->GetMaskLabel();

    const auto taken = std::make_shared<std::vector<std::uint8_t>>(size.product());
    detail::FittedPixels pixels;
    for (std::size_t i = 0; i < taken->size(); ++i) {
      if (mask != nullptr && (has_label ? mask[i] != label : mask[i] == 0)) continue;
      if (confidence != nullptr && !(confidence[i] > 0)) continue;
      pixels.add(static_cast<double>(input[i]));
      (*taken)[i] = 1;
    }
    pixels.check();
    step.correction.mask = detail::Placed{{view_of(taken->data(), size), taken}};
    if (confidence != nullptr)
      step.correction.confidence = detail::Placed{{view_of(confidence, size)}};
    if (!pixels.has_zeros()) return;
    if (std::any_of(input, input + size.product(), [](auto pixel) { return std::isnan(pixel); }))
      throw detail::Inexpressible("a pixel in the mask is 0, and another is NaN");
    step.input_with_zeros = detail::Placed{{view_of(input, size)}};
  }

  // ITK's own are private.
  std::shared_ptr<detail::FittedBias> fitted_ = std::make_shared<detail::FittedBias>();
  mutable typename Lattice::Pointer lattice_;
};

}  // namespace volfilt
