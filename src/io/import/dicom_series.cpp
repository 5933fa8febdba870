// From a DICOM folder or file to its volume, by the way that suits its series.

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "io/import/folder.h"
#include "io/import/pixels.h"
#include "io/import/plane_source.h"
#include "io/import/readers.h"
#include "volfilt/detail/text.h"

namespace volfilt::io::import {
namespace {

using detail::text;

/// Scanners name a padding value whether or not they use it. Where they do, the first slice
/// usually shows it, so few files are decoded twice.
void warn_of_padding(const std::vector<Slice>& slices, std::vector<std::string>& warnings) {
  PixelReader reader;
  for (const Slice& slice : slices) {
    if (!slice.padding) continue;
    const Padding padding = *slice.padding;
    const bool padded = visit_type(slice.type, [&](auto zero) {
      const auto* pixels = reinterpret_cast<const decltype(zero)*>(reader.pixels_of(slice));
      return std::any_of(pixels, pixels + slice.columns * slice.rows, [&](auto pixel) {
        return static_cast<double>(pixel) >= padding.lowest &&
               static_cast<double>(pixel) <= padding.highest;
      });
    });
    if (!padded) continue;

    const auto values = [&](const Scaling& of) {
      return text(of(padding.lowest),
                  padding.lowest == padding.highest ? "" : text(" to ", of(padding.highest)));
    };
    warnings.push_back(
        text("some pixels hold its PixelPaddingValue, ", values({}),
             slice.scaling.applies() ? text(" (", values(slice.scaling), " once rescaled)") : "",
             "; they are no part of the image, but filters mix them in"));
    return;
  }
}

/// Each level has a slice for each frame. If it `scales`, each has a slope and an intercept of its
/// own.
class SeriesVoxels final : public PlaneSource {
 public:
  SeriesVoxels(std::vector<Level> levels, const VolumeInfo& info, bool scales)
      : PlaneSource(info), levels_(std::move(levels)), type_(info.stored_type), scales_(scales) {}

 private:
  const char* plane(std::int64_t number) override {
    const Slice& slice = levels_[number % levels_.size()][number / levels_.size()];
    const char* stored = reader_.pixels_of(slice);
    if (!scales_) return stored;
    scaled_.resize(bytes_each());
    visit_type(slice.type, [&](auto from) {
      visit_real_type(type_, [&](auto to) {
        const auto* pixels = reinterpret_cast<const decltype(from)*>(stored);
        std::transform(pixels, pixels + slice.columns * slice.rows,
                       reinterpret_cast<decltype(to)*>(scaled_.data()),
                       [&](auto v) { return slice.scaling(static_cast<double>(v)); });
      });
    });
    return scaled_.data();
  }

  std::vector<Level> levels_;
  VoxelType type_;
  bool scales_;
  PixelReader reader_;
  std::vector<char> scaled_;
};

void read_stack(std::vector<Level> levels, StoredVolume& volume) {
  const Slice& first = levels[0][0];
  const auto is_alike = [&](const Slice& slice) { return slice.scaling == first.scaling; };
  const bool one_scaling = std::all_of(levels.begin(), levels.end(), [&](const Level& level) {
    return std::all_of(level.begin(), level.end(), is_alike);
  });
  volume.info.frames = static_cast<std::int64_t>(levels[0].size());
  volume.info.dimensions = dimensions_to_declare(volume.info);
  if (one_scaling) volume.scaling = first.scaling;
  volume.info.stored_type =
      one_scaling ? first.type : arithmetic_type(first.type, VoxelType::Float32);
  volume.voxels = std::make_unique<SeriesVoxels>(std::move(levels), volume.info, !one_scaling);
}

bool scales_to_whole(const std::vector<Slice>& slices) {
  const auto is_whole = [](const Slice& slice) {
    const auto [slope, intercept] = slice.scaling;
    return is_integer(slice.type) && slope == std::trunc(slope) &&
           intercept == std::trunc(intercept);
  };
  return std::all_of(slices.begin(), slices.end(), is_whole) &&
         std::any_of(slices.begin(), slices.end(),
                     [](const Slice& slice) { return slice.scaling.applies(); });
}

/// The slices that each level has. They are time points or echoes, and not copies.
std::int64_t count_frames(const std::vector<Level>& levels, const std::vector<DicomFile>& files) {
  const auto [least, most] =
      std::minmax_element(levels.begin(), levels.end(),
                          [](const Level& a, const Level& b) { return a.size() < b.size(); });
  if (most->size() == 1) return 1;
  const std::string clash = text(name_of(most->at(0).path), " and ", name_of(most->at(1).path),
                                 " lie at the same position");
  std::set<std::string> instances;
  for (const DicomFile& file : files) {
    const auto is_in_file = [&](const Slice& slice) { return slice.path == file.path; };
    if (std::any_of(most->begin(), most->end(), is_in_file) &&
        !instances.insert(file.instance).second)
      throw Error(clash + ", and " + name_of(file.path) +
                  " is a copy of another file; remove the copies");
  }
  if (least->size() == most->size()) return static_cast<std::int64_t>(most->size());
  throw Error(text(clash, ", but some positions have ", least->size(), " slices and some ",
                   most->size(), "; files are missing, or do not belong"));
}

}  // namespace

StoredVolume read_dicom(const std::string& path, const std::string& series) {
  StoredVolume volume;
  const std::vector<DicomFile> files = series_in(path, series, volume.warnings);
  std::vector<Slice> slices;
  volume.info.files = {path};
  for (const DicomFile& file : files) {
    slices.insert(slices.end(), file.slices.begin(), file.slices.end());
    if (file.path != path) volume.info.files.push_back(file.path);
  }
  std::set<std::string> oddities;
  for (const Slice& slice : slices) oddities.insert(slice.warnings.begin(), slice.warnings.end());
  volume.warnings.insert(volume.warnings.end(), oddities.begin(), oddities.end());
  warn_of_padding(slices, volume.warnings);
  volume.info.scales_to_whole = scales_to_whole(slices);

  const auto is_mosaic = [](const DicomFile& file) {
    return file.holds == DicomFile::Holds::Mosaic;
  };
  if (std::any_of(files.begin(), files.end(), is_mosaic)) {
    read_mosaics(files, volume);
    return volume;
  }
  std::vector<Level> levels = levels_of(std::move(slices));
  if (files[0].holds == DicomFile::Holds::Segmentation) {
    read_segmentation(std::move(levels), volume);
    return volume;
  }
  const std::int64_t frames = count_frames(levels, files);
  place_levels(levels, volume);
  if (frames == 1 || !read_frames(files, levels, volume)) read_stack(std::move(levels), volume);
  return volume;
}

}  // namespace volfilt::io::import
