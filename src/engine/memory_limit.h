#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace volfilt::engine {

/// The lowest limit on this process's control groups, through which Slurm and containers cap its
/// memory. `root` stands for "/".
std::optional<std::int64_t> control_group_limit(const std::string& root);

/// The machine's memory in bytes, or that limit if it is lower.
std::int64_t usable_memory();

}  // namespace volfilt::engine
