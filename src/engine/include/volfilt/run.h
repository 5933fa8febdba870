#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "volfilt/device.h"
#include "volfilt/error.h"
#include "volfilt/measurement.h"
#include "volfilt/operations.h"
#include "volfilt/value_range.h"
#include "volfilt/view.h"

namespace volfilt {

struct RunOptions {
  Device device = default_device();
  int threads = 0;              ///< A cap on CPU threads. 0 allows all.
  std::int64_t gpu_memory = 0;  ///< A cap on GPU memory, in bytes. 0 allows what is free.

  /// Called on the calling thread with the fraction done, from 0 to 1. Return false to stop the
  /// run, which then throws `Cancelled`.
  std::function<bool(double)> progress;

  /// Looks for values in the input that the pipeline is not meant for, and fills in the report's
  /// `input_range` and `input_holds_labels`. It skips what no operation would mind.
  bool check_input = false;
};

/// What a run did.
struct RunReport {
  Device device;  ///< Where it ran. Never `auto`.
  /// If `auto` wanted a GPU that could not take the work, why. One line. A cause that lasts, such
  /// as an old driver, is given once in a process.
  std::string fallback;
  std::vector<std::string> operations;  ///< What it ran, with each algorithm that was chosen.
  std::int64_t slabs = 0;
  std::int64_t uploaded_bytes = 0;  ///< Side volumes aside.
  std::int64_t downloaded_bytes = 0;
  std::int64_t saturated_voxels = 0;  ///< Out of the output type's range, or NaN made an integer.
  ValueRange input_range = {};        ///< It may leave out values that no operation minds.
  bool input_holds_labels = false;    ///< Several, by the look of it.
  std::vector<std::string> stages = {};  ///< The plan: how each part of the chain was cut.
  std::vector<Measurement> measurements = {};
  std::vector<std::string> step_warnings = {};  ///< What steps found odd about "it", the input.
};

/// Filters a volume in host memory.
///
///     Separable blur{{Taps{0.25, 0.5, 0.25}, Taps{0.25, 0.5, 0.25}, Taps{1}}};
///     run({blur}, view_of(scan.data(), size), view_of(result.data(), size));
///
/// `input` is the volume: boundary rules apply at its faces. `output.box` is the region to make,
/// and lies inside `input.box`. The two may have any types, and must not overlap in memory.
/// Arithmetic is in `arithmetic_type` of the two. Calls from many threads are safe.
RunReport run(const Pipeline& pipeline, const ConstView& input, const View& output,
              const RunOptions& options = {});

struct Frame {
  ConstView input;
  View output;
};

/// `run` on each of several volumes, which all have the boxes and types of the first. They follow
/// each other through the GPU without a pause, and the report is for all of them.
RunReport run_series(const Pipeline& pipeline, const std::vector<Frame>& frames,
                     const RunOptions& options = {});

/// Work that is about to be run: `volumes` volumes of one size.
struct Workload {
  Index3 size;
  VoxelType input_type = VoxelType::Float32;
  VoxelType output_type = VoxelType::Float32;
  std::int64_t volumes = 1;
};

/// Starts the GPU if the runs to come should use it, which takes some tenths of a second. Call it
/// on another thread while the input is being read. Any fault is left for `run` to report.
void warm_up(const Pipeline& pipeline, const Workload& workload,
             const RunOptions& options) noexcept;

}  // namespace volfilt
