#pragma once

#include <algorithm>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/radiomics.h"
#include "volfilt/detail/wavelets.h"

namespace volfilt::steps {

struct Wavelet {
  static constexpr const char* kName = "wavelet";

  std::string family = {};
  std::optional<std::string> band = {};
  std::int64_t level = 1;
  std::optional<Pool> pool = {};
  std::optional<Index3> riesz = {};
  Boundary boundary = Boundary::Clamp;
  std::vector<SideOutput> other_parts = {};  ///< For all of `parts()` but the first.

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Give a band of an undecimated wavelet transform",
        "It follows the IBSI. With several bands it is the last step, and gives a result for each.",
        {parameter("family", &Wavelet::family, kinds::word("NAME"),
                   std::string("One of ") + kFamilies)
             .required(),
         parameter("band", &Wavelet::band, kinds::band(),
                   "L for low or H for high along each axis, as in LHL, or two letters for slices. "
                   "A gives both, and all is AAA. Simoncelli's wavelet has only one band")
             .positional(),
         parameter("level", &Wavelet::level, kinds::count(), "Each level halves the frequencies"),
         parameter("pool", &Wavelet::pool, pool_kind(),
                   "Combine the responses to the filter's right-angle rotations"),
         parameter("riesz", &Wavelet::riesz, kinds::indices(0),
                   "Then take the Riesz transform of these orders"),
         boundary_parameter(&Wavelet::boundary)},
        {"ct.nii.gz -o LHL.nii.gz wavelet --family db2 --band LHL",
         "ct.nii.gz -o coif1_{part}.nii.gz wavelet --family coif1 --band all --boundary wrap",
         "ct.nii.gz -o even.nii.gz wavelet --family haar --band HHH --level 2 --pool max",
         "ct.nii.gz -o band.nii.gz wavelet --family simoncelli --riesz 0,2,0"}};
  }

  /// The names of its results, if it has several.
  std::vector<std::string> parts() const {
    std::vector<std::string> names = {letters()};
    for (std::size_t i = names[0].size(); i-- > 0;) {
      if (names[0][i] != 'A') continue;
      for (std::size_t n = 0, count = names.size(); n < count; ++n) {
        names.push_back(names[n]);
        names[n][i] = 'L';
        names.back()[i] = 'H';
      }
    }
    return names.size() > 1 ? names : std::vector<std::string>{};
  }

  void check() const {
    using detail::WrongOptions;
    detail::check_count(level, 1, "`level`");
    if (family == "simoncelli") {
      if (band || pool)
        throw WrongOptions(
            "simoncelli has one band and no direction, so it takes neither `band` nor `pool`");
      return;
    }
    low_pass();
    if (!band) throw WrongOptions("give a `band`, such as LHL, or all");
    const std::string given = letters();
    if (given.empty() || given.size() > 3 || given.find_first_not_of("LHA") != std::string::npos)
      throw InvalidArgument("'" + *band + "' is no band; give L, H or A for each axis, or all");
    if (!parts().empty() && (pool || has_riesz()))
      throw WrongOptions("`pool` and `riesz` take one `band` at a time");
    if (pool && has_riesz()) throw WrongOptions("give `pool` or `riesz`, not both");
  }

  void add_to(detail::Draft& draft) const {
    using namespace detail;
    check_level(draft.image());
    Spectral spectral{0, riesz.value_or(Index3{})};
    if (family == "simoncelli") {
      spectral.top = std::ldexp(M_PI, static_cast<int>(1 - level));
      return add_in_frequency(spectral, boundary, std::int64_t{2} << level, draft);
    }

    const std::size_t axes = letters().size();
    std::vector<ListedTaps> cascade;
    for (int i = 1; i < level; ++i) cascade.push_back(taps_at(i, std::string(axes, 'L')));
    const auto add_cascade = [&] {
      for (const ListedTaps& taps : cascade)
        draft.add(AnyOperation(on_listed_axes(taps, boundary, draft)));
    };
    if (!parts().empty()) {
      add_cascade();
      return draft.add(all_parts(draft));
    }
    cascade.push_back(taps_at(level, letters()));
    if (pool) return draft.add(over_rotations(cascade, pool, boundary, draft));
    if (!has_riesz()) return add_cascade();
    for (std::size_t i = axes; i < 3; ++i) spectral.along[draft.image().listed_axes[i]] = false;
    add_in_frequency(spectral, boundary, static_cast<std::int64_t>(cascade.back()[0].size()), draft,
                     add_cascade);
  }

 private:
  static constexpr const char* kFamilies =
      "haar, db1 to db20, sym2 to sym20, coif1 to coif5 or simoncelli";

  std::string letters() const { return band == "all" ? "AAA" : band.value_or(""); }
  bool has_riesz() const { return riesz && *riesz != Index3{}; }

  const Taps& low_pass() const {
    const auto found = detail::low_passes().find(family == "haar" ? "db1" : family);
    if (found != detail::low_passes().end()) return found->second;
    throw InvalidArgument("unknown family '" + family + "'; use " + kFamilies);
  }

  /// Each tap is followed by its zeros, and one more makes the length odd.
  detail::ListedTaps taps_at(std::int64_t its_level, const std::string& its_band) const {
    const Taps& low = low_pass();
    const std::size_t apart = std::size_t{1} << (its_level - 1);
    detail::ListedTaps all(its_band.size(), Taps(low.size() * apart + 1));
    for (std::size_t axis = 0; axis < all.size(); ++axis) {
      for (std::size_t i = 0; i < low.size(); ++i) {
        const double high = (i % 2 == 0 ? -1 : 1) * low[low.size() - 1 - i];
        all[axis][i * apart] = its_band[axis] == 'L' ? low[i] : high;
      }
    }
    return all;
  }

  detail::SideBySide all_parts(detail::Draft& draft) const {
    const auto along_all = [&](char letter) {
      return on_listed_axes(taps_at(level, std::string(letters().size(), letter)), boundary, draft);
    };
    detail::SideBySide bands{{along_all('L'), along_all('H').taps}, {}, other_parts};
    for (const std::string& part : parts()) {
      int& number = bands.products.emplace_back();
      for (std::size_t i = 0; i < part.size(); ++i)
        number |= part[i] == 'H' ? 1 << draft.image().listed_axes[i] : 0;
    }
    return bands;
  }

  /// A level's taps, or the period at the middle of Simoncelli's band, must fit every axis.
  void check_level(const Description& image) const {
    const bool is_separable = family != "simoncelli";
    std::int64_t shortest = 0;
    for (std::size_t i = 0; i < (is_separable ? letters().size() : 3); ++i) {
      const std::int64_t size = image.size[image.listed_axes[i]];
      if (size > 1 && (shortest == 0 || size < shortest)) shortest = size;
    }
    const std::int64_t first_span =
        is_separable ? static_cast<std::int64_t>(low_pass().size()) - 1 : 4;
    std::int64_t deepest = 1;
    while ((first_span << deepest) + (is_separable ? 1 : 0) <= shortest) ++deepest;
    if (level <= deepest) return;
    throw InvalidArgument(detail::text(
        "`level` ", level, " of ", family, " is too deep for an axis of ",
        std::max<std::int64_t>(shortest, 1), " voxels; use ", deepest > 1 ? "1 to " : "", deepest));
  }
};

}  // namespace volfilt::steps
