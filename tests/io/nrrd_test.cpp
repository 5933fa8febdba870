#include <bzlib.h>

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
  expect_refused("a.nrrd", with("raw", "text") + std::string(500, 'x'), "the voxels are text");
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

TEST_F(Nrrd, ReadsHeadersAsPeopleTypeThem) {
  folder.write("a b.raw", kVoxels);
  const std::string clean = kHeader + "data file: a b.raw\n";
  for (const std::string& typed :
       {clean.substr(0, clean.size() - 1), clean + "  \n", replaced(clean, "\n", " \t\n"),
        replaced(clean, "\n", "\r\n\r\n"), replaced(clean, ": ", ":"),
        replaced(clean, ": ", " :  "), replaced(clean, ",", ", "), "\xef\xbb\xbf" + clean,
        replaced(clean, "space", "Space"), replaced(clean, "short", "Signed Short Int # 16 bits"),
        clean + "\nnotes, after its end\n",
        replaced(clean, "dimension: 3\n", "") + "dimension: 3\n", clean + "endian: little\n",
        replaced(clean, "a b.raw", R"(".\a b.raw")")})
    expect_sample("a.nhdr", typed, kTurned);

  expect_sample("a.nhdr", replaced(replaced(clean, "4 3 2", "4, 3, 2"), "30)", "30mm) mm"),
                kTurned);
  folder.write("5%_1", kVoxels.substr(0, 24));
  folder.write("5%_2", kVoxels.substr(24));
  expect_sample("a.nhdr", kHeader + "data file: 5%%_%d 1 2 1\n", kTurned);

  expect_refused("a.nhdr", clean + "byte skp: 2\n", "line 11");
  expect_refused("a.nhdr", clean + "endian: big\n", "again, with another value");
  expect_refused("a.nhdr", replaced(clean, "(0,2,0)", "(0,2,5,0)"), "decimal points");
  expect_refused("a.nhdr", replaced(clean, "4 3 2", "4 3"), "'sizes' has 2 values, but needs 3");
  expect_refused("a.nhdr", replaced(clean, "endian: little\n", ""), "no 'endian'");
  expect_refused("a.nhdr", replaced(clean, "space: RAS\n", ""), "no 'space'");
}

TEST_F(Nrrd, PointsIntoAGzippedNifti) {
  folder.write("a.nii.gz", gzip(std::string(352, 'h') + kVoxels));
  for (const std::string skip : {"-1", "352"}) {
    expect_sample(
        "a.nhdr",
        replaced(kHeader, "raw", "gzip") + "byte skip: " + skip + "\ndata file: a.nii.gz\n",
        kTurned);
  }
}

TEST_F(Nrrd, ChecksBzip2) {
  const auto bzip2 = [](std::string bytes) {
    std::string packed(bytes.size() + 1000, 0);
    auto size = static_cast<unsigned>(packed.size());
    EXPECT_EQ(BZ2_bzBuffToBuffCompress(packed.data(), &size, bytes.data(), bytes.size(), 1, 0, 0),
              BZ_OK);
    return packed.substr(0, size);
  };
  const std::string header = with("raw", "bzip2");
  const std::string whole = bzip2(kVoxels);
  expect_sample("a.nrrd", header + bzip2(kVoxels.substr(0, 7)) + bzip2(kVoxels.substr(7)) + "\n",
                kTurned);
  expect_refused("a.nrrd", header + whole.substr(0, whole.size() - 3), "truncated");
  expect_refused("a.nrrd", header + flipped(whole, 3), "corrupt");
  expect_refused("a.nrrd", header + bzip2(kVoxels + "xx"), "more data");
}

TEST_F(Nrrd, ReadsDisplacementFields) {
  const auto field = [&](const std::string& axes, const std::string& space = "LPS") {
    return io::DisplacementField(folder.write(
        "f.nrrd", "NRRD0004\ntype: short\nendian: little\nencoding: raw\ndimension: 4\nspace: " +
                      space + "\n" + axes + "\n" + kVoxels));
  };
  const std::string first =
      "sizes: 3 2 2 2\nkinds: vector domain domain domain\nspace directions: none (1,0,0) (0,1,0) "
      "(0,0,1)\n";
  const io::DisplacementField interleaved = field(first);
  EXPECT_EQ(interleaved.vectors.layout, VectorField::Layout::Interleaved);
  EXPECT_EQ(to_string(interleaved.info.size), "2x2x2");
  EXPECT_EQ(*interleaved.vectors.samples.view.at<float>({5, 0, 0}), sample_values()[5]);
  EXPECT_FALSE(interleaved.ras_vectors);
  EXPECT_TRUE(field(first, "RAS").ras_vectors);
  EXPECT_EQ(field("sizes: 2 2 2 3\nkinds: domain domain domain vector\nspace directions: (1,0,0) "
                  "(0,1,0) (0,0,1) none\n")
                .vectors.layout,
            VectorField::Layout::Planar);
  expect_error([&] { field(first + "measurement frame: (0,1,0) (1,0,0) (0,0,1)\n"); }, "f.nrrd",
               "measurement frame");
}

TEST_F(Nrrd, WritesWhatItReads) {
  const std::string start = "NRRD0004\ntype: short\nendian: little\nencoding: raw\n";
  for (const std::string& header :
       {kHeader,
        start + "dimension: 2\nsizes: 6 4\nspace dimension: 2\nspace directions: (2,0) (0,3)\n",
        start + "dimension: 4\nsizes: 3 2 2 2\nspacings: 0.1 2 3 2.5\naxis mins: 0 0 0 7\n"}) {
    const Loaded input = open("in.nrrd", header + "\n" + kVoxels);
    for (const char* name : {"out.nrrd", "out.nhdr"}) {
      save(folder.path(name), input.info, input.values);
      const Loaded output = load(folder.path(name));
      EXPECT_EQ(output.values, input.values);
      EXPECT_EQ(rows_of(output.info.affine), rows_of(input.info.affine));
      const auto rest = [](const io::VolumeInfo& it) {
        return std::tuple(it.dimensions, it.oriented, it.frame_interval, it.first_frame_time);
      };
      EXPECT_EQ(rest(output.info), rest(input.info));
    }
  }
}

TEST_F(Nrrd, ReplacesOnlyItsOwnDataFile) {
  const Loaded input = open("in.nrrd", kHeader + "\n" + kVoxels);
  folder.write("other.raw", "precious");
  expect_error([&] { save(folder.path("other.nhdr"), input.info, input.values); }, "other.nhdr",
               "not part of it");
  expect_error([&] { save(folder.path("50%d.nhdr"), input.info, input.values); }, "50%d.nhdr",
               "cannot name");
  save(folder.path("out.nhdr"), input.info, input.values);
  io::VolumeWriter writer(folder.path("out.nhdr"), input.info, io::Compression::Fast);
  writer.write(io::VolumeReader(folder.path("out.nhdr")).read());
  writer.commit();
  EXPECT_THAT(folder.names(), ElementsAre("in.nrrd", "other.raw", "out.nhdr", "out.raw.gz"));
}

}  // namespace
}  // namespace volfilt::test
