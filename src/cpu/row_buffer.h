#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace volfilt::cpu {

inline constexpr std::size_t kCacheLineBytes = 64;

template <class T>
inline constexpr std::int64_t kVoxelsPerLine = kCacheLineBytes / sizeof(T);

/// Starts to bring `count` voxels into the second-level cache.
template <class T>
[[gnu::always_inline]] inline void prefetch(const T* voxels, std::int64_t count) {
  for (std::int64_t x = 0; x < count; x += kVoxelsPerLine<T>) __builtin_prefetch(voxels + x, 0, 2);
}

/// Scratch rows, not initialised. They start on a cache line and lie an odd number of lines apart,
/// so that the voxels of a column do not crowd into a few sets of the cache.
template <class T>
class RowBuffer {
 public:
  RowBuffer(std::int64_t width, std::int64_t rows)
      : pitch_(((width + kVoxelsPerLine<T> - 1) / kVoxelsPerLine<T> | 1) * kVoxelsPerLine<T>),
        voxels_(static_cast<T*>(::operator new(sizeof(T) * pitch_ * rows, kAlignment))) {}

  T* operator[](std::int64_t row) const { return voxels_.get() + row * pitch_; }
  std::int64_t pitch() const { return pitch_; }

  void zero(std::int64_t row) { std::fill_n((*this)[row], pitch_, T{0}); }

 private:
  static constexpr std::align_val_t kAlignment{kCacheLineBytes};

  struct Free {
    void operator()(T* voxels) const { ::operator delete(voxels, kAlignment); }
  };

  std::int64_t pitch_;
  std::unique_ptr<T, Free> voxels_;
};

}  // namespace volfilt::cpu
