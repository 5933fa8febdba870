// Stacks slices into a volume, or says why they make none.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <set>
#include <utility>

#include "io/import/dicom_file.h"
#include "io/import/readers.h"
#include "io/strings.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::io::import {
namespace {

using detail::text;

// Files give positions in few digits. These are shares of the distance between neighbours.
constexpr double kUnnoticedShift = 0.02;
constexpr double kToleratedShift = 0.1;  // A missing slice shifts another by a third or more.

template <class Work>
auto naming_slice(const std::string& path, const Work& work) {
  try {
    return work(path);
  } catch (const Error& error) {
    throw Error(name_of(path) + ": " + error.what());
  }
}

/// The file's name with a 0 for each number, so that IM4 and IM12 are alike.
std::string form_of(const std::string& path) {
  std::string form;
  for (const char c : name_of(path)) {
    const bool digit = c >= '0' && c <= '9';
    if (!digit || form.empty() || form.back() != '0') form += digit ? '0' : c;
  }
  return form;
}

/// A slice that stops before its magic passes for a stray, and at an end it leaves no gap.
void check_no_cut_slice(const std::string& path, const std::vector<Slice>& slices) {
  constexpr std::uintmax_t kMagicEnd = 132;
  if (std::filesystem::file_size(path) >= kMagicEnd) return;
  const auto alike = [form = form_of(path)](const Slice& slice) {
    return form_of(slice.path) == form;
  };
  if (std::none_of(slices.begin(), slices.end(), alike)) return;
  throw Error(name_of(path) +
              ": truncated: it is named like a slice, but too short for one; "
              "copy it again, or remove it");
}

std::vector<Slice> slices_in_folder(const std::string& folder, std::vector<std::string>& warnings) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = name_of(entry.path());
    if (name[0] == '.') continue;
    std::error_code unreachable;
    if (entry.is_symlink() && !entry.exists(unreachable)) {
      throw Error(name +
                  ": a link to a file that does not exist; restore that, or remove the link");
    }
    if (!entry.is_directory()) paths.insert(entry.path());
  }
  std::vector<Slice> slices;
  std::vector<std::string> skipped;
  for (const std::string& path : paths) {
    const bool dicom = naming_slice(path, may_be_dicom);
    const std::vector<Slice> found = dicom ? naming_slice(path, read_slices) : std::vector<Slice>{};
    slices.insert(slices.end(), found.begin(), found.end());
    if (found.empty()) skipped.push_back(path);
  }
  if (slices.empty())
    throw Error("a folder with no DICOM images; name the one that holds the slices");
  for (const std::string& path : skipped) check_no_cut_slice(path, slices);
  if (!skipped.empty()) {
    warnings.push_back(text("skipping what is no DICOM image: ", name_of(skipped[0]),
                            skipped.size() > 1 ? text(" and ", skipped.size() - 1, " more") : ""));
  }
  return slices;
}

std::vector<Slice> slices_in_file(const std::string& path) {
  std::vector<Slice> slices = read_slices(path);
  if (slices.empty()) throw Error("a DICOM file that holds no image");
  if (slices.size() == 1) throw Error("a single DICOM slice; name its folder to read the series");
  return slices;
}

void check_alike(const std::vector<Slice>& slices) {
  std::set<std::string> series;
  for (const Slice& slice : slices) series.insert(slice.series);
  if (series.size() > 1) {
    throw Error(text("it holds ", series.size(), " series; give each a folder of its own"));
  }
  const Slice& first = slices[0];
  for (const Slice& slice : slices) {
    const auto differ = [&](const char* what) {
      return Error(text(name_of(first.path), " and ", name_of(slice.path), " differ in ", what,
                        "; keep only the slices of one volume in the folder"));
    };
    if (slice.columns != first.columns || slice.rows != first.rows) throw differ("size");
    if (slice.type != first.type) throw differ("voxel type");
    for (int axis = 0; axis < 2; ++axis) {
      const auto count = static_cast<double>(axis == 0 ? first.columns : first.rows);
      const double far_shift = count * length(minus(slice.steps[axis], first.steps[axis]));
      if (far_shift > kToleratedShift * length(first.steps[axis]))
        throw differ("orientation or spacing");
    }
    if (!slice.position && slices.size() > 1) {
      throw Error(name_of(slice.path) +
                  " gives no position or orientation, so the slices have no order");
    }
  }
}

