#pragma once

#include <string>
#include <vector>

#include "volfilt/stats.h"

namespace volfilt::cli {

struct ImageStats {
  std::string file;
  std::vector<std::vector<RegionStats>> frames;
  bool oriented = true;  ///< If not, no centroid is known.
};

struct StatsTable {
  std::vector<ImageStats> images;
  bool names_files = false;
};

std::string as_json(const StatsTable& table);
std::string as_csv(const StatsTable& table);

/// For people: aligned, and rounded to six digits.
std::string as_columns(const StatsTable& table);

}  // namespace volfilt::cli
