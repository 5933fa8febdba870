#pragma once

#include <utility>
#include <vector>

#include "engine/apply.h"
#include "volfilt/detail/executor.h"

namespace volfilt::engine {

/// A lowered pipeline on one volume. It can make any region of the result.
class Chain {
 public:
  /// `final_saturation` applies to the last operation, if that is a conversion. With `surveys`,
  /// the executor also notes the range of the input.
  Chain(Pipeline lowered, VoxelType input_type, const Box& volume,
        detail::Saturation final_saturation, bool surveys = false);

  const Pipeline& operations() const { return operations_; }
  const Box& volume() const { return volume_; }
  VoxelType input_type() const { return input_type_; }
  VoxelType output_type() const;

  /// How far the whole chain reaches along z.
  std::int64_t z_halo() const;

  bool has_fft() const;

  /// The input that `evaluate` needs for `region`. Under a wrap it may pass a face in z, and there
  /// it continues periodically.
  Box window(const Box& region) const { return regions(region).front(); }

  /// Enqueues the work that makes `output`. `input` covers `window(output.box)`.
  void evaluate(detail::Executor& executor, const ConstView& input, const View& output,
                const Checkpoint& checkpoint = {}) const;

  /// The most memory that `evaluate` holds at once to make `region`.
  std::int64_t working_bytes(const detail::Executor& executor, const Box& region) const;

  /// False if an operation needs all of z, or a far part of what the ones before it make.
  bool can_be_cut_into_slabs() const { return first_obstacle() == operations_.size(); }

  /// Whether it is a recursion along z and conversions. With y and z exchanged, that can be cut.
  bool can_be_turned() const {
    return !can_be_cut_into_slabs() && turnable_prefix() == operations_.size();
  }
  Chain turned() const;

  /// Whether `split` gives parts that each need less of the volume at once.
  bool can_be_split() const { return split_position() < operations_.size(); }
  std::pair<Chain, Chain> split() const;

  /// The same, after a copy of its input.
  Chain after_a_copy() const;

  /// The same operations on another volume.
  Chain on(const Box& volume) const {
    return {operations_, input_type_, volume, final_saturation_, surveys_};
  }

 private:
  /// What each operation reads, and then `region` itself.
  std::vector<Box> regions(const Box& region) const;

  /// The position of the first operation that reaches along z from `from` on, or the end.
  std::size_t leader(std::size_t from = 0) const;
  std::size_t first_obstacle() const;
  std::size_t turnable_prefix() const;
  std::size_t split_position() const;

  Pipeline operations_;
  VoxelType input_type_;
  Box volume_;
  detail::Saturation final_saturation_;
  bool surveys_;
};

}  // namespace volfilt::engine
