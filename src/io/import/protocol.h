#pragma once

#include <cstdint>

#include "io/formats.h"

// DICOM is read by a program of its own, `volfilt-import PATH SERIES`, which sends the
// volume down a pipe. Its libraries are slow to load, print what they like and abort on some
// damaged files, and none of that reaches the caller.
namespace volfilt::io::import {

inline constexpr const char* kProgram = "volfilt-import";

/// Where the program finds the pipe. Its standard streams lead nowhere.
inline constexpr int kPipeDescriptor = 3;

enum class Message : std::int64_t {
  Parsing,  ///< The file to blame if the program dies.
  File,
  Warning,
  Header,  ///< Ends the opening. The voxels follow.
  Voxels,
  Done,     ///< All checks have passed.
  Failure,  ///< The cause. It may come at any point.
};

/// Comes before each message's bytes.
struct Envelope {
  Message kind;
  std::int64_t bytes;
};

/// The fields of `StoredVolume` that are plain bytes.
struct Header {
  Index3 size;
  std::int64_t frames;
  int dimensions;
  VoxelType stored_type;
  AffineMap affine;
  bool oriented;
  double frame_interval;
  double first_frame_time;
  bool holds_labels;
  bool scales_to_whole;
  Scaling scaling;
};

}  // namespace volfilt::io::import
