#include "engine/memory_limit.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace volfilt::engine {

std::optional<std::int64_t> control_group_limit(const std::string& root) {
  std::optional<std::int64_t> lowest;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    const bool unified = controllers.empty();
    if (!unified && controllers != "memory") continue;
    const std::string mount = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    const char* const name = unified ? "/memory.max" : "/memory.limit_in_bytes";

    // A limit holds for all the groups below it. One without a limit has no file, or says "max".
    for (std::size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
      group.resize(end);
      std::ifstream file(std::string(mount).append(group).append(name));
      if (std::int64_t limit = 0; file >> limit) lowest = std::min(lowest.value_or(limit), limit);
    }
  }
  return lowest;
}

std::int64_t usable_memory() {
  static const std::int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  static const std::int64_t usable = std::min(machine, control_group_limit("").value_or(machine));
  return usable;
}

}  // namespace volfilt::engine
