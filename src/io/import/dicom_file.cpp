#include "io/import/dicom_file.h"

#include <gdcmImageReader.h>
#include <gdcmSequenceOfItems.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <type_traits>

#include "io/import/readers.h"
#include "io/strings.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::io::import {
namespace {

struct Attribute {
  std::uint32_t tag;
  const char* name;
  std::uint32_t group = 0;  ///< The functional group that holds it in an enhanced multi-frame file.
};

constexpr Attribute kImageType{0x0008'0008, "ImageType"};
constexpr Attribute kThickness{0x0018'0050, "SliceThickness", 0x0028'9110};
constexpr Attribute kImagerSpacing{0x0018'1164, "ImagerPixelSpacing"};
constexpr Attribute kSeries{0x0020'000e, "SeriesInstanceUID"};
constexpr Attribute kPosition{0x0020'0032, "ImagePositionPatient", 0x0020'9113};
constexpr Attribute kOrientation{0x0020'0037, "ImageOrientationPatient", 0x0020'9116};
constexpr Attribute kSamples{0x0028'0002, "SamplesPerPixel"};
constexpr Attribute kPhotometric{0x0028'0004, "PhotometricInterpretation"};
constexpr Attribute kFrames{0x0028'0008, "NumberOfFrames"};
constexpr Attribute kRows{0x0028'0010, "Rows"};
constexpr Attribute kColumns{0x0028'0011, "Columns"};
constexpr Attribute kSpacing{0x0028'0030, "PixelSpacing", 0x0028'9110};
constexpr Attribute kBits{0x0028'0100, "BitsAllocated"};
constexpr Attribute kBitsStored{0x0028'0101, "BitsStored"};
constexpr Attribute kHighBit{0x0028'0102, "HighBit"};
constexpr Attribute kSigned{0x0028'0103, "PixelRepresentation"};
constexpr Attribute kPadding{0x0028'0120, "PixelPaddingValue"};
constexpr Attribute kPaddingLimit{0x0028'0121, "PixelPaddingRangeLimit"};
constexpr Attribute kIntercept{0x0028'1052, "RescaleIntercept", 0x0028'9145};
constexpr Attribute kSlope{0x0028'1053, "RescaleSlope", 0x0028'9145};
constexpr Attribute kDoseScaling{0x3004'000e, "DoseGridScaling"};
constexpr std::uint32_t kModalityLut = 0x0028'3000;
constexpr std::uint32_t kSharedGroups = 0x5200'9229;
constexpr std::uint32_t kPerFrameGroups = 0x5200'9230;
constexpr std::uint32_t kPixelData = 0x7fe0'0010;

/// GDCM pads a cut-off value with zeros and carries on, so this notes when a read falls short.
class WatchedFile final : public std::filebuf {
 public:
  bool cut_off() const { return cut_off_; }

 protected:
  std::streamsize xsgetn(char* buffer, std::streamsize count) override {
    constexpr std::streamsize kTagBytes = 4;  // Looking for one more tag is how GDCM finds the end.
    const std::streamsize got = std::filebuf::xsgetn(buffer, count);
    cut_off_ = cut_off_ || (got < count && count > kTagBytes);
    return got;
  }

 private:
  bool cut_off_ = false;
};

/// The bytes that already count towards `RLIMIT_DATA`.
rlim_t data_bytes() {
  constexpr int kDataField = 6;
  std::ifstream statistics("/proc/self/statm");
  rlim_t pages = 0;
  for (int field = 0; field < kDataField; ++field) statistics >> pages;
  return pages * ::sysconf(_SC_PAGESIZE);
}

/// GDCM takes and clears as much memory as a damaged length asks for. While this lives, the process
/// can grow by no more than `bytes`.
class MemoryCap {
 public:
  explicit MemoryCap(rlim_t bytes) {
    ::getrlimit(RLIMIT_DATA, &before_);
    const rlimit cap{std::min(data_bytes() + bytes, before_.rlim_cur), before_.rlim_max};
    ::setrlimit(RLIMIT_DATA, &cap);
  }
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;
  ~MemoryCap() { ::setrlimit(RLIMIT_DATA, &before_); }

 private:
  rlimit before_{};
};

[[noreturn]] void fail_damaged() {
  throw Error("truncated or corrupt; copy or export it again");
}

void parse(const std::string& path, gdcm::Reader& reader) {
  constexpr rlim_t kSpareBytes = 256 << 20;
  constexpr rlim_t kBytesPerFileByte = 16;  // Small attributes take more memory than disk.
  announce(path);
  const MemoryCap cap(kSpareBytes + kBytesPerFileByte * FileSource(path).most_left());
  WatchedFile file;
  file.open(path, std::ios::in | std::ios::binary);
  std::istream stream(&file);
  reader.SetStream(stream);
  if (!reader.Read() || file.cut_off()) fail_damaged();
}

using Sequence = gdcm::SmartPointer<gdcm::SequenceOfItems>;

/// Null if it is missing or empty.
Sequence sequence_in(const gdcm::DataSet& set, std::uint32_t tag) {
  if (!set.FindDataElement(gdcm::Tag(tag))) return {};
  const Sequence sequence = set.GetDataElement(gdcm::Tag(tag)).GetValueAsSQ();
  return sequence && sequence->GetNumberOfItems() > 0 ? sequence : Sequence{};
}

std::string bytes_in(const gdcm::DataSet& set, std::uint32_t tag) {
  if (!set.FindDataElement(gdcm::Tag(tag))) return {};
  const gdcm::ByteValue* value = set.GetDataElement(gdcm::Tag(tag)).GetByteValue();
  return value != nullptr ? std::string(value->GetPointer(), value->GetLength()) : "";
}

/// A file's attributes as they apply to one of its frames.
class Attributes {
 public:
  explicit Attributes(const gdcm::DataSet& set)
      : set_(set),
        shared_(sequence_in(set, kSharedGroups)),
        per_frame_(sequence_in(set, kPerFrameGroups)) {}

  std::size_t described_frames() const { return per_frame_ ? per_frame_->GetNumberOfItems() : 1; }
  void select_frame(std::size_t frame) { frame_ = frame; }

  std::string text(const Attribute& attribute) const {
    std::string value = in_group(per_frame_, frame_, attribute);
    if (value.empty()) value = in_group(shared_, 0, attribute);
    if (value.empty()) value = bytes_in(set_, attribute.tag);
    std::replace(value.begin(), value.end(), '\0', ' ');
    std::replace(value.begin(), value.end(), '\\', ' ');
    return std::string(trimmed(value));
  }

  /// Either `count` numbers or none.
  std::vector<double> numbers(const Attribute& attribute, std::size_t count) const {
    const std::string value = text(attribute);
    std::vector<double> result;
    for (const std::string_view word : words_of(value)) {
      result.push_back(to_number<double>(word).value_or(NAN));
    }
    const auto finite = [](double number) { return std::isfinite(number); };
    if (result.empty() ||
        (result.size() == count && std::all_of(result.begin(), result.end(), finite)))
      return result;
    throw Error(std::string("corrupt: its ") + attribute.name + " is malformed");
  }

  double number(const Attribute& attribute, double otherwise) const {
    const std::vector<double> values = numbers(attribute, 1);
    return values.empty() ? otherwise : values[0];
  }

  bool has_word(const Attribute& attribute) const {
    return bytes_in(set_, attribute.tag).size() == sizeof(std::uint16_t);
  }

  int word(const Attribute& attribute, int otherwise = 0) const {
    std::uint16_t value = otherwise;
    if (has_word(attribute))
      std::memcpy(&value, bytes_in(set_, attribute.tag).data(), sizeof(value));
    return value;
  }

 private:
  static std::string in_group(const Sequence& groups, std::size_t item,
                              const Attribute& attribute) {
    if (!groups || attribute.group == 0) return {};
    const Sequence group =
        sequence_in(groups->GetItem(item + 1).GetNestedDataSet(), attribute.group);
    return group ? bytes_in(group->GetItem(1).GetNestedDataSet(), attribute.tag) : "";
  }

  const gdcm::DataSet& set_;
  Sequence shared_;
  Sequence per_frame_;
  std::size_t frame_ = 0;
};

VoxelType pixel_type(const Attributes& attributes) {
  if (attributes.word(kSamples, 1) != 1 || starts_with(attributes.text(kPhotometric), "PALETTE")) {
    throw Error("it is in colour, and volfilt filters scalar volumes");
  }
  const bool is_signed = attributes.word(kSigned) != 0;
  const int bits = attributes.word(kBits);
  if (bits == 8) return is_signed ? VoxelType::Int8 : VoxelType::UInt8;
  if (bits == 16) return is_signed ? VoxelType::Int16 : VoxelType::UInt16;
  if (bits == 32) return is_signed ? VoxelType::Int32 : VoxelType::UInt32;
  throw Error("unsupported voxel type: " + std::to_string(bits) + " bits");
}

/// Where a pixel's value lies among its allocated bits.
struct StoredBits {
  int count;
  int shift;
};

/// What cannot be true is ignored, as GDCM does.
StoredBits stored_bits(const Attributes& attributes) {
  const int allocated = attributes.word(kBits);
  const int count = attributes.word(kBitsStored);
  if (count < 1 || count > allocated) return {allocated, 0};
  const int high = attributes.word(kHighBit);
  return {count, high >= count && high < allocated ? high + 1 - count : 0};
}

/// Moves each value to the low bits, and fills the others with its sign. Plain pixels may hold
/// anything in those others. A JPEG stream of any kind holds only values, so one that uses them is
/// widened already.
template <class T>
void widen(T* pixels, std::size_t count, StoredBits bits, bool from_jpeg) {
  using Word = std::make_unsigned_t<T>;
  const int spare = 8 * static_cast<int>(sizeof(T)) - bits.count;
  if (spare == 0) return;
  const auto is_wide = [&](T pixel) { return static_cast<Word>(pixel) >> bits.count != 0; };
  if (from_jpeg && std::any_of(pixels, pixels + count, is_wide)) {
    if (bits.shift == 0) return;
    throw Error("unsupported: its HighBit leaves unclear which bits of its JPEG pixels count");
  }
  const int above = from_jpeg ? spare : spare - bits.shift;
  std::transform(pixels, pixels + count, pixels, [&](T pixel) {
    return static_cast<T>(static_cast<T>(static_cast<Word>(pixel) << above) >> spare);
  });
}

std::optional<Padding> padding_of(const Attributes& attributes) {
  if (!attributes.has_word(kPadding)) return std::nullopt;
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

std::vector<std::string> pixel_warnings(const Attributes& attributes) {
  std::vector<std::string> warnings;
  if (attributes.text(kPhotometric) == "MONOCHROME1") {
    warnings.emplace_back(
        "it is MONOCHROME1, which shows low values as white; the values are kept, so the output "
        "looks inverted");
  }
  if (const StoredBits bits = stored_bits(attributes); bits.shift > 0) {
    warnings.push_back(
        detail::text("its HighBit is ", attributes.word(kHighBit), " with ", bits.count,
                     " bits stored, which programs read in different ways; check the values"));
  }
  return warnings;
}

void read_plane(const Attributes& attributes, Slice& slice) {
  std::vector<double> spacing = attributes.numbers(kSpacing, 2);
  if (spacing.empty()) spacing = attributes.numbers(kImagerSpacing, 2);
  if (spacing.empty() || spacing[0] <= 0 || spacing[1] <= 0)
    throw Error("it gives no pixel spacing");
  const std::vector<double> at = attributes.numbers(kPosition, 3);
  std::vector<double> cosines = attributes.numbers(kOrientation, 6);
  if (!at.empty() && !cosines.empty()) slice.position = {at[0], at[1], at[2]};
  if (cosines.empty()) cosines = {1, 0, 0, 0, 1, 0};
  // PixelSpacing gives the distance between rows first.
  slice.steps = {scaled({cosines[0], cosines[1], cosines[2]}, spacing[1]),
                 scaled({cosines[3], cosines[4], cosines[5]}, spacing[0])};
  const double thickness = attributes.number(kThickness, 1);
  slice.thickness = thickness > 0 ? thickness : 1;

  const Attribute& factor = attributes.text(kDoseScaling).empty() ? kSlope : kDoseScaling;
  const double slope = attributes.number(factor, 1);
  if (slope == 0) slice.warnings.push_back(detail::text("its ", factor.name, " is 0; using 1"));
  slice.scaling = {slope != 0 ? slope : 1, attributes.number(kIntercept, 0)};
}

}  // namespace

std::vector<Slice> read_slices(const std::string& path) {
  gdcm::Reader reader;
  parse(path, reader);
  const gdcm::DataSet& set = reader.GetFile().GetDataSet();
  if (!set.FindDataElement(gdcm::Tag(kPixelData))) {
    // A slice that is cut off between two attributes must not pass for a report.
    gdcm::MediaStorage storage;
    storage.SetFromFile(reader.GetFile());
    if (set.IsEmpty() || gdcm::MediaStorage::IsImage(storage)) fail_damaged();
    return {};
  }

  Attributes attributes(set);
  if (is_mosaic(set, attributes)) {
    throw Error("it is a mosaic, with many slices tiled in one image; convert it with dcm2niix");
  }
  if (sequence_in(set, kModalityLut)) throw Error("unsupported: its values need a Modality LUT");
  Slice slice;
  slice.path = path;
  slice.series = attributes.text(kSeries);
  slice.columns = attributes.word(kColumns);
  slice.rows = attributes.word(kRows);
  slice.type = pixel_type(attributes);
  slice.padding = padding_of(attributes);
  slice.warnings = pixel_warnings(attributes);
  const std::size_t frames = attributes.described_frames();
  if (attributes.number(kFrames, 1) != static_cast<double>(frames)) {
    throw Error("unsupported: it has several frames, and no position for each");
  }
  const gdcm::ByteValue* plain = set.GetDataElement(gdcm::Tag(kPixelData)).GetByteValue();
  const std::size_t bytes = slice.columns * slice.rows * size_of(slice.type) * frames;
  if (plain != nullptr && plain->GetLength() < bytes) {
    throw Error("truncated: it holds fewer pixels than Rows and Columns call for");
  }
  if (plain != nullptr && plain->GetLength() > bytes + bytes % 2) {  // Values are padded to even.
    throw Error("corrupt: it holds more pixels than Rows and Columns call for");
  }

  std::vector<Slice> slices(frames, slice);
  for (std::size_t frame = 0; frame < frames; ++frame) {
    attributes.select_frame(frame);
    slices[frame].frame = static_cast<std::int64_t>(frame);
    read_plane(attributes, slices[frame]);
  }
  return slices;
}

std::vector<char> read_pixels(const std::string& path) {
  gdcm::ImageReader reader;
  parse(path, reader);
  const Attributes attributes(reader.GetFile().GetDataSet());
  const StoredBits bits = stored_bits(attributes);
  gdcm::Image& image = reader.GetImage();
  const gdcm::TransferSyntax& syntax = image.GetTransferSyntax();
  const bool from_jpeg = syntax.IsEncapsulated() && syntax != gdcm::TransferSyntax::RLELossless;
  if (!from_jpeg || bits.shift > 0) {
    // GDCM would keep the low bits, whatever HighBit says.
    image.GetPixelFormat().SetBitsStored(image.GetPixelFormat().GetBitsAllocated());
  }

  std::vector<char> pixels(image.GetBufferLength());
  if (!image.GetBuffer(pixels.data())) {
    throw Error("its pixels are corrupt, or compressed in a way that GDCM cannot decode");
  }
  visit_type(pixel_type(attributes), [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_integral_v<T>) {
      widen(reinterpret_cast<T*>(pixels.data()), pixels.size() / sizeof(T), bits, from_jpeg);
    }
  });
  return pixels;
}

}  // namespace volfilt::io::import
