#include <cmath>
#include <limits>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/json.h"
#include "cli/values.h"
#include "io/volume_file.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

using detail::text;

/// Of the finite values.
struct Statistics {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  double sum = 0;
  std::int64_t count = 0;

  double mean() const { return sum / static_cast<double>(count); }
};

template <class T>
Statistics with_voxels(Statistics statistics, const ConstView& frame) {
  const T* voxels = frame.at<T>({});
  for (std::int64_t i = 0, count = frame.box.voxels(); i < count; ++i) {
    const auto value = static_cast<double>(voxels[i]);
    if (!std::isfinite(value)) continue;
    statistics.lowest = std::min(statistics.lowest, value);
    statistics.highest = std::max(statistics.highest, value);
    statistics.sum += value;
    ++statistics.count;
  }
  return statistics;
}

std::int64_t count_not_finite(const io::VolumeInfo& info, const Statistics& values) {
  return info.size.product() * info.frames - values.count;
}

void print_table(const io::VolumeReader& reader, const Statistics& values) {
  const io::VolumeInfo& info = reader.info();
  print_row("format", info.format);
  print_row("size", to_string(info.size));
  if (info.frames > 1) {
    const bool timed = info.frame_interval > 0;
    print_row("frames",
              text(info.frames, timed ? text(", ", info.frame_interval, " s apart") : ""));
  }
  print_row("type", text(to_string(info.stored_type), reader.is_scaled() ? ", scaled" : ""));
  print_row("spacing", spacing_text(info.affine.spacing()));
  print_row("orientation", info.oriented ? info.affine.orientation() : "not stored");
  if (info.oriented) {
    const auto [x, y, z] = info.affine.shift;
    print_row("origin", text(x + 0, ", ", y + 0, ", ", z + 0, " mm (RAS)"));  // No "-0".
  }
  if (values.count > 0) {
    print_row("values", text(values.lowest, " to ", values.highest, ", mean ", values.mean()));
  }
  if (const std::int64_t count = count_not_finite(info, values))
    print_row("NaN or inf", text(count));
}

template <class Values, class Format>
std::string json_array(const Values& values, Format format) {
  std::vector<std::string> items(values.size());
  std::transform(values.begin(), values.end(), items.begin(), format);
  return json::array(items);
}

std::string json_matrix(const AffineMap& affine) {
  std::array<std::array<double, 4>, 4> rows = {};
  for (int i = 0; i < 3; ++i) {
    rows[i] = {affine.rows[i][0], affine.rows[i][1], affine.rows[i][2], affine.shift[i]};
  }
  rows[3][3] = 1;
  return json_array(rows, [](const auto& row) { return json_array(row, json::number); });
}

void print_json(const std::string& path, const io::VolumeReader& reader, const Statistics& values) {
  const io::VolumeInfo& info = reader.info();
  const auto if_known = [](bool known, const std::string& value) {
    return known ? value : json::kNull;
  };
  const bool timed = info.frames > 1 && info.frame_interval > 0;
  const std::string object = json::object({
      {"file", json::string(path)},
      {"format", json::string(info.format)},
      {"size", json::array({text(info.size.x), text(info.size.y), text(info.size.z)})},
      {"frames", text(info.frames)},
      {"frame_interval", if_known(timed, json::number(info.frame_interval))},
      {"type", json::string(to_string(info.stored_type))},
      {"scaled", reader.is_scaled() ? "true" : "false"},
      {"spacing", json_array(info.affine.spacing(), json::number)},
      {"orientation", if_known(info.oriented, json::string(info.affine.orientation()))},
      {"origin", if_known(info.oriented, json_array(info.affine.shift, json::number))},
      {"affine", if_known(info.oriented, json_matrix(info.affine))},
      {"min", json::number(values.lowest)},
      {"max", json::number(values.highest)},
      {"mean", json::number(values.mean())},
      {"not_finite", text(count_not_finite(info, values))},
      {"warnings", json_array(reader.warnings(), json::string)},
  });
  std::puts(object.c_str());
}

}  // namespace

void print_info(const Arguments& arguments) {
  bool as_json = false;
  const Arguments files = parse_options({flag("--json", "", as_json)}, arguments);
  if (files.size() != 1 || files[0][0] == '-') {
    throw InvalidArgument("info takes one file: volfilt info FILE [--json]");
  }

  io::VolumeReader reader(files[0]);
  const io::VolumeInfo& info = reader.info();
  Statistics values;
  for (std::int64_t frame = 0; frame < info.frames; ++frame) {
    values = visit_type(
        info.type, [&](auto zero) { return with_voxels<decltype(zero)>(values, reader.read()); });
  }
  for (const std::string& warning : reader.warnings()) print_warning(warning);
  if (as_json) {
    print_json(files[0], reader, values);
  } else {
    print_table(reader, values);
  }
}

}  // namespace volfilt::cli
