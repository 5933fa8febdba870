#pragma once

#include <itkProcessObject.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <variant>
#include <vector>

#include "volfilt/run.h"

// A chain of our filters as one run of the engine. While it updates its input, a consumer makes an
// `Offer` to that image's producer. A producer that accepts leaves its output empty, and hands its
// `Work` over. No other filter runs while the offer stands, and to any that comes later the empty
// image is an ordinary released one, which ITK makes again.
namespace volfilt::detail {

/// Pixels, and what is still to be done to them.
struct Work {
  ConstView input;
  itk::Object::ConstPointer container;  ///< Keeps `input` alive.
  Pipeline pipeline;

  /// The inputs of the filters that handed over. They are released only once the work is done, so
  /// that a failure loses nothing.
  std::vector<itk::DataObject::Pointer> held_inputs;
};

struct Offer {
  RunOptions options;        ///< How the consumer will run.
  std::optional<Work> work;  ///< Set by a producer that accepts.

  bool suits(const RunOptions& wanted) const {
    return options.device == wanted.device && options.threads == wanted.threads &&
           options.gpu_memory == wanted.gpu_memory;
  }
};

/// What a consumer sees of a producer of ours, whatever its image types.
class Producer {
 public:
  /// The offer stands for as long as the consumer keeps it.
  void ReceiveOffer(const std::shared_ptr<Offer>& offer) { offer_ = offer; }

 protected:
  ~Producer() = default;
  std::shared_ptr<Offer> StandingOffer() const { return offer_.lock(); }

 private:
  std::weak_ptr<Offer> offer_;
};

/// Whether an observer is called at a time when it may expect pixels in the input or the output.
inline bool is_watched(const itk::ProcessObject& filter) {
  return filter.HasObserver(itk::StartEvent()) || filter.HasObserver(itk::EndEvent());
}

/// An FFT's rounding depends on how the volume is cut into slabs and blocks, which fusion changes.
inline bool may_use_fft(const Operation& operation) {
  const auto* convolve = std::get_if<Convolve>(&operation);
  if (convolve == nullptr) return std::holds_alternative<Deconvolve>(operation);
  if (convolve->method == Convolve::Method::Direct) return false;
  return convolve->method == Convolve::Method::Fft ||
         convolve->kernel.size.product() > Convolve::kAlwaysDirectWeights;
}

/// A side volume is read where it lies, and may be made anew before work that was handed over runs.
inline bool runs_alone(const Operation& operation) {
  return may_use_fft(operation) || side_volume_of(operation) != nullptr;
}

/// Whether each result lies between zero and the extremes of the input, but for rounding.
inline bool is_average(const Operation& operation) {
  const auto* separable = std::get_if<Separable>(&operation);
  if (separable == nullptr) return false;
  return std::all_of(separable->taps.begin(), separable->taps.end(), [](const Taps& taps) {
    return std::none_of(taps.begin(), taps.end(), [](double tap) { return tap < 0; }) &&
           std::accumulate(taps.begin(), taps.end(), 0.0) <= 1 + 1e-9;
  });
}

/// The engine counts saturated voxels only at the end of a run, so such a filter has to end one.
inline bool may_saturate(const Pipeline& pipeline, VoxelType input, VoxelType output) {
  if (output == arithmetic_type(input, output)) return false;
  if (input == output && std::all_of(pipeline.begin(), pipeline.end(), selects)) return false;
  // Up to 16 bits, rounding errors stay below a half.
  const bool keeps_range = input == output && size_of(output) <= 2 &&
                           std::all_of(pipeline.begin(), pipeline.end(), is_average);
  return !keeps_range;
}

}  // namespace volfilt::detail
