#pragma once

// The choices that tune a kernel, as types, so that a table names each of its numbers. No two share
// a member's name, so one in the wrong place does not compile.
namespace volfilt::gpu {

/// The outputs that a block makes in one slice.
template <int Width, int Height>
struct Tile {
  static constexpr int kWidth = Width;
  static constexpr int kHeight = Height;
};

template <int N>
struct RowsPerThread {
  static constexpr int kRowsPerThread = N;
};

/// The slices that a block holds in shared memory, loaded or on their way.
template <int N>
struct Stages {
  static constexpr int kStages = N;
};

/// The blocks that a multiprocessor must have registers for.
template <int N>
struct MinBlocks {
  static constexpr int kMinBlocks = N;
};

template <int N>
struct ThreadsAcross {
  static constexpr int kThreadsAcross = N;
};

template <int N>
struct ThreadsDown {
  static constexpr int kThreadsDown = N;
};

// A run is the `kRun` outputs in a line that a thread makes at once.

template <int N>
struct RunsAcross {
  static constexpr int kRunsAcross = N;
};

template <int N>
struct RunsDown {
  static constexpr int kRunsDown = N;
};

template <int N>
struct RunsPerThread {
  static constexpr int kRunsPerThread = N;
};

}  // namespace volfilt::gpu
