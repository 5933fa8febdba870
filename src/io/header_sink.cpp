#include "io/header_sink.h"

#include <algorithm>
#include <filesystem>

#include "io/data_names.h"
#include "volfilt/error.h"

namespace volfilt::io {
namespace {

void check_spares_input(const std::string& path, const std::string& data_path,
                        const VolumeInfo& info) {
  if (info.files.empty() || same_file(path, info.files[0])) return;
  for (const std::string& file : info.files) {
    if (!same_file(data_path, file)) continue;
    throw Error("its data file would replace " + file + ", part of the input; choose another name");
  }
}

void check_owns_data_file(const std::string& path, const DataFile& data) {
  std::error_code absent;
  if (std::filesystem::is_symlink(path, absent)) {
    throw Error("a link, which would part the header from its data file; name the link's target");
  }
  if (!file_exists(data.path) || data.is_named_by(path, data.path)) return;
  throw Error("its data file would replace " + data.path +
              ", which is not part of it; remove that, or choose another name");
}

/// Whether the earlier header's data file, of the other compression, is of no use once that header
/// is replaced. An input that reads it through another header still needs it.
bool is_orphaned(const std::string& path, const DataFile& data, const VolumeInfo& info) {
  if (!data.is_named_by(path, data.other) || same_file(data.other, data.path)) return false;
  const auto is_other_data = [&](const std::string& file) { return same_file(file, data.other); };
  if (std::none_of(info.files.begin(), info.files.end(), is_other_data)) return true;
  std::error_code absent;
  return std::filesystem::canonical(path, absent) ==
         std::filesystem::canonical(info.files[0], absent);
}

}  // namespace

std::optional<DataFile> DataFile::beside(const std::string& header, Compression compression,
                                         decltype(is_named_by) is_named_by) {
  const std::vector<std::string> paths = data_paths_for(header);
  if (paths.empty()) return std::nullopt;
  const bool compressed = compression != Compression::None;
  return DataFile{paths[compressed ? 1 : 0], paths[compressed ? 0 : 1], is_named_by};
}

HeaderSink::HeaderSink(const std::string& path, const std::string& header,
                       const std::optional<DataFile>& data, const VolumeInfo& info,
                       Compression compression, DeflateWriter::Wrapper wrapper)
    : header_(path) {
  if (data) {
    check_spares_input(path, data->path, info);
    check_owns_data_file(path, *data);
    data_.emplace(data->path);
    if (is_orphaned(path, *data, info)) data_->supersede(data->other);
  }
  header_.write(header.data(), static_cast<std::int64_t>(header.size()));
  voxels_start_ = voxel_file().size();
  if (compression != Compression::None)
    deflater_.emplace(voxel_file(), wrapper, compression, info.type);
}

void HeaderSink::write(const void* voxels, std::int64_t bytes) {
  if (deflater_) return deflater_->write(voxels, bytes);
  voxel_file().write(voxels, bytes);
}

void HeaderSink::commit() {
  if (deflater_) {
    deflater_->finish();
    header_.overwrite(0, header_for(voxel_file().size() - voxels_start_));
  }
  if (data_) return OutputFile::commit({&*data_, &header_});
  OutputFile::commit({&header_});
}

int dimensions_in_header(const VolumeInfo& info) {
  const auto [x, y, z] = info.affine.axes();
  const bool in_plane = x[2] == 0 && y[2] == 0 && info.affine.shift[2] == 0;
  return std::max(info.dimensions, in_plane || !info.oriented ? 2 : 3);
}

}  // namespace volfilt::io
