#include "cpu/crew.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>

#include "cpu/tiling.h"

namespace volfilt::cpu {
namespace {

/// Threads do not keep pace, so each takes several spans.
constexpr std::int64_t kSpansPerThread = 8;

}  // namespace

struct Crew::Loop {
  const Span& work;
  std::int64_t count;
  std::int64_t span;
  int vacancies;

  std::atomic<std::int64_t> next = 0;
  int present = 0;
  std::exception_ptr fault = {};
};

void Crew::share(std::int64_t count, std::int64_t grain, int threads, const Span& work) {
  const std::int64_t span = std::max(grain, divide_up(count, threads * kSpansPerThread));
  const int helpers = static_cast<int>(std::min<std::int64_t>(threads, divide_up(count, span))) - 1;
  if (helpers == 0) return work(0, count);

  Loop loop{work, count, span, helpers};
  std::unique_lock lock(mutex_);
  hire(helpers);
  open_.push_back(&loop);
  lock.unlock();
  opened_.notify_all();

  take_part(loop);

  lock.lock();
  open_.remove(&loop);
  left_.wait(lock, [&] { return loop.present == 0; });
  if (loop.fault) std::rethrow_exception(loop.fault);
}

void Crew::hire(int helpers) {
  try {
    for (; helpers_ < helpers; ++helpers_) std::thread([this] { help(); }).detach();
  } catch (const std::system_error&) {
    // At a limit on threads, those that there are do the work.
  }
}

void Crew::take_part(Loop& loop) {
  try {
    for (std::int64_t first = 0; (first = loop.next.fetch_add(loop.span)) < loop.count;) {
      loop.work(first, std::min(first + loop.span, loop.count));
    }
  } catch (...) {
    loop.next = loop.count;
    const std::lock_guard lock(mutex_);
    if (!loop.fault) loop.fault = std::current_exception();
  }
}

void Crew::help() {
  std::unique_lock lock(mutex_);
  for (;;) {
    opened_.wait(lock, [this] { return !open_.empty(); });
    Loop& loop = *open_.front();
    if (--loop.vacancies == 0) open_.pop_front();
    ++loop.present;
    lock.unlock();
    take_part(loop);
    lock.lock();
    if (--loop.present == 0) left_.notify_all();
  }
}

}  // namespace volfilt::cpu