/// Sorts the slices along their normal, and returns the step from each to the next.
Vector3 stack(std::vector<Slice>& slices, std::vector<std::string>& warnings) {
  const Vector3 across = cross(slices[0].steps[0], slices[0].steps[1]);
  if (!(length(across) > 0)) throw Error("corrupt: its ImageOrientationPatient is flat");
  const Vector3 normal = scaled(across, 1 / length(across));
  if (slices.size() == 1) return scaled(normal, slices[0].thickness);

  const auto position = [](const Slice& slice) { return slice.position.value_or(Vector3{}); };
  const auto height = [&](const Slice& slice) { return dot(position(slice), normal); };
  std::stable_sort(slices.begin(), slices.end(),
                   [&](const Slice& a, const Slice& b) { return height(a) < height(b); });
  const Vector3 step = scaled(minus(position(slices.back()), position(slices[0])),
                              1 / static_cast<double>(slices.size() - 1));

  double shift = 0;
  double least_gap = HUGE_VAL;
  double greatest_gap = 0;
  for (std::size_t i = 1; i < slices.size(); ++i) {
    const double gap = height(slices[i]) - height(slices[i - 1]);
    if (gap <= kUnnoticedShift * std::min(dot(step, normal), length(slices[0].steps[0]))) {
      throw Error(text(name_of(slices[i - 1].path), " and ", name_of(slices[i].path),
                       " lie at the same position, as copies, echoes or time points do; keep one "
                       "volume in the folder, or convert it with dcm2niix"));
    }
    least_gap = std::min(least_gap, gap);
    greatest_gap = std::max(greatest_gap, gap);
    const Vector3 offset = minus(position(slices[i]), position(slices[0]));
    shift = std::max(shift, length(minus(offset, scaled(step, static_cast<double>(i)))));
  }
  if (shift > kToleratedShift * length(step)) {
    throw Error(text("the slice spacing is uneven, from ", least_gap, " to ", greatest_gap,
                     " mm, or the slices are out of line; some may be missing"));
  }
  if (shift > kUnnoticedShift * length(step)) {
    warnings.push_back(text("slices lie up to ", shift, " mm off an even spacing"));
  }
  const double tilt = std::atan2(length(cross(step, normal)), dot(step, normal)) * 180 / M_PI;
  if (tilt > 1) {
    warnings.push_back(text("the gantry is tilted by ", std::lround(tilt),
                            " degrees; the grid stays sheared, and filters follow its axes"));
  }
  return step;
}

/// Where the slice's pixels start among those of its file.
const char* pixels_of(const Slice& slice, const std::vector<char>& decoded) {
  const std::int64_t bytes = slice.columns * slice.rows * size_of(slice.type);
  if (static_cast<std::int64_t>(decoded.size()) < (slice.frame + 1) * bytes) {
    throw Error(name_of(slice.path) + ": corrupt: its pixels do not match its header");
  }
  return decoded.data() + slice.frame * bytes;
}

