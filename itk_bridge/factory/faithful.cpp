#include "faithful.h"

#include <sys/mman.h>

#include <atomic>
#include <cmath>
#include <memory>

#include "volfilt/itk/detail/process.h"
#include "volfilt/itk/detail/translate.h"

namespace volfilt::factory {
namespace {

using detail::Inexpressible;

/// Below this, ITK's recursive filters throw, and ITK 5.2 garbles a dilation.
constexpr std::int64_t kThinnestAxis = 4;

/// ITK sums in double. Between these peaks, float holds the squares of pixels and gradients too.
constexpr double kLowestPeak = 1e-12;
constexpr double kHighestPeak = 1e12;

/// A program may still filter in a static destructor, when TBB and CUDA may have shut down.
std::atomic<bool> exiting = false;

/// One that is made after a library has started is destroyed before that library stops.
struct ExitWatch {
  ~ExitWatch() { exiting = true; }
};

const ExitWatch kAfterTbb;

enum class Peak { Low, Fine, HighOrNan };

template <class Value>
Peak peak_of(const ConstView& view, itk::MultiThreaderBase& threads) {
  std::atomic<bool> too_high = false;
  std::atomic<bool> high_enough = false;
  const auto scan_slice = [&](itk::SizeValueType z) {
    int above = 0;
    int within = 0;
    for (std::int64_t y = 0; y < view.box.size.y; ++y) {
      const Value* row =
          view.at<Value>(view.box.begin + Index3{0, y, static_cast<std::int64_t>(z)});
      for (std::int64_t x = 0; x < view.box.size.x; ++x) {
        const float magnitude = std::abs(static_cast<float>(row[x]));
        above |= !(magnitude <= static_cast<float>(kHighestPeak));
        within |= magnitude >= static_cast<float>(kLowestPeak);
      }
    }
    if (above != 0) too_high = true;
    if (within != 0) high_enough = true;
  };
  threads.ParallelizeArray(0, view.box.size.z, scan_slice, nullptr);
  if (too_high) return Peak::HighOrNan;
  return high_enough ? Peak::Fine : Peak::Low;
}

Peak peak_of(const ConstView& view, itk::ProcessObject& filter) {
  itk::MultiThreaderBase& threads = *filter.GetMultiThreader();
  threads.SetNumberOfWorkUnits(filter.GetNumberOfWorkUnits());
  if (view.type == VoxelType::Float32) return peak_of<float>(view, threads);
  if (view.type == VoxelType::Float64) return peak_of<double>(view, threads);
  return Peak::Fine;
}

/// Whether ITK's pieces, like ours, are those of the whole image's result.
bool streams_exactly(const Operation& operation) {
  if (const auto* op = std::get_if<Separable>(&operation)) return op->boundary != Boundary::Wrap;
  if (const auto* op = std::get_if<Convolve>(&operation)) return op->boundary != Boundary::Wrap;
  return !std::holds_alternative<Diffusion>(operation) &&
         !std::holds_alternative<Morphology>(operation);
}

/// First touches are most of the cost of a fresh output, and huge pages need far fewer.
void advise_huge_pages(const View& output) {
  constexpr std::size_t kHugePage = 2 << 20;
  void* start = output.data;
  auto bytes = static_cast<std::size_t>(output.bytes());
  if (std::align(kHugePage, kHugePage, start, bytes) == nullptr) return;
  madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

void check_displacements(const VectorField& field, itk::ProcessObject& filter) {
  if (peak_of(field.samples.view, filter) == Peak::HighOrNan) {
    throw Inexpressible("a displacement is NaN, or beyond 1e12");
  }
}

Job faithful(Job job, const Box& needed, itk::ProcessObject& filter) {
  if (exiting) throw Inexpressible("the program is exiting");
  if (std::min({job.volume.size.x, job.volume.size.y, job.volume.size.z}) < kThinnestAxis) {
    throw Inexpressible("an axis has under 4 pixels");
  }
  for (Operation& operation : job.pipeline) {
    validate(operation);
    if (!job.whole && !streams_exactly(operation)) {
      throw Inexpressible("only a part of the output is wanted");
    }
    // A transform would turn the exact zeros of ITK's direct sums into noise of either sign.
    auto* convolve = std::get_if<Convolve>(&operation);
    if (convolve != nullptr && convolve->method == Convolve::Method::Auto) {
      convolve->method = Convolve::Method::Direct;
    }
    const auto* warp = std::get_if<Warp>(&operation);
    if (warp != nullptr && !warp->is_on_field_grid()) check_displacements(warp->field, filter);
  }
  if (needed.empty() || job.input.data == nullptr || !job.input.box.contains(needed)) {
    throw Inexpressible("the input does not hold the pixels that the filter reads");
  }
  job.input = job.input.cropped(needed);
  const Peak peak = peak_of(job.input, filter);
  if (peak == Peak::HighOrNan) throw Inexpressible("a pixel is NaN, or beyond 1e12");
  if (peak == Peak::Low) throw Inexpressible("no pixel reaches 1e-12");
  return job;
}

RunReport run_for(itk::ProcessObject& filter, const Job& job, const View& output) {
  advise_huge_pages(output);
  RunReport report;
  detail::with_itk_exceptions(filter, [&] {
    const RunOptions options{default_device(), detail::thread_cap(filter), 0,
                             detail::progress_of(filter)};
    report = job.program ? job.program->run(detail::counted_from(job.volume, job.input),
                                            detail::counted_from(job.result, output), options)
                         : run(job.pipeline, job.input, output, options);
  });
  if (report.device.kind == Device::Kind::Cuda) {
    static const ExitWatch kAfterCuda;
  }
  return report;
}

}  // namespace volfilt::factory
