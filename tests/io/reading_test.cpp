#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "io/files.h"

namespace volfilt::test {
namespace {

using std::int16_t;

using Nifti = Files;

TEST_F(Nifti, ReadsEachVersionAndByteOrder) {
  for (const int version : {1, 2}) {
    for (const bool msb : {false, true}) {
      expect_sample("a.nii", NiftiSample(version, msb).bytes(), kUpright);
    }
  }
}

TEST_F(Nifti, KeepsEachStoredType) {
  const Numbers codes = {2, 256, 512, 4, 768, 8, 1280, 1024, 16, 64};
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const auto type = static_cast<VoxelType>(i);
    const auto bits = static_cast<double>(8 * size_of(type));
    NiftiSample sample = NiftiSample(1, true).set<int16_t>(70, {codes[i], bits});
    sample.voxels =
        visit_type(type, [](auto zero) { return bytes_of<decltype(zero)>(sample_values(), true); });
    expect_sample("a.nii", sample.bytes(), kUpright);
    EXPECT_EQ(load(folder.path("a.nii")).info.type, type);
  }
}

TEST_F(Nifti, TellsCompressionByContent) {
  const std::string plain = NiftiSample().bytes();
  expect_sample("A.NII.GZ", gzip(plain, "a.nii"), kUpright);
  expect_sample("plain.nii.gz", plain + "trailing", kUpright);
  expect_sample("packed.nii", gzip(plain + "trailing") + "\0\0\0"s, kUpright);
  expect_sample("members.nii.gz", gzip(plain.substr(0, 99)) + gzip("") + gzip(plain.substr(99)),
                kUpright);
  folder.write("twin.nii", NiftiSample().set<float>(112, {2}).bytes());
  expect_sample("twin.nii.gz", gzip(plain), kUpright);
}

TEST_F(Nifti, ReadsPairsByEitherName) {
  const NiftiSample pair = NiftiSample().sform(1, kTurned).set(344, "ni1").set<float>(108, {0});
  folder.write("a.img", pair.voxels);
  expect_sample("a.hdr", pair.header.substr(0, 348), kTurned);
  expect_sample("a.img", pair.voxels, kTurned);
  folder.write("B.IMG.GZ", gzip(pair.voxels));
  expect_sample("B.HDR", pair.header, kTurned);
  // Where NIfTI has its sform, Analyze has other fields.
  expect_sample("a.hdr", NiftiSample(pair).set(344, "\0\0\0"s).header, kUpright);

  expect_refused("alone.hdr", pair.header, "alone.img");
  folder.write("a.img", pair.voxels.substr(2));
  expect_refused("a.hdr", pair.header, "a.img: truncated");
}

TEST_F(Nifti, ScalesUnlessTheSlopeIsZeroOrNaN) {
  const Loaded scaled = open("a.nii", NiftiSample().set<float>(112, {0.5, -1024}).bytes());
  EXPECT_EQ(scaled.info.type, VoxelType::Float32);
  EXPECT_EQ(scaled.values[1], -973.5);
  expect_sample("a.nii", NiftiSample().set<float>(112, {0, 5}).bytes(), kUpright);
  expect_sample("a.nii", NiftiSample().set<float>(112, {NAN, NAN}).bytes(), kUpright);
}

TEST_F(Nifti, TakesTheSformThenTheQformInMillimetres) {
  NiftiSample sample =
      NiftiSample().qform(1, {0, 0, std::sqrt(0.5), 10, 20, 30}).set<float>(76, {-1});
  expect_sample("a.nii", sample.bytes(), kTurned);
  expect_place(open("a.nii", NiftiSample(sample).sform(4, kSheared).bytes()), kSheared);
  sample.set(123, "\3").set<float>(80, {2e3, 3e3, 4e3}).set<float>(268, {1e4, 2e4, 3e4});
  expect_sample("microns.nii", sample.bytes(), kTurned);
}

TEST_F(Nifti, WarnsOfAnOddHeader) {
  const auto warnings = [&](const NiftiSample& sample) {
    return open("a.nii", sample.bytes()).warnings;
  };
  EXPECT_THAT(warnings(NiftiSample().sform(1, kTurned).set<float>(80, {1})),
              ElementsAre(HasSubstr("using the sform")));
  EXPECT_THAT(warnings(NiftiSample().extension(6, "12345678").set<std::int32_t>(352, {1e9})),
              ElementsAre(HasSubstr("extension")));
}

TEST_F(Nifti, RefusesBadHeaders) {
  expect_refused("a.nii", "", "empty");
  expect_refused("a.nii", std::string(400, 'x'), "header");
  expect_refused("a.nii.gz", gzip(gzip(NiftiSample().bytes())), "twice");
  expect_refused("a.nii", NiftiSample().set<int16_t>(44, {0}).bytes(), "dimension");
  expect_refused("a.nii", NiftiSample().set<int16_t>(40, {5, 4, 3, 1, 1, 2}).bytes(), "scalar");
  expect_refused("a.nii", NiftiSample().set<int16_t>(70, {128}).bytes(), "scalar");
  expect_refused("a.nii", NiftiSample().set<int16_t>(70, {3}).bytes(), "type");
  expect_refused("a.nii", NiftiSample().set<float>(84, {0}).bytes(), "spacing");
  expect_refused("a.nii", NiftiSample().set<float>(108, {NAN}).bytes(), "offset");
  expect_refused("a.nii", NiftiSample().sform(1, {0}).bytes(), "orientation");
  expect_refused("a.nii", NiftiSample().sform(1, kTurned).sform(1, {NAN}).bytes(), "orientation");
  expect_refused("a.nii", NiftiSample().qform(1, {1, 1, 1}).bytes(), "orientation");
}

TEST_F(Nifti, TheLengthDecidesBetweenDatatypeAndBitpix) {
  const Loaded loaded = open("a.nii", NiftiSample().set<int16_t>(72, {32}).bytes());
  EXPECT_EQ(loaded.values, sample_values());
  EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr("bitpix is 32")));
  for (const double datatype : {2, 16}) {
    const NiftiSample sample = NiftiSample().set<int16_t>(70, {datatype});
    expect_refused("a.nii", sample.bytes(), "bitpix is 16");
    expect_refused("a.nii.gz", gzip(sample.bytes()), "bitpix is 16");
    folder.write("a.img", sample.voxels);
    expect_refused("a.hdr", NiftiSample(sample).set<float>(108, {0}).header, "bitpix is 16");
  }
}

