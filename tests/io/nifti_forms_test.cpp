// How a NIfTI file's qform relates to its sform.

#include <cmath>
#include <random>

#include "io/files.h"

namespace volfilt::test {
namespace {

class Forms : public Files {
 protected:
  std::vector<std::string> warnings_of(const NiftiSample& sample) {
    return open("a.nii", sample.bytes()).warnings;
  }

  /// Returns the writer's warnings.
  std::vector<std::string> write(const io::VolumeInfo& info) {
    save(folder.path("a.nii"), info, Numbers(info.size.product()));
    return io::VolumeWriter(folder.path("b.nii"), info).warnings();
  }

  bool has_qform() const { return folder.read("a.nii")[252] != 0; }

  const NiftiSample kBoth = NiftiSample()
                                .sform(2, kTurned)
                                .qform(1, {0, 0, std::sqrt(0.5), 10, 20, 30})
                                .set<float>(76, {-1});
};

TEST_F(Forms, ThatDisagreeGetAWarning) {
  for (const NiftiSample& sample : {
           NiftiSample(kBoth).set<float>(76, {1}),      // Mirrored.
           NiftiSample(kBoth).set<float>(264, {0.71}),  // Turned by half a degree.
           NiftiSample(kBoth).set<float>(268, {11}),    // Shifted.
           NiftiSample(kBoth).qform(1, {1, 1, 1}),
           NiftiSample(kBoth).set<float>(268, {NAN}),
       }) {
    EXPECT_THAT(warnings_of(sample), ElementsAre(HasSubstr("qform and sform disagree")));
    expect_place(open("a.nii", sample.bytes()), kTurned);
  }
}

TEST_F(Forms, RoundingIsNoDisagreement) {
  EXPECT_THAT(warnings_of(kBoth), IsEmpty());
  EXPECT_THAT(warnings_of(NiftiSample(kBoth).qform(1, {0, 0, 0.707, 10.01, 20, 30})), IsEmpty());
  EXPECT_THAT(warnings_of(NiftiSample(kBoth).qform(0, {0, 0, 0, 1, 2, 3})), IsEmpty());
  // A single slice has no third axis to disagree on.
  EXPECT_THAT(warnings_of(NiftiSample(kBoth).set<std::int16_t>(46, {1}).set<float>(76, {1})),
              IsEmpty());
}

TEST_F(Forms, RoundedDirectionsGetAQformThatAgrees) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const auto any = [&] { return io::Vector3{normal(random), normal(random), normal(random)}; };
  for (int round = 0; round < 200; ++round) {
    // Every other one is near a half turn, as an axial DICOM series is.
    const bool axial = round % 2 == 0;
    const io::Vector3 x = io::unit(axial ? io::minus(io::scaled(any(), 0.1), {1, 0, 0}) : any());
    const io::Vector3 y = io::unit(io::cross(axial ? io::Vector3{0, 0, 1} : any(), x));
    io::VolumeInfo info = grid({2, 2, 400});
    info.affine = AffineMap::of_axes({x, y, io::scaled(io::cross(x, y), round % 3 == 0 ? -1 : 1)});
    for (io::Vector3& row : info.affine.rows) {
      for (double& cosine : row) cosine = std::round(cosine * 1000) / 1000;
    }
    EXPECT_THAT(write(info), IsEmpty());
    EXPECT_TRUE(has_qform());
    const Loaded loaded = load(folder.path("a.nii"));
    EXPECT_THAT(loaded.warnings, IsEmpty());
    expect_place(loaded, rows_of(info.affine));
  }
}

TEST_F(Forms, OnlyRealShearHasNoQformAndAWarning) {
  // Half a degree: a rounded position in a thin stack, and a tilted gantry in a deep one.
  io::VolumeInfo info = grid({4, 3, 10});
  info.affine.rows[1][2] = 0.0087;
  EXPECT_THAT(write(info), IsEmpty());
  EXPECT_TRUE(has_qform());
  EXPECT_THAT(load(folder.path("a.nii")).warnings, IsEmpty());
  info.size.z = 100;
  EXPECT_THAT(write(info), ElementsAre(HasSubstr("sheared")));
  EXPECT_FALSE(has_qform());
}

}  // namespace
}  // namespace volfilt::test
