// What a file says of a volume whose grid has changed.

#include <cmath>

#include "io/files.h"
#include "io/nifti/header.h"

namespace volfilt::test {
namespace {

using io::nifti::Header;
using io::nifti::Version;

struct Grid {
  Index3 size;
  AffineMap to_input;
};

Grid shifted(Index3 size, const PerAxis& start) {
  return {size, {AffineMap{}.rows, start}};
}

/// The sample's axes in every order and direction, cropped along x and padded along y and z.
std::vector<Grid> every_orientation() {
  const Box box{{1, -2, -1}, {2, 6, 5}};
  std::vector<Grid> grids;
  std::array<int, 3> order = {0, 1, 2};
  do {
    for (int flips = 0; flips < 8; ++flips) {
      Grid grid{{}, {{}, {}}};
      for (int axis = 0; axis < 3; ++axis) {
        const int old = order[axis];
        const bool flip = (flips >> axis & 1) != 0;
        grid.size[axis] = box.size[old];
        grid.to_input.rows[old][axis] = flip ? -1 : 1;
        grid.to_input.shift[old] = static_cast<double>(flip ? box.end()[old] - 1 : box.begin[old]);
      }
      grids.push_back(grid);
    }
  } while (std::next_permutation(order.begin(), order.end()));
  return grids;
}

const Grid kCycled = {{2, 4, 3}, {{{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}}}};
const Grid kTurnedInPlane = {{40, 30, 2}, {{{{0.8, -0.6, 0}, {0.6, 0.8, 0}, {0, 0, 1}}}}};
const Numbers kObliqueQform = {0.1, 0.2, 0.3, -7, 8, 9};

class Regridding : public Files {
 protected:
  io::VolumeInfo info_of(const NiftiSample& sample) { return open("in.nii", sample.bytes()).info; }

  /// Keeps the writer's warnings.
  Loaded written(const io::VolumeInfo& input, const Grid& grid, const char* name = "out.nii") {
    const io::VolumeInfo info = io::regridded(input, grid.size, grid.to_input);
    warnings = io::VolumeWriter(folder.path(name), info).warnings();
    save(folder.path(name), info, Numbers(info.size.product() * info.frames));
    Loaded loaded = load(folder.path(name));
    EXPECT_EQ(loaded.info.size, grid.size);
    return loaded;
  }

  Header header_of(const NiftiSample& sample, const Grid& grid) {
    return *written(info_of(sample), grid).info.nifti_header;
  }

  Loaded by_qform(const char* name) {
    return open("qform.nii", folder.read(name).replace(254, 1, "\0"s));
  }

  /// "code start-end duration", after a change to the z of ten slices.
  std::string timing(int code, const Numbers& range, std::int64_t slices, double start,
                     double step = 1) {
    NiftiSample sample = NiftiSample().set<std::int16_t>(46, {10}).set<std::uint8_t>(39, {3 << 4});
    sample.set<std::int16_t>(74, {range[0]}).set<std::int16_t>(120, {range[1]});
    sample.set<std::uint8_t>(122, {1.0 * code}).set<float>(132, {5});
    sample.voxels.resize(5 * sample.voxels.size());
    const Header header = header_of(
        sample, {{slices, 3, 3}, {{{{0, 1, 0}, {0, 0, 1}, {step, 0, 0}}}, {0, 0, start}}});
    return (::testing::Message() << header.slice_code << " " << header.slice_start << "-"
                                 << header.slice_end << " " << header.slice_duration)
        .GetString();
  }

