#include "io/import/pixels.h"

#include <gdcmMediaStorage.h>
#include <gdcmPixmapReader.h>

#include <algorithm>
#include <type_traits>

#include "io/import/pixel_format.h"

namespace volfilt::io::import {
namespace {

/// Moves each value to the low bits, and fills the others with its sign. Plain pixels may hold
/// anything in those others. A JPEG stream of any kind holds only values, so one that uses them is
/// widened already.
template <class T>
void widen(T* pixels, std::size_t count, const PixelFormat& bits, bool from_jpeg) {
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

/// Floats and single bits are never compressed, and GDCM decodes neither.
std::vector<char> plain_pixels(const std::string& path) {
  gdcm::Reader reader;
  parse(path, reader);
  const Attributes attributes(reader.GetFile().GetDataSet());
  const std::string_view bytes = attributes.bytes(*PixelFormat(attributes).data);
  return {bytes.begin(), bytes.end()};
}

/// GDCM finds no image in a file whose class it does not know, such as a parametric map.
class AnyClassReader final : public gdcm::PixmapReader {
 public:
  bool Read() override {
    using Storage = gdcm::MediaStorage;
    if (PixmapReader::Read()) return true;
    const Attributes attributes(GetFile().GetDataSet());
    return attributes.has(kPixelData) &&
           Storage::GetMSType(attributes.text(kClass).c_str()) == Storage::MS_END &&
           ReadImage(Storage::SecondaryCaptureImageStorage);
  }
};

std::vector<char> decoded_pixels(const std::string& path) {
  AnyClassReader reader;
  const Syntax own = parse(path, reader);
  const PixelFormat format(Attributes(reader.GetFile().GetDataSet()));
  gdcm::Pixmap& image = reader.GetPixmap();
  const gdcm::TransferSyntax& syntax = image.GetTransferSyntax();
  const bool from_jpeg = syntax.IsEncapsulated() && syntax != gdcm::TransferSyntax::RLELossless;
  if (!from_jpeg || format.shift > 0) {
    // GDCM would keep the low bits, whatever HighBit says.
    image.GetPixelFormat().SetBitsStored(image.GetPixelFormat().GetBitsAllocated());
  }

  std::vector<char> pixels(image.GetBufferLength());
  if (!image.GetBuffer(pixels.data())) {
    throw Error(
        own.is_htj2k
            ? "its pixels are HTJ2K, which needs GDCM with OpenJPEG 2.5 or later; if this build "
              "has that, they are corrupt"
            : std::string("its pixels are corrupt: they do not decode as transfer syntax ") +
                  syntax.GetString());
  }
  // GDCM gives the pixels as wide as their stream has them, which may be less than the header says.
  if (image.GetPixelFormat().GetBitsAllocated() == 8 && format.allocated == 16) {
    std::vector<char> wide(2 * pixels.size());
    const bool is_signed =
        format.type == VoxelType::Int16 && image.GetPixelFormat().GetPixelRepresentation() != 0;
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      wide[2 * i] = pixels[i];
      wide[2 * i + 1] = static_cast<char>(is_signed && (pixels[i] & 0x80) != 0 ? -1 : 0);
    }
    pixels = std::move(wide);
  }
  visit_type(format.type, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_integral_v<T>)
      widen(reinterpret_cast<T*>(pixels.data()), pixels.size() / sizeof(T), format, from_jpeg);
  });
  return pixels;
}

}  // namespace

PixelFormat::PixelFormat(const Attributes& attributes)
    : data(attributes.has(kFloatPixels)    ? &kFloatPixels
           : attributes.has(kDoublePixels) ? &kDoublePixels
                                           : &kPixelData),
      allocated(data == &kFloatPixels    ? 32
                : data == &kDoublePixels ? 64
                                         : attributes.word(kBits)),
      count(allocated) {
  // A segmentation's palette only gives the colours in which to show its labels.
  const bool has_palette = starts_with(attributes.text(kPhotometric), "PALETTE") &&
                           !starts_with(attributes.text(kClass), kSegmentationClasses);
  if (attributes.word(kSamples, 1) != 1 || has_palette)
    throw Error("it is in colour, and volfilt filters scalar volumes");
  if (data != &kPixelData) {
    type = allocated == 32 ? VoxelType::Float32 : VoxelType::Float64;
    return;
  }
  const bool is_signed = attributes.word(kSigned) != 0;
  if (allocated == 8) {
    type = is_signed ? VoxelType::Int8 : VoxelType::UInt8;
  } else if (allocated == 16) {
    type = is_signed ? VoxelType::Int16 : VoxelType::UInt16;
  } else if (allocated == 32) {
    type = is_signed ? VoxelType::Int32 : VoxelType::UInt32;
  } else if (allocated != 1) {
    throw Error("unsupported voxel type: " + std::to_string(allocated) + " bits");
  }

  // What cannot be true is ignored, as GDCM does.
  const int stored = attributes.word(kBitsStored);
  if (stored < 1 || stored > allocated) return;
  count = stored;
  const int high = attributes.word(kHighBit);
  if (high >= count && high < allocated) shift = high + 1 - count;
}

const char* PixelReader::pixels_of(const Slice& slice) {
  if (slice.path != path_) {
    decoded_ = std::vector<char>();  // So that two files are never held at once.
    decoded_ = naming_slice(
        slice.path, slice.is_binary || !is_integer(slice.type) ? plain_pixels : decoded_pixels);
    path_ = slice.path;
  }
  const std::int64_t count = slice.columns * slice.rows;
  const std::int64_t bits = count * (slice.is_binary ? 1 : 8 * size_of(slice.type));
  if (8 * static_cast<std::int64_t>(decoded_.size()) < (slice.frame + 1) * bits)
    throw Error(name_of(slice.path) + ": corrupt: its pixels do not match its header");
  if (!slice.is_binary) return decoded_.data() + slice.frame * bits / 8;

  // A frame starts at the bit after the last, in the middle of a byte too.
  unpacked_.resize(count);
  for (std::int64_t i = 0, bit = slice.frame * bits; i < count; ++i, ++bit)
    unpacked_[i] = static_cast<char>(decoded_[bit / 8] >> bit % 8 & 1);
  return unpacked_.data();
}

}  // namespace volfilt::io::import
