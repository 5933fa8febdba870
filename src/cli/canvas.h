#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace volfilt::cli {

/// A picture in greys and two colours, which starts black. Positions count from the top left.
class Canvas {
 public:
  /// An index into the palette. Those up to `kWhite` are greys.
  using Ink = std::uint8_t;
  static constexpr Ink kWhite = 253;
  static constexpr Ink kAmber = 254;
  static constexpr Ink kMagenta = 255;

  /// The pixels from one letter to the next, and in a letter's height.
  static constexpr int kLetterWidth = 12;
  static constexpr int kLetterHeight = 14;

  Canvas(int width, int height);

  /// Ignores a position outside the picture.
  void set(int x, int y, Ink ink);

  /// Writes in capitals. The font has letters, digits and `+-.`, and all else is a space.
  void write(int x, int y, std::string_view text, Ink ink);

  std::vector<std::uint8_t> to_png() const;

 private:
  int width_;
  int height_;
  std::vector<Ink> pixels_;
};

}  // namespace volfilt::cli
