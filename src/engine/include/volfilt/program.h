#pragma once

#include <memory>
#include <string>
#include <vector>

#include "volfilt/description.h"
#include "volfilt/detail/draft.h"
#include "volfilt/run.h"
#include "volfilt/run_on_stream.h"

namespace volfilt {

namespace engine {
class Enqueued;
}

/// Steps from `volfilt/steps.h`, made for one kind of input. Unlike a `Pipeline`, it may change the
/// grid and the type, and measure.
///
///     Program program({size, VoxelType::Int16, to_space});
///     program.add(steps::Reorient{"RAS"}).add(steps::Normalize{});
///     std::vector<float> result(program.output().size.product());
///     program.run(view_of(scan.data(), size), view_of(result.data(), program.output().size));
///
/// Runs from many threads are safe.
class Program {
 public:
  explicit Program(const Description& input) : draft_(input) {}

  /// Makes the step for what the steps before it give. Throws `InvalidArgument`, and then leaves
  /// the program as it was.
  template <class Step>
  Program& add(const Step& step) {
    draft_.add_step(step);
    return *this;
  }

  const Description& input() const { return draft_.original(); }

  /// Its type is the one that holds the result. An output may have any other.
  const Description& output() const { return draft_.image(); }

  /// Of the steps' parameters. One line each, for the user.
  const std::vector<std::string>& warnings() const { return draft_.warnings(); }

  /// The part of the input that is read to make a region of the result.
  Box source_of(const Box& region) const;

  /// As `volfilt::run`. The output's box lies within `output().size`. The input's is the whole,
  /// from index 0, or a part that holds the `source_of` the output. Throws `UnfitData` if a
  /// measurement cannot be made.
  RunReport run(const ConstView& input, const View& output, const RunOptions& options = {}) const;

  /// As `volfilt::run_series`. Each frame is measured by itself.
  RunReport run_series(const std::vector<Frame>& frames, const RunOptions& options = {}) const;

  /// What is odd about the input of a run with `RunOptions::check_input`. Each is a line about
  /// "it".
  std::vector<std::string> warnings_about(const RunReport& report) const;

  /// As `volfilt::warm_up`.
  void warm_up(const Workload& workload, const RunOptions& options) const noexcept;

  /// Work on a stream. Dropping it does not wait, but the stream must still exist.
  class Pending {
   public:
    /// Waits for the stream, if anything was measured. Throws `UnfitData` as `run` does. Only this
    /// tells of such a fault, after which the output means nothing.
    std::vector<Measurement> measurements() const;

    /// The same for `RunReport::step_warnings`.
    std::vector<std::string> warnings() const;

   private:
    friend class Program;
    std::shared_ptr<const engine::Enqueued> work_;
  };

  /// As `volfilt::run_on_stream`. Measurements stay on the device, so it never waits for them.
  Pending run_on_stream(const std::vector<Frame>& frames, CUstream_st* stream) const;

  /// For the project's own front ends.
  const detail::Draft& draft() const { return draft_; }
  static Program of(detail::Draft draft) {
    Program program(draft.original());
    program.draft_ = std::move(draft);
    return program;
  }

 private:
  Box volume() const { return {{}, input().size}; }
  void check_size(const std::vector<Frame>& frames) const;

  detail::Draft draft_;
};

}  // namespace volfilt
