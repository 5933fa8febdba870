#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <utility>

#include "volfilt/itk/Execution.h"
#include "volfilt/itk/detail/allocate.h"
#include "volfilt/itk/detail/process.h"
#include "volfilt/itk/detail/translate.h"
#include "volfilt/recipes.h"
#include "volfilt/run.h"

namespace volfilt {

/// The base of every ITK filter of ours: `ItkFilter`, with its pixels made by volfilt's engine.
///
/// `Derived` provides `recipes::Step MakeStep() const`, which turns the filter's settings into a
/// pipeline, or throws `detail::Inexpressible` to have ITK's own code run. It is compiled only for
/// image types that the engine takes. Regions, memory, progress and errors are dealt with here.
template <class Derived, class ItkFilter>
class EngineFilter : public ItkFilter {
 public:
  using Self = Derived;
  using Superclass = ItkFilter;
  using Pointer = itk::SmartPointer<Self>;
  using ConstPointer = itk::SmartPointer<const Self>;
  using InputImageType = typename ItkFilter::InputImageType;
  using OutputImageType = typename ItkFilter::OutputImageType;

  itkNewMacro(Self);

  /// Where the engine runs. The default is `default_device()`.
  void SetDevice(Device device) { Set(device_, device); }
  Device GetDevice() const { return device_ ? *device_ : default_device(); }

  /// A cap on GPU memory, in bytes. The default, 0, allows what is free.
  void SetGpuMemory(std::int64_t bytes) { Set(gpu_memory_, bytes); }
  std::int64_t GetGpuMemory() const { return gpu_memory_; }

  /// What made the output. Empty before the first update, and after one that failed to filter.
  const Execution& GetExecution() const { return execution_; }

  /// The part of the input `volume` that is read to make `region`. ITK asks before any input has
  /// pixels, so a class whose `MakeStep` reads a second image hides this with its own.
  Box GetInputBox(const Box& region, const Box& volume) const {
    return input_region(derived().MakeStep().pipeline, region, volume);
  }

  void GenerateInputRequestedRegion() override {
    const std::string why_itk = TryEngine([](auto& self) { self.RequestInputs(); });
    if (!why_itk.empty()) ItkFilter::GenerateInputRequestedRegion();
  }

 protected:
  void GenerateData() override {
    const Execution last = std::exchange(execution_, {});
    const std::string why_itk = TryEngine([](auto& self) { self.RunEngine(); });
    if (!why_itk.empty()) RunItk(why_itk);
    detail::show_new_warnings(*this, execution_, last);
  }

  void PrintSelf(std::ostream& stream, itk::Indent indent) const override {
    ItkFilter::PrintSelf(stream, indent);
    stream << indent << "Device: " << (device_ ? to_string(*device_) : "default") << '\n'
           << indent << "GpuMemory: " << gpu_memory_ << '\n'
           << indent << "Execution: " << to_string(execution_) << '\n';
  }

  /// Changes a setting, and marks the output as stale if the value is new.
  template <class Setting, class Value>
  void Set(Setting& setting, const Value& value) {
    if (setting == value) return;
    setting = value;
    this->Modified();
  }

 private:
  const Derived& derived() const { return static_cast<const Derived&>(*this); }

  /// Calls `work(*this)`, which is generic so that it is compiled only where the engine can run.
  /// Returns why ITK's code has to do the work instead, or nothing.
  template <class Work>
  std::string TryEngine([[maybe_unused]] Work work) {
    constexpr const char* objection = detail::objection_to<InputImageType, OutputImageType>();
    if constexpr (objection != nullptr) {
      return objection;
    } else {
      try {
        detail::with_itk_exceptions(*this, [&] { work(*this); });
        return {};
      } catch (const detail::Inexpressible& reason) {
        return reason.what();
      }
    }
  }

  Box NeededInput() const {
    return derived().GetInputBox(detail::box_of(this->GetOutput()->GetRequestedRegion()),
                                 detail::box_of(this->GetInput()->GetLargestPossibleRegion()));
  }

  void RequestInputs() {
    auto* input = const_cast<InputImageType*>(this->GetInput());
    if (input == nullptr) return;
    input->SetRequestedRegion(detail::region_of<InputImageType::ImageDimension>(NeededInput()));

    // Other inputs, such as a kernel, are read whole. They come last: one may be the image itself.
    for (const std::string& name : this->GetInputNames()) {
      itk::DataObject* other = itk::ProcessObject::GetInput(name);
      if (other != nullptr && name != this->GetPrimaryInputName()) {
        other->SetRequestedRegionToLargestPossibleRegion();
      }
    }
  }

  void RunEngine() {
    recipes::Step step = derived().MakeStep();
    const ConstView input = detail::buffer_of(*this->GetInput());
    const Box needed = NeededInput();
    if (input.data == nullptr || !input.box.contains(needed)) {
      throw InvalidArgument("the input image does not hold the pixels that the filter reads");
    }

    OutputImageType& output = *this->GetOutput();
    detail::allocate_requested_region(output);
    const RunReport report =
        run(step.pipeline, input.cropped(needed), detail::buffer_of(output),
            {GetDevice(), detail::thread_cap(*this), gpu_memory_, detail::progress_of(*this)});

    for (const std::string& warning : detail::warnings_of(report)) step.warnings.push_back(warning);
    execution_ = {report, {}, std::move(step.warnings)};
  }

  void RunItk(const std::string& why) {
    Execution execution{std::nullopt, why, {}};
    detail::with_itk_exceptions(*this, [&] {
      if (GetDevice().kind != Device::Kind::Cuda) return;
      execution.warnings.push_back("ITK's own code runs, not the GPU, because " + why);
    });
    ItkFilter::GenerateData();
    execution_ = std::move(execution);
  }

  std::optional<Device> device_;
  std::int64_t gpu_memory_ = 0;
  Execution execution_;
};

}  // namespace volfilt
