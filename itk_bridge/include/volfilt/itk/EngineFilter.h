#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include "volfilt/itk/Execution.h"
#include "volfilt/itk/detail/allocate.h"
#include "volfilt/itk/detail/fusion.h"
#include "volfilt/itk/detail/process.h"
#include "volfilt/itk/detail/translate.h"
#include "volfilt/recipes.h"
#include "volfilt/run.h"

namespace volfilt {
namespace detail {

template <class Filter, class = void>
inline constexpr bool kMakesProgram = false;
template <class Filter>
inline constexpr bool kMakesProgram<Filter, std::void_t<decltype(&Filter::MakeProgram)>> = true;

}  // namespace detail

/// The base of every ITK filter of ours: `ItkFilter`, with its pixels made by volfilt's engine.
///
/// `Derived` provides `recipes::Step MakeStep() const`, which turns the filter's settings into a
/// pipeline, or throws `detail::Inexpressible` to have ITK's own code run. It is compiled only for
/// image types that the engine takes. Regions, memory, progress, errors and fusion are dealt with
/// here.
///
/// One that no pipeline can express provides `Program MakeProgram() const` and `GetInputBox`
/// instead. Its program counts from each image's first index, and is not fused.
template <class Derived, class ItkFilter>
class EngineFilter : public ItkFilter, public detail::Producer {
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
    const Pipeline pipeline = derived().MakeStep().pipeline;
    for (const Operation& operation : pipeline) validate(operation);
    return input_region(pipeline, region, volume);
  }

  /// A class that reports on the output of its program hides this with its own. It may throw.
  void ReadResult(const RunReport& /*report*/) {}

  void GenerateInputRequestedRegion() override {
    const std::string why_itk = TryEngine([](auto& self) { self.RequestInputs(); });
    if (!why_itk.empty()) ItkFilter::GenerateInputRequestedRegion();
  }

  void UpdateOutputData(itk::DataObject* output) override {
    if (this->m_Updating) return;
    try {
      if constexpr (!detail::kMakesProgram<Derived>) offer_ = OfferToProducer();
      ItkFilter::UpdateOutputData(output);
    } catch (...) {
      // ITK resets only the filter that threw and those before it. The rest would ignore updates.
      this->ResetPipeline();
      offer_.reset();
      received_.reset();
      throw;
    }
  }

 protected:
  void GenerateData() override {
    if (const auto offer = std::exchange(offer_, nullptr)) received_ = std::move(offer->work);
    const Execution last = std::exchange(execution_, {});
    const std::string why_itk = TryEngine([](auto& self) {
      if constexpr (detail::kMakesProgram<Derived>) {
        self.RunProgram();
      } else {
        self.RunEngine();
      }
    });
    if (!why_itk.empty()) RunItk(why_itk);
    detail::show_new_warnings(*this, execution_, last);
  }

