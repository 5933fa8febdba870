#pragma once

#include "block/slice_stream.cuh"
#include "block/tuning.cuh"

namespace volfilt::gpu {

/// The shape of a block that marches along z, in which a thread makes one vector of each of its
/// rows.
template <class In, int Radius, class Tile, class RowsPerThread, class Stages, class MinBlocks>
struct PatchTuning {
  using Input = In;
  using Value = typename In::Value;
  static constexpr int kWidth = Tile::kWidth;
  static constexpr int kHeight = Tile::kHeight;
  static constexpr int kRowsPerThread = RowsPerThread::kRowsPerThread;
  static constexpr int kThreadsAcross = kWidth / kVector<Value>;
  static constexpr int kThreads = kThreadsAcross * kHeight / kRowsPerThread;
  static constexpr int kMinBlocks = MinBlocks::kMinBlocks;
  using Stream =
      SliceStream<In, StreamShape<Value, kThreads, kWidth, kHeight, Radius, Stages::kStages>>;
};

}  // namespace volfilt::gpu
