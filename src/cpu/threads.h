#pragma once

#include <cstdint>
#include <functional>

// How the library shares work among threads: on the caller's oneTBB arena, or in a forked child on
// threads of its own. oneTBB does not survive a fork, which copies its locks but not its workers.
namespace volfilt::cpu {

using Span = std::function<void(std::int64_t first, std::int64_t end)>;

/// How many threads a loop on this thread may use.
int thread_count();

/// Covers 0 up to `count` with calls of `work`, and splits no span of `grain` or less.
void parallel_for(std::int64_t count, std::int64_t grain, const Span& work);

/// Runs `work` with its loops on at most `threads` threads, or on all if that is 0. While it waits
/// for them, the calling thread takes no task of the caller's: one of those could start a run and
/// wait for the bus that this holds.
void on_own_tasks(int threads, const std::function<void()>& work);

/// Runs `work` with its loops on the calling thread alone. Unlike the above, it costs nothing.
void on_this_thread(const std::function<void()>& work);

}  // namespace volfilt::cpu
