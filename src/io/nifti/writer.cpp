#include <algorithm>
#include <limits>
#include <optional>

#include "io/deflate_writer.h"
#include "io/formats.h"
#include "io/nifti/geometry.h"
#include "io/nifti/header.h"
#include "io/output_file.h"
#include "io/strings.h"

namespace volfilt::io::nifti {
namespace {

Header new_header(const VolumeInfo& info) {
  Header header;
  header.dim = {info.dimensions, info.size.x, info.size.y, info.size.z, info.frames, 1, 1, 1};
  if (*std::max_element(header.dim.begin(), header.dim.end()) >
      std::numeric_limits<std::int16_t>::max()) {
    header.version = Version::Nifti2;
  }
  write_geometry(info, header);
  return header;
}

Header header_for(const VolumeInfo& info) {
  const bool keep = info.nifti_header && info.nifti_header->version != Version::Analyze;
  Header header = keep ? *info.nifti_header : new_header(info);
  header.set_voxel_type(info.type);
  header.scl_slope = 1;
  header.scl_inter = 0;
  if (header.holds_labels() && !info.holds_labels) {
    header.intent_code = 0;
    header.intent_name = {};
  }
  return header;
}

/// Returns whether there was one.
bool drop_dicom_extensions(Header& header) {
  constexpr std::int32_t kDicom = 2;
  std::vector<Extension>& all = header.extensions;
  const auto end = std::remove_if(all.begin(), all.end(),
                                  [](const Extension& one) { return one.code == kDicom; });
  const bool found = end != all.end();
  all.erase(end, all.end());
  return found;
}

class Sink final : public VolumeSink {
 public:
  Sink(const std::string& path, const VolumeInfo& info, std::optional<Compression> compression)
      : file_(path) {
    if (has_extension(path, ".gz")) {
      gzip_.emplace(file_, DeflateWriter::Wrapper::Gzip, compression.value_or(Compression::Default),
                    info.type);
    }
    Header header = header_for(info);
    if (!info.nifti_header && info.oriented && header.qform_code == 0) {
      warnings.emplace_back(
          "its axes are sheared, so it has no qform, and ITK may refuse it; a .mha holds shear");
    }
    if (drop_dicom_extensions(header)) {
      warnings.emplace_back("the input's DICOM extension is left out, as it can name the patient");
    }
    const std::string bytes = encode(header);
    write(bytes.data(), static_cast<std::int64_t>(bytes.size()));
  }

  void write(const void* data, std::int64_t bytes) override {
    if (gzip_) return gzip_->write(data, bytes);
    file_.write(data, bytes);
  }

  void commit() override {
    if (gzip_) gzip_->finish();
    OutputFile::commit({&file_});
  }

 private:
  OutputFile file_;
  std::optional<DeflateWriter> gzip_;
};

}  // namespace

std::unique_ptr<VolumeSink> create(const std::string& path, const VolumeInfo& info,
                                   std::optional<Compression> compression) {
  return std::make_unique<Sink>(path, info, compression);
}

}  // namespace volfilt::io::nifti
