#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "io/deflate_writer.h"
#include "io/formats.h"
#include "io/nifti/acquisition.h"
#include "io/nifti/geometry.h"
#include "io/nifti/header.h"
#include "io/output_file.h"
#include "io/strings.h"

namespace volfilt::io::nifti {
namespace {

constexpr std::int32_t kDicomExtension = 2;
constexpr std::int32_t kAfniExtension = 4;

/// Returns whether there was one.
bool drop_extensions(Header& header, std::int32_t code) {
  std::vector<Extension>& all = header.extensions;
  const auto end = std::remove_if(all.begin(), all.end(),
                                  [&](const Extension& one) { return one.code == code; });
  const bool found = end != all.end();
  all.erase(end, all.end());
  return found;
}

void set_size(Header& header, const VolumeInfo& info) {
  header.dim[0] = std::max<std::int64_t>(header.dim[0], info.dimensions);
  for (int axis = 0; axis < 3; ++axis) header.dim[axis + 1] = info.size[axis];
  if (*std::max_element(header.dim.begin(), header.dim.end()) >
      std::numeric_limits<std::int16_t>::max()) {
    header.version = Version::Nifti2;
  }
}

Header new_header(const VolumeInfo& info) {
  Header header;
  header.dim = {0, 1, 1, 1, info.frames, 1, 1, 1};
  set_size(header, info);
  write_geometry(info, header);
  return header;
}

void warn_if_sheared(const VolumeInfo& info, std::vector<std::string>& warnings) {
  if (!info.oriented || new_header(info).qform_code > 0) return;
  warnings.emplace_back(
      "its axes are sheared, so it has no qform, and ITK may refuse it; a .mha holds shear");
}

bool has_header_to_keep(const VolumeInfo& info) {
  return info.nifti_header && info.nifti_header->version != Version::Analyze;
}

bool is_on_grid_of(const Header& header, const VolumeInfo& info) {
  return info.size == header.grid_size() && info.to_stored.rows == AffineMap{}.rows &&
         info.to_stored.shift == PerAxis{};
}

Header regridded_header(const Header& stored, const VolumeInfo& info,
                        std::vector<std::string>& warnings) {
  Header header = stored;
  if (is_on_grid_of(stored, info)) return header;
  regrid_geometry(header, info.size, info.to_stored);
  regrid_acquisition(header, info.size, info.to_stored);
  set_size(header, info);
  if (stored.qform_code > 0 && header.qform_code == 0) {
    warnings.emplace_back(
        "the input's qform is damaged, or sheared on the new grid, so this has only an sform, and "
        "ITK may refuse it; a .mha holds shear");
  }
  return header;
}

/// A header whose geometry is right, whatever else it says.
Header header_of_grid(const VolumeInfo& info, std::vector<std::string>& warnings) {
  const VolumeInfo& source = info.reference ? *info.reference : info;
  return has_header_to_keep(source) ? regridded_header(*source.nifti_header, info, warnings)
                                    : new_header(info);
}

Header kept_header(const VolumeInfo& info, const Header& grid, std::vector<std::string>& warnings) {
  if (!info.reference && is_on_grid_of(*info.nifti_header, info)) return grid;
  Header header = info.reference ? *info.nifti_header : grid;
  if (info.reference) {
    copy_geometry(grid, header);
    set_size(header, info);
  }
  if (drop_extensions(header, kAfniExtension)) {
    warnings.emplace_back("the input's AFNI extension is left out, as it describes the old grid");
  }
  return header;
}

Header header_for(const VolumeInfo& info, std::vector<std::string>& warnings) {
  Header header = header_of_grid(info, warnings);
  if (header.qform_code == 0 && (info.reference || !has_header_to_keep(info)))
    warn_if_sheared(info, warnings);
  if (has_header_to_keep(info)) {
    header = kept_header(info, header, warnings);
  } else if (info.reference) {
    copy_geometry(std::exchange(header, new_header(info)), header);
  }
  if (info.reference || info.has_moved) clear_acquisition(header);
  if (!info.oriented && info.affine.shift != PerAxis{}) {
    warnings.emplace_back(
        "with no orientation, NIfTI cannot say where the new grid starts, so its place against the "
        "input is lost; a .mha keeps it");
  }
  header.set_voxel_type(info.type);
  header.scl_slope = 1;
  header.scl_inter = 0;
  if (header.holds_labels() ? !info.holds_labels : info.has_new_scale) {
    header.intent_code = 0;
    header.intent_p = {};
    header.intent_name = {};
  }
  if (drop_extensions(header, kDicomExtension)) {
    warnings.emplace_back("the input's DICOM extension is left out, as it can name the patient");
  }
  return header;
}

class Sink final : public VolumeSink {
 public:
  Sink(const std::string& path, const VolumeInfo& info, std::optional<Compression> compression)
      : file_(path) {
    if (has_extension(path, ".gz")) {
      gzip_.emplace(file_, DeflateWriter::Wrapper::Gzip, compression.value_or(Compression::Default),
                    info.type);
    }
    const std::string bytes = encode(header_for(info, warnings));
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
