#include "engine/input_check.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "volfilt/detail/text.h"

namespace volfilt::engine {
namespace {

/// A hundred times the level below which a deconvolution takes a blurred value for 0.
constexpr double kLeastPeak = 1e-3;

/// Whether its peak is so large or small that sums of its type overflow or vanish.
bool is_extreme(const ValueRange& range) {
  const double peak = std::max(-range.least, range.greatest);
  const auto is_within = [&](double low, double high) { return peak > low && peak <= high; };
  return is_within(1e37, std::numeric_limits<float>::max()) || is_within(1e-46, 1e-30) ||
         is_within(1e100, std::numeric_limits<double>::max()) || is_within(0, 1e-100);
}

double gain_of(const Convolve& blur) {
  return std::accumulate(blur.kernel.weights.begin(), blur.kernel.weights.end(), 0.0);
}

double gain_of(const Separable& blur) {
  double gain = 1;
  for (const Taps& taps : blur.taps) gain *= std::accumulate(taps.begin(), taps.end(), 0.0);
  return gain;
}

}  // namespace

InputCheck::Spread InputCheck::spread_by(const Operation& operation) {
  if (const auto* blur = std::get_if<MaskedBlur>(&operation)) {
    return blur->ignore_nan ? Spread::None : Spread::Neighbours;
  }
  if (const auto* warp = std::get_if<Warp>(&operation)) {
    return warp->interpolation == Warp::Interpolation::Nearest ? Spread::None : Spread::Neighbours;
  }
  // To the bilateral filter a NaN is unlike every value, so it has no weight.
  if (selects(operation) || std::holds_alternative<Bilateral>(operation)) return Spread::None;
  const auto [x, y, z] = reach_of(operation).whole;
  return x || y || z ? Spread::Volume : Spread::Neighbours;
}

const char* InputCheck::remedy(const std::string& step) const {
  if (step != "gaussian") return "a median before it removes isolated ones";
  if (spelling_ == Spelling::Python) {
    return spread_ == Spread::Volume ? "method=\"discrete\", ignore_nan=True treats it as missing"
                                     : "ignore_nan=True treats it as missing";
  }
  return spread_ == Spread::Volume ? "--method discrete --ignore-nan treats it as missing"
                                   : "gaussian --ignore-nan treats it as missing";
}

void InputCheck::follow_nan(const std::string& step, const Operation& operation) {
  thinned_ = thinned_ || (selects(operation) && spread_ == Spread::None);
  const Spread spread = spread_by(operation);
  if (on_infinity_.empty() &&
      (spread != Spread::None || std::holds_alternative<MaskedBlur>(operation))) {
    on_infinity_ = "it holds infinity, which " + step + " can spread, also as NaN";
  }
  if (spread <= spread_) return;
  const bool is_first = spread_ == Spread::None;
  spread_ = spread;
  on_nan_ = "it holds NaN, which " + step + " can spread " +
            (spread == Spread::Volume ? "over the whole volume" : "to its neighbours");
  if (thinned_) {
    on_nan_ += " if earlier steps leave any";
  } else if (is_first) {
    on_nan_ += std::string("; ") + remedy(step);
  }
}

void InputCheck::add(const std::string& step, const Operation& operation) {
  follow_nan(step, operation);
  if (const auto* deconvolve = std::get_if<Deconvolve>(&operation)) {
    deconvolution_gains_.push_back(
        std::visit([](const auto& blur) { return gain_of(blur); }, deconvolve->blur));
  }
  if (std::holds_alternative<Morphology>(operation) && !mixed_ && on_labels_.empty()) {
    on_labels_ = "its values look like several labels, which " + step +
                 " takes for grey values: where two meet, one eats the other. Filter each label as "
                 "a mask of its own";
  }
  mixed_ = mixed_ || !keeps_values(operation);
}

bool InputCheck::needs_range(VoxelType type) const {
  return (!is_integer(type) && !on_infinity_.empty()) || !deconvolution_gains_.empty();
}

std::vector<std::string> InputCheck::warnings(const RunReport& report) const {
  const ValueRange& range = report.input_range;
  const auto wipes_out = [&](double gain) { return range.greatest * gain < kLeastPeak; };
  const std::vector<double>& gains = deconvolution_gains_;
  std::vector<std::string> lines;
  if (!gains.empty() && range.least < 0) {
    lines.emplace_back("it holds negative values, for which deconvolve gives nonsense");
  } else if (range.greatest > 0 && std::any_of(gains.begin(), gains.end(), wipes_out)) {
    lines.emplace_back(
        "deconvolve takes blurred values below 1e-5 for 0; scale up the image or the kernel");
  }
  if (range.has_nan && !on_nan_.empty()) lines.push_back(on_nan_);
  if (range.has_infinity() && !on_infinity_.empty()) lines.push_back(on_infinity_);
  if (!on_infinity_.empty() && is_extreme(range)) {
    lines.push_back(detail::text(
        "its values, from ", range.least, " to ", range.greatest,
        ", are at the end of what their arithmetic holds; clip a fill value, or scale the image"));
  }
  if (report.input_holds_labels) lines.push_back(on_labels_);
  return lines;
}

}  // namespace volfilt::engine
