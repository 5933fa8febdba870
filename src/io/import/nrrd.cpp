// ITK's NrrdIO parses the header. The voxels come through our own sources, which stream them and
// verify their length and checksum.

#include <NrrdIO.h>

#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "io/import/readers.h"
#include "io/strings.h"
#include "io/text_voxels.h"
#include "volfilt/error.h"

namespace volfilt::io::import {
namespace {

/// NrrdIO lists the calls that failed, one a line, as "[nrrd] function: what". The last has the
/// cause.
[[noreturn]] void fail_in_library() {
  const std::unique_ptr<char, void (*)(void*)> report(biffGetDone(NRRD), std::free);
  std::string_view cause = trimmed(report.get());
  cause.remove_prefix(cause.rfind('\n') + 1);
  cause.remove_prefix(cause.find(':') + 1);
  throw Error("truncated or not valid NRRD: " + std::string(trimmed(cause)));
}

class Header {
 public:
  explicit Header(const std::string& path) {
    state->skipData = state->keepNrrdDataFileOpen = 1;
    if (nrrdLoad(nrrd.get(), path.c_str(), state.get()) != 0) fail_in_library();
    if (state->format != nrrdFormatNRRD) throw Error("not an NRRD file");
  }

  std::shared_ptr<Nrrd> nrrd{nrrdNew(), nrrdNuke};
  std::shared_ptr<NrrdIoState> state{nrrdIoStateNew(), nrrdIoStateNix};
};

VoxelType voxel_type(int type) {
  switch (type) {
    case nrrdTypeUChar:
      return VoxelType::UInt8;
    case nrrdTypeChar:
      return VoxelType::Int8;
    case nrrdTypeUShort:
      return VoxelType::UInt16;
    case nrrdTypeShort:
      return VoxelType::Int16;
    case nrrdTypeUInt:
      return VoxelType::UInt32;
    case nrrdTypeInt:
      return VoxelType::Int32;
    case nrrdTypeULLong:
      return VoxelType::UInt64;
    case nrrdTypeLLong:
      return VoxelType::Int64;
    case nrrdTypeFloat:
      return VoxelType::Float32;
    case nrrdTypeDouble:
      return VoxelType::Float64;
    default:
      throw Error("unsupported voxel type: block");
  }
}

std::string unit_name(const char* unit) {
  std::string name = lower_case(trimmed(unit != nullptr ? unit : ""));
  if (name.size() > 3 && name.back() == 's') name.pop_back();
  return name;
}

double millimetres_per(const char* unit) {
  const std::map<std::string, double> known = {{"", 1},
                                               {"mm", 1},
                                               {"millimeter", 1},
                                               {"millimetre", 1},
                                               {"pixel", 1},
                                               {"m", 1e3},
                                               {"meter", 1e3},
                                               {"metre", 1e3},
                                               {"cm", 10},
                                               {"centimeter", 10},
                                               {"centimetre", 10},
                                               {"um", 1e-3},
                                               {"\u00b5m", 1e-3},
                                               {"\u03bcm", 1e-3},
                                               {"micron", 1e-3},
                                               {"micrometer", 1e-3},
                                               {"micrometre", 1e-3},
                                               {"nm", 1e-6},
                                               {"nanometer", 1e-6},
                                               {"nanometre", 1e-6}};
  const auto found = known.find(unit_name(unit));
  if (found != known.end()) return found->second;
  throw Error("the unit '" + std::string(unit) + "' is unknown; use m, cm, mm, um or nm");
}

/// 0 if the unit is not one of time.
double seconds_per(const char* unit) {
  const std::map<std::string, double> known = {{"", 1},
                                               {"s", 1},
                                               {"sec", 1},
                                               {"second", 1},
                                               {"ms", 1e-3},
                                               {"msec", 1e-3},
                                               {"millisecond", 1e-3},
                                               {"min", 60},
                                               {"minute", 60}};
  const auto found = known.find(unit_name(unit));
  return found != known.end() ? found->second : 0;
}

double or_else(double value, double otherwise) {
  return std::isnan(value) ? otherwise : value;
}

/// A space that names no side of the patient is LPS, as ITK writes and reads it.
Vector3 to_ras(const Nrrd& nrrd, const double* coordinates) {
  Vector3 v{};
  for (unsigned i = 0; i < std::min(nrrd.spaceDim, 3U); ++i) {
    v[i] = or_else(coordinates[i], 0) * millimetres_per(nrrd.spaceUnits[i]);
  }
  switch (nrrd.space) {
    case nrrdSpaceRightAnteriorSuperior:
    case nrrdSpaceRightAnteriorSuperiorTime:
      return v;
    case nrrdSpaceLeftAnteriorSuperior:
    case nrrdSpaceLeftAnteriorSuperiorTime:
      return {0 - v[0], v[1], v[2]};
    default:
      return swap_ras_lps(v);
  }
}

/// Of an axis that has no direction: its spacing, or else what its extent implies, or else NaN.
double plain_step(const NrrdAxisInfo& axis) {
  const auto steps = static_cast<double>(axis.size - (axis.center == nrrdCenterNode ? 1 : 0));
  return or_else(axis.spacing, (axis.max - axis.min) / steps);
}

bool is_spatial(const Nrrd& nrrd, const NrrdAxisInfo& axis) {
  if (axis.kind != nrrdKindUnknown && axis.kind != nrrdKindDomain && axis.kind != nrrdKindSpace) {
    return false;
  }
  if (nrrd.spaceDim == 0) return true;
  if (std::isnan(axis.spaceDirection[0])) return false;
  if (nrrd.spaceDim < 4 || axis.spaceDirection[3] == 0) return true;
  if (to_ras(nrrd, axis.spaceDirection) == Vector3{}) return false;
  throw Error("its space directions mix space and time");
}

void read_time(const Nrrd& nrrd, const NrrdAxisInfo& axis, VolumeInfo& info) {
  info.frames = static_cast<std::int64_t>(axis.size);
  info.dimensions = 4;
  const bool in_space = nrrd.spaceDim > 3;
  const double unit = seconds_per(in_space ? nrrd.spaceUnits[3] : axis.units);
  const double step = in_space ? axis.spaceDirection[3] : plain_step(axis);
  info.frame_interval = std::max(0.0, or_else(step, 0) * unit);
  info.first_frame_time = or_else(in_space ? nrrd.spaceOrigin[3] : axis.min, 0) * unit;
}

void read_grid(const Nrrd& nrrd, StoredVolume& volume) {
  VolumeInfo& info = volume.info;
  info.size = {1, 1, 1};
  info.oriented = nrrd.spaceDim > 0;
  std::array<Vector3, 3> axes = AffineMap{}.axes();
  int spatial = 0;
  bool spacing_known = true;
  bool drops_placement = false;
  for (unsigned index = 0; index < nrrd.dim; ++index) {
    const NrrdAxisInfo& axis = nrrd.axis[index];
    if (spatial < 3 && is_spatial(nrrd, axis)) {
      Vector3& step = axes[spatial];
      if (info.oriented) {
        step = to_ras(nrrd, axis.spaceDirection);
      } else {
        spacing_known = spacing_known && !std::isnan(plain_step(axis));
        drops_placement = drops_placement || or_else(axis.min, 0) != 0 || plain_step(axis) < 0;
        step[spatial] = or_else(std::abs(plain_step(axis)) * millimetres_per(axis.units), 1);
      }
      info.size[spatial] = static_cast<std::int64_t>(axis.size);
      info.dimensions = ++spatial;
    } else if (index > 0 && index + 1 == nrrd.dim &&
               (axis.kind <= nrrdKindTime || axis.kind == nrrdKindList)) {
      read_time(nrrd, axis, info);
    } else if (axis.size > 1) {
      throw Error("each voxel has " + std::to_string(axis.size) +
                  " components, and volfilt filters scalar volumes; save each on its own");
    }
  }
  if (!spacing_known) volume.warnings.emplace_back("the header gives no spacing, so it is 1 mm");
  if (drops_placement) {
    volume.warnings.emplace_back(
        "the header names no space, so its axis mins and the signs of its spacings are dropped");
  }
  if (info.oriented) {
    if (spatial < 2) axes[1] = swap_ras_lps(axes[1]);
    if (spatial < 3 && nrrd.spaceDim > 2) axes[2] = {};
    info.affine = with_slice_normal(AffineMap::of_axes(axes, to_ras(nrrd, nrrd.spaceOrigin)));
  } else {
    info.affine = AffineMap::of_axes(axes);
  }
  if (!is_valid(info.affine)) {
    throw Error("its spacing is 0 or its space directions are flat; correct the header");
  }
}

/// None if the voxels follow the header.
std::vector<std::string> detached_files(const NrrdIoState& state, const std::string& folder) {
  std::vector<std::string> paths(state.dataFN, state.dataFN + state.dataFNArr->len);
  if (state.dataFNFormat != nullptr) {
    for (int i = 0; i <= (state.dataFNMax - state.dataFNMin) / state.dataFNStep; ++i) {
      std::array<char, PATH_MAX> name{};
      std::snprintf(name.data(), name.size(), state.dataFNFormat,
                    state.dataFNMin + i * state.dataFNStep);
      paths.emplace_back(name.data());
    }
  }
  for (std::string& path : paths) {
    if (path[0] != '/') path.insert(0, folder);
  }
  return paths;
}

/// Where the voxels or their gzip stream begin in a detached file.
std::int64_t start_in(const Header& header, const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw Error("cannot be opened");
  NrrdIoState* state = header.state.get();
  if (nrrdLineSkip(file.get(), state) != 0 ||
      (state->encoding->isCompression == 0 &&
       nrrdByteSkip(file.get(), header.nrrd.get(), state) != 0)) {
    fail_in_library();
  }
  return std::ftell(file.get());
}

std::unique_ptr<ByteSource> open_voxels(const Header& header, const std::string& path,
                                        bool detached) {
  const NrrdIoState& state = *header.state;
  auto file = std::make_unique<FileSource>(path);
  file->seek(detached ? start_in(header, path) : std::ftell(state.dataFile));
  if (state.encoding == nrrdEncodingRaw) return file;
  if (state.encoding == nrrdEncodingAscii) {
    return parsed_text(std::move(file), voxel_type(header.nrrd->type));
  }
  if (state.encoding != nrrdEncodingGzip || state.byteSkip < 0) {
    throw Error("unsupported encoding; save it as raw, text, or gzip with no negative byte skip");
  }
  std::unique_ptr<ByteSource> source = inflated(std::move(file), Surplus::Refuse);
  source->skip(state.byteSkip);
  return source;
}

}  // namespace

StoredVolume read_nrrd(const std::string& path) {
  const FileSource readable(path);  // Names the cause better than NrrdIO does.
  const Header header(path);
  StoredVolume volume;
  VolumeInfo& info = volume.info;
  info.stored_type = voxel_type(header.nrrd->type);
  read_grid(*header.nrrd, volume);
  const NrrdIoState& state = *header.state;
  volume.big_endian = state.endian == airEndianBig && state.encoding != nrrdEncodingAscii;

  info.files = detached_files(state, folder_of(path));
  std::int64_t bytes = stored_bytes(info);
  std::int64_t held = 0;
  if (info.files.empty()) {
    volume.voxels = open_voxels(header, path, false);
    volume.voxels->require(bytes);
    held = volume.voxels->most_left();
  } else {
    bytes /= static_cast<std::int64_t>(info.files.size());
    const auto open_file = [header](const std::string& file) {
      return open_voxels(header, file, true);
    };
    volume.voxels = data_files(info.files, bytes, open_file);
    held = open_file(info.files[0])->most_left();
  }
  if (state.encoding == nrrdEncodingRaw && held > bytes) {
    volume.warnings.push_back("only " + std::to_string(bytes) + " of " + std::to_string(held) +
                              " bytes are read; check sizes, type and byte skip");
  }
  info.files.insert(info.files.begin(), path);
  return volume;
}

}  // namespace volfilt::io::import
