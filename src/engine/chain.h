#pragma once

#include <utility>
#include <vector>

#include "volfilt/detail/any_operation.h"
#include "volfilt/detail/task.h"

namespace volfilt::engine {

/// Lowered operations on one volume. It can make any region of the result.
class Chain {
 public:
  /// `final_saturation` applies to the last operation, if that converts. With `surveys`, the
  /// executor also notes the range of the input.
  Chain(detail::Operations lowered, VoxelType input_type, const Box& volume,
        detail::Saturation final_saturation, bool surveys = false);

  const detail::Operations& operations() const { return operations_; }
  const Box& volume() const { return volumes_.front(); }
  const Box& result() const { return volumes_.back(); }
  VoxelType input_type() const { return input_type_; }
  VoxelType output_type() const;

  /// How far the whole chain reaches along z.
  std::int64_t z_halo() const;

  bool has_fft() const;
  bool changes_grid() const;

  /// The input that `evaluate` needs for `region`. Under a wrap it may pass a face in z, and there
  /// it continues periodically.
  Box window(const Box& region) const { return regions(region).front(); }

  /// The part of the volume that `region` depends on.
  Box source_of(const Box& region) const;

  /// Enqueues the work that makes `output`. `input` covers `window(output.box)`.
  void evaluate(detail::Executor& executor, const ConstView& input, const View& output,
                detail::Reading* readings, const detail::Checkpoint& checkpoint = {},
                std::int64_t frame = 0) const;

  /// The most memory that `evaluate` holds at once to make `region`.
  std::int64_t working_bytes(const detail::Executor& executor, const Box& region) const;

  /// The position of the first operation that keeps it from being cut along z, or the end. That one
  /// needs all of z, or a far part of what those before it make.
  std::size_t first_obstacle() const;
  bool can_be_cut_into_slabs() const { return first_obstacle() == operations_.size(); }

  /// The position of the first operation that reaches along z from `from` on, or the end.
  std::size_t leader(std::size_t from = 0) const;

  /// How many operations at its start would be no obstacle with y and z exchanged.
  std::size_t turnable_prefix() const;
  Chain turned() const;

  std::pair<Chain, Chain> split(std::size_t position) const;

  /// The same, with `others` in place of the operation at `position`.
  Chain replacing(std::size_t position, const detail::Operations& others) const;

  /// The same, after a copy of its input.
  Chain after_a_copy() const;

  /// The same operations on another volume.
  Chain on(const Box& volume) const { return with(operations_, volume); }

 private:
  Chain with(detail::Operations operations, const Box& volume) const {
    return {std::move(operations), input_type_, volume, final_saturation_, surveys_};
  }

  /// What each operation reads, and then `region` itself.
  std::vector<Box> regions(const Box& region) const;

  detail::Operations operations_;
  std::vector<Box> volumes_;  ///< The whole of each operation's input, and then of the result.
  VoxelType input_type_;
  detail::Saturation final_saturation_;
  bool surveys_;
};

}  // namespace volfilt::engine
