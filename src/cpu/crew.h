#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "cpu/threads.h"

namespace volfilt::cpu {

/// Threads that help with loops. They start when first needed and never end, so a crew must last as
/// long as its process. Any number of threads may share loops at once.
class Crew {
 public:
  /// `parallel_for` on the caller and up to `threads - 1` helpers. Passes on the first exception.
  void share(std::int64_t count, std::int64_t grain, int threads, const Span& work);

 private:
  struct Loop;

  void hire(int helpers);
  void take_part(Loop& loop);
  [[noreturn]] void help();

  std::mutex mutex_;
  std::condition_variable opened_;
  std::condition_variable left_;
  std::list<Loop*> open_;  ///< The loops that have room for another helper.
  int helpers_ = 0;
};

}  // namespace volfilt::cpu
