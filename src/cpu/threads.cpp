#include "cpu/threads.h"

#include <pthread.h>
#include <sched.h>
#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <bitset>
#include <climits>
#include <mutex>
#include <thread>
#include <utility>

#include "cpu/crew.h"

namespace volfilt::cpu {
namespace {

/// Null while oneTBB serves. Never destroyed, because its threads never end.
#ifdef __SANITIZE_THREAD__
Crew* crew = new Crew;  // The sanitizer cannot see how oneTBB orders its tasks.
#else
Crew* crew = nullptr;
#endif

/// Of the loops on this thread, or 0. Under oneTBB it is never more than 1, as an arena caps those.
thread_local int thread_cap = 0;

/// The keys under which oneTBB keeps a thread's state.
std::bitset<PTHREAD_KEYS_MAX> tbb_keys;

/// oneTBB does not publish them, but they are the only ones that it sets on a new thread.
void find_tbb_keys() {
  static std::once_flag once;
  std::call_once(once, [] {
    std::thread([] {
      tbb::this_task_arena::isolate([] {});
      for (pthread_key_t key = 0; key < tbb_keys.size(); ++key) {
        tbb_keys[key] = pthread_getspecific(key) != nullptr;
      }
    }).join();
  });
}

/// At `exit`, oneTBB takes a thread that has state out of its pool. In a child that can wait for a
/// lock, or wake a waiter, of a thread that the fork left behind. So the child forgets that state.
void leave_tbb_to_the_parent() {
  for (pthread_key_t key = 0; key < tbb_keys.size(); ++key) {
    if (tbb_keys[key]) pthread_setspecific(key, nullptr);
  }
  crew = new Crew;
}

[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork(nullptr, nullptr, leave_tbb_to_the_parent);
}

int allowed_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// Caps the loops on this thread while it lives.
class ThreadCap {
 public:
  explicit ThreadCap(int threads) : earlier_(std::exchange(thread_cap, threads)) {}
  ThreadCap(const ThreadCap&) = delete;
  ThreadCap& operator=(const ThreadCap&) = delete;
  ~ThreadCap() { thread_cap = earlier_; }

 private:
  int earlier_;
};

}  // namespace

int thread_count() {
  if (thread_cap > 0) return thread_cap;
  return crew == nullptr ? tbb::this_task_arena::max_concurrency() : allowed_cores();
}

void parallel_for(std::int64_t count, std::int64_t grain, const Span& work) {
  if (count <= grain || thread_cap == 1) return work(0, count);
  if (crew != nullptr) {
    return crew->share(count, grain, thread_count(), [&](std::int64_t first, std::int64_t end) {
      const ThreadCap nested(1);
      work(first, end);
    });
  }
  find_tbb_keys();
  using Range = tbb::blocked_range<std::int64_t>;
  tbb::parallel_for(Range(0, count, grain),
                    [&](const Range& part) { work(part.begin(), part.end()); });
}

void on_own_tasks(int threads, const std::function<void()>& work) {
  const int available = thread_count();
  const int wanted = threads == 0 ? available : std::min(threads, available);
  if (crew != nullptr) {
    const ThreadCap cap(wanted);
    return work();
  }
  find_tbb_keys();
  if (wanted == available) {
    tbb::this_task_arena::isolate(work);
  } else {
    tbb::task_arena(wanted).execute(work);
  }
}

void on_this_thread(const std::function<void()>& work) {
  const ThreadCap alone(1);
  work();
}

}  // namespace volfilt::cpu
