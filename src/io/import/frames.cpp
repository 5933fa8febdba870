// Series of several volumes, and mosaics. dcm2niix puts them in order, and of its files we take
// only the voxels, the geometry and the time between frames. It mixes some series up in silence, so
// its result is held to what the standard attributes say.

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "io/import/dcm2niix.h"
#include "io/import/pixels.h"
#include "io/import/readers.h"
#include "volfilt/detail/text.h"

namespace volfilt::io::import {
namespace {

using detail::text;
using Part = Conversion::Part;

/// Whether the corners of one grid are corners of another, in any order.
bool has_corners_of(const VolumeInfo& grid, const VolumeInfo& other) {
  const AffineMap to_other = other.affine.inverse().after(grid.affine);
  for (int corner = 0; corner < 8; ++corner) {
    PerAxis index{};
    for (int axis = 0; axis < 3; ++axis)
      index[axis] = static_cast<double>((corner >> axis & 1) * (grid.size[axis] - 1));
    const PerAxis there = to_other(index);
    for (int axis = 0; axis < 3; ++axis) {
      const double to_last = there[axis] - static_cast<double>(other.size[axis] - 1);
      if (std::min(std::abs(there[axis]), std::abs(to_last)) > 0.25) return false;
    }
  }
  return grid.size.product() == other.size.product();
}

/// The parts end to end. Unless they share a type and a scaling, each is scaled into float32.
class JoinedVoxels final : public ByteSource {
 public:
  JoinedVoxels(std::vector<Part> parts, std::int64_t bytes, bool scales)
      : parts_(std::move(parts)), left_(bytes), scales_(scales) {}

  std::int64_t read_up_to(void* buffer, std::int64_t count) override {
    std::int64_t done = 0;
    for (; current_ < parts_.size(); ++current_) {
      done += read_from(parts_[current_].volume, static_cast<char*>(buffer) + done, count - done);
      if (done == count) break;
    }
    left_ -= done;
    return done;
  }

  std::int64_t most_left() const override { return left_; }

 private:
  std::int64_t read_from(const StoredVolume& part, void* buffer, std::int64_t bytes) const {
    if (!scales_) return part.voxels->read_up_to(buffer, bytes);
    return visit_type(part.info.stored_type, [&](auto zero) -> std::int64_t {
      std::vector<decltype(zero)> stored(bytes / sizeof(float));
      stored.resize(part.voxels->read_up_to(stored.data(), stored.size() * sizeof(zero)) /
                    sizeof(zero));
      std::transform(stored.begin(), stored.end(), static_cast<float*>(buffer),
                     [&](auto v) { return part.scaling(static_cast<double>(v)); });
      return stored.size() * sizeof(float);
    });
  }

