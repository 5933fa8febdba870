#pragma once

#include <cstdint>
#include <functional>
#include <string>

// What the cases ask of the operating system. Sizes are in bytes.
namespace volfilt::bench {

std::int64_t available_memory();

/// How far this process's resident memory rises while `work` runs, sampled every millisecond.
std::int64_t peak_growth_during(const std::function<void()>& work);

/// What a fresh copy of this program prints when given `arguments`. Throws if it fails.
std::string output_of_fresh_process(const std::string& arguments);

}  // namespace volfilt::bench
