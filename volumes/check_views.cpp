#include "volfilt/detail/check_views.h"

#include <algorithm>
#include <functional>

#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::detail {
namespace {

/// The bytes of this many can still be counted.
constexpr std::int64_t kMaxVoxels = std::int64_t{1} << 56;

struct Span {
  const void* first;
  const void* last;
  bool written;
};

Span span_of(const ConstView& view, bool written) {
  return {view.data, view.frame(view.frames - 1).address_of(view.box.end() - Index3{1, 1, 1}),
          written};
}

}  // namespace

void check_size(Index3 size, const char* name) {
  if (Box{{}, size}.empty())
    throw InvalidArgument(text("the ", name, " is empty: ", to_string(size)));
  if (std::max({size.x, size.y, size.z}) > kMaxAxisLength) {
    throw InvalidArgument(text("the ", name, " is ", to_string(size),
                               " voxels, and the limit on an axis is ", kMaxAxisLength));
  }
  if (size.x * size.y > kMaxVoxels / size.z) {
    throw InvalidArgument(
        text("the ", name, " is ", to_string(size), " voxels, which no memory holds"));
  }
}

void check_view(const ConstView& view, const char* name) {
  const Index3 size = view.box.size;
  check_size(size, name);
  if (view.frames != 1)
    throw InvalidArgument(text("the ", name, " must have one frame, not ", view.frames));
  if (view.data == nullptr) throw InvalidArgument(text("the ", name, " has no data"));
  if (reinterpret_cast<std::uintptr_t>(view.data) % size_of(view.type) != 0) {
    throw InvalidArgument(text("the ", name, " is not aligned for ", to_string(view.type)));
  }
  const bool rows_collide = size.y > 1 && view.row_pitch < size.x;
  const bool slices_collide =
      size.z > 1 && view.slice_pitch < (size.y - 1) * view.row_pitch + size.x;
  if (rows_collide || slices_collide) {
    throw InvalidArgument(text("the ", name, "'s pitches are too small for ", to_string(size)));
  }
}

void check_side_output(const ConstView& view, const char* name) {
  check_view(view.frame(0), name);
  if (!has_frames_in_order(view))
    throw InvalidArgument(text("the frames of the ", name, " must follow each other in memory"));
}

void check_apart(const std::vector<ConstView>& read, const std::vector<ConstView>& written) {
  std::vector<Span> spans;
  spans.reserve(read.size() + written.size());
  for (const ConstView& view : read) spans.push_back(span_of(view, false));
  for (const ConstView& view : written) spans.push_back(span_of(view, true));
  const std::less<> before;
  std::sort(spans.begin(), spans.end(),
            [&](const Span& a, const Span& b) { return before(a.first, b.first); });

  const void* any_end = nullptr;
  const void* written_end = nullptr;
  for (const Span& span : spans) {
    if (!before(span.written ? any_end : written_end, span.first)) {
      throw InvalidArgument(
          "an output overlaps another volume in memory; filter into a buffer of its own");
    }
    any_end = std::max(any_end, span.last, before);
    if (span.written) written_end = span.last;
  }
}

}  // namespace volfilt::detail
