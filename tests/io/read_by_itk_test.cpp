// What ITK makes of the files that volfilt writes.

#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>

#include "io/files.h"

namespace volfilt::test {
namespace {

using ReadByItk = Files;

TEST_F(ReadByItk, ANiftiWithRoundedDirections) {
  io::VolumeInfo info = grid({4, 3, 2});
  info.affine =
      AffineMap::of_axes({{{0.866, 0.5, 0}, {-0.49, 0.85, 0.199}, {0.099, -0.172, 0.98}}});
  save(folder.path("a.nii"), info, sample_values());
  const auto reader = itk::NiftiImageIO::New();
  reader->SetFileName(folder.path("a.nii"));
  reader->ReadImageInformation();
  for (int axis = 0; axis < 3; ++axis) {
    EXPECT_THAT(reader->GetDirection(axis),
                Pointwise(DoubleNear(2e-3), io::swap_ras_lps(info.affine.axes()[axis])));
  }
}

TEST_F(ReadByItk, AMhdWhateverItsNameStartsWith) {
  for (const std::string start : {"~", "=", ":", " ", "\t", "LIST", "LOCAL", "#", "\"", "-"}) {
    SCOPED_TRACE(start);
    const std::string path = folder.path(start + "a.mhd");
    save(path, grid({4, 3, 2}), sample_values());
    EXPECT_EQ(load(path).values, sample_values());
    const auto reader = itk::MetaImageIO::New();
    reader->SetFileName(path);
    reader->ReadImageInformation();
    itk::ImageIORegion all(3);
    all.SetSize({4, 3, 2});
    reader->SetIORegion(all);
    std::vector<float> voxels(24);
    reader->Read(voxels.data());
    EXPECT_EQ(Numbers(voxels.begin(), voxels.end()), sample_values());
  }
}

TEST_F(ReadByItk, AMhdThatItWouldMisreadIsRefused) {
  for (const char* name : {"a%d.mhd", "a\\b.mhd", "a\nb.mhd"}) {
    expect_error(
        [&] {
          save(folder.path(name), grid({4, 3, 2}), sample_values());
        },
        name, "use .mha");
  }
  EXPECT_THAT(folder.names(), IsEmpty());
}

}  // namespace
}  // namespace volfilt::test
