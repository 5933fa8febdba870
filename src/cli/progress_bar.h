#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>

namespace volfilt::cli {

/// A bar on stderr, if that is a terminal, from the first second of its life to its end.
class ProgressBar {
 public:
  ProgressBar(std::size_t files, bool quiet);
  ~ProgressBar();

  /// Adds to the work done, of which each file has 1. Any thread may call these.
  void advance(double work);
  void count_file();

 private:
  void draw_until_stopped();

  std::size_t files_;
  std::size_t files_done_ = 0;
  double work_done_ = 0;
  bool stopped_ = false;
  std::mutex mutex_;
  std::condition_variable stop_;
  std::thread painter_;
};

}  // namespace volfilt::cli