  std::vector<Part> parts_;
  std::int64_t left_;
  bool scales_;
  std::size_t current_ = 0;
};

/// Leaves the parts that make up `frames` volumes on one grid, or returns false.
bool keep_whole(std::vector<Part>& parts, std::int64_t frames) {
  // Beside a diffusion series with a derived volume, it writes one without that.
  const auto whole = std::find_if(parts.begin(), parts.end(), [&](const Part& part) {
    return part.volume.info.frames == frames;
  });
  if (whole != parts.end()) {
    std::iter_swap(parts.begin(), whole);
    parts.resize(1);
  }
  for (const Part& part : parts) {
    const VolumeInfo& info = part.volume.info;
    const VolumeInfo& first = parts[0].volume.info;
    if (info.size != first.size || !has_corners_of(info, first) ||
        (!part.instance && parts.size() > 1))
      return false;
    frames -= info.frames;
  }
  return frames == 0;
}

/// Of each slice, by frame and then by level. It decodes each file once.
std::vector<Total> totals_of(const std::vector<Level>& levels) {
  std::vector<std::pair<const Slice*, std::size_t>> by_file(levels.size() * levels[0].size());
  for (std::size_t i = 0; i < by_file.size(); ++i)
    by_file[i] = {&levels[i % levels.size()][i / levels.size()], i};
  std::sort(by_file.begin(), by_file.end(),
            [](const auto& a, const auto& b) { return a.first->path < b.first->path; });
  std::vector<Total> totals(by_file.size());
  PixelReader reader;
  for (const auto& [slice, i] : by_file)
    totals[i].add(reader.pixels_of(*slice), slice->type, slice->columns * slice->rows,
                  slice->scaling);
  return totals;
}

/// Whether each slice is at its level, and if their order `is_known`, in its frame too.
bool agree_with(const std::vector<Part>& parts, const std::vector<Level>& levels, bool is_known,
                const VolumeInfo& grid) {
  const VolumeInfo& own = parts[0].volume.info;
  if (own.size != grid.size || (grid.oriented && !has_corners_of(own, grid))) return false;
  const bool is_reversed = dot(own.affine.axes()[2], grid.affine.axes()[2]) < 0;
  std::vector<Total> found;
  for (const Part& part : parts) found.insert(found.end(), part.planes.begin(), part.planes.end());

  const std::vector<Total> expected = totals_of(levels);
  std::vector<Total> misses(is_known ? expected.size() : levels.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::size_t z = i % levels.size();
    Total& miss = misses[i % misses.size()];
    miss.sum += expected[i].sum - found[is_reversed ? i - z + levels.size() - 1 - z : i].sum;
    miss.magnitude += expected[i].magnitude;
  }
  return std::all_of(misses.begin(), misses.end(),
                     [](const Total& miss) { return std::abs(miss.sum) <= 1e-6 * miss.magnitude; });
}

void take(Conversion conversion, StoredVolume& volume) {
  std::vector<Part>& parts = conversion.parts;
  const StoredVolume& first = parts[0].volume;
  VolumeInfo& info = volume.info;
  info.frames = 0;
  bool scales = false;
  bool is_time = true;
  std::string names;
  for (const auto& [name, instance, part, planes] : parts) {
    info.frames += part.info.frames;
    scales |= part.info.stored_type != first.info.stored_type || part.scaling != first.scaling;
    is_time = is_time && (name == parts[0].name || name[0] == 't');  // A trigger's time.
    names += (names.empty() ? "" : ", ") + (name.empty() ? "magnitude" : name);
  }
  volume.warnings.insert(volume.warnings.end(), conversion.warnings.begin(),
                         conversion.warnings.end());
  if (!is_time)
    volume.warnings.push_back("its frames are those of these echoes or parts, in turn: " + names);

  info.size = first.info.size;
  info.dimensions = info.frames > 1 ? 4 : 3;
  info.affine = first.info.affine;
  info.oriented = first.info.oriented;
  info.frame_interval = parts[0].name == parts.back().name ? first.info.frame_interval : 0;
  info.stored_type = scales ? VoxelType::Float32 : first.info.stored_type;
  volume.scaling = scales ? Scaling{} : first.scaling;
  volume.voxels = std::make_unique<JoinedVoxels>(std::move(parts), stored_bytes(info), scales);
}

}  // namespace

bool read_frames(const std::vector<DicomFile>& files, std::vector<Level>& levels,
                 StoredVolume& volume) {
  const auto key = [](const Slice& slice) { return std::tie(slice.order, slice.instance_number); };
  bool has_order = true;
  bool has_numbers = true;
  for (Level& level : levels) {
    std::sort(level.begin(), level.end(),
              [&](const Slice& a, const Slice& b) { return key(a) < key(b); });
    for (std::size_t i = 1; i < level.size(); ++i) {
      has_order = has_order && level[i - 1].order != level[i].order;
      has_numbers = has_numbers && key(level[i - 1]) != key(level[i]);
    }
  }
  // An enhanced file's indices need not be those of time, and dcm2niix may know a better order.
  const bool is_known = has_order && !levels[0][0].is_enhanced;
  Conversion conversion = run_dcm2niix(files);
  const auto frames = static_cast<std::int64_t>(levels[0].size());
  if (keep_whole(conversion.parts, frames) &&
      agree_with(conversion.parts, levels, is_known, volume.info)) {
    take(std::move(conversion), volume);
    return true;
  }
  if (!has_numbers)
    throw Error(text("it holds ", frames,
                     " volumes, but neither its attributes nor dcm2niix tell their order"));
  volume.warnings.push_back(
      text("dcm2niix does not stack it rightly, so its frames are in the order of their ",
           !has_order ? "InstanceNumber"
           : is_known ? "echoes and times"
                      : "indices",
           ", and the time between them is unknown"));
  return false;
}

void read_mosaics(const std::vector<DicomFile>& files, StoredVolume& volume) {
  std::set<int> numbers;
  for (const DicomFile& file : files) {
    if (file.holds != DicomFile::Holds::Mosaic)
      throw Error("its series mixes mosaics and single slices; keep one kind in the folder");
    if (file.slices[0].extends_sign)
      throw Error("unsupported: it is a signed mosaic with spare bits, whose sign dcm2niix loses");
    numbers.insert(file.slices[0].instance_number);
  }
  if (std::int64_t{*numbers.rbegin()} - *numbers.begin() >=
      static_cast<std::int64_t>(numbers.size()))
    volume.warnings.emplace_back("its InstanceNumbers have gaps, so volumes may be missing");

  Conversion conversion = run_dcm2niix(files);
  if (!conversion.failure.empty()) throw Error("it is a mosaic, and " + conversion.failure);
  if (!keep_whole(conversion.parts, static_cast<std::int64_t>(files.size())))
    throw Error(text("it has ", files.size(),
                     " mosaics, but dcm2niix does not find as many volumes in order on one grid; "
                     "some may be copies"));
  take(std::move(conversion), volume);
}

}  // namespace volfilt::io::import
