#include <cmath>
#include <limits>

#include "cli/commands.h"
#include "cli/console.h"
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

std::string joined(const io::Vector3& values, const char* separator) {
  return text(values[0] + 0, separator, values[1] + 0, separator, values[2] + 0);  // No "-0".
}

}  // namespace

void print_info(const std::string& path) {
  io::VolumeReader reader(path);
  const io::VolumeInfo& info = reader.info();
  Statistics values;
  for (std::int64_t frame = 0; frame < info.frames; ++frame) {
    values = visit_type(
        info.type, [&](auto zero) { return with_voxels<decltype(zero)>(values, reader.read()); });
  }
  for (const std::string& warning : reader.warnings()) print_warning(warning);

  print_row("format", info.format);
  print_row("size", to_string(info.size));
  if (info.frames > 1) {
    const bool timed = info.frame_interval > 0;
    print_row("frames",
              text(info.frames, timed ? text(", ", info.frame_interval, " s apart") : ""));
  }
  const bool scaled = info.type != info.stored_type;
  print_row("type", text(to_string(info.stored_type), scaled ? ", scaled" : ""));
  print_row("spacing", joined(info.affine.spacing(), " x ") + " mm");
  print_row("orientation", info.oriented ? info.affine.orientation() : "not stored");
  if (info.oriented) print_row("origin", joined(info.affine.origin, ", ") + " mm (RAS)");
  if (values.count > 0) {
    print_row("values", text(values.lowest, " to ", values.highest, ", mean ",
                             values.sum / static_cast<double>(values.count)));
  }
  const std::int64_t not_finite = info.size.product() * info.frames - values.count;
  if (not_finite > 0) print_row("NaN or inf", text(not_finite));
}

}  // namespace volfilt::cli
