#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace volfilt::cli {

/// A picture that starts black. Positions count from the top left.
class Canvas {
 public:
  /// Red, green and blue.
  using Ink = std::array<std::uint8_t, 3>;
  static constexpr Ink kWhite = {255, 255, 255};
  static constexpr Ink kAmber = {255, 190, 60};
  static constexpr Ink kMagenta = {255, 0, 255};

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
