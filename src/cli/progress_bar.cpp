#include "cli/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <string_view>

#include "cli/console.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

using detail::text;

constexpr std::chrono::milliseconds kDelay{1000};
constexpr std::chrono::milliseconds kInterval{100};
constexpr int kMaxCells = 40;

bool terminal_can_erase() {
  const char* kind = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

/// One short of the terminal's width, because a line that wraps cannot be erased.
int usable_columns() {
  winsize size{};
  const bool known = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return (known ? size.ws_col : 80) - 1;
}

std::string bar(double fraction, const std::string& caption) {
  const int columns = usable_columns();
  const int cells = std::clamp(columns - 2 - static_cast<int>(caption.size()), 0, kMaxCells);
  std::string filled(static_cast<std::size_t>(fraction * cells), '#');
  filled.resize(cells, '.');
  return text('[', filled, ']', caption).substr(0, columns);
}

}  // namespace

ProgressBar::ProgressBar(std::size_t files, bool quiet) : files_(files) {
  if (!quiet && terminal_can_erase()) painter_ = std::thread([this] { draw_until_stopped(); });
}

ProgressBar::~ProgressBar() {
  if (!painter_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  stop_.notify_one();
  painter_.join();
  show_status("");
}

void ProgressBar::advance(double work) {
  const std::lock_guard lock(mutex_);
  work_done_ += work;
}

void ProgressBar::count_file() {
  const std::lock_guard lock(mutex_);
  ++files_done_;
}

void ProgressBar::draw_until_stopped() {
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  for (auto pause = kDelay; !stop_.wait_for(lock, pause, [&] { return stopped_; });
       pause = kInterval) {
    const double fraction = std::clamp(work_done_ / static_cast<double>(files_), 0.0, 1.0);
    const auto seconds = (std::chrono::steady_clock::now() - start) / std::chrono::seconds(1);
    const std::string count = files_ > 1 ? text(files_done_, " of ", files_, " files  ") : "";
    show_status(
        bar(fraction, text(std::setw(4), static_cast<int>(100 * fraction), "%  ", count,
                           seconds / 60, ':', std::setfill('0'), std::setw(2), seconds % 60)));
  }
}

}  // namespace volfilt::cli
