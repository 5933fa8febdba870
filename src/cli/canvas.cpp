#include "cli/canvas.h"

#include <png.h>

#include <array>
#include <cctype>
#include <string>

#include "volfilt/error.h"

namespace volfilt::cli {
namespace {

constexpr int kZoom = 2;  ///< Pixels across one dot of the font.
constexpr std::size_t kGlyphWidth = Canvas::kLetterWidth / kZoom;
constexpr std::size_t kGlyphsPerSheet = 13;
constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.";
constexpr std::array<std::string_view, 3> kSheets = {
    " ###  ####   #### ####  ##### #####  #### #   #  ###      # #   # #     #   # "
    "#   # #   # #     #   # #     #     #     #   #   #       # #  #  #     ## ## "
    "#   # #   # #     #   # #     #     #     #   #   #       # # #   #     # # # "
    "##### ####  #     #   # ####  ####  #  ## #####   #       # ##    #     #   # "
    "#   # #   # #     #   # #     #     #   # #   #   #       # # #   #     #   # "
    "#   # #   # #     #   # #     #     #   # #   #   #   #   # #  #  #     #   # "
    "#   # ####   #### ####  ##### #      ###  #   #  ###   ###  #   # ##### #   # ",

    "#   #  ###  ####   ###  ####   #### ##### #   # #   # #   # #   # #   # ##### "
    "##  # #   # #   # #   # #   # #       #   #   # #   # #   # #   # #   #     # "
    "##  # #   # #   # #   # #   # #       #   #   # #   # #   #  # #   # #     #  "
    "# # # #   # ####  #   # ####   ###    #   #   #  # #  #   #   #     #     #   "
    "#  ## #   # #     # # # #  #      #   #   #   #  # #  # # #  # #    #    #    "
    "#  ## #   # #     #  #  #   #     #   #   #   #   #   ## ## #   #   #   #     "
    "#   #  ###  #      ## # #   # ####    #    ###    #   #   # #   #   #   ##### ",

    " ###    #    ###  ####  #  #  #####  ###  #####  ###   ###                    "
    "#   #  ##   #   #     # #  #  #     #         # #   # #   #   #               "
    "#   #   #       #     # #  #  ####  #        #  #   # #   #   #               "
    "# # #   #     ##   ###  #####     # ####     #   ###   #### #####  ###        "
    "#   #   #    #        #    #      # #   #   #   #   #     #   #               "
    "#   #   #   #         #    #      # #   #   #   #   #     #   #               "
    " ###   ###  ##### ####     #  ####   ###    #    ###   ###                #   ",
};

bool has_dot(std::size_t glyph, std::size_t column, std::size_t row) {
  const std::size_t cell = row * kGlyphsPerSheet + glyph % kGlyphsPerSheet;
  return kSheets[glyph / kGlyphsPerSheet][cell * kGlyphWidth + column] == '#';
}

}  // namespace

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height) {}

void Canvas::set(int x, int y, Ink ink) {
  if (x >= 0 && x < width_ && y >= 0 && y < height_) pixels_[y * width_ + x] = ink;
}

void Canvas::write(int x, int y, std::string_view text, Ink ink) {
  for (const unsigned char letter : text) {
    const std::size_t glyph = kAlphabet.find(static_cast<char>(std::toupper(letter)));
    for (int row = 0; row < kLetterHeight && glyph != std::string_view::npos; ++row) {
      for (int column = 0; column < kLetterWidth; ++column) {
        if (has_dot(glyph, column / kZoom, row / kZoom)) set(x + column, y + row, ink);
      }
    }
    x += kLetterWidth;
  }
}

std::vector<std::uint8_t> Canvas::to_png() const {
  png_image image = {};
  image.version = PNG_IMAGE_VERSION;
  image.width = width_;
  image.height = height_;
  image.format = PNG_FORMAT_RGB;

  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::uint8_t> png(size);
  if (!png_image_write_to_memory(&image, png.data(), &size, 0, pixels_.data(), 0, nullptr)) {
    throw Error(std::string("libpng: ") + image.message);
  }
  png.resize(size);
  return png;
}

}  // namespace volfilt::cli
