#pragma once

#include <map>

#include "io/files.h"

// Small DICOM files for tests.
namespace volfilt::test {

/// By tag. They are written in implicit little-endian form.
using Attributes = std::map<std::uint32_t, std::string>;

inline constexpr std::uint32_t kPosition = 0x0020'0032;
inline constexpr std::uint32_t kPixels = 0x7fe0'0010;

inline std::string word(double value) {
  return bytes_of<std::uint16_t>({value});
}

inline std::string encoded(const Attributes& attributes) {
  std::string bytes;
  for (auto [tag, value] : attributes) {
    value.resize(value.size() + value.size() % 2);
    bytes += word(tag >> 16) + word(tag & 0xffff);
    bytes += bytes_of<std::uint32_t>({static_cast<double>(value.size())}) + value;
  }
  return bytes;
}

inline std::string item(const Attributes& attributes) {
  return encoded({{0xfffe'e000, encoded(attributes)}});
}

inline std::string dicom(const Attributes& attributes) {
  const std::string syntax = word(2) + word(0x10) + "UI" + word(18) + "1.2.840.10008.1.2\0"s;
  return std::string(128, '\0') + "DICM" + syntax + encoded(attributes);
}

class Dicom : public Files {
 protected:
  /// Slice `k` of the sample volume, placed as `kTurned` but upwards. Later ones repeat its values.
  static Attributes slice(int k, Attributes changes = {}) {
    changes.insert(
        {{0x0008'0016, "1.2.840.10008.5.1.4.1.1.2"},
         {0x0010'0010, "Secret^Name"},
         {0x0020'000e, "1.2.3"},
         {kPosition, R"(-10\-20\)" + std::to_string(30 + 4 * k)},
         {0x0020'0037, R"(0\-1\0\1\0\0)"},
         {0x0028'0002, word(1)},
         {0x0028'0004, "MONOCHROME2 "},
         {0x0028'0010, word(3)},
         {0x0028'0011, word(4)},
         {0x0028'0030, R"(3\2)"},
         {0x0028'0100, word(16)},
         {0x0028'0101, word(16)},
         {0x0028'0102, word(15)},
         {0x0028'0103, word(1)},
         {kPixels, bytes_of<std::int16_t>(sample_values()).substr(k % 2 == 0 ? 0 : 24, 24)}});
    return changes;
  }

  /// The names sort against the slices' order.
  Loaded series(const std::string& second) {
    folder.write("ct/b", dicom(slice(0)));
    folder.write("ct/a", second);
    return load(folder.path("ct"));
  }

  void expect_no_series(const std::string& second, const std::string& cause) {
    expect_error([&] { series(second); }, "ct", cause);
  }

  const Numbers kPlace = {0, -3, 0, 10, 2, 0, 0, 20, 0, 0, 4, 30};
};

}  // namespace volfilt::test
