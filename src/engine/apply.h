#pragma once

#include <functional>

#include "volfilt/detail/executor.h"

namespace volfilt::engine {

/// Told the fraction of some work that has been enqueued. It may wait for that, and may throw.
using Checkpoint = std::function<void(double)>;

/// The checkpoint of one of `rounds` equal parts. Empty if `whole` is, which must outlive it.
inline Checkpoint part_of(const Checkpoint& whole, std::int64_t round, std::int64_t rounds) {
  if (!whole) return {};
  return [&whole, round, rounds](double fraction) {
    whole((static_cast<double>(round) + fraction) / static_cast<double>(rounds));
  };
}

/// One operation's share of a slab.
struct Task {
  detail::Executor& executor;
  Box volume;  ///< The whole, of which `input` holds a window.
  ConstView input;
  View output;
  detail::Saturation saturation;
  Checkpoint checkpoint;  ///< Empty if nobody follows the work.

  detail::Buffer temporary(const Box& box) const {
    return allocate_volume(executor, input.type, box);
  }

  void copy(const ConstView& from, const View& to) const {
    executor.convert(from, to, detail::Saturation::Ignore);
  }

  /// For work of many rounds, so that it can be followed and cancelled.
  void pass(std::int64_t round, std::int64_t rounds) const {
    if (checkpoint) checkpoint(static_cast<double>(round) / static_cast<double>(rounds));
  }

  /// The same task, whose progress counts as one of `rounds` equal parts.
  Task part(std::int64_t round, std::int64_t rounds) const {
    Task result = *this;
    result.checkpoint = part_of(checkpoint, round, rounds);
    return result;
  }

  Task between(const ConstView& from, const View& to) const {
    return {executor, volume, from, to, saturation, checkpoint};
  }
};

/// Enqueues a lowered operation.
void apply(const Operation& operation, const Task& task);

// The operations that are more than one primitive, each written once for every back end.
void enqueue(const Morphology& op, const Task& task);
void enqueue(const MaskedBlur& op, const Task& task);
void enqueue(const GaussianDerivative& op, const Task& task);
void enqueue(const Vesselness& op, const Task& task);
void enqueue(const Unsharp& op, const Task& task);
void enqueue(const Diffusion& op, const Task& task);
void enqueue(const Deconvolve& op, const Task& task);
void enqueue(const Warp& op, const Task& task);

}  // namespace volfilt::engine