TEST_F(Nifti, WarnsOfAnSpmPlacement) {
  NiftiSample analyze = NiftiSample().set(344, "\0\0\0"s).set<float>(108, {0});
  folder.write("a.img", analyze.voxels);
  EXPECT_THAT(open("a.hdr", analyze.set<int16_t>(253, {2, 2, 1}).header).warnings,
              ElementsAre(HasSubstr("SPM origin")));
  expect_sample("a.hdr", analyze.set(253, "a name").header, kUpright);
  folder.write("a.mat", "matrix");
  EXPECT_THAT(load(folder.path("a.img")).warnings, ElementsAre(HasSubstr("a.mat")));
}

TEST_F(Nifti, ASpectrumHasNoFrameInterval) {
  for (const double unit : {32, 40, 48}) {
    NiftiSample sample = NiftiSample().set<int16_t>(40, {4, 4, 3, 1, 2});
    EXPECT_EQ(open("a.nii", sample.set<std::uint8_t>(123, {unit}).bytes()).info.frame_interval, 0);
  }
}

class Meta : public Files {
 protected:
  Meta() { folder.write("a.raw", kVoxels); }

  const std::string kVoxels = bytes_of<int16_t>(sample_values());
  const std::string kKeys =
      "NDims = 3\nDimSize = 4 3 2\nElementType = MET_SHORT\nElementSpacing = 2 3 4\n"
      "TransformMatrix = 0 -1 0 1 0 0 0 0 -1\nOffset = -10 -20 30\n";
  const std::string kDetached = kKeys + "ElementDataFile = a.raw\n";
  const std::string kLocal = kKeys + "ElementDataFile = LOCAL\n";
};

