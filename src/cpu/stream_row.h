#pragma once

#include <cstddef>

namespace volfilt::cpu {

/// Copies a row to memory, past the cache. An ordinary store first reads its cache line, which is a
/// third of a filter's traffic. Any alignment will do, but only whole lines go past.
void stream_row(void* destination, const void* source, std::size_t bytes);

/// Starts to fetch the lines that a row covers only in part, so that `stream_row` need not wait.
void prefetch_ends(const void* destination, std::size_t bytes);

/// A thread calls this before another may read the rows that it has streamed.
void finish_streaming();

}  // namespace volfilt::cpu
