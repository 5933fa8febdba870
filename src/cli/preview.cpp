#include "cli/preview.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <utility>

#include "cli/canvas.h"
#include "cpu/filters.h"
#include "io/volume_file.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

using Row = Preview::Row;

constexpr int kGap = 6;
constexpr int kLine = Canvas::kLetterHeight + 2 * kGap;  ///< A line of text, or a side's margin.
constexpr int kLeastWidth = 52 * Canvas::kLetterWidth;   ///< For the longest caption.

std::uint8_t level(double share) {
  return static_cast<std::uint8_t>(std::lround(std::clamp(share, 0.0, 1.0) * 255));
}

/// It depends only on the label, which so keeps its colour from row to row and from file to file.
Canvas::Ink label_ink(double label) {
  if (!std::isfinite(label)) return Canvas::kMagenta;
  if (label == 0) return {};
  // Irrational steps never repeat, and put near numbers far apart.
  const auto turn = [&](double step) { return label * step - std::floor(label * step); };
  const double hue = 6 * turn(0.6180339887498949);
  const double brightness = 1 - 0.4 * turn(0.4142135623730951);
  const double saturation = 0.9 - 0.4 * turn(0.7320508075688772);
  const auto channel = [&](double shift) {
    const double sector = std::fmod(hue + shift, 6);
    return level(brightness *
                 (1 - saturation * std::clamp(std::min(sector, 4 - sector), 0.0, 1.0)));
  };
  return {channel(5), channel(3), channel(1)};
}

/// The values that are drawn from black to white.
struct Window {
  double low = 0;
  double high = 0;

  Canvas::Ink ink(double value) const {
    if (!std::isfinite(value)) return Canvas::kMagenta;
    const double share = high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5;
    const std::uint8_t grey = level(share);
    return {grey, grey, grey};
  }

  /// Whether this also shows the values of `other` well.
  bool suits(const Window& other) const {
    const double span = high - low;
    return other.low >= low - span / 10 && other.high <= high + span / 10 &&
           other.high - other.low >= span / 2;
  }
};

/// Leaves out half a percent at each end, so that a few bright voxels do not darken the rest.
Window window_of(const Row& row) {
  std::vector<double> values;
  for (const std::vector<double>& picture : row.pictures) {
    std::copy_if(picture.begin(), picture.end(), std::back_inserter(values),
                 [](double value) { return std::isfinite(value); });
  }
  if (values.empty()) return {};
  const auto ranked = [&](std::size_t rank) {
    const auto place = values.begin() + static_cast<std::ptrdiff_t>(rank);
    std::nth_element(values.begin(), place, values.end());
    return *place;
  };
  const std::size_t last = values.size() - 1;
  const Window robust{ranked(last / 200), ranked(last - last / 200)};
  return robust.low < robust.high ? robust : Window{ranked(0), ranked(last)};
}

int row_height(const Row& row) {
  int tallest = 0;
  for (const Slice& slice : row.slices) tallest = std::max(tallest, slice.down.pixels);
  return kLine + std::max(tallest, kLine) + kGap;
}

/// The width of each column, which holds a slice of each row.
std::vector<int> column_widths(const Row& before, const Row& after) {
  std::vector<int> widths(std::max(before.slices.size(), after.slices.size()));
  for (const Row* row : {&before, &after}) {
    for (std::size_t i = 0; i < row->slices.size(); ++i) {
      widths[i] = std::max(widths[i], row->slices[i].across.pixels + 2 * kLine);
    }
  }
  return widths;
}

void draw_row(Canvas& canvas, int top, const std::vector<int>& columns, const char* title,
              const Row& row, const Window& window) {
  const int middle = top + (kLine + row_height(row) - kGap) / 2;
  bool all_finite = true;
  int column_left = 0;
  for (std::size_t i = 0; i < row.slices.size(); ++i) {
    const auto& [across, down] = row.slices[i];
    const int left = column_left + (columns[i] - across.pixels) / 2;
    auto value = row.pictures.at(i).begin();
    for (int y = 0; y < down.pixels; ++y) {
      for (int x = 0; x < across.pixels; ++x, ++value) {
        canvas.set(left + x, middle - down.pixels / 2 + y,
                   row.holds_labels ? label_ink(*value) : window.ink(*value));
        all_finite &= std::isfinite(*value);
      }
    }
    const int mark_top = middle - Canvas::kLetterHeight / 2;
    canvas.write(left - Canvas::kLetterWidth - 2, mark_top, across.start, Canvas::kAmber);
    canvas.write(left + across.pixels + 4, mark_top, across.end, Canvas::kAmber);
    column_left += columns[i];
  }

  const std::string caption = row.holds_labels
                                  ? detail::text(title, "  labels  ")
                                  : detail::text(title, "  ", std::setprecision(4), window.low + 0,
                                                 " to ", window.high + 0, "  ");
  canvas.write(kLine, top + kGap, caption, Canvas::kWhite);
  if (!all_finite) {
    canvas.write(kLine + static_cast<int>(caption.size()) * Canvas::kLetterWidth, top + kGap,
                 "NaN or inf", Canvas::kMagenta);
  }
}

}  // namespace

Preview::Preview(std::string path, const io::VolumeInfo& before, const io::VolumeInfo& after)
    : path_(std::move(path)),
      file_(io::naming_file(path_, [&] { return io::OutputFile(path_); })),
      oriented_(before.oriented && after.oriented) {
  const double field_of_view = std::max(longest_side(before), longest_side(after));
  before_.slices = standard_slices(before, field_of_view);
  after_.slices = standard_slices(after, field_of_view);
  before_.holds_labels = before.holds_labels;
  after_.holds_labels = after.holds_labels;
}

void Preview::Row::sample(const ConstView& frame) {
  holds_labels = holds_labels || cpu::looks_like_labels({frame});
  pictures.clear();
  for (const Slice& slice : slices) pictures.push_back(slice.sample(frame, holds_labels));
}

void Preview::commit() {
  const std::vector<int> columns = column_widths(before_, after_);
  const int width = std::accumulate(columns.begin(), columns.end(), 0);
  const int height = row_height(before_) + row_height(after_);
  Canvas canvas(std::max(width, kLeastWidth), height + (oriented_ ? 0 : kLine));

  const Window before = window_of(before_);
  const Window after = window_of(after_);
  draw_row(canvas, 0, columns, "before", before_, before);
  draw_row(canvas, row_height(before_), columns, "after", after_,
           !before_.holds_labels && before.suits(after) ? before : after);
  if (!oriented_) {
    canvas.write(kLine, height + kGap, "No orientation stored. Left and right unknown.",
                 Canvas::kAmber);
  }

  io::naming_file(path_, [&] {
    const std::vector<std::uint8_t> png = canvas.to_png();
    file_.write(png.data(), static_cast<std::int64_t>(png.size()));
    io::OutputFile::commit({&file_});
  });
}

}  // namespace volfilt::cli