  std::vector<std::string> warnings;
};

TEST_F(Regridding, TheSameGridChangesNoByte) {
  const io::VolumeInfo info =
      info_of(NiftiSample().sform(2, kSheared).qform(1, kObliqueQform).extension(4, "AFNI_xml"));
  save(folder.path("plain.nii"), info, Numbers(24));
  written(info, {info.size, {}});
  EXPECT_EQ(folder.read("out.nii"), folder.read("plain.nii"));
  written(io::regridded(info, kCycled.size, kCycled.to_input),
          {info.size, kCycled.to_input.inverse()});
  EXPECT_EQ(folder.read("out.nii"), folder.read("plain.nii"));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Regridding, EachFormKeepsItsCodeAndItsMapping) {
  for (const double qfac : {1, -1}) {
    const io::VolumeInfo input =
        info_of(NiftiSample().sform(4, kSheared).qform(2, kObliqueQform).set<float>(76, {qfac}));
    const AffineMap qform = by_qform("in.nii").info.affine;
    for (const Grid& grid : every_orientation()) {
      const Loaded output = written(input, grid);
      EXPECT_THAT(warnings, IsEmpty());
      EXPECT_EQ(output.info.nifti_header->sform_code, 4);
      EXPECT_EQ(output.info.nifti_header->qform_code, 2);
      expect_place(output, rows_of(input.affine.after(grid.to_input)));
      EXPECT_THAT(rows_of(by_qform("out.nii").info.affine),
                  Pointwise(DoubleNear(1e-4), rows_of(qform.after(grid.to_input))));
      expect_place(written(input, grid, "out.mha"), rows_of(output.info.affine));
    }
  }
}

TEST_F(Regridding, ALoneFormStaysAloneAndInItsUnits) {
  const Grid finer = {{4, 8, 6}, {{{{0, 0.5, 0}, {0, 0, -0.5}, {0.5, 0, 0}}}, {-0.25, 2.25, 0}}};
  for (NiftiSample sample :
       {NiftiSample().sform(3, kTurned), NiftiSample().qform(3, kObliqueQform)}) {
    for (const auto& [unit, mm] : {std::pair{1, 1e3}, {2, 1}, {3, 1e-3}}) {
      const io::VolumeInfo input = info_of(sample.set<std::uint8_t>(123, {1.0 * unit}));
      const Loaded output = written(input, finer);
      const Header& header = *output.info.nifti_header;
      EXPECT_EQ(header.sform_code, input.nifti_header->sform_code);
      EXPECT_EQ(header.qform_code, input.nifti_header->qform_code);
      EXPECT_EQ(header.xyzt_units, unit);
      EXPECT_THAT(Numbers(&header.pixdim[1], &header.pixdim[4]), ElementsAre(2, 1, 1.5));
      EXPECT_THAT(rows_of(output.info.affine),
                  Pointwise(DoubleNear(1e-5 * mm), rows_of(input.affine.after(finer.to_input))));
    }
  }
}

TEST_F(Regridding, NoOrientationStaysNone) {
  const io::VolumeInfo analyze = [&] {
    folder.write("in.img", NiftiSample().voxels);
    return open("in.hdr", NiftiSample().set(344, "\0\0\0"s).set<float>(108, {0}).header).info;
  }();
  for (const io::VolumeInfo& input : {info_of(NiftiSample()), analyze}) {
    const Loaded output = written(input, kCycled);
    EXPECT_FALSE(output.info.oriented);
    EXPECT_THAT(output.info.affine.spacing(), ElementsAre(4, 2, 3));
    EXPECT_THAT(written(input, kCycled, "out.mha").info.affine.spacing(), ElementsAre(4, 2, 3));
  }
}

TEST_F(Regridding, AQformThatCannotFollowGivesWayToTheSform) {
  const io::VolumeInfo lone = info_of(NiftiSample().qform(2, kObliqueQform));
  const io::VolumeInfo damaged = info_of(NiftiSample().sform(2, kTurned).qform(1, {1, 1, 1}));
  for (const io::VolumeInfo& input : {lone, damaged}) {
    const Loaded output = written(input, kTurnedInPlane);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("only an sform")));
    EXPECT_THAT(output.warnings, IsEmpty());
    EXPECT_EQ(output.info.nifti_header->qform_code, 0);
    EXPECT_EQ(output.info.nifti_header->sform_code, 2);
    expect_place(output, rows_of(input.affine.after(kTurnedInPlane.to_input)));
  }
}

TEST_F(Regridding, FormsThatAgreeStillDoFarFromTheOldOrigin) {
  const io::VolumeInfo input = info_of(NiftiSample().sform(1, kUpright).qform(1, {0, 0, 5e-4}));
  EXPECT_THAT(written(input, shifted({1000, 3, 2}, {-900, 0, 0})).warnings, IsEmpty());
}

TEST_F(Regridding, ASliceBecomesAVolume) {
  NiftiSample slice = NiftiSample().set<std::int16_t>(40, {2, 4, 3, 0}).set<float>(88, {0});
  slice.qform(1, {0, 0, 0, 0, 0, 7});
  for (const double thickness : {0, 5}) {
    const io::VolumeInfo input =
        info_of(slice.sform(1, {2, 0, 0, 0, 0, 3, 0, 0, 0, 0, thickness, 7}));
    EXPECT_EQ(written(input, shifted({2, 2, 1}, {1, 1, 0})).info.dimensions, 2);
    for (const Grid& grid : {shifted({4, 3, 3}, {0, 0, -1}), Grid{{1, 4, 3}, kCycled.to_input}}) {
      for (const char* name : {"out.nii", "out.mha"}) {
        const Loaded output = written(input, grid, name);
        EXPECT_EQ(output.info.dimensions, 3);
        EXPECT_THAT(output.warnings, IsEmpty());
        expect_place(output, rows_of(input.affine.after(grid.to_input)));
      }
    }
  }
}

