#pragma once

#include <itkFiniteDifferenceImageFilter.h>
#include <itkInPlaceImageFilter.h>

#include <functional>
#include <optional>
#include <type_traits>

#include "factory.h"
#include "faithful.h"
#include "settings.h"
#include "ties.h"
#include "volfilt/itk/ResampleImageFilter.h"

namespace volfilt::factory {

/// What the factory makes. It takes the engine's work from our class, and all else from ITK's: its
/// name, regions, memory and errors. So ITK's own code can take over at the last moment, and does
/// wherever a program could tell the difference.
template <class Ours>
class Replacement final : public Ours {
 public:
  using Stock = typename Ours::Superclass;

  static itk::LightObject::Pointer Make() {
    itk::LightObject::Pointer filter = new Replacement;
    filter->UnRegister();  // ITK's objects are born with one reference.
    return filter;
  }

  // NOLINTBEGIN(bugprone-parent-virtual-call): passing over our class is the point.
  const char* GetNameOfClass() const override { return Stock::GetNameOfClass(); }
  itk::LightObject::Pointer CreateAnother() const override { return Stock::CreateAnother(); }
  void UpdateOutputData(itk::DataObject* output) override { Stock::UpdateOutputData(output); }

  void GenerateInputRequestedRegion() override {
    if constexpr (kResamples && !kIsInteger) {
      // ITK's would compute the spline's coefficients here, and from the whole input.
      if (this->HasCubicInterpolator()) {
        const_cast<Input*>(this->GetInput())->SetRequestedRegionToLargestPossibleRegion();
        return;
      }
    }
    Stock::GenerateInputRequestedRegion();
  }

 private:
  using Input = typename Stock::InputImageType;
  using Output = typename Stock::OutputImageType;

  static constexpr bool kResamples = std::is_same_v<Stock, itk::ResampleImageFilter<Input, Output>>;
  static constexpr bool kIsInteger = std::is_integral_v<typename Output::PixelType>;

  void PrintSelf(std::ostream& stream, itk::Indent indent) const override {
    Stock::PrintSelf(stream, indent);
  }

  void GenerateData() override {
    Execution execution;
    if (const std::optional<Job> job = TryPlan(execution)) {
      execution.engine = RunEngine(*job);
      for (std::string& warning : detail::warnings_of(*execution.engine)) {
        execution.warnings.push_back(std::move(warning));
      }
      report(typeid(Stock), execution);
    } else {
      report(typeid(Stock), execution);  // First, because ITK's code may throw.
      Stock::GenerateData();
    }
  }
  // NOLINTEND(bugprone-parent-virtual-call)

  /// Settings that we refuse go to ITK too, which has its own answer to them.
  std::optional<Job> TryPlan(Execution& execution) {
    try {
      if constexpr (kResamples) {
        return PlanResampling(execution);
      } else if constexpr (detail::kMakesProgram<Ours>) {
        return PlanProgram();
      } else {
        return PlanPipeline(execution);
      }
    } catch (const Inexpressible& reason) {
      execution.why_itk = reason.what();
    } catch (const InvalidArgument& reason) {
      execution.why_itk = reason.what();
    }
    return std::nullopt;
  }

  Job FaithfulJob(Pipeline pipeline) {
    const Output& output = *this->GetOutput();
    const Box volume = detail::box_of(this->GetInput()->GetLargestPossibleRegion());
    const bool whole = output.GetRequestedRegion() == output.GetLargestPossibleRegion();
    return faithful({std::move(pipeline), detail::buffer_of(*this->GetInput()), volume, whole},
                    this->GetInputBox(detail::box_of(output.GetRequestedRegion()), volume), *this);
  }

  Job PlanPipeline(Execution& execution) {
    CheckBuffers();
    check_settings(static_cast<Stock&>(*this));
    recipes::Step step = this->MakeStep();
    Job job = FaithfulJob(std::move(step.pipeline));
    execution.warnings = std::move(step.warnings);
    return job;
  }

  Job PlanProgram() {
    Program program = this->MakeProgram();  // First, so that no count or fit outlasts its update.
    CheckBuffers();
    Job job = FaithfulJob({});
    if (!job.whole) throw Inexpressible("only a part of the output is wanted");
    job.program = std::move(program);
    job.result = job.volume;
    return job;
  }

  /// ITK's class fills whatever buffer it finds, as we do. So it may be grafted, as a pyramid's is.
  Job PlanResampling(Execution& execution) {
    const Input& input = *this->GetInput();
    const Output& output = *this->GetOutput();
    const detail::Resampling resampling = this->MakeResampling();
    if (kIsInteger && resampling.interpolation != Interpolation::Nearest) {
      throw Inexpressible("it interpolates integers, which ITK truncates");
    }
    const auto* from = input.GetBufferPointer();
    const auto* to = output.GetBufferPointer();
    if (std::less()(from, to + output.GetPixelContainer()->Capacity()) &&
        std::less()(to, from + input.GetPixelContainer()->Size())) {
      throw Inexpressible("the output's buffer is shared with the input");
    }
    Job job = FaithfulJob({});
    for (const auto& each : resampling.route.displacements())
      check_displacements(each.field, *this);
    check_ties(resampling, {output, *this->GetTransform(), input}, *this);
    job.program = this->MakeProgram();
    job.result = detail::box_of(output.GetLargestPossibleRegion());
    execution.warnings = job.program->warnings();
    return job;
  }

  /// Some of ITK's classes fill a buffer that others can see, and some swap it for a new one.
  void CheckBuffers() {
    if constexpr (std::is_base_of_v<itk::InPlaceImageFilter<Input, Output>, Stock>) {
      if (this->GetInPlace() && this->CanRunInPlace()) throw Inexpressible("it runs in place");
    }
    auto& pixels = *this->GetOutput()->GetPixelContainer();
    if (pixels.Capacity() == 0) return;
    const void* input = this->GetInput()->GetBufferPointer();
    if (pixels.GetReferenceCount() > 1 || !pixels.GetContainerManageMemory() ||
        pixels.GetBufferPointer() == input) {
      throw Inexpressible("the output's buffer is shared, or is the program's own");
    }
  }

  RunReport RunEngine(const Job& job) {
    Output& output = *this->GetOutput();
    output.SetBufferedRegion(output.GetRequestedRegion());
    try {
      output.Allocate();  // Not from our pool: a program may take the buffer and `delete[]` it.
      RunReport done = run_for(*this, job, detail::buffer_of(output));
      this->ReadResult(done);
      if constexpr (std::is_base_of_v<itk::FiniteDifferenceImageFilter<Input, Output>, Stock>) {
        this->m_ElapsedIterations = this->GetNumberOfIterations();
      }
      if constexpr (kResamples) this->AfterThreadedGenerateData();  // Lets go of the input.
      return done;
    } catch (...) {
      output.SetBufferedRegion({});  // Or ITK could take the half-made pixels for a result.
      throw;
    }
  }
};

}  // namespace volfilt::factory
