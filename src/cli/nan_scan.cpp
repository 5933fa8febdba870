#include "cli/nan_scan.h"

#include <cmath>

namespace volfilt::cli {
namespace {

using Spread = NanWarning::Spread;

Spread spread_by(const Operation& operation) {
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

const char* remedy(const std::string& step, Spread spread) {
  if (step != "gaussian") return "a median before it removes isolated ones";
  return spread == Spread::Volume ? "--method discrete --ignore-nan treats it as missing"
                                  : "gaussian --ignore-nan treats it as missing";
}

}  // namespace

void NanWarning::add(const std::string& step, const Operation& operation) {
  thinned_ = thinned_ || (selects(operation) && spread_ == Spread::None);
  const Spread spread = spread_by(operation);
  if (infinity_text_.empty() &&
      (spread != Spread::None || std::holds_alternative<MaskedBlur>(operation))) {
    infinity_text_ = "it holds infinity, which " + step + " can spread, also as NaN";
  }
  if (spread <= spread_) return;
  const bool is_first = spread_ == Spread::None;
  spread_ = spread;
  text_ = "it holds NaN, which " + step + " can spread " +
          (spread == Spread::Volume ? "over the whole volume" : "to its neighbours");
  if (thinned_) {
    text_ += " if earlier steps leave any";
  } else if (is_first) {
    text_ += std::string("; ") + remedy(step, spread);
  }
}

NotFinite find_not_finite(const ConstView& frame) {
  if (is_integer(frame.type)) return {};
  return visit_real_type(frame.type, [&](auto zero) {
    const auto* voxels = static_cast<const decltype(zero)*>(frame.data);
    const std::int64_t count = frame.box.voxels();
    // With no early exit, and ints for flags, this vectorises.
    int nan = 0;
    int infinity = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      nan |= std::isnan(voxels[i]);
      infinity |= std::isinf(voxels[i]);
    }
    return NotFinite{nan != 0, infinity != 0};
  });
}

}  // namespace volfilt::cli