TEST_F(Regridding, Nifti2StaysAndALongAxisGetsIt) {
  EXPECT_EQ(header_of(NiftiSample(2), kCycled).version, Version::Nifti2);
  const io::VolumeInfo input = info_of(NiftiSample().sform(2, kTurned));
  EXPECT_EQ(written(input, shifted({32767, 1, 1}, {})).info.format, "NIfTI-1");
  const Grid longer = shifted({32768, 1, 1}, {-5, 0, 0});
  const Loaded output = written(input, longer);
  EXPECT_EQ(output.info.format, "NIfTI-2");
  expect_place(output, rows_of(input.affine.after(longer.to_input)));
}

TEST_F(Regridding, ASeriesKeepsItsTimes) {
  NiftiSample series = NiftiSample().set<std::int16_t>(40, {4, 4, 3, 2, 2}).set<float>(92, {2500});
  series.set<std::uint8_t>(123, {2 | 16}).set<float>(136, {500}).voxels += NiftiSample().voxels;
  for (const char* name : {"out.nii", "out.mha"}) {
    const io::VolumeInfo output = written(info_of(series), kCycled, name).info;
    EXPECT_EQ(output.frames, 2);
    EXPECT_EQ(output.frame_interval, 2.5);
    EXPECT_EQ(output.first_frame_time, 0.5);
  }
}

TEST_F(Regridding, EncodingAxesFollow) {
  const NiftiSample sample = NiftiSample().set<std::uint8_t>(39, {1 | 2 << 2 | 3 << 4});
  EXPECT_EQ(header_of(sample, kCycled).dim_info, 2 | 3 << 2 | 1 << 4);
  EXPECT_EQ(header_of(sample, kTurnedInPlane).dim_info, 3 << 4);
}

TEST_F(Regridding, SliceTimingFollowsAFlipOrAPad) {
  EXPECT_EQ(timing(1, {0, 0}, 10, 9, -1), "2 0-9 5");
  EXPECT_EQ(timing(4, {1, 7}, 10, 9, -1), "3 2-8 5");
  EXPECT_EQ(timing(5, {0, 9}, 13, 10, -1), "6 1-10 5");
  EXPECT_EQ(timing(3, {0, 0}, 15, -2), "3 2-11 5");
}

TEST_F(Regridding, SliceTimingIsClearedUnlessEachSliceKeepsItsTime) {
  EXPECT_EQ(timing(3, {2, 7}, 7, 1), "3 1-6 5");
  EXPECT_EQ(timing(1, {0, 9}, 4, 0), "1 0-3 5");
  EXPECT_EQ(timing(2, {0, 9}, 4, 6), "2 0-3 5");
  const std::string cleared = "0 0-0 0";
  EXPECT_EQ(timing(1, {0, 9}, 4, 1), cleared);
  EXPECT_EQ(timing(3, {0, 9}, 6, 0), cleared);
  EXPECT_EQ(timing(2, {0, 5}, 4, 5), cleared);
  EXPECT_EQ(timing(1, {0, 9}, 10, 0.5), cleared);
  EXPECT_EQ(timing(1, {0, 9}, 5, 0, 2), cleared);
  EXPECT_EQ(timing(7, {0, 9}, 10, 0), cleared);
  EXPECT_EQ(timing(1, {0, 12}, 15, 0), cleared);
}

TEST_F(Regridding, SliceTimingWithNoAxisStaysOnlyAlongZ) {
  const NiftiSample sample = NiftiSample().set<std::uint8_t>(122, {1});
  EXPECT_EQ(header_of(sample, kTurnedInPlane).slice_code, 1);
  EXPECT_EQ(header_of(sample, kCycled).slice_code, 0);
}

TEST_F(Regridding, OnlyAfnisExtensionIsDropped) {
  NiftiSample sample = NiftiSample().extension(4, "AFNI_xml").extension(6, "comment!");
  const Header header = header_of(sample.set(148, "A description"), shifted({3, 3, 2}, {}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("AFNI")));
  ASSERT_EQ(header.extensions.size(), 1U);
  EXPECT_EQ(header.extensions[0].content, "comment!");
  EXPECT_STREQ(header.descrip.data(), "A description");
}

TEST_F(Regridding, RefusesAnEmptyOrFlatGrid) {
  const io::VolumeInfo info = grid({4, 3, 2});
  EXPECT_THROW(io::regridded(info, {4, 0, 2}, {}), InvalidArgument);
  EXPECT_THROW(io::regridded(info, info.size, {{}, {}}), InvalidArgument);
  EXPECT_THROW(io::regridded(info, info.size, shifted({}, {NAN, 0, 0}).to_input), InvalidArgument);
}

}  // namespace
}  // namespace volfilt::test