/// Scanners name a padding value whether or not they use it. Where they do, the first slice
/// usually shows it, so few files are decoded twice.
void warn_of_padding(const std::vector<Slice>& slices, std::vector<std::string>& warnings) {
  std::string decoded_path;
  std::vector<char> decoded;
  for (const Slice& slice : slices) {
    if (!slice.padding) continue;
    if (std::exchange(decoded_path, slice.path) != slice.path) {
      decoded = naming_slice(slice.path, read_pixels);
    }
    const Padding padding = *slice.padding;
    const bool padded = visit_type(slice.type, [&](auto zero) {
      const auto* pixels = reinterpret_cast<const decltype(zero)*>(pixels_of(slice, decoded));
      return std::any_of(pixels, pixels + slice.columns * slice.rows, [&](auto pixel) {
        return static_cast<double>(pixel) >= padding.lowest &&
               static_cast<double>(pixel) <= padding.highest;
      });
    });
    if (!padded) continue;

    const auto values = [&](const Scaling& scaling) {
      const auto of = [&](double stored) { return stored * scaling.slope + scaling.intercept; };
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

/// Decodes one file at a time.
class SeriesVoxels final : public ByteSource {
 public:
  /// If `type` is not the slices' own, each is scaled into it.
  SeriesVoxels(std::vector<Slice> slices, VoxelType type)
      : slices_(std::move(slices)),
        type_(type),
        pixels_each_(slices_[0].columns * slices_[0].rows) {}

  std::int64_t read_up_to(void* buffer, std::int64_t count) override {
    count = std::min(count, most_left());
    for (std::int64_t done = 0; done < count;) {
      const std::int64_t offset = position_ % bytes_each();
      if (offset == 0) load(slices_[position_ / bytes_each()]);
      const std::int64_t part = std::min(count - done, bytes_each() - offset);
      std::memcpy(static_cast<char*>(buffer) + done, current_ + offset, part);
      done += part;
      position_ += part;
    }
    return count;
  }

  std::int64_t most_left() const override {
    return static_cast<std::int64_t>(slices_.size()) * bytes_each() - position_;
  }

 private:
  std::int64_t bytes_each() const { return pixels_each_ * size_of(type_); }

  void load(const Slice& slice) {
    if (slice.path != decoded_path_) {
      decoded_ = std::vector<char>();  // So that two files are never held at once.
      decoded_ = naming_slice(slice.path, read_pixels);
      decoded_path_ = slice.path;
    }
    current_ = pixels_of(slice, decoded_);
    if (type_ == slice.type) return;

    scaled_.resize(bytes_each());
    visit_type(slice.type, [&](auto from) {
      visit_real_type(type_, [&](auto to) {
        const auto* pixels = reinterpret_cast<const decltype(from)*>(current_);
        std::transform(pixels, pixels + pixels_each_,
                       reinterpret_cast<decltype(to)*>(scaled_.data()), [&](auto v) {
                         return static_cast<double>(v) * slice.scaling.slope +
                                slice.scaling.intercept;
                       });
      });
    });
    current_ = scaled_.data();
  }

  std::vector<Slice> slices_;
  VoxelType type_;
  std::int64_t pixels_each_;
  std::int64_t position_ = 0;
  std::string decoded_path_;
  std::vector<char> decoded_;
  std::vector<char> scaled_;
  const char* current_ = nullptr;
};

}  // namespace

StoredVolume read_dicom(const std::string& path) {
  StoredVolume volume;
  std::vector<Slice> slices = std::filesystem::is_directory(path)
                                  ? slices_in_folder(path, volume.warnings)
                                  : slices_in_file(path);
  check_alike(slices);
  const Vector3 step = stack(slices, volume.warnings);
  const Slice& first = slices[0];
  std::set<std::string> oddities;
  for (const Slice& slice : slices) oddities.insert(slice.warnings.begin(), slice.warnings.end());
  volume.warnings.insert(volume.warnings.end(), oddities.begin(), oddities.end());
  warn_of_padding(slices, volume.warnings);

  VolumeInfo& info = volume.info;
  info.size = {first.columns, first.rows, static_cast<std::int64_t>(slices.size())};
  info.oriented = first.position.has_value();
  if (first.position) {
    info.affine = AffineMap::of_axes(
        {swap_ras_lps(first.steps[0]), swap_ras_lps(first.steps[1]), swap_ras_lps(step)},
        swap_ras_lps(*first.position));
  } else {
    info.affine.rows = {
        {{length(first.steps[0]), 0, 0}, {0, length(first.steps[1]), 0}, {0, 0, length(step)}}};
  }
  if (!is_valid(info.affine)) throw Error("corrupt: the slices' positions span no volume");
  info.files = {path};
  for (const Slice& slice : slices) {
    if (slice.frame == 0 && slice.path != path) info.files.push_back(slice.path);
  }

  const bool one_scaling = std::all_of(slices.begin(), slices.end(), [&](const Slice& slice) {
    return slice.scaling.slope == first.scaling.slope &&
           slice.scaling.intercept == first.scaling.intercept;
  });
  if (one_scaling) volume.scaling = first.scaling;
  info.stored_type = one_scaling ? first.type : arithmetic_type(first.type, VoxelType::Float32);
  volume.voxels = std::make_unique<SeriesVoxels>(std::move(slices), info.stored_type);
  return volume;
}

}  // namespace volfilt::io::import