  void ReleaseInputs() override {
    const std::optional<detail::Work> done = std::exchange(received_, std::nullopt);
    if (execution_.handed_over) return;
    ItkFilter::ReleaseInputs();
    if (!done) return;
    for (const auto& input : done->held_inputs) {
      if (input->ShouldIReleaseData()) input->ReleaseData();
    }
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

  /// The inputs beside the image, such as a kernel. One may be the image itself.
  std::vector<itk::DataObject*> SideInputs() {
    std::vector<itk::DataObject*> inputs;
    for (const std::string& name : this->GetInputNames()) {
      itk::DataObject* input = itk::ProcessObject::GetInput(name);
      if (input != nullptr && name != this->GetPrimaryInputName()) inputs.push_back(input);
    }
    return inputs;
  }

  void RequestInputs() {
    auto* input = const_cast<InputImageType*>(this->GetInput());
    if (input == nullptr) return;
    input->SetRequestedRegion(detail::region_of<InputImageType::ImageDimension>(NeededInput()));
    for (itk::DataObject* side : SideInputs()) side->SetRequestedRegionToLargestPossibleRegion();
  }

  RunOptions Options() {
    return {GetDevice(), detail::thread_cap(*this), gpu_memory_, detail::progress_of(*this)};
  }

  /// What fusion asks of a producer and of a consumer alike. A subclass may read any pixels.
  bool CanFuse(const Pipeline& pipeline) const {
    return typeid(*this) == typeid(Derived) && !detail::is_watched(*this) &&
           !detail::has_borrowed_buffer(*this->GetOutput()) &&
           std::none_of(pipeline.begin(), pipeline.end(), detail::runs_alone);
  }

  /// Null unless the input comes from a filter of ours, and would be released after this one.
  std::shared_ptr<detail::Offer> OfferToProducer() {
    const InputImageType* input = this->GetInput();
    if (input == nullptr || !input->ShouldIReleaseData()) return nullptr;
    auto* producer = dynamic_cast<detail::Producer*>(input->GetSource().GetPointer());
    if (producer == nullptr) return nullptr;

    // These come before the offer, since they too may be made from the producer's output.
    for (itk::DataObject* side : SideInputs()) {
      side->PropagateRequestedRegion();
      side->UpdateOutputData();
    }
    std::shared_ptr<detail::Offer> offer;
    TryEngine([&offer](auto& self) {
      if (!self.CanFuse(self.derived().MakeStep().pipeline)) return;
      offer = std::make_shared<detail::Offer>(detail::Offer{self.Options(), std::nullopt});
    });
    producer->ReceiveOffer(offer);
    return offer;
  }

  bool CanHandOver(const Pipeline& pipeline) const {
    const OutputImageType& output = *this->GetOutput();
    // The next filter's boundary rule applies at the faces of this one's output.
    const bool same_faces =
        output.GetLargestPossibleRegion() == this->GetInput()->GetLargestPossibleRegion();
    const bool awaited =
        this->HasObserver(itk::ProgressEvent()) || output.HasObserver(itk::ModifiedEvent());
    return same_faces && !awaited && CanFuse(pipeline) &&
           !detail::may_saturate(pipeline, voxel_type_of<typename InputImageType::PixelType>(),
                                 voxel_type_of<typename OutputImageType::PixelType>());
  }

  /// The work that makes the output: whatever was handed over, and then `pipeline`.
  detail::Work WorkEndingWith(const Pipeline& pipeline) const {
    const InputImageType& image = *this->GetInput();
    detail::Work work = received_.value_or(
        detail::Work{detail::buffer_of(image), image.GetPixelContainer(), {}, {}});
    const Box needed = input_region(work.pipeline, NeededInput(),
                                    detail::box_of(image.GetLargestPossibleRegion()));
    if (work.input.data == nullptr || !work.input.box.contains(needed)) {
      throw InvalidArgument("the input image does not hold the pixels that the filter reads");
    }
    work.input = work.input.cropped(needed);
    work.pipeline.insert(work.pipeline.end(), pipeline.begin(), pipeline.end());
    return work;
  }

  void RunEngine() {
    recipes::Step step = derived().MakeStep();
    detail::Work work = WorkEndingWith(step.pipeline);
    const std::shared_ptr<detail::Offer> offer = StandingOffer();
    if (offer && offer->suits(Options()) && CanHandOver(step.pipeline)) {
      HandOver(std::move(work), *offer);
      execution_ = {std::nullopt, {}, std::move(step.warnings), true};
      return;
    }
    FillOutput(std::move(step.warnings), [&](const View& output) {
      return run(work.pipeline, work.input, output, Options());
    });
  }

  void RunProgram() {
    const auto program = derived().MakeProgram();
    const ConstView input = detail::counted_from(
        detail::box_of(this->GetInput()->GetLargestPossibleRegion()), WorkEndingWith({}).input);
    const Box result = detail::box_of(this->GetOutput()->GetLargestPossibleRegion());
    FillOutput(program.warnings(), [&](const View& output) {
      RunReport report = program.run(input, detail::counted_from(result, output), Options());
      static_cast<Derived&>(*this).ReadResult(report);
      return report;
    });
  }

  void HandOver(detail::Work work, detail::Offer& offer) {
    work.pipeline.emplace_back(Convert{voxel_type_of<typename OutputImageType::PixelType>()});
    for (const auto& input : this->GetInputs()) {
      if (input) work.held_inputs.push_back(input);
    }
    this->GetOutput()->ReleaseData();
    offer.work = std::move(work);
  }

  template <class Fill>
  void FillOutput(std::vector<std::string> warnings, const Fill& fill) {
    OutputImageType& output = *this->GetOutput();
    try {
      detail::allocate_requested_region(output);
      const RunReport report = fill(detail::buffer_of(output));
      for (const std::string& warning : detail::warnings_of(report)) warnings.push_back(warning);
      execution_ = {report, {}, std::move(warnings)};
    } catch (...) {
      output.SetBufferedRegion({});  // Or ITK could take the half-made pixels for a result.
      throw;
    }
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

  // Both last for one update.
  std::shared_ptr<detail::Offer> offer_;
  std::optional<detail::Work> received_;
};

}  // namespace volfilt
