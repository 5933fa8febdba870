// Reads each input as NIfTI, MetaImage, NRRD, a transform and the start of DICOM. A volume that is
// accepted must survive being written and read.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "io/import/syntax.h"
#include "io/transform/transform_file.h"
#include "io/volume_file.h"
#include "support/program.h"

namespace volfilt::test {
namespace {

/// Deflate lets a small input claim far more than is worth a fuzzer's time.
constexpr std::int64_t kMaxVoxels = 1 << 18;

void copy(const std::string& from, const std::string& to, std::string& voxels) {
  io::VolumeReader reader(from);
  if (reader.info().size.product() * reader.info().frames > kMaxVoxels) throw Error("too large");
  io::VolumeWriter writer(to, reader.info());
  for (std::int64_t t = 0; t < reader.info().frames; ++t) {
    const ConstView frame = reader.read();
    voxels.append(static_cast<const char*>(frame.data), frame.bytes());
    writer.write(frame);
  }
  writer.commit();
}

void check(const std::string& input, const std::string& output) {
  std::string voxels;
  try {
    copy(input, output, voxels);
  } catch (const Error&) {
    return;
  }
  std::string again;
  copy(output, output, again);
  if (again != voxels) std::abort();
}

void check_transform(const std::string& input) {
  try {
    if (io::read_transforms(input).empty()) std::abort();
  } catch (const io::FileError&) {
  }
}

void check_the_rest(const std::string& input) {
  try {
    io::import::syntax_of(input);
    if (std::vector<std::string> warnings;
        io::read_info(input, warnings).size.product() <= kMaxVoxels)
      io::DisplacementField{input};
  } catch (const Error&) {
  }
}

}  // namespace
}  // namespace volfilt::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const volfilt::test::TemporaryFolder folder;
  const std::string bytes(data, data + size);
  folder.write("in.img", bytes);
  volfilt::test::check_transform(folder.write("in.tfm", bytes));
  volfilt::test::check_the_rest(folder.write("in.nrrd", bytes));
  for (const char* input : {"in.nii", "in.hdr", "in.mha", "in.nrrd", "in.nhdr"}) {
    volfilt::test::check(folder.write(input, bytes),
                         folder.path(std::array{"out.nii", "out.mha", "out.nrrd"}[size % 3]));
  }
  return 0;
}
