#pragma once

#include "block/slice_stream.cuh"

namespace volfilt::gpu {

/// The shape of a block that marches along z, in which a thread makes one vector of each of
/// `RowsPerThread` rows.
template <class In, int Radius, int Width, int Height, int RowsPerThread, int Stages, int MinBlocks>
struct PatchTuning {
  using Input = In;
  using Value = typename In::Value;
  static constexpr int kWidth = Width;
  static constexpr int kHeight = Height;
  static constexpr int kRowsPerThread = RowsPerThread;
  static constexpr int kThreadsAcross = Width / kVector<Value>;
  static constexpr int kThreads = kThreadsAcross * Height / RowsPerThread;
  static constexpr int kMinBlocks = MinBlocks;
  using Stream = SliceStream<In, StreamShape<Value, kThreads, Width, Height, Radius, Stages>>;
};

}  // namespace volfilt::gpu
