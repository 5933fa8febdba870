#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cpu/filters.h"
#include "io/volume_file.h"
#include "volfilt/detail/grids.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

using detail::Moments;
using detail::spacing_text;
using detail::text;
using Json = nlohmann::ordered_json;

std::int64_t count_not_finite(const io::VolumeInfo& info, const Moments& values) {
  return info.size.product() * info.frames - values.count;
}

void print_table(const io::VolumeReader& reader, const Moments& values) {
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
    print_row("values", text(values.least, " to ", values.greatest, ", mean ", values.mean));
  }
  if (const std::int64_t count = count_not_finite(info, values))
    print_row("NaN or inf", text(count));
}

/// A whole number has no point, and 0 no sign. The library writes NaN and infinity as null.
Json json_number(double value) {
  const bool whole = std::abs(value) <= 0x1p53 && value == std::trunc(value);
  return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

/// Each byte that is not UTF-8 is to become one U+FFFD. The library gives a character that is cut
/// short only one for all its bytes, so this spoils the first of them.
Json json_string(std::string bytes) {
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const auto lead = static_cast<unsigned char>(bytes[at]);
    const std::size_t end = at + (lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 1);
    for (std::size_t next = at + 1; next < end; ++next) {
      if (next >= bytes.size() || (bytes[next] & 0xc0) != 0x80) bytes[at] = '\xff';
    }
  }
  return bytes;
}

template <class Values, class Format>
Json json_array(const Values& values, Format format) {
  Json items = Json::array();
  for (const auto& value : values) items.push_back(format(value));
  return items;
}

Json json_matrix(const AffineMap& affine) {
  Json rows = Json::array();
  for (int i = 0; i < 3; ++i) {
    rows.push_back(json_array(affine.rows[i], json_number));
    rows.back().push_back(json_number(affine.shift[i]));
  }
  rows.push_back({0, 0, 0, 1});
  return rows;
}

void print_json(const std::string& path, const io::VolumeReader& reader, const Moments& values) {
  const io::VolumeInfo& info = reader.info();
  const auto if_known = [](bool known, const Json& value) { return known ? value : Json(); };
  const bool timed = info.frames > 1 && info.frame_interval > 0;
  const Json object = {
      {"file", json_string(path)},
      {"format", info.format},
      {"size", {info.size.x, info.size.y, info.size.z}},
      {"frames", info.frames},
      {"frame_interval", if_known(timed, json_number(info.frame_interval))},
      {"type", to_string(info.stored_type)},
      {"scaled", reader.is_scaled()},
      {"spacing", json_array(info.affine.spacing(), json_number)},
      {"orientation", if_known(info.oriented, info.affine.orientation())},
      {"origin", if_known(info.oriented, json_array(info.affine.shift, json_number))},
      {"affine", if_known(info.oriented, json_matrix(info.affine))},
      {"min", json_number(values.least)},
      {"max", json_number(values.greatest)},
      {"mean", json_number(values.count > 0 ? values.mean : NAN)},
      {"not_finite", count_not_finite(info, values)},
      {"warnings", json_array(reader.warnings(), json_string)},
  };
  std::puts(object.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

}  // namespace

std::string as_json_string(const std::string& bytes) {
  return json_string(bytes).dump(-1, ' ', false, Json::error_handler_t::replace);
}

void print_info(const Arguments& arguments) {
  bool as_json = false;
  FilterCommand shared;
  const Arguments files = parse_options(
      {flag("--json", "", as_json), *find_option(global_options(shared), "--series")}, arguments);
  if (files.size() != 1 || files[0][0] == '-') {
    throw InvalidArgument("info takes one file: volfilt info FILE [--json] [--series WHICH]");
  }

  io::VolumeReader reader(files[0], shared.series);
  const io::VolumeInfo& info = reader.info();
  Moments values;
  for (std::int64_t frame = 0; frame < info.frames; ++frame) {
    values.include(cpu::moments_of(reader.read()));
  }
  for (const std::string& warning : reader.warnings()) print_warning(warning);
  if (as_json) {
    print_json(files[0], reader, values);
  } else {
    print_table(reader, values);
  }
}

}  // namespace volfilt::cli
