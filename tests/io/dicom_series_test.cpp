#include <gmock/gmock.h>

#include <filesystem>

#include "io/dicom_samples.h"
#include "io/files.h"

namespace volfilt::test {
namespace {

constexpr std::uint32_t kClass = 0x0008'0016;
constexpr std::uint32_t kSegmentationType = 0x0062'0001;

/// Makes a slice a segmentation of 8 bits, with these values in each frame.
Attributes segmentation(const std::string& type, const Numbers& values, int frames = 1) {
  std::string pixels;
  for (int i = 0; i < frames; ++i) pixels += bytes_of<std::uint8_t>(values);
  return {{kClass,
           type == "LABELMAP" ? "1.2.840.10008.5.1.4.1.1.66.7" : "1.2.840.10008.5.1.4.1.1.66.4"},
          {0x0028'0008, std::to_string(frames) + " "},
          {0x0028'0100, word(8)},
          {0x0028'0101, word(8)},
          {0x0028'0102, word(7)},
          {0x0028'0103, word(0)},
          {kSegmentationType, type},
          {kPixels, pixels}};
}

/// The functional groups of a segmentation's frame.
std::string frame_of(int segment, const std::string& position) {
  return item({{0x0020'9113, item({{kPosition, position}})},
               {0x0062'000a, item({{0x0062'000b, word(segment)}})}});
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

TEST_F(Dicom, KnowsUnitedImagingMosaicsByTheirTiles) {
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

TEST_F(Dicom, RefusesMorePixelsThanPadding) {
  expect_no_series(dicom(slice(1, {{kPixels, std::string(36, 1)}})), "more pixels");
  expect_no_series(dicom(slice(1, {{kPixels, std::string(36, 0)}})), "more pixels");
  expect_no_series(dicom(slice(1, {{kPixels, std::string(52, 0)}})), "more pixels");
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

TEST_F(Dicom, ReadsClassesThatGdcmDoesNotKnow) {
  for (const char* name : {"1.2.840.10008.5.1.4.1.1.30", "1.2.3.4.5"}) {
    const Loaded loaded = series(dicom(slice(1, {{kClass, name}})));
    EXPECT_EQ(loaded.values, sample_values());
  }
}

TEST_F(Dicom, ALabelMapHoldsLabels) {
  const Numbers labels = {0, 0, 5, 5, 0, 9, 9, 5, 0, 0, 0, 0};
  Attributes file = slice(0, segmentation("LABELMAP", labels));
  file[0x0028'0120] = word(0);
  const Loaded loaded = open("a.dcm", dicom(file));
  EXPECT_EQ(loaded.values, labels);
  EXPECT_TRUE(loaded.info.holds_labels);
  EXPECT_THAT(loaded.warnings, IsEmpty());
}

TEST_F(Dicom, SaysWhatTheFramesAndValuesOfFractionsAre) {
  Attributes file = slice(0, segmentation("FRACTIONAL", Numbers(12, 100), 2));
  file[0x0062'000e] = word(200);
  file[0x5200'9230] = frame_of(1, file[kPosition]) + frame_of(3, file[kPosition]);
  const Loaded loaded = open("a.dcm", dicom(file));
  EXPECT_EQ(loaded.values, Numbers(24, 100));
  EXPECT_FALSE(loaded.info.holds_labels);
  EXPECT_THAT(loaded.warnings,
              ElementsAre(HasSubstr("200 stands for 1"), HasSubstr("numbers: 1, 3")));
}

TEST_F(Dicom, SlicesInOnePlaneMustShareTheirPosition) {
  expect_no_series(dicom(slice(0, {{0x0008'0018, "1.2"}, {kPosition, R"(20\-20\30)"}})),
                   "30 mm apart");
  Attributes file = slice(0, segmentation("FRACTIONAL", Numbers(12, 1), 2));
  file[0x5200'9230] = frame_of(1, R"(0\0\0)") + frame_of(2, R"(0\4\0)");
  expect_refused("a.dcm", dicom(file), "4 mm apart");
}

TEST_F(Dicom, RoundingMakesNoSecondSlice) {
  expect_no_series(dicom(slice(0, {{kPosition, R"(-10\-20\30.00001)"}})), "same position");
}

TEST_F(Dicom, WarnsOfDoseOffsetsThatStartElsewhere) {
  const auto dose = [](const std::string& offsets, Attributes changes = {}) {
    changes.insert({{kClass, "1.2.840.10008.5.1.4.1.1.481.2"},
                    {0x0028'0008, "2 "},
                    {0x3004'000c, offsets},
                    {kPixels, slice(0)[kPixels] + slice(1)[kPixels]}});
    return dicom(slice(0, changes));
  };
  expect_sample("a.dcm", dose(R"(0\4)"), kPlace);
  expect_sample("a.dcm", dose(R"(30\34)"), kPlace);
  EXPECT_THAT(open("a.dcm", dose(R"(-4\0)")).warnings, ElementsAre(HasSubstr("starts at -4")));
  EXPECT_THAT(open("a.dcm", dose(R"(30\34)", {{0x0020'0037, R"(-1\0\0\0\1\0)"}})).warnings,
              ElementsAre(HasSubstr("starts at 30")));
  expect_refused("a.dcm", dose(R"(0\4)", {{0x5200'9230, frame_of(1, R"(0\0\0)")}}),
                 "NumberOfFrames is 2");
}

TEST_F(Dicom, WarnsOfARealWorldMappingOutsideFunctionalGroups) {
  const auto warnings = [&](std::uint32_t tag) {
    return series(dicom(slice(1, {{0x0040'9096, item({{tag, bytes_of<double>({2.5})}})}})))
        .warnings;
  };
  EXPECT_THAT(warnings(0x0040'9225), ElementsAre(HasSubstr("2.5 x + 0, is not applied")));
  EXPECT_THAT(warnings(0x0040'9212), ElementsAre(HasSubstr("a table, is not applied")));
}

}  // namespace
}  // namespace volfilt::test
