#include "cli/stats_formats.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

using detail::text;
using Cells = std::vector<std::string>;

/// How a format spells numbers.
struct Style {
  const char* unknown;
  bool is_exact;
  bool has_infinity;

  std::string operator()(double value) const {
    if (std::isnan(value) || (std::isinf(value) && !has_infinity)) return unknown;
    if (std::abs(value) < 0x1p53 && value == std::trunc(value))
      return std::to_string(static_cast<std::int64_t>(value));
    if (!is_exact) return text(value);
    std::array<char, 32> digits = {};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
  }
};

/// The last cells of a row: the centroid, the first index and the last.
constexpr std::size_t kPlaceCells = 9;

/// The header, and then a row for each region of each frame.
std::vector<Cells> rows_of(const StatsTable& table, const Style& number) {
  std::vector<Cells> rows = {{"label", "voxels", "volume", "mean", "sd", "min", "max", "median",
                              "centroid_r", "centroid_a", "centroid_s", "first_x", "first_y",
                              "first_z", "last_x", "last_y", "last_z"}};
  const bool is_series = table.frames.size() > 1;
  if (is_series) rows[0].insert(rows[0].begin(), "frame");
  for (std::size_t frame = 0; frame < table.frames.size(); ++frame) {
    for (const RegionStats& it : table.frames[frame]) {
      Cells& row = rows.emplace_back();
      if (is_series) row.push_back(std::to_string(frame));
      row.push_back(it.label ? std::to_string(*it.label) : number.unknown);
      row.push_back(std::to_string(it.voxels));
      for (const double value : {it.volume, it.mean, it.sd, it.min, it.max, it.median})
        row.push_back(number(value));
      for (const double mm : it.centroid)
        row.push_back(table.oriented ? number(mm) : number.unknown);
      for (const Index3 index : {it.bounds.begin, it.bounds.end() - Index3{1, 1, 1}}) {
        for (int axis = 0; axis < 3; ++axis) row.push_back(std::to_string(index[axis]));
      }
    }
  }
  return rows;
}

std::string triple(const Cells& row, std::size_t first, const char* comma) {
  return row[first] + comma + row[first + 1] + comma + row[first + 2];
}

}  // namespace

std::string as_json(const StatsTable& table) {
  const std::vector<Cells> rows = rows_of(table, {"null", true, false});
  const std::size_t place = rows[0].size() - kPlaceCells;
  std::string json = "[";
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const Cells& row = rows[i];
    json += i == 1 ? "\n  {" : ",\n  {";
    for (std::size_t j = 0; j < place; ++j) json += "\"" + rows[0][j] + "\": " + row[j] + ", ";
    json += "\"centroid\": " + (table.oriented ? "[" + triple(row, place, ", ") + "]" : "null");
    json += ", \"bounds\": [[" + triple(row, place + 3, ", ") + "], [" +
            triple(row, place + 6, ", ") + "]]}";
  }
  return json + (rows.size() > 1 ? "\n]\n" : "]\n");
}

std::string as_csv(const StatsTable& table) {
  std::string csv;
  for (const Cells& row : rows_of(table, {"", true, true})) {
    for (const std::string& cell : row) csv.append(cell).append(",");
    csv.back() = '\n';
  }
  return csv;
}

std::string as_columns(const StatsTable& table) {
  std::vector<Cells> rows = rows_of(table, {"-", false, true});
  const std::size_t place = rows[0].size() - kPlaceCells;
  std::vector<std::size_t> widths(place + 3);
  for (Cells& row : rows) {
    for (std::size_t i = 0; i < 3; ++i) {
      row[place + i] = &row == rows.data() ? std::array{"centroid", "first", "last"}[i]
                                           : triple(row, place + 3 * i, ",");
    }
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string lines;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      lines.append(widths[i] - row[i].size() + (i == 0 ? 0 : 2), ' ').append(row[i]);
    lines += '\n';
  }
  return lines;
}

}  // namespace volfilt::cli