TEST_F(Meta, ReadsAHeaderHoweverItWasSaved) {
  std::string utf16 = "\xff\xfe";
  for (const char c : replaced(kDetached, "\n", "\r\n")) utf16 += {c, '\0'};
  for (const std::string& header : {
           kDetached,
           utf16,
           "\xef\xbb\xbf" + kDetached + "\x1a",
           replaced(kDetached, "\n", "\r"),
           replaced(kDetached, "\n", " \t\r\n\r\n"),
           replaced(kDetached, " = ", "="),
           replaced(kDetached, "a.raw\n", "\"a.raw\""),
           replaced(kDetached, "ElementSpacing", "elementspacing\xc2\xa0"),
           replaced(kDetached, "ElementSpacing", "ElementSize"),
           replaced(replaced(kDetached, "Offset", "Position"), "TransformMatrix", "Orientation"),
           "# A note\nElementDataFile = a.raw\nElementSize = 1 1 1\nModality = MET_MOD_CT\n" +
               kKeys,
       }) {
    expect_sample("a.mhd", header, kTurned);
  }
}

TEST_F(Meta, ReadsEachEncoding) {
  std::string text;
  for (const double value : sample_values()) text += std::to_string(value) + "\r\n";
  expect_sample("a.mha", replaced(kLocal, "\n", "\r\n") + kVoxels, kTurned);
  expect_sample("a.mha", "CompressedData = true\n" + kLocal + zlib(kVoxels), kTurned);
  expect_sample("a.mha", "CompressedData = True\n" + kLocal + gzip(kVoxels), kTurned);
  expect_sample("a.mha", "BinaryData = False\n" + kLocal + text, kTurned);
  expect_sample("a.mha",
                "ElementByteOrderMSB = True\n" + kLocal + bytes_of<int16_t>(sample_values(), true),
                kTurned);
  folder.write("a.raw", "extra" + kVoxels);
  expect_sample("a.mhd", "HeaderSize = 5\n" + kDetached, kTurned);
  expect_sample("a.mhd", "HeaderSize = -1\n" + kDetached, kTurned);
  EXPECT_THAT(open("a.mhd", kDetached).warnings, ElementsAre(HasSubstr("48 of 53 bytes")));
}

TEST_F(Meta, FindsItsDataFiles) {
  folder.write("sub/s.001", kVoxels.substr(0, 24));
  folder.write("sub/s.003", kVoxels.substr(24));
  for (const char* name : {"LISTED.raw", "50% dose.raw", "t\xc3\xaate.raw"})
    folder.write(name, kVoxels);
  const std::string start = kKeys + "ElementDataFile = ";
  for (const char* value : {"LIST\nsub/s.001\nsub/s.003", "LIST 2D\r\nsub\\s.001\r\nsub\\s.003\r\n",
                            "sub/s.%03d 1 3 2", "LISTED.raw", "50% dose.raw", "t\xeate.raw"}) {
    expect_sample("a.mhd", start + value, kTurned);
  }
  expect_refused("a.mhd", start + "absent.raw", "absent.raw");
  expect_refused("a.mhd", start + "LIST\nsub/s.001", "slice");
  expect_refused("a.mhd", start + "sub/s.%03d 1 1 1", "slice");
  expect_refused("a.mhd", start + "sub/s.%03d 1 2 1", "s.002");
  expect_refused("a.mhd", start + "sub/s.%03d 1 2 0", "step");
}

TEST_F(Meta, WarnsOfUnitsOtherThanMillimetres) {
  expect_sample("a.mhd", "DistanceUnits = mm\n" + kDetached, kTurned);
  expect_sample("a.mhd", "DistanceUnits = ?\n" + kDetached, kTurned);
  const Loaded loaded = open("a.mhd", "DistanceUnits = um\n" + kDetached);
  EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr("DistanceUnits is 'um'")));
  expect_place(loaded, kTurned);
}

