#include <gmock/gmock.h>

#include <filesystem>

#include "io/dicom_samples.h"
#include "io/files.h"

namespace volfilt::test {
namespace {

class Nrrd : public Files {
 protected:
  const std::string kVoxels = bytes_of<std::int16_t>(sample_values());
  const std::string kHeader =
      "NRRD0004\ntype: short\ndimension: 3\nsizes: 4 3 2\nendian: little\nencoding: raw\n"
      "space: RAS\nspace directions: (0,2,0) (-3,0,0) (0,0,-4)\nspace origin: (10,20,30)\n";

  std::string with(const std::string& from, const std::string& to) const {
    return replaced(kHeader, from, to) + "\n";
  }
};

TEST_F(Nrrd, ReadsEachEncoding) {
  std::string numbers;
  for (const double value : sample_values()) numbers += std::to_string(value) + " ";
  expect_sample("a.nrrd", kHeader + "\n" + kVoxels, kTurned);
  expect_sample("a.NRRD", with("raw", "gzip") + gzip(kVoxels), kTurned);
  expect_sample("a.nrrd", with("raw", "text") + numbers, kTurned);
  expect_sample("a.nrrd", with("little", "big") + bytes_of<std::int16_t>(sample_values(), true),
                kTurned);
  expect_sample("a.nrrd", replaced(kHeader + "\n", "\n", "\r\n") + kVoxels, kTurned);
}

TEST_F(Nrrd, FindsItsDataFiles) {
  folder.write("a.raw", "line\nxy" + kVoxels);
  folder.write("s1.gz", gzip(kVoxels.substr(0, 24)));
  folder.write("s2.gz", gzip(kVoxels.substr(24)));
  expect_sample("a.nhdr", kHeader + "line skip: 1\nbyte skip: 2\ndata file: a.raw\n", kTurned);
  expect_sample("a.nhdr", kHeader + "byte skip: -1\ndata file: a.raw\n", kTurned);
  const std::string packed = replaced(kHeader, "raw", "gzip");
  expect_sample("a.nhdr", packed + "data file: s%d.gz 1 2 1\n", kTurned);
  expect_sample("a.nhdr", packed + "data file: LIST\ns1.gz\ns2.gz\n", kTurned);
  expect_refused("a.nhdr", kHeader + "data file: gone.raw\n", "gone.raw");
}

TEST_F(Nrrd, ConvertsSpacesAndUnits) {
  expect_sample("a.nrrd", with("RAS", "LAS") + kVoxels, {0, 3, 0, -10, 2, 0, 0, 20, 0, 0, -4, 30});
  expect_sample("a.nrrd", with("RAS", "LPS") + kVoxels,
                {0, 3, 0, -10, -2, 0, 0, -20, 0, 0, -4, 30});
  expect_sample("a.nrrd", kHeader + "space units: \"cm\" \"m\" \"microns\"\n\n" + kVoxels,
                {0, -30, 0, 100, 2000, 0, 0, 20000, 0, 0, -0.004, 0.03});
  expect_refused("a.nrrd", kHeader + "space units: \"ell\" \"m\" \"m\"\n\n" + kVoxels, "'ell'");
  const std::string bare = kHeader.substr(0, kHeader.find("space:"));
  expect_sample("a.nrrd", bare + "spacings: 2 3 4\n\n" + kVoxels, kUpright);
  EXPECT_THAT(open("a.nrrd", bare + "\n" + kVoxels).warnings, ElementsAre(HasSubstr("no spacing")));
}

TEST_F(Nrrd, TellsTimeFromComponents) {
  const std::string start = "NRRD0004\ntype: short\nendian: little\nencoding: raw\n";
  const std::string four = start + "dimension: 4\nsizes: 3 2 2 2\nspacings: 1 1 1 2.5\nkinds: ";
  const Loaded series = open("a.nrrd", four + "space space space time\n\n" + kVoxels);
  EXPECT_EQ(series.info.frames, 2);
  EXPECT_EQ(series.info.frame_interval, 2.5);
  EXPECT_EQ(series.values, sample_values());
  expect_refused("a.nrrd", four + "RGB-color space space space\n\n" + kVoxels, "3 components");
  expect_refused("a.nrrd", four + "space space space vector\n\n" + kVoxels, "2 components");
  const Loaded slice = open(
      "a.nrrd",
      start + "dimension: 2\nsizes: 6 4\nspace dimension: 2\nspace directions: (2,0) (0,3)\n\n" +
          kVoxels);
  EXPECT_EQ(slice.info.dimensions, 2);
  expect_place(slice, {-2, 0, 0, 0, 0, -3, 0, 0, 0, 0, 1, 0});
}

TEST_F(Nrrd, RefusesDamage) {
  expect_refused("a.nrrd", kHeader + "\n" + kVoxels.substr(1), "truncated");
  expect_refused("a.nrrd", kHeader.substr(0, 30), "truncated");
  expect_refused("a.nrrd", with("4 3 2", "4000 3000 2000") + kVoxels, "truncated");
  expect_refused("a.nrrd", with("raw", "gzip") + flipped(gzip(kVoxels), 6), "corrupt");
  expect_refused("a.nrrd", with("(0,2,0)", "(0,0,0)") + kVoxels, "flat");
}

TEST_F(Nrrd, NoticesDataBeyondItsSizes) {
  const auto warning = ElementsAre(HasSubstr("48 of 50 bytes"));
  EXPECT_THAT(open("a.nrrd", kHeader + "\n" + kVoxels + "xx").warnings, warning);
  folder.write("a.raw", kVoxels + "xx");
  EXPECT_THAT(open("a.nhdr", kHeader + "data file: a.raw\n").warnings, warning);
  expect_refused("a.nrrd", with("raw", "gzip") + gzip(kVoxels + "xx"), "more data");
}

TEST_F(Nrrd, WarnsOfAPlacementWithNoSpace) {
  const std::string bare = kHeader.substr(0, kHeader.find("space:"));
  for (const char* keys : {"spacings: 2 -3 4\n\n", "spacings: 2 3 4\naxis mins: 0 5 0\n\n"}) {
    EXPECT_THAT(open("a.nrrd", bare + keys + kVoxels).warnings, ElementsAre(HasSubstr("dropped")));
  }
}

TEST_F(Dicom, SortsByPositionSkipsStraysAndNamesNoPatient) {
  folder.write("ct/notes.txt", "notes");
  folder.write("ct/report", dicom({{0x0008'0016, "1.2.840.10008.5.1.4.1.1.88.11"}}));
  const Loaded loaded = series(dicom(slice(1)));
  EXPECT_EQ(loaded.values, sample_values());
  expect_place(loaded, kPlace);
  EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr("notes.txt and 1 more")));
  for (const char* name : {"out.nii", "out.mha"}) {
    save(folder.path(name), loaded.info, loaded.values);
    EXPECT_THAT(folder.read(name), ::testing::Not(HasSubstr("Secret")));
  }
}

TEST_F(Dicom, KeepsTheShearOfATiltedGantry) {
  const Loaded loaded = series(dicom(slice(1, {{kPosition, R"(-10\-24\34)"}})));
  expect_place(loaded, {0, -3, 0, 10, 2, 0, 4, 20, 0, 0, 4, 30});
  EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr("45 degrees")));
}

TEST_F(Dicom, ScalesEachSliceByItsOwnSlope) {
  Numbers wanted = sample_values();
  for (int i = 12; i < 24; ++i) wanted[i] = wanted[i] * 0.5 - 7;
  EXPECT_EQ(series(dicom(slice(1, {{0x0028'1052, "-7"}, {0x0028'1053, "0.5"}}))).values, wanted);
}

TEST_F(Dicom, IgnoresBitsAboveThoseStored) {
  const std::string pixels = bytes_of<std::uint16_t>(Numbers(12, 0x5fff));
  EXPECT_EQ(
      series(dicom(slice(1, {{0x0028'0101, word(12)}, {0x0028'0102, word(11)}, {kPixels, pixels}})))
          .values.back(),
      -1);
}

TEST_F(Dicom, ReadsAnEnhancedMultiFrameFile) {
  Attributes file =
      slice(0, {{0x0028'0008, "2 "}, {kPixels, slice(1)[kPixels] + slice(0)[kPixels]}});
  expect_refused("a.dcm", dicom(file), "no position for each");
  for (const int k : {1, 0}) {
    file[0x5200'9230] += item({{0x0020'9113, item({{kPosition, slice(k)[kPosition]}})}});
  }
  expect_sample("IM1", dicom(file), kPlace);
}

TEST_F(Dicom, RefusesWhatIsNotOneVolume) {
  expect_no_series(dicom(slice(0)), "same position");
  expect_no_series(dicom(slice(1, {{0x0020'000e, "1.2.4"}})), "2 series");
  expect_no_series(dicom(slice(1, {{0x0028'0010, word(2)}, {kPixels, std::string(16, 0)}})),
                   "differ in size");
  expect_no_series(dicom(slice(1, {{0x0020'0037, R"(1\0\0\0\1\0)"}})), "orientation");
  expect_no_series(dicom(slice(1, {{kPosition, ""}})), "no position");
  expect_no_series(dicom(slice(1, {{0x0028'0002, word(3)}})), "colour");
  expect_no_series(dicom(slice(1, {{0x0008'0008, R"(ORIGINAL\MOSAIC)"}})), "mosaic");
  folder.write("ct/c", dicom(slice(3)));
  expect_no_series(dicom(slice(1)), "uneven, from 4 to 8 mm");
  expect_refused("IM1", dicom(slice(0)), "name its folder");
  folder.write("other/notes.txt", "notes");
  expect_error([&] { load(folder.path("other")); }, "other", "no DICOM images");
}

TEST_F(Dicom, RefusesUnitedImagingMosaics) {
  expect_no_series(dicom(slice(1, {{0x0008'0008, R"(ORIGINAL\PRIMARY\M\VFRAME)"}})), "mosaic");
  const auto with_tiles = [](const char* count) {
    return dicom(slice(1, {{0x0065'0011, "Image Private Header"}, {0x0065'1150, count}}));
  };
  expect_no_series(with_tiles("20"), "mosaic");
  EXPECT_EQ(series(with_tiles("1 ")).values, sample_values());
}

TEST_F(Dicom, ACutOffSliceIsRefusedInSilence) {
  const std::string whole = dicom(slice(1));
  ::testing::internal::CaptureStderr();
  for (std::size_t size = 132; size < whole.size(); size += 17) {
    SCOPED_TRACE(size);
    expect_no_series(whole.substr(0, size), "truncated");
  }
  expect_no_series(whole.substr(0, whole.size() - 32), "truncated");
  expect_no_series(flipped(whole, 25), "truncated");
  expect_no_series(dicom(slice(1, {{0x0028'0010, word(60000)}})), "truncated");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(Dicom, RefusesPixelsBeyondThePadByte) {
  expect_no_series(dicom(slice(1, {{kPixels, std::string(26, 0)}})), "more pixels");
  const Attributes odd = {{0x0028'0011, word(3)},
                          {0x0028'0100, word(8)},
                          {0x0028'0101, word(8)},
                          {0x0028'0102, word(7)},
                          {kPixels, std::string(9, 1)}};
  folder.write("odd/a", dicom(slice(0, odd)));
  EXPECT_EQ(load(folder.path("odd")).values, Numbers(9, 1));
}

TEST_F(Dicom, ALostEndSliceIsNoStray) {
  const auto read = [&] { return load(folder.path("ct")); };
  folder.write("ct/IM8", dicom(slice(0)));
  folder.write("ct/IM9", dicom(slice(1)));
  folder.write("ct/LOCK1", "");
  EXPECT_EQ(read().values, sample_values());
  for (const std::size_t size : {0, 131}) {
    folder.write("ct/IM10", dicom(slice(2)).substr(0, size));
    expect_error(read, "IM10", "truncated");
  }
  std::filesystem::create_symlink("gone", folder.path("ct/IM11"));
  expect_error(read, "IM11", "a link to a file that does not exist");
}

TEST_F(Dicom, KeepsTheValuesOfMonochrome1AndWarns) {
  const Loaded loaded = series(dicom(slice(1, {{0x0028'0004, "MONOCHROME1 "}})));
  EXPECT_EQ(loaded.values, sample_values());
  EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr("MONOCHROME1")));
}

}  // namespace
}  // namespace volfilt::test
