#include "cli/stats_formats.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "cli/commands.h"
#include "cli/console.h"
#include "volfilt/detail/strings.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

using detail::text;
using Cells = std::vector<std::string>;

/// How a format spells numbers and names.
struct Style {
  const char* unknown;
  bool is_exact;
  bool has_infinity;
  std::string (*file)(const std::string& path);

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

void add_cells(const RegionStats& it, bool oriented, const Style& number, Cells& row) {
  row.push_back(it.label ? std::to_string(*it.label) : number.unknown);
  row.push_back(std::to_string(it.voxels));
  for (const double value : {it.volume, it.mean, it.sd, it.min, it.max, it.median})
    row.push_back(number(value));
  for (const double mm : it.centroid) row.push_back(oriented ? number(mm) : number.unknown);
  for (const Index3 index : {it.bounds.begin, it.bounds.end() - Index3{1, 1, 1}}) {
    for (int axis = 0; axis < 3; ++axis) row.push_back(std::to_string(index[axis]));
  }
}

/// The header, and then a row for each region of each frame of each image.
std::vector<Cells> rows_of(const StatsTable& table, const Style& style) {
  std::vector<Cells> rows = {{"label", "voxels", "volume", "mean", "sd", "min", "max", "median",
                              "centroid_r", "centroid_a", "centroid_s", "first_x", "first_y",
                              "first_z", "last_x", "last_y", "last_z"}};
  const bool has_series =
      std::any_of(table.images.begin(), table.images.end(),
                  [](const ImageStats& image) { return image.frames.size() > 1; });
  if (has_series) rows[0].insert(rows[0].begin(), "frame");
  if (table.names_files) rows[0].insert(rows[0].begin(), "file");
  for (const ImageStats& image : table.images) {
    for (std::size_t frame = 0; frame < image.frames.size(); ++frame) {
      for (const RegionStats& region : image.frames[frame]) {
        Cells& row = rows.emplace_back();
        if (table.names_files) row.push_back(style.file(image.file));
        if (has_series) row.push_back(std::to_string(frame));
        add_cells(region, image.oriented, style, row);
      }
    }
  }
  return rows;
}

/// A spreadsheet runs what starts with = + - or @, quoted or not, and turns 001 into a number.
/// After "./" the name is text, and still that of the file.
std::string as_csv_text(const std::string& path) {
  const bool is_text =
      std::strchr("=+-@\t\r\n ", path[0]) == nullptr && !detail::to_number<double>(path);
  std::string quoted = is_text ? "\"" : "\"./";
  for (const char c : path) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

std::string triple(const Cells& row, std::size_t first, const char* comma) {
  return row[first] + comma + row[first + 1] + comma + row[first + 2];
}

}  // namespace

std::string as_json(const StatsTable& table) {
  const std::vector<Cells> rows = rows_of(table, {"null", true, false, as_json_string});
  const std::size_t place = rows[0].size() - kPlaceCells;
  std::string json = "[";
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const Cells& row = rows[i];
    json += i == 1 ? "\n  {" : ",\n  {";
    for (std::size_t j = 0; j < place; ++j) json += "\"" + rows[0][j] + "\": " + row[j] + ", ";
    json +=
        "\"centroid\": " + (row[place] != "null" ? "[" + triple(row, place, ", ") + "]" : "null");
    json += ", \"bounds\": [[" + triple(row, place + 3, ", ") + "], [" +
            triple(row, place + 6, ", ") + "]]}";
  }
  return json + (rows.size() > 1 ? "\n]\n" : "]\n");
}

std::string as_csv(const StatsTable& table) {
  std::string csv;
  for (const Cells& row : rows_of(table, {"", true, true, as_csv_text})) {
    for (const std::string& cell : row) csv.append(cell).append(",");
    csv.back() = '\n';
  }
  return csv;
}

std::string as_columns(const StatsTable& table) {
  std::vector<Cells> rows =
      rows_of(table, {"-", false, true, [](const std::string& path) { return printable(path); }});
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
