#include "cpu/stream_row.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#include "cpu/row_buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/stream_row.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void stream_lines(std::uint8_t* destination, const std::uint8_t* source, std::size_t bytes) {
  const hn::ScalableTag<std::uint8_t> d;
  for (std::size_t i = 0; i < bytes; i += hn::Lanes(d)) {
    hn::Stream(hn::LoadU(d, source + i), d, destination + i);
  }
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(stream_lines);

void stream_row(void* destination, const void* source, std::size_t bytes) {
  auto* to = static_cast<std::uint8_t*>(destination);
  const auto* from = static_cast<const std::uint8_t*>(source);
  const std::size_t head = std::min(-reinterpret_cast<std::uintptr_t>(to) % kCacheLineBytes, bytes);
  const std::size_t tail = (bytes - head) % kCacheLineBytes;
  if (head > 0) std::memcpy(to, from, head);
  HWY_DYNAMIC_DISPATCH(stream_lines)(to + head, from + head, bytes - head - tail);
  if (tail > 0) std::memcpy(to + bytes - tail, from + bytes - tail, tail);
}

void prefetch_ends(const void* destination, std::size_t bytes) {
  const auto* begin = static_cast<const std::uint8_t*>(destination);
  for (const std::uint8_t* end : {begin, begin + bytes}) {
    if (reinterpret_cast<std::uintptr_t>(end) % kCacheLineBytes != 0) prefetch(end, 1);
  }
}

void finish_streaming() {
  hwy::FlushStream();
}

}  // namespace volfilt::cpu
#endif
