#pragma once

#include <itkConnectedComponentImageFilter.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "volfilt/itk/EngineFilter.h"
#include "volfilt/itk/detail/masks.h"
#include "volfilt/steps/components.h"

namespace volfilt {
namespace detail {

struct NumberingStep {
  static constexpr const char* kName = "components";

  std::int64_t connectivity;
  std::optional<SideVolume> mask;

  void add_to(Draft& draft) const {
    if (mask) draft.add({Term::Kind::KeepInMask, Placed{*mask}});
    if (!is_integer(draft.image().type)) {  // Not `IsNonzero`: to ITK, NaN is part of an object.
      draft.add({Term::Kind::IsWithin, 0.0, 0.0});
      draft.add({Term::Kind::IsWithin, 0.0, 0.0});
    }
    steps::Components{connectivity}.add_to(draft);
  }
};

}  // namespace detail

/// `itk::ConnectedComponentImageFilter`, with its settings, its defaults and its numbering.
template <class Input, class Output, class Mask = Input>
class ConnectedComponentImageFilter
    : public EngineFilter<ConnectedComponentImageFilter<Input, Output, Mask>,
                          itk::ConnectedComponentImageFilter<Input, Output, Mask>> {
  using Stock = itk::ConnectedComponentImageFilter<Input, Output, Mask>;

 public:
  const char* GetNameOfClass() const override { return "volfilt::ConnectedComponentImageFilter"; }

  const itk::IdentifierType& GetObjectCount() const override {
    return count_ ? *count_ : Stock::GetObjectCount();
  }

  /// Forgets the last count. `ReadResult` notes the new one.
  Program MakeProgram() const {
    count_.reset();
    if (this->GetBackgroundValue() != 0) {
      throw detail::Inexpressible("the background value is not zero");
    }
    Program program(detail::description_of(*this->GetInput()));
    detail::check_components_fit(program.input());
    program.add(detail::NumberingStep{this->GetFullyConnected() ? 26 : 6, MaskVolume()});
    return program;
  }

  Box GetInputBox(const Box& /*region*/, const Box& volume) const { return volume; }

  /// The numbers have no gaps, so the highest is the count.
  void ReadResult(const RunReport& report) {
    using Number = typename Output::PixelType;
    if (report.saturated_voxels > 0) {
      throw UnfitData("there are more objects than the output's pixel type can number");
    }
    const Index3 size = detail::box_of(this->GetOutput()->GetBufferedRegion()).size;
    const Number* numbers = this->GetOutput()->GetBufferPointer();
    const auto area = static_cast<std::size_t>(size.x * size.y);
    std::vector<Number> highest(size.z);
    const auto scan_slice = [&](itk::SizeValueType z) {
      Number most = 0;
      for (std::size_t i = z * area; i < (z + 1) * area; ++i) most = std::max(most, numbers[i]);
      highest[z] = most;
    };
    this->GetMultiThreader()->SetNumberOfWorkUnits(this->GetNumberOfWorkUnits());
    this->GetMultiThreader()->ParallelizeArray(0, highest.size(), scan_slice, nullptr);
    count_ = *std::max_element(highest.begin(), highest.end());
  }

 private:
  std::optional<SideVolume> MaskVolume() const {
    const Mask* mask = this->GetMaskImage();
    if (mask == nullptr) return std::nullopt;
    if constexpr (detail::objection_to<Input, Mask>() == nullptr &&
                  std::is_integral_v<typename Mask::PixelType>) {
      const auto& whole = this->GetInput()->GetLargestPossibleRegion();
      if (mask->GetBufferedRegion() != whole) {
        throw detail::Inexpressible("the mask image has other indices than the input");
      }
      return SideVolume{detail::counted_from(detail::box_of(whole), detail::buffer_of(*mask))};
    } else {
      throw detail::Inexpressible("the mask image is not a plain itk::Image of integers");
    }
  }

  mutable std::optional<itk::IdentifierType> count_;  // ITK's own is private.
};

}  // namespace volfilt
