#include "engine/input_check.h"

#include <algorithm>
#include <limits>

#include "volfilt/detail/text.h"

namespace volfilt::engine {
namespace {

using detail::Nan;
using detail::text;
using detail::Values;

/// Whether its peak is so large or small that sums of its type overflow or vanish.
bool is_extreme(const ValueRange& range) {
  const double peak = std::max(-range.least, range.greatest);
  const auto is_within = [&](double low, double high) { return peak > low && peak <= high; };
  return is_within(1e37, std::numeric_limits<float>::max()) || is_within(1e-46, 1e-30) ||
         is_within(1e100, std::numeric_limits<double>::max()) || is_within(0, 1e-100);
}

const char* remedy(const std::string& step, Nan spread) {
  if (step != "gaussian") return "a median before it removes isolated ones";
  return spread == Nan::SpreadsEverywhere
             ? "`method=discrete` with `ignore-nan=True` treats it as missing"
             : "`ignore-nan=True` treats it as missing";
}

}  // namespace

void InputCheck::follow_nan(const std::string& step, Nan nan) {
  thinned_ = thinned_ || (nan == Nan::Thins && on_nan_.empty());
  if (nan >= Nan::Ignored && on_infinity_.empty() && !has_new_range_) {
    on_infinity_ = "it holds infinity, which " + step + " can spread, also as NaN";
  }
  if (nan < Nan::SpreadsNearby || nan <= spread_) return;
  const bool is_first = on_nan_.empty();
  spread_ = nan;
  on_nan_ = "it holds NaN, which " + step + " can spread " +
            (nan == Nan::SpreadsEverywhere ? "over the whole volume" : "to its neighbours");
  if (thinned_) {
    on_nan_ += " if earlier steps leave any";
  } else if (is_first) {
    on_nan_ += text("; ", remedy(step, nan));
  }
}

void InputCheck::add(const std::string& step, const detail::Traits& traits) {
  using Kind = detail::Expects::Kind;
  if (is_mask_ || traits.values == Values::Measures) return;
  follow_nan(step, traits.nan);
  if (traits.expects.kind == Kind::Counts && !has_new_range_) {
    counting_step_ = step;
    least_peak_ = std::max(least_peak_, traits.expects.least_peak);
  }
  if (traits.expects.kind == Kind::GreyValues && !has_new_values_ && on_labels_.empty()) {
    on_labels_ = "its values look like several labels, which " + step +
                 " takes for grey values: where two meet, one eats the other. margin grows or "
                 "shrinks each label by itself";
  }
  if (traits.expects.kind == Kind::Intensities && on_labels_.empty() &&
      (!has_new_values_ || step == first_to_mix_)) {
    on_labels_ = "its values look like several labels, which " + step +
                 " mixes into others; `interpolation=label` keeps them";
  }
  const Values values = traits.values;
  if (!has_new_values_) first_to_mix_ = step;
  has_new_values_ = has_new_values_ || (values != Values::Keeps && values != Values::Limits);
  has_new_range_ = has_new_range_ || values == Values::Limits || values == Values::Maps;
  is_mask_ = values == Values::MakesMask;
}

bool InputCheck::needs_range(VoxelType type) const {
  return (!is_integer(type) && !(on_nan_.empty() && on_infinity_.empty())) ||
         !counting_step_.empty();
}

std::vector<std::string> InputCheck::warnings(const RunReport& report) const {
  const ValueRange& range = report.input_range;
  std::vector<std::string> lines;
  if (!counting_step_.empty() && range.least < 0) {
    lines.push_back("it holds negative values, for which " + counting_step_ + " gives nonsense");
  } else if (range.greatest > 0 && range.greatest < least_peak_) {
    lines.push_back(counting_step_ +
                    " takes blurred values below 1e-5 for 0; scale up the image or the kernel");
  }
  if (range.has_nan && !on_nan_.empty()) lines.push_back(on_nan_);
  if (range.has_infinity() && !on_infinity_.empty()) lines.push_back(on_infinity_);
  if (!on_infinity_.empty() && is_extreme(range)) {
    lines.push_back(text(
        "its values, from ", range.least, " to ", range.greatest,
        ", are at the end of what their arithmetic holds; clip a fill value, or scale the image"));
  }
  if (report.input_holds_labels && minds_labels()) lines.push_back(on_labels_);
  return lines;
}

}  // namespace volfilt::engine