TEST_F(Meta, RefusesBadHeaders) {
  expect_refused("a.mhd", replaced(kDetached, "2 3 4", "2,5 3 4"), "not a number");
  expect_refused("a.mhd", replaced(kDetached, "2 3 4", "2 0 4"), "spacing");
  expect_refused("a.mhd", replaced(kDetached, "4 3 2", "4 3"), "DimSize");
  expect_refused("a.mhd", replaced(kDetached, "4 3 2", "4 0 2"), "dimension");
  expect_refused("a.mhd", replaced(kDetached, "SHORT", "HALF"), "type");
  expect_refused("a.mhd", replaced(kDetached, "0 0 -1", "1 0 0"), "orientation");
  expect_refused("a.mhd", "ElementNumberOfChannels = 3\n" + kDetached, "scalar");
  expect_refused("a.mhd", "Origin = 0 0 0\n" + kDetached, "both");
  expect_refused("a.mha", "BinaryData = False\n" + kLocal + kVoxels + kVoxels, "not a number");
}

TEST_F(Meta, RefusesCompressedDataBeyondItsSize) {
  const std::string start = "CompressedData = True\n";
  expect_refused("a.mha", start + kLocal + zlib(kVoxels + "xx"), "more data");
  folder.write("a.raw", gzip(kVoxels) + gzip("xx"));
  expect_refused("a.mhd", start + kDetached, "more data");
}

class Damage : public Meta {
 protected:
  std::vector<std::pair<std::string, std::string>> samples() const {
    return {{"a.nii", NiftiSample().sform(1, kTurned).extension(6, "comment!").bytes()},
            {"b.nii", NiftiSample(2).bytes()},
            {"a.nii.gz", gzip(NiftiSample().bytes())},
            {"a.mha", kLocal + kVoxels},
            {"b.mha", "CompressedData = True\n" + kLocal + zlib(kVoxels)}};
  }
};

TEST_F(Damage, ACutAtAnyByteIsRefused) {
  for (const auto& [name, bytes] : samples()) {
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      expect_refused(name, bytes.substr(0, size), size + 40 > bytes.size() ? "truncated" : "");
    }
  }
}

TEST_F(Damage, ChecksumsAreVerified) {
  for (const std::size_t from_end : {1, 6, 20}) {
    expect_refused("a.nii.gz", flipped(gzip(NiftiSample().bytes()), from_end), "corrupt");
    expect_refused("a.mha", "CompressedData = True\n" + kLocal + flipped(zlib(kVoxels), from_end),
                   "corrupt");
  }
  const std::string padded = NiftiSample().bytes() + std::string(60000, '\0');
  expect_refused("a.nii.gz", flipped(gzip(padded), 60020), "corrupt");
}

TEST_F(Damage, ASizeBeyondTheFileIsRefusedOnOpening) {
  const auto refused = [&](const std::string& name, const std::string& bytes) {
    expect_error([&] { io::VolumeReader reader(folder.write(name, bytes)); }, name, "truncated");
  };
  refused("a.nii", NiftiSample().set<int16_t>(42, {5}).bytes());
  refused("a.nii.gz", gzip(NiftiSample().set<int16_t>(42, {600, 600, 600}).bytes()));
  refused("a.nii", NiftiSample(2).set<std::int64_t>(24, {0x1p32, 0x1p32, 0x1p32}).bytes());
  refused("a.mhd", replaced(kDetached, "4 3 2", "4 3 2000000000"));
}

TEST_F(Damage, RandomChangesAreReadOrRefusedCleanly) {
  std::mt19937 random(1);
  for (const auto& [name, whole] : samples()) {
    for (int round = 0; round < 400; ++round) {
      std::string bytes = whole;
      for (int i = 0; i < 2; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
      try {
        EXPECT_TRUE(io::is_valid(open(name, bytes).info.affine));
      } catch (const io::FileError& error) {
        EXPECT_THAT(error.what(), HasSubstr(name));
      }
    }
  }
}

}  // namespace
}  // namespace volfilt::test
