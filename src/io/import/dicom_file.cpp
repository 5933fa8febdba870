#include "io/import/dicom_file.h"

#include <gdcmMediaStorage.h>

#include <algorithm>
#include <cmath>

#include "io/header_text.h"
#include "io/import/pixel_format.h"
#include "volfilt/detail/text.h"

namespace volfilt::io::import {
namespace {

using detail::text;

std::optional<Padding> padding_of(const Attributes& attributes) {
  if (!attributes.binary<std::uint16_t>(kPadding)) return std::nullopt;
  const auto value = [&](const Attribute& attribute) -> double {
    const int word = attributes.word(attribute, attributes.word(kPadding));
    return attributes.word(kSigned) != 0 ? static_cast<std::int16_t>(word) : word;
  };
  const auto [lowest, highest] = std::minmax({value(kPadding), value(kPaddingLimit)});
  return Padding{lowest, highest};
}

/// Siemens says MOSAIC. United Imaging says VFRAME, and counts the tiles in a private attribute.
bool is_mosaic(const gdcm::DataSet& set, const Attributes& attributes) {
  const std::string type = attributes.text(kImageType);
  if (type.find("MOSAIC") != std::string::npos || type.find("VFRAME") != std::string::npos) {
    return true;
  }
  const gdcm::PrivateTag tiles(0x0065, 0x50, "Image Private Header");
  if (!set.FindDataElement(tiles)) return false;
  const std::uint32_t tag = set.GetDataElement(tiles).GetTag().GetElementTag();
  return to_number<double>(attributes.text({tag, "NumberOfImagesInGrid"})).value_or(1) > 1;
}

std::vector<std::string> pixel_warnings(const Attributes& attributes, const PixelFormat& bits) {
  std::vector<std::string> warnings;
  if (attributes.text(kPhotometric) == "MONOCHROME1") {
    warnings.emplace_back(
        "it is MONOCHROME1, which shows low values as white; the values are kept, so the output "
        "looks inverted");
  }
  if (bits.shift > 0) {
    warnings.push_back(
        text("its HighBit is ", attributes.word(kHighBit), " with ", bits.count,
             " bits stored, which programs read in different ways; check the values"));
  }
  if (const int whole = attributes.word(kWholeFraction); whole > 1) {
    warnings.push_back(text("its fractions are kept as stored, where ", whole, " stands for 1"));
  }
  return warnings;
}

/// Up to a row more is padding. Beyond that, Rows or Columns is wrong and the image scrambled,
/// unless the surplus is all zeros and less than a frame.
void check_length(std::string_view pixels, const PixelFormat& format, std::size_t frames,
                  Slice& slice) {
  const std::size_t row_bits = slice.columns * format.allocated;
  const std::size_t bytes = (row_bits * slice.rows * frames + 7) / 8;
  if (pixels.size() < bytes)
    throw Error("truncated: it holds fewer pixels than Rows and Columns call for");
  const std::string_view surplus = pixels.substr(bytes);
  if (surplus.size() <= bytes % 2) return;  // Values are padded to an even length.
  const bool is_blank = surplus.find_first_not_of('\0') == std::string_view::npos;
  const bool fits_more_columns = surplus.size() * 8 % (slice.rows * frames * format.allocated) == 0;
  const bool is_padding = is_blank && !fits_more_columns ? surplus.size() * frames < bytes
                                                         : surplus.size() * 8 <= row_bits;
  if (!is_padding) throw Error("corrupt: it holds more pixels than Rows and Columns call for");
  slice.warnings.push_back(
      text("the ", surplus.size(), " bytes after its pixels are taken as padding"));
}

/// `place` has the position and the orientation.
void read_plane(const Attributes& attributes, const Attributes& place, Slice& slice) {
  std::vector<double> spacing = attributes.numbers(kSpacing, 2);
  if (spacing.empty()) spacing = attributes.numbers(kImagerSpacing, 2);
  if (spacing.empty() || spacing[0] <= 0 || spacing[1] <= 0)
    throw Error("it gives no pixel spacing");
  const std::vector<double> at = place.numbers(kPosition, 3);
  std::vector<double> cosines = place.numbers(kOrientation, 6);
  if (!at.empty() && !cosines.empty()) slice.position = {at[0], at[1], at[2]};
  if (cosines.empty()) cosines = {1, 0, 0, 0, 1, 0};
  // PixelSpacing gives the distance between rows first.
  slice.steps = {scaled({cosines[0], cosines[1], cosines[2]}, spacing[1]),
                 scaled({cosines[3], cosines[4], cosines[5]}, spacing[0])};
  const double thickness = attributes.number(kThickness, 1);
  slice.thickness = thickness > 0 ? thickness : 1;
}

void read_scaling(const Attributes& attributes, Slice& slice) {
  const Attribute& factor = attributes.text(kDoseScaling).empty() ? kSlope : kDoseScaling;
  const double slope = attributes.number(factor, 1);
  if (slope == 0) slice.warnings.push_back(text("its ", factor.name, " is 0; using 1"));
  slice.scaling = {slope != 0 ? slope : 1, attributes.number(kIntercept, 0)};
  if (slice.scaling.applies()) return;

  const Scaling real{attributes.binary<double>(kRealSlope).value_or(1),
                     attributes.binary<double>(kRealIntercept).value_or(0)};
  if (!real.applies() && attributes.bytes(kRealTable).empty()) return;
  slice.warnings.push_back(text(
      "its Real World Value Mapping, ",
      real.applies() ? text(real.slope, " x + ", real.intercept) : "a table", ", is not applied"));
}

std::vector<double> order_of(const Attributes& attributes, bool is_enhanced) {
  std::vector<double> order;
  if (is_enhanced) {
    const Attribute& indices = attributes.bytes(kIndices).empty() ? kTimeIndex : kIndices;
    while (const auto index = attributes.binary<std::uint32_t>(indices, order.size()))
      order.push_back(*index);
    return order;
  }
  for (const Attribute* key :
       {&kEcho, &kEchoTime, &kTimePoint, &kDate, &kTime, &kTrigger, &kAcquisition}) {
    const double value = to_number<double>(attributes.text(*key)).value_or(0);
    order.push_back(std::isfinite(value) ? value : 0);
  }
  return order;
}

void move_along_normal(Slice& slice, double mm) {
  slice.oriented = slice.position.has_value();
  slice.position = plus(slice.position.value_or(Vector3{}),
                        scaled(unit(cross(slice.steps[0], slice.steps[1])), mm));
}

/// The offsets of a dose's frames start from 0, or from its first z if they rise with z.
void place_dose(const Attributes& attributes, std::vector<Slice>& slices) {
  const std::vector<double> offsets = attributes.numbers(kFrameOffsets, slices.size());
  constexpr double kRounding = 0.1;
  Slice& first = slices[0];
  const bool are_z = first.position && std::abs(offsets[0] - (*first.position)[2]) <= kRounding &&
                     cross(first.steps[0], first.steps[1])[2] > 0;
  if (std::abs(offsets[0]) > kRounding && !are_z) {
    first.warnings.push_back(text("its GridFrameOffsetVector starts at ", offsets[0],
                                  ", which the standard does not allow here; the first frame is "
                                  "put at its ImagePositionPatient, so check the dose's place"));
  }
  for (Slice& slice : slices) move_along_normal(slice, offsets.at(slice.frame) - offsets[0]);
}

/// SPECT numbers its slices, and gives the way from each to the next with a sign.
void place_tomogram(const Attributes& attributes, std::vector<Slice>& slices) {
  const double between = attributes.number(kBetween, 0);
  if (between == 0) throw Error("it gives no SpacingBetweenSlices");
  for (Slice& slice : slices) {
    const auto number = attributes.binary<std::uint16_t>(kSliceVector, slice.frame);
    move_along_normal(slice, between * static_cast<double>(number ? *number - 1 : slice.frame));
  }
}

std::vector<Slice> read_slices(const gdcm::DataSet& set, const DicomFile& file) {
  constexpr double kMaxFrames = 1 << 20;
  Attributes attributes(set);
  if (sequence_in(set, kModalityLut)) throw Error("unsupported: its values need a Modality LUT");
  const PixelFormat format(attributes);
  Slice first;
  first.path = file.path;
  first.columns = attributes.word(kColumns);
  first.rows = attributes.word(kRows);
  if (first.columns * first.rows == 0) throw Error("corrupt: its Rows or Columns is 0");
  first.type = format.type;
  first.is_binary = format.allocated == 1;
  first.extends_sign = attributes.word(kSigned) != 0 && format.count < format.allocated;
  first.instance_number = to_number<int>(attributes.text(kInstanceNumber)).value_or(0);
  first.is_label_map = attributes.text(kSegmentationType) == "LABELMAP";
  // A label map names its background as padding, and 0 is ours too.
  if (!first.is_label_map || attributes.word(kPadding) != 0) first.padding = padding_of(attributes);
  first.warnings = pixel_warnings(attributes, format);

  const double count = std::max(attributes.number(kFrames, 1), 1.0);
  if (count > kMaxFrames) throw Error(text("it has ", count, " frames, and the limit is 1048576"));
  const auto frames = static_cast<std::size_t>(count);
  const bool is_enhanced = attributes.described_frames() == frames;
  first.is_enhanced = is_enhanced;
  if (attributes.described_frames() > 0 && !is_enhanced)
    throw Error(text("corrupt: it describes ", attributes.described_frames(),
                     " frames, and its NumberOfFrames is ", frames));
  const bool is_dose = !is_enhanced && frames > 1 && !attributes.text(kFrameOffsets).empty();
  const std::string type = attributes.text(kImageType);
  const bool is_tomogram =
      !is_enhanced && frames > 1 && type.find("RECON TOMO") != std::string::npos;
  if (!is_enhanced && !is_dose && !is_tomogram && frames > 1)
    throw Error(
        "unsupported: it has several frames, and no position for each, as in a cine loop or "
        "projections");
  if (set.GetDataElement(gdcm::Tag(format.data->tag)).GetSequenceOfFragments() == nullptr) {
    check_length(attributes.bytes(*format.data), format, frames, first);
  } else if (first.is_binary) {
    throw Error("unsupported: its pixels are single bits and compressed; save it uncompressed");
  }

  const Sequence detectors =
      is_tomogram && attributes.text(kPosition).empty() ? sequence_in(set, kDetectors) : Sequence{};
  std::vector<Slice> slices(frames, first);
  for (std::size_t frame = 0; frame < frames; ++frame) {
    attributes.select_frame(frame);
    Slice& slice = slices[frame];
    slice.frame = static_cast<std::int64_t>(frame);
    read_plane(attributes,
               detectors ? Attributes(detectors->GetItem(1).GetNestedDataSet()) : attributes,
               slice);
    read_scaling(attributes, slice);
    slice.order = order_of(attributes, is_enhanced);
    if (file.holds != DicomFile::Holds::Segmentation) continue;
    slice.segment = attributes.word(kSegment, 1);
    slice.between = std::abs(attributes.number(kBetween, 0));
  }
  if (is_dose) place_dose(attributes, slices);
  if (is_tomogram) place_tomogram(attributes, slices);
  return slices;
}

std::string description_of(const Attributes& attributes) {
  const std::string stored = attributes.text(kDescription);
  return attributes.text(kCharacterSet) == "ISO_IR 100" ? utf8_of_latin1(stored) : stored;
}

}  // namespace

DicomFile read_file(const std::string& path) {
  using Holds = DicomFile::Holds;
  gdcm::Reader reader;
  const Syntax syntax = parse(path, reader);
  const gdcm::DataSet& set = reader.GetFile().GetDataSet();
  const Attributes attributes(set);
  const std::string its_class = attributes.text(kClass);
  if (!attributes.has(kPixelData) && !attributes.has(kFloatPixels) &&
      !attributes.has(kDoublePixels)) {
    // A slice that is cut off between two attributes must not pass for a report. A dose may hold
    // only histograms.
    gdcm::MediaStorage storage;
    storage.SetFromFile(reader.GetFile());
    if (set.IsEmpty() || (gdcm::MediaStorage::IsImage(storage) && its_class != kDoseClass))
      fail_damaged();
    return {path};
  }

  const Holds holds = its_class == kDoseClass                        ? Holds::Dose
                      : starts_with(its_class, kSegmentationClasses) ? Holds::Segmentation
                      : is_mosaic(set, attributes)                   ? Holds::Mosaic
                                                                     : Holds::Images;
  DicomFile file{path,
                 holds,
                 attributes.text(kInstance),
                 attributes.text(kSeries),
                 attributes.text(kSeriesNumber),
                 description_of(attributes)};
  try {
    if (!syntax.missing_codec.empty())
      throw Error("its pixels need a decoder for " + syntax.missing_codec +
                  ", which volfilt lacks; export it uncompressed");
    file.slices = read_slices(set, file);
    if (syntax.is_big_endian && attributes.word(kBits) == 32) {
      const std::string doubt =
          "its pixels are 32 bits and big-endian, whose halves programs write in either order";
      if (holds == Holds::Dose) throw Error(doubt + "; export it as little-endian");
      file.slices[0].warnings.push_back(doubt + "; check the values");
    }
  } catch (const Error& error) {
    file.fault = error.what();
  }
  return file;
}

}  // namespace volfilt::io::import
