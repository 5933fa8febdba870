#include "io/header_sink.h"
#include "io/header_text.h"
#include "io/nrrd/data.h"
#include "volfilt/detail/text.h"

namespace volfilt::io::nrrd {
namespace {

using detail::text;

std::string vector_text(const Vector3& ras, int count) {
  const Vector3 lps = swap_ras_lps(ras);
  std::string numbers;
  for (int i = 0; i < count; ++i) numbers.append(i == 0 ? "(" : ",").append(exactly(lps[i]));
  return numbers + ")";
}

/// A series has its frames along a last axis of kind `list`, which ITK and 3D Slicer both open.
std::string axes_text(const VolumeInfo& info) {
  const int axes = dimensions_in_header(info);
  const int spatial = std::min(axes, 3);
  const bool is_timed = axes > 3 && info.frame_interval > 0;
  const auto line = [&](const char* field, const auto& of_axis, const std::string& of_time) {
    std::string all = text(field, ":");
    for (int axis = 0; axis < spatial; ++axis) all += text(" ", of_axis(axis));
    return all + (axes > 3 ? " " + of_time : "") + "\n";
  };
  const auto each = [](const char* word) { return [word](int) { return word; }; };

  std::string lines = text("dimension: ", axes, "\n");
  if (info.oriented)
    lines += spatial == 3 ? "space: left-posterior-superior\n" : "space dimension: 2\n";
  lines += line(
      "sizes", [&](int axis) { return info.size[axis]; }, text(info.frames));
  lines += line("kinds", each("domain"), "list");
  if (info.oriented) {
    lines += line(
        "space directions",
        [&](int axis) { return vector_text(info.affine.axes()[axis], spatial); }, "none");
    lines += "space origin: " + vector_text(info.affine.shift, spatial) + "\n";
  }
  if (!info.oriented || is_timed) {
    const auto spacing = [&](int axis) {
      return info.oriented ? "nan" : exactly(info.affine.spacing()[axis]);
    };
    lines += line("spacings", spacing, is_timed ? exactly(info.frame_interval) : "nan");
  }
  if (is_timed) lines += line("units", each("\"\""), "\"s\"");
  if (axes > 3 && info.first_frame_time != 0)
    lines += line("axis mins", each("nan"), exactly(info.first_frame_time));
  return lines;
}

/// A step may have moved a segment past the box that the input gave it, and off that grid.
std::string segments_text(const VolumeInfo& info) {
  const bool is_regridded = info.reference || info.to_stored.rows != AffineMap{}.rows ||
                            info.to_stored.shift != Vector3{};
  std::string lines;
  for (auto [key, value] : info.segments) {
    if (detail::ends_in(key, "_extent"))
      value = text("0 ", info.size.x - 1, " 0 ", info.size.y - 1, " 0 ", info.size.z - 1);
    const bool holds_grid = key == "Segmentation_ConversionParameters" ||
                            key == "Segmentation_ReferenceImageExtentOffset";
    if (!holds_grid || !is_regridded) lines += text(key, ":=", value, "\n");
  }
  return lines;
}

/// The name under which every reader finds the data file.
std::string reference_to(const std::string& data_path) {
  const std::string name = name_of(data_path);
  if (name.find_first_of("%\r\n") != std::string::npos)
    throw Error("a .nhdr cannot name a data file with a % or a line break; rename it or use .nrrd");
  // Teem skips blanks before a value, and takes a colon in second place for that of a drive.
  const bool misread = starts_with(name, "LIST") || trimmed(name) != name || name[1] == ':';
  return misread ? "./" + name : name;
}

}  // namespace

std::unique_ptr<VolumeSink> create(const std::string& path, const VolumeInfo& info,
                                   std::optional<Compression> compression) {
  const bool is_detached = has_extension(path, ".nhdr");
  const Compression level =
      compression.value_or(is_detached ? Compression::None : Compression::Default);
  const bool compressed = level != Compression::None;
  std::string header =
      text("NRRD0004\ntype: ", kTypeNames[static_cast<int>(info.type)], "\n", axes_text(info),
           "endian: little\nencoding: ", compressed ? "gzip" : "raw", "\n");
  if (info.keeps_segments()) header += segments_text(info);

  const std::optional<DataFile> data = DataFile::beside(path, level, names_data_file);
  header += data ? "data file: " + reference_to(data->path) + "\n" : "\n";
  return std::make_unique<HeaderSink>(path, header, data, info, level,
                                      DeflateWriter::Wrapper::Gzip);
}

}  // namespace volfilt::io::nrrd
