#pragma once

#include <cstdint>

#include "cpu/windows.h"

// Filters that select work on keys: signed integers, as wide as the voxels, that rise as the values
// do. So one kernel serves several types, and NaN needs no care in it.
namespace volfilt::cpu {

/// How the bits of a voxel become its key.
template <class Key>
struct KeyCode {
  Key negative_flip;  ///< The bits to flip if the sign bit is set.
  Key flip;           ///< The bits to flip after that.
  Key infinity;       ///< Any larger magnitude is NaN.
  Key nan;            ///< The key of NaN: the lowest or the highest.
};

/// The kernels for this processor. All but `decode` round their count up to whole vectors.
template <class Key>
struct KeyRows {
  void (*encode)(KeyCode<Key> code, Key* row, std::int64_t count);
  void (*decode)(KeyCode<Key> code, const Key* keys, void* voxels, std::int64_t count);

  /// The highest key of each column. A row may be `result`, or start further along it.
  void (*highest)(const Key* const* rows, std::int64_t height, Key* result, std::int64_t count);
  void (*median)(const Window<Key>& window, Key* result);
};

const KeyRows<std::int32_t>& key_rows(std::int32_t /*type*/);
const KeyRows<std::int64_t>& key_rows(std::int64_t /*type*/);

}  // namespace volfilt::cpu
