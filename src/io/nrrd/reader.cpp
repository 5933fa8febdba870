#include <algorithm>
#include <cstring>
#include <utility>

#include "io/nrrd/axes.h"
#include "io/nrrd/data.h"
#include "io/strings.h"
#include "volfilt/error.h"
#include "volfilt/memory.h"

namespace volfilt::io::nrrd {
namespace {

VoxelType voxel_type(const std::string& name) {
  // In the order of `kTypeNames`.
  constexpr std::array<std::string_view, 8> kOtherNames = {
      "uint8t uchar unsignedchar",
      "int8t signedchar",
      "uint16t ushort unsignedshort unsignedshortint",
      "int16t short shortint signedshort signedshortint",
      "uint32t uint unsignedint",
      "int32t int signedint",
      "uint64t ulonglong unsignedlonglong unsignedlonglongint",
      "int64t longlong longlongint signedlonglong signedlonglongint"};
  for (std::size_t i = 0; i < kTypeNames.size(); ++i) {
    std::vector<std::string_view> names = words_of(i < kOtherNames.size() ? kOtherNames[i] : "");
    names.push_back(kTypeNames[i]);
    if (std::count(names.begin(), names.end(), plain(name)) > 0) return static_cast<VoxelType>(i);
  }
  throw Error("unsupported voxel type '" + name.substr(0, 40) + "'; use " +
              alternatives({kTypeNames.begin(), kTypeNames.end()}));
}

/// Frames that take turns in the file, `run` bytes at a time. It holds them all.
class WovenFrames final : public ByteSource {
 public:
  WovenFrames(std::unique_ptr<ByteSource> woven, std::int64_t bytes, std::int64_t frames,
              std::int64_t run)
      : woven_(std::move(woven)), bytes_(bytes), frames_(frames), run_(run) {}

  std::int64_t read_up_to(void* buffer, std::int64_t count) override {
    if (!all_) woven_->read((all_ = allocate_host(bytes_)).get(), bytes_);
    count = std::min(count, most_left());
    const std::int64_t frame_bytes = bytes_ / frames_;
    char* to = static_cast<char*>(buffer);
    for (const std::int64_t end = position_ + count; position_ < end;) {
      const std::int64_t frame = position_ / frame_bytes;
      const std::int64_t stop = std::min(end, (frame + 1) * frame_bytes);
      std::int64_t from = (position_ % frame_bytes / run_ * frames_ + frame) * run_;
      for (std::int64_t offset = position_ % run_; position_ < stop;
           offset = 0, from += frames_ * run_) {
        const std::int64_t part = std::min(run_ - offset, stop - position_);
        std::memcpy(to, static_cast<const char*>(all_.get()) + from + offset, part);
        to += part;
        position_ += part;
      }
    }
    return count;
  }

  std::int64_t most_left() const override { return bytes_ - position_; }
  void finish() override { woven_->finish(); }

 private:
  std::unique_ptr<ByteSource> woven_;
  std::shared_ptr<void> all_;
  std::int64_t bytes_;
  std::int64_t frames_;
  std::int64_t run_;
  std::int64_t position_ = 0;
};

/// Of the other keys, any may name the patient.
void read_keys(const Header& header, StoredVolume& volume) {
  bool has_gradients = false;
  for (const auto& pair : header.pairs()) {
    const std::string_view key = pair.first;
    const std::size_t digits_end = key.find_first_not_of("0123456789", std::strlen("Segment"));
    const bool is_of_segment =
        starts_with(key, "Segment") && digits_end < key.size() && key[digits_end] == '_';
    if (is_of_segment || starts_with(key, "Segmentation_")) volume.info.segments.push_back(pair);
    volume.info.holds_labels |= is_of_segment;
    has_gradients |= starts_with(key, "DWMRI_");
  }
  if (!volume.info.holds_labels) volume.info.segments.clear();
  if (has_gradients)
    volume.warnings.emplace_back("its diffusion gradients are in no output; keep this header");
}

}  // namespace

StoredVolume open(const std::string& path, Content content) {
  const Header header(path);
  StoredVolume volume;
  VolumeInfo& info = volume.info;
  info.format = "NRRD";
  info.files = {path};
  info.stored_type = voxel_type(header.at("type"));
  const std::int64_t between = read_axes(header, content, volume);
  read_keys(header, volume);
  open_voxels(header, volume);

  volume.interleaved = info.components > 1 && between == 1;
  const std::int64_t strands = info.frames * info.components;
  if (strands > 1 && between < info.size.product() && !volume.interleaved) {
    volume.voxels = std::make_unique<WovenFrames>(std::move(volume.voxels), stored_bytes(info),
                                                  strands, between * size_of(info.stored_type));
  }
  return volume;
}

}  // namespace volfilt::io::nrrd
