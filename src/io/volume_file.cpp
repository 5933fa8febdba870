#include "io/volume_file.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/filters.h"
#include "io/formats.h"
#include "volfilt/detail/text.h"
#include "volfilt/memory.h"

namespace volfilt::io {
namespace {

template <int Size>
void swap_bytes(std::byte* voxels, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) std::reverse(voxels + i * Size, voxels + (i + 1) * Size);
}

void read_stored(StoredVolume& stored, std::byte* voxels, std::int64_t count) {
  const std::int64_t size = size_of(stored.info.stored_type);
  stored.voxels->read(voxels, count * size);
  if (!stored.big_endian) return;
  if (size == 2) swap_bytes<2>(voxels, count);
  if (size == 4) swap_bytes<4>(voxels, count);
  if (size == 8) swap_bytes<8>(voxels, count);
}

/// Goes through a buffer that fits in the cache, so the unscaled frame is never held.
template <class From, class To>
void read_scaled(StoredVolume& stored, To* frame, std::int64_t count) {
  constexpr std::int64_t kChunk = 1 << 16;
  const Scaling scaling = stored.scaling;
  std::vector<From> chunk(std::min(count, kChunk));
  for (std::int64_t done = 0; done < count; done += kChunk) {
    const std::int64_t part = std::min(kChunk, count - done);
    read_stored(stored, reinterpret_cast<std::byte*>(chunk.data()), part);
    std::transform(chunk.data(), chunk.data() + part, frame + done,
                   [&](From v) { return static_cast<To>(scaling(static_cast<double>(v))); });
  }
}

/// Reads the next `count` values as `stored.info.type`.
void read_values(StoredVolume& stored, void* values, std::int64_t count) {
  const VolumeInfo& info = stored.info;
  if (!stored.scaling.applies() && info.type == info.stored_type) {
    read_stored(stored, static_cast<std::byte*>(values), count);
    return;
  }
  visit_type(info.stored_type, [&](auto from) {
    visit_real_type(info.type, [&](auto to) {
      read_scaled<decltype(from)>(stored, static_cast<decltype(to)*>(values), count);
    });
  });
}

void check_field_shape(const VolumeInfo& info) {
  using detail::text;
  if (info.frames > 1) {
    throw Error(text("it is a series of ", info.frames,
                     " frames, not a displacement field as ITK and ANTs write it, with a vector "
                     "in each voxel; convert one of FSL's with: wb_command -convert-warpfield "
                     "-from-fnirt FIELD MOVING_IMAGE -to-itk itk_field.nii.gz"));
  }
  // NIfTI does not tell a 2D field from a 3D one of one slice.
  const bool fits =
      info.components == 2 ? info.size.z == 1 : info.components == 3 && info.dimensions > 2;
  if (fits) return;
  throw Error(text("each voxel has ", info.components,
                   info.components == 1 ? " component" : " components",
                   ", and a displacement field has 3 in 3D and 2 in 2D"));
}

}  // namespace

VolumeReader::VolumeReader(std::string path, const std::string& series) : path_(std::move(path)) {
  naming_file(path_, [&] {
    stored_ = std::make_unique<StoredVolume>(open_volume(path_, Content::Scalars, series));
  });
  scale_for(VoxelType::Float32);
  for (std::string& warning : stored_->warnings) warning.insert(0, path_ + ": ");
}

VolumeReader::~VolumeReader() = default;

const VolumeInfo& VolumeReader::info() const {
  return stored_->info;
}

const std::vector<std::string>& VolumeReader::warnings() const {
  return stored_->warnings;
}

bool VolumeReader::is_scaled() const {
  return stored_->scaling.applies();
}

void VolumeReader::scale_for(VoxelType result) {
  VolumeInfo& info = stored_->info;
  info.type = is_scaled() ? arithmetic_type(info.stored_type, result) : info.stored_type;
  frame_.reset();
}

ConstView VolumeReader::read() {
  naming_file(path_, [&] {
    if (!frame_) frame_ = allocate_host(info().size.product() * size_of(info().type));
  });
  read_into(frame_.get());
  return ConstView::packed(frame_.get(), info().type, {{}, info().size});
}

void VolumeReader::read_into(void* frame) {
  naming_file(path_, [&] {
    if (frames_read_ == info().frames) throw Error("there are no more frames");
    read_values(*stored_, frame, info().size.product());
    if (++frames_read_ == info().frames) stored_->voxels->finish();
  });
}

DisplacementField::DisplacementField(const std::string& path) {
  naming_file(path, [&] {
    StoredVolume stored = open_volume(path, Content::Displacements);
    check_field_shape(stored.info);
    stored.info.type = arithmetic_type(stored.info.stored_type, VoxelType::Float32);
    info = stored.info;
    ras_vectors = stored.ras_vectors;
    warnings = stored.warnings;

    Index3 size = info.size;
    (stored.interleaved ? size.x : size.z) *= info.components;
    const std::shared_ptr<void> memory = allocate_host(size.product() * size_of(info.type));
    read_values(stored, memory.get(), size.product());
    stored.voxels->finish();
    vectors = {{ConstView::packed(memory.get(), info.type, {{}, size}), memory},
               stored.interleaved ? VectorField::Layout::Interleaved : VectorField::Layout::Planar,
               static_cast<int>(info.components)};
  });
  for (std::string& warning : warnings) warning.insert(0, path + ": ");
}

VolumeInfo read_info(const std::string& path, std::vector<std::string>& warnings) {
  const StoredVolume stored = naming_file(path, [&] {
    try {
      return open_volume(path, Content::Displacements);
    } catch (const Error&) {
      return open_volume(path, Content::Scalars);
    }
  });
  for (const std::string& warning : stored.warnings)
    warnings.push_back(detail::text(path, ": ", warning));
  return stored.info;
}

VoxelType own_type(const VolumeInfo& info, const std::string& series) {
  if (!info.scales_to_whole) return info.type;
  VolumeReader reader(info.files[0], series);
  for (std::int64_t frame = 0; frame < info.frames; ++frame) {
    const ValueRange range = cpu::value_range(reader.read());
    if (range.least < INT16_MIN || range.greatest > INT16_MAX) return info.type;
  }
  return VoxelType::Int16;
}

VolumeWriter::VolumeWriter(std::string path, VolumeInfo info,
                           std::optional<Compression> compression)
    : path_(std::move(path)), info_(std::move(info)) {
  info_.dimensions = dimensions_to_declare(info_);
  naming_file(path_, [&] { sink_ = create_volume(path_, info_, compression); });
  for (std::string& warning : sink_->warnings) warning.insert(0, path_ + ": ");
}

VolumeWriter::~VolumeWriter() = default;

const std::vector<std::string>& VolumeWriter::warnings() const {
  return sink_->warnings;
}

void VolumeWriter::write(const ConstView& frame) {
  naming_file(path_, [&] {
    if (frame.type != info_.type || frame.box.size != info_.size || !frame.is_packed() ||
        frames_written_ == info_.frames) {
      throw Error("a frame does not match the header");
    }
    sink_->write(frame.data, frame.bytes());
    ++frames_written_;
  });
}

void VolumeWriter::commit() {
  naming_file(path_, [&] {
    if (frames_written_ != info_.frames) throw Error("frames are missing");
    sink_->commit();
  });
}

}  // namespace volfilt::io
