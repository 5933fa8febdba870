// What a DICOM file's stored pixels mean.

#include <gdcmImageChangeTransferSyntax.h>
#include <gdcmImageReader.h>
#include <gdcmImageWriter.h>

#include <sstream>

#include "io/dicom_samples.h"

namespace volfilt::test {
namespace {

using Syntax = gdcm::TransferSyntax;

constexpr std::uint32_t kSigned = 0x0028'0103;
constexpr std::uint32_t kPadding = 0x0028'0120;
constexpr std::uint32_t kSlope = 0x0028'1053;
constexpr std::array kCodecs = {Syntax::RLELossless, Syntax::JPEGLosslessProcess14_1,
                                Syntax::JPEGLSLossless, Syntax::JPEG2000Lossless};

std::string compressed(const std::string& file, Syntax syntax) {
  gdcm::Trace::WarningOff();  // The samples have the shortest header that will do.
  std::istringstream input(file);
  gdcm::ImageReader reader;
  reader.SetStream(input);
  EXPECT_TRUE(reader.Read());
  gdcm::ImageChangeTransferSyntax change;
  change.SetTransferSyntax(syntax);
  change.SetInput(reader.GetImage());
  EXPECT_TRUE(change.Change());
  std::ostringstream output;
  gdcm::ImageWriter writer;
  writer.SetStream(output);
  writer.SetFile(reader.GetFile());
  writer.SetImage(change.GetOutput());
  EXPECT_TRUE(writer.Write());
  return output.str();
}

/// Changes a 16-bit attribute of a compressed file, and leaves its stream as it is.
std::string with_word(std::string file, std::uint32_t tag, int value) {
  const std::string start = word(tag >> 16) + word(tag & 0xffff) + "US" + word(2);
  return file.replace(file.find(start) + start.size(), 2, word(value));
}

class DicomPixels : public Dicom {
 protected:
  struct Bits {
    int allocated;
    int stored;
    int high;
  };

  /// A slice that is large enough for every codec, and repeats `values`.
  static std::string image(Bits bits, bool is_signed, const Numbers& values) {
    constexpr int kSide = 64;
    std::string pixels;
    for (int i = 0; i < kSide * kSide; ++i) {
      pixels += bytes_of<std::int64_t>({values[i % values.size()]}).substr(0, bits.allocated / 8);
    }
    return dicom(slice(0, {{0x0028'0010, word(kSide)},
                           {0x0028'0011, word(kSide)},
                           {0x0028'0100, word(bits.allocated)},
                           {0x0028'0101, word(bits.stored)},
                           {0x0028'0102, word(bits.high)},
                           {kSigned, word(is_signed)},
                           {kPixels, pixels}}));
  }

  Loaded alone(const std::string& file) {
    folder.write("one/a", file);
    return load(folder.path("one"));
  }

  Numbers first_four(const std::string& file) {
    Numbers values = alone(file).values;
    values.resize(4);
    return values;
  }

  const Numbers kValues = {-1000, -2048, 2047, 5};
  const Numbers kTwelveBits = {3096, 2048, 2047, 5};
};

TEST_F(DicomPixels, EveryCodecKeepsTheSign) {
  for (const Syntax syntax : kCodecs) {
    SCOPED_TRACE(syntax.GetString());
    const std::string plain = compressed(image({16, 12, 11}, false, kTwelveBits), syntax);
    EXPECT_EQ(first_four(plain), kTwelveBits);
    EXPECT_EQ(first_four(with_word(plain, kSigned, 1)), kValues);
    EXPECT_EQ(first_four(compressed(image({16, 12, 11}, true, kValues), syntax)), kValues);
  }
}

TEST_F(DicomPixels, AStreamThatIsWiderThanItsHeaderKeepsItsValues) {
  const Numbers values = {-3024, 3000, 9000, 5};
  for (const Syntax syntax : {Syntax::JPEGLSLossless, Syntax::JPEG2000Lossless}) {
    const std::string file =
        with_word(compressed(image({16, 16, 15}, true, values), syntax), 0x0028'0101, 12);
    EXPECT_EQ(first_four(with_word(file, 0x0028'0102, 11)), values);
    expect_error([&] { alone(file); }, "one", "HighBit");
  }
}

TEST_F(DicomPixels, PlainPixelsOfEachSizeKeepTheSign) {
  EXPECT_EQ(first_four(image({8, 6, 5}, true, {63, 32, 31, 0xc5})), Numbers({-1, -32, 31, 5}));
  EXPECT_EQ(first_four(image({16, 12, 11}, true, kTwelveBits)), kValues);
  EXPECT_EQ(first_four(image({32, 12, 11}, true, kTwelveBits)), kValues);
  EXPECT_EQ(first_four(image({32, 12, 11}, false, kValues)), kTwelveBits);
}

TEST_F(DicomPixels, HighBitSaysWhereTheValueLies) {
  Numbers shifted = kTwelveBits;
  for (double& value : shifted) value = 0x8000 + 4 * value + 3;
  EXPECT_EQ(first_four(image({16, 12, 13}, true, shifted)), kValues);
  EXPECT_EQ(first_four(image({16, 12, 13}, false, shifted)), kTwelveBits);
  EXPECT_THAT(alone(image({16, 12, 13}, true, shifted)).warnings,
              ElementsAre(HasSubstr("HighBit is 13")));
}

TEST_F(DicomPixels, ASlopeOfZeroIsOneWithAWarning) {
  folder.write("ct/c", dicom(slice(2, {{kSlope, "0.0"}})));
  const Loaded loaded = series(dicom(slice(1, {{kSlope, "0"}})));
  EXPECT_EQ(loaded.values[12], 112);
  EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr("RescaleSlope is 0")));
}

TEST_F(DicomPixels, WarnsOfPaddingOnlyIfPixelsHoldIt) {
  Numbers values(12, 7);
  const auto warnings = [&](Attributes changes) {
    changes.insert(
        {{kPadding, bytes_of<std::int16_t>({-2000})}, {kPixels, bytes_of<std::int16_t>(values)}});
    const Loaded loaded = series(dicom(slice(1, changes)));
    return loaded.warnings;
  };
  EXPECT_THAT(warnings({}), IsEmpty());
  values.back() = -1900;
  EXPECT_THAT(warnings({{0x0028'0121, bytes_of<std::int16_t>({-1500})}}),
              ElementsAre(HasSubstr("-2000 to -1500")));
  values.back() = -2000;
  EXPECT_THAT(warnings({}), ElementsAre(HasSubstr("PixelPaddingValue, -2000;")));
  EXPECT_THAT(warnings({{0x0028'1052, "-1024"}}), ElementsAre(HasSubstr("-2000 (-3024 once")));
}

}  // namespace
}  // namespace volfilt::test
