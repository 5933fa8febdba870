#include "process.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <future>
#include <stdexcept>

namespace volfilt::bench {
namespace {

/// An entry of a file in `/proc` that lists sizes in KiB.
std::int64_t listed_size(const char* path, const std::string& key) {
  std::ifstream list(path);
  for (std::string line; std::getline(list, line);) {
    if (line.rfind(key, 0) == 0) return std::stoll(line.substr(key.size())) * 1024;
  }
  throw std::runtime_error(std::string(path) + " does not list " + key);
}

std::int64_t resident_memory() {
  return listed_size("/proc/self/status", "VmRSS:");
}

}  // namespace

std::int64_t available_memory() {
  return listed_size("/proc/meminfo", "MemAvailable:");
}

std::int64_t peak_growth_during(const std::function<void()>& work) {
  const std::int64_t before = resident_memory();
  std::int64_t peak = before;
  std::future<void> done = std::async(std::launch::async, work);
  while (done.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    peak = std::max(peak, resident_memory());
  }
  done.get();
  return std::max(peak, resident_memory()) - before;
}

std::string output_of_fresh_process(const std::string& arguments) {
  const std::string command = "/proc/" + std::to_string(getpid()) + "/exe " + arguments;
  std::FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot start a fresh process");
  std::string output;
  for (int next = std::fgetc(pipe); next != EOF; next = std::fgetc(pipe)) {
    output += static_cast<char>(next);
  }
  if (pclose(pipe) != 0) throw std::runtime_error("a fresh process failed with " + arguments);
  return output;
}

}  // namespace volfilt::bench
