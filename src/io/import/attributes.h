#pragma once

#include <gdcmReader.h>
#include <gdcmSequenceOfItems.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "io/import/syntax.h"

// The attributes of a DICOM file, through GDCM. None that describes the patient is ever read.
namespace volfilt::io::import {

struct Attribute {
  std::uint32_t tag;
  const char* name;
  /// The sequence that may hold it: a functional group, or the same sequence outside those.
  std::uint32_t group = 0;
};

inline constexpr Attribute kCharacterSet{0x0008'0005, "SpecificCharacterSet"};
inline constexpr Attribute kImageType{0x0008'0008, "ImageType"};
inline constexpr Attribute kClass{0x0008'0016, "SOPClassUID"};
inline constexpr Attribute kInstance{0x0008'0018, "SOPInstanceUID"};
inline constexpr Attribute kDate{0x0008'0022, "AcquisitionDate"};
inline constexpr Attribute kTime{0x0008'0032, "AcquisitionTime"};
inline constexpr Attribute kDescription{0x0008'103e, "SeriesDescription"};
inline constexpr Attribute kThickness{0x0018'0050, "SliceThickness", 0x0028'9110};
inline constexpr Attribute kEchoTime{0x0018'0081, "EchoTime"};
inline constexpr Attribute kEcho{0x0018'0086, "EchoNumbers"};
inline constexpr Attribute kBetween{0x0018'0088, "SpacingBetweenSlices", 0x0028'9110};
inline constexpr Attribute kTrigger{0x0018'1060, "TriggerTime"};
inline constexpr Attribute kImagerSpacing{0x0018'1164, "ImagerPixelSpacing"};
inline constexpr Attribute kSeries{0x0020'000e, "SeriesInstanceUID"};
inline constexpr Attribute kSeriesNumber{0x0020'0011, "SeriesNumber"};
inline constexpr Attribute kAcquisition{0x0020'0012, "AcquisitionNumber"};
inline constexpr Attribute kInstanceNumber{0x0020'0013, "InstanceNumber"};
inline constexpr Attribute kPosition{0x0020'0032, "ImagePositionPatient", 0x0020'9113};
inline constexpr Attribute kOrientation{0x0020'0037, "ImageOrientationPatient", 0x0020'9116};
inline constexpr Attribute kTimePoint{0x0020'0100, "TemporalPositionIdentifier"};
inline constexpr Attribute kTimeIndex{0x0020'9128, "TemporalPositionIndex", 0x0020'9111};
inline constexpr Attribute kIndices{0x0020'9157, "DimensionIndexValues", 0x0020'9111};
inline constexpr Attribute kSamples{0x0028'0002, "SamplesPerPixel"};
inline constexpr Attribute kPhotometric{0x0028'0004, "PhotometricInterpretation"};
inline constexpr Attribute kFrames{0x0028'0008, "NumberOfFrames"};
inline constexpr Attribute kRows{0x0028'0010, "Rows"};
inline constexpr Attribute kColumns{0x0028'0011, "Columns"};
inline constexpr Attribute kSpacing{0x0028'0030, "PixelSpacing", 0x0028'9110};
inline constexpr Attribute kBits{0x0028'0100, "BitsAllocated"};
inline constexpr Attribute kBitsStored{0x0028'0101, "BitsStored"};
inline constexpr Attribute kHighBit{0x0028'0102, "HighBit"};
inline constexpr Attribute kSigned{0x0028'0103, "PixelRepresentation"};
inline constexpr Attribute kPadding{0x0028'0120, "PixelPaddingValue"};
inline constexpr Attribute kPaddingLimit{0x0028'0121, "PixelPaddingRangeLimit"};
inline constexpr Attribute kIntercept{0x0028'1052, "RescaleIntercept", 0x0028'9145};
inline constexpr Attribute kSlope{0x0028'1053, "RescaleSlope", 0x0028'9145};
inline constexpr Attribute kRealTable{0x0040'9212, "RealWorldValueLUTData", 0x0040'9096};
inline constexpr Attribute kRealIntercept{0x0040'9224, "RealWorldValueIntercept", 0x0040'9096};
inline constexpr Attribute kRealSlope{0x0040'9225, "RealWorldValueSlope", 0x0040'9096};
inline constexpr Attribute kSliceVector{0x0054'0080, "SliceVector"};
inline constexpr Attribute kSegmentationType{0x0062'0001, "SegmentationType"};
inline constexpr Attribute kSegment{0x0062'000b, "ReferencedSegmentNumber", 0x0062'000a};
inline constexpr Attribute kWholeFraction{0x0062'000e, "MaximumFractionalValue"};
inline constexpr Attribute kFrameOffsets{0x3004'000c, "GridFrameOffsetVector"};
inline constexpr Attribute kDoseScaling{0x3004'000e, "DoseGridScaling"};
inline constexpr Attribute kFloatPixels{0x7fe0'0008, "FloatPixelData"};
inline constexpr Attribute kDoublePixels{0x7fe0'0009, "DoubleFloatPixelData"};
inline constexpr Attribute kPixelData{0x7fe0'0010, "PixelData"};
inline constexpr std::uint32_t kModalityLut = 0x0028'3000;
inline constexpr std::uint32_t kDetectors = 0x0054'0022;
inline constexpr std::uint32_t kSharedGroups = 0x5200'9229;
inline constexpr std::uint32_t kPerFrameGroups = 0x5200'9230;

inline constexpr std::string_view kDoseClass = "1.2.840.10008.5.1.4.1.1.481.2";
inline constexpr std::string_view kSegmentationClasses = "1.2.840.10008.5.1.4.1.1.66.";

[[noreturn]] void fail_damaged();

/// The syntax that it returns has no bytes.
Syntax parse(const std::string& path, gdcm::Reader& reader);

using Sequence = gdcm::SmartPointer<gdcm::SequenceOfItems>;

/// Null if it is missing or empty.
Sequence sequence_in(const gdcm::DataSet& set, std::uint32_t tag);

/// A file's attributes as they apply to one of its frames.
class Attributes {
 public:
  explicit Attributes(const gdcm::DataSet& set);

  /// 0 unless it is an enhanced multi-frame file.
  std::size_t described_frames() const { return per_frame_ ? per_frame_->GetNumberOfItems() : 0; }
  void select_frame(std::size_t frame) { frame_ = frame; }

  bool has(const Attribute& attribute) const {
    return set_.FindDataElement(gdcm::Tag(attribute.tag));
  }
  /// Empty if it is missing, or is compressed pixels.
  std::string_view bytes(const Attribute& attribute) const;
  std::string text(const Attribute& attribute) const;

  /// Either `count` numbers or none.
  std::vector<double> numbers(const Attribute& attribute, std::size_t count) const;
  double number(const Attribute& attribute, double otherwise) const;

  /// A number that is stored as its bytes, if there is one at `index`.
  template <class T>
  std::optional<T> binary(const Attribute& attribute, std::size_t index = 0) const {
    const std::string_view all = bytes(attribute);
    if (all.size() % sizeof(T) != 0 || index >= all.size() / sizeof(T)) return std::nullopt;
    T value{};
    std::memcpy(&value, &all[index * sizeof(T)], sizeof(T));
    return value;
  }

  int word(const Attribute& attribute, int otherwise = 0) const {
    return binary<std::uint16_t>(attribute).value_or(otherwise);
  }

 private:
  const gdcm::DataSet& set_;
  Sequence shared_;
  Sequence per_frame_;
  std::size_t frame_ = 0;
  /// GDCM parses a sequence of unknown type anew for each look, and `bytes` points into the last.
  mutable Sequence group_;
};

}  // namespace volfilt::io::import
