#include "support/map_cases.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "support/layouts.h"

namespace volfilt::test {
namespace {

using Values = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Expected {
  double value;
  double bound = 0;
};

struct Sample {
  Values operands;
  Expected expected;
};

struct Case {
  std::string name;
  detail::Formula formula;
  std::vector<Sample> samples;
};

using Cases = std::vector<Case>;

/// `value`, to within a few roundings of numbers as large as `scale`.
template <class T>
Expected about(double value, double scale) {
  using Limits = std::numeric_limits<T>;
  return {value, 4 * Limits::epsilon() * std::abs(scale) + Limits::denorm_min()};
}

/// Every combination of the common edges and `more`, and then noise.
template <class T, class Formula>
Case make_case(const std::string& name, const Formula& formula, const std::vector<T>& more,
               const std::function<Expected(const Values&)>& expect) {
  Values edges = {kNan, kInfinity, -kInfinity, 0.0,
                  -0.0, 1,         -2.5,       std::numeric_limits<T>::denorm_min()};
  edges.insert(edges.end(), more.begin(), more.end());
  std::size_t combinations = 1;
  for (int i = 0; i < Formula::kOperands; ++i) combinations *= edges.size();

  std::mt19937 random(1);
  std::uniform_real_distribution<T> noise(-10, 10);
  Case result{name, formula, {}};
  for (std::size_t i = 0; i < combinations + 199; ++i) {
    Values operands(Formula::kOperands);
    std::size_t digits = i;
    for (double& operand : operands) {
      operand = i < combinations ? edges[digits % edges.size()] : noise(random);
      digits /= edges.size();
    }
    result.samples.push_back({operands, expect(operands)});
  }
  return result;
}

template <class T>
std::vector<T> with_neighbours(T value) {
  return {std::nextafter(value, T{0}), value, std::nextafter(value, 2 * value)};
}

constexpr std::array<detail::Presence, 4> kPresences = {
    {{false, false}, {true, false}, {false, true}, {true, true}}};

std::string text(detail::Presence presence) {
  return std::string(presence.has_mask ? " with a mask" : "") +
         (presence.ignore_nan ? " ignoring NaN" : "");
}

bool is_masked_out(detail::Presence presence, double mask) {
  return presence.has_mask && (mask == 0 || std::isnan(mask));
}

// Each formula needs an overload of `cases`, whose argument only selects it.

template <class T>
Cases cases(detail::KeepPresent /*kind*/) {
  Cases result;
  for (const detail::Presence presence : kPresences) {
    for (const bool as_weight : {false, true}) {
      const auto expect = [&](const Values& in) -> Expected {
        if (is_masked_out(presence, in[1]) || (presence.ignore_nan && std::isnan(in[0])))
          return {0};
        return {as_weight ? 1 : in[0]};
      };
      result.push_back(
          make_case<T>("KeepPresent" + text(presence) + (as_weight ? " as a weight" : ""),
                       detail::KeepPresent{presence, as_weight}, {}, expect));
    }
  }
  return result;
}

template <class T>
Cases cases(detail::DivideByWeight /*kind*/) {
  Cases result;
  for (const detail::Presence presence : kPresences) {
    const auto expect = [&](const Values& in) -> Expected {
      if (is_masked_out(presence, in[1])) return {0};
      if (presence.ignore_nan && std::isnan(in[0])) return {kNan};
      return {in[2] / in[3]};
    };
    result.push_back(make_case<T>("DivideByWeight" + text(presence),
                                  detail::DivideByWeight{presence}, {}, expect));
  }
  return result;
}

template <class T>
Cases cases(detail::Length formula) {
  using Limits = std::numeric_limits<T>;
  // Squares that leave the range, and the sizes at which the formula starts to scale.
  const T large = std::ldexp(T{1}, sizeof(T) == 4 ? 50 : 450);
  const std::vector<T> more = {Limits::max() / 2,
                               -2 * std::sqrt(Limits::max()),
                               std::sqrt(Limits::min()) / 3,
                               Limits::min(),
                               large,
                               1 / large};
  return {make_case<T>("Length", formula, more, [](const Values& in) -> Expected {
    // `hypot` lets an infinity hide a NaN.
    if (std::isnan(in[0]) || std::isnan(in[1]) || std::isnan(in[2])) return {kNan};
    const double length = std::hypot(std::hypot(in[0], in[1]), in[2]);
    return about<T>(length, length);
  })};
}

template <class T>
Cases cases(detail::Sum formula) {
  return {make_case<T>("Sum", formula, {}, [](const Values& in) {
    return about<T>(in[0] + in[1] + in[2], std::abs(in[0]) + std::abs(in[1]) + std::abs(in[2]));
  })};
}

template <class T>
Cases cases(detail::Sharpen /*kind*/) {
  Cases result;
  for (const detail::Sharpen formula : {detail::Sharpen{0.7, 0}, {1.5, 2.5}, {-0.3, 2.5}}) {
    const auto expect = [&](const Values& in) -> Expected {
      const double difference = in[0] - in[1];
      if (std::abs(difference) <= formula.threshold) return {in[0]};
      const double excess = difference - std::copysign(formula.threshold, difference);
      return about<T>(in[0] + formula.amount * excess,
                      std::abs(in[0]) + std::abs(formula.amount * difference));
    };
    result.push_back(make_case<T>("Sharpen by " + std::to_string(formula.amount), formula,
                                  with_neighbours<T>(2.5), expect));
  }
  return result;
}

template <class T>
Cases cases(detail::RatioToBlur formula) {
  constexpr auto kLeast = static_cast<T>(1e-5);
  return {make_case<T>("RatioToBlur", formula, with_neighbours(kLeast), [](const Values& in) {
    return Expected{in[1] < kLeast ? 0 : in[0] / in[1]};
  })};
}

template <class T>
Cases cases(detail::Product formula) {
  return {make_case<T>("Product", formula, {std::numeric_limits<T>::max()},
                       [](const Values& in) { return Expected{in[0] * in[1]}; })};
}

template <class T>
Cases cases(detail::Modulus formula) {
  return {make_case<T>("Modulus", formula, {}, [](const Values& in) {
    const double length = std::isnan(in[0]) || std::isnan(in[1]) ? kNan : std::hypot(in[0], in[1]);
    return about<T>(length, length);
  })};
}

template <class T>
Cases cases(detail::Pooling /*kind*/) {
  const auto largest = [](double a, double b) {
    return std::isnan(a) || std::isnan(b) ? kNan : std::max(a, b);
  };
  return {make_case<T>("Largest magnitude", detail::Pooling{true, true}, {},
                       [=](const Values& in) {
                         return Expected{
                             largest(std::abs(in[0]), largest(std::abs(in[1]), std::abs(in[2])))};
                       }),
          make_case<T>("Magnitude of a sum of two", detail::Pooling{false, false, true, 2}, {},
                       [](const Values& in) { return Expected{std::abs(in[0] + in[1])}; })};
}

template <class T>
Cases cases(detail::NoiseEvidence /*kind*/) {
  using Part = detail::NoiseEvidence::Part;
  Cases result;
  for (const Part part : {Part::Count, Part::Residual, Part::Signal}) {
    const auto expect = [&](const Values& in) -> Expected {
      if (in[1] == 0 || !std::isfinite(in[1])) return {0};
      return {Values{1, std::abs(in[1]), in[0]}.at(static_cast<int>(part))};
    };
    result.push_back(make_case<T>("NoiseEvidence", detail::NoiseEvidence{part}, {}, expect));
  }
  return result;
}

/// The Rician samples have the exact mean and spread of a magnitude, at a noise of 1.
template <class T>
Cases cases(detail::NoiseLevel /*kind*/) {
  const Sample blank{{0, 0, 0}, {0}};
  return {{"NoiseLevel", detail::NoiseLevel{false}, {blank, {{8, 20, 3}, {2.5}}}},
          {"NoiseLevel, Rician",
           detail::NoiseLevel{true},
           {blank,
            {{1, 0.6551, 1.2533}, {1, 0.001}},
            {{1, 0.7758, 1.5486}, {1, 0.025}},
            {{1, 0.9145, 2.2724}, {1, 0.01}},
            {{1, 0.9895, 5.1011}, {1, 0.001}}}}};
}

/// By rising magnitude.
using Eigenvalues = std::array<double, 3>;

/// Frangi's measure, with ITK's rules for a width of 0.
double objectness(const Objectness& settings, Eigenvalues e) {
  const int dimension = settings.dimension;
  if (dimension > 0 && settings.beta == 0) return 0;
  for (int i = 0; i < 3; ++i) {
    if (i >= dimension && (settings.bright ? e[i] > 0 : e[i] < 0)) return 0;
    e[i] = std::abs(e[i]);
  }
  if (e[dimension < 2 ? 1 : 2] == 0) return 0;
  const auto bell = [](double x, double width) { return std::exp(-x * x / (2 * width * width)); };
  const std::array<double, 2> ratios = {e[0] / std::sqrt(e[1] * e[2]), e[1] / e[2]};
  double score = settings.scaled ? e[2] : 1;
  if (dimension < 2 && settings.alpha != 0) score *= 1 - bell(ratios.at(dimension), settings.alpha);
  if (dimension > 0) score *= bell(ratios.at(dimension - 1), settings.beta);
  if (settings.gamma != 0) score *= 1 - bell(std::hypot(e[0], e[1], e[2]), settings.gamma);
  return score;
}

/// The entries xx, xy, xz, yy, yz and zz of the diagonal matrix `e`, reflected along `normal`.
Values hessian(const Eigenvalues& e, const std::array<double, 3>& normal) {
  const double square = normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2];
  const auto mirror = [&](int i, int j) {
    return (i == j ? 1 : 0) - 2 * normal[i] * normal[j] / square;
  };
  Values entries;
  for (int i = 0; i < 3; ++i) {
    for (int j = i; j < 3; ++j) {
      double sum = 0;
      for (int k = 0; k < 3; ++k) sum += mirror(i, k) * e[k] * mirror(j, k);
      entries.push_back(sum);
    }
  }
  return entries;
}

/// Eigenvalues of every pattern of signs, but none at a jump in the score, where rounding decides.
std::vector<Eigenvalues> spectra(const Objectness& settings) {
  std::vector<Eigenvalues> result = {{0, 0, 0}};
  for (const double sign : {-1, 1}) {
    for (const Eigenvalues& e : {Eigenvalues{1, 2, 5}, {0.5, 7, 40}, {0.01, 0.03, 0.04}}) {
      for (const double first : {-1, 1}) {
        for (const double second : {-1, 1})
          result.push_back({first * e[0], second * e[1], sign * e[2]});
      }
    }
    result.push_back({3 * sign, 3 * sign, 3 * sign});
    if (settings.alpha == 0) continue;
    result.push_back({0, 4 * sign, 4 * sign});
    result.push_back({0, 0, 6 * sign});
  }
  return result;
}

/// The matrices are made from their eigenvalues, so the expectation needs no solver.
template <class T>
Case objectness_case(const std::string& name, const Objectness& settings, bool is_first) {
  Case result{"BestObjectness, " + name + ", dimension " + std::to_string(settings.dimension) +
                  (is_first ? ", first" : ""),
              detail::BestObjectness{settings, is_first},
              {}};
  const auto add = [&](Values operands, double score, double bound) {
    operands.push_back(0);
    for (const double best : {0.0, 0.25, is_first ? kNan : 100}) {
      operands.back() = best;
      result.samples.push_back({operands, {is_first ? score : std::max(score, best), bound}});
    }
  };
  for (const Eigenvalues& e : spectra(settings)) {
    // A pair that coincide keep only half their digits.
    const bool pair = e[0] == e[1] || e[1] == e[2];
    const double error = sizeof(T) == 4 ? 2e-6 : pair ? 2e-7 : 1e-12;
    for (const auto& normal : {std::array<double, 3>{1, 0, 0}, {1, 0, 1}, {1, 2, 4}, {-5, 3, 2}}) {
      add(hessian(e, normal), objectness(settings, e),
          error * (settings.scaled ? std::abs(e[2]) : 1));
    }
  }
  for (int entry = 0; entry < 6; ++entry) {
    Values entries = hessian({-1, -2, -5}, {1, 2, 4});
    entries[entry] = kNan;
    add(entries, objectness(settings, {kNan, kNan, kNan}), 0);
  }
  return result;
}

template <class T>
Cases cases(const detail::BestObjectness& /*kind*/) {
  Cases result;
  for (int dimension = 0; dimension < 3; ++dimension) {
    const auto add = [&](const std::string& name, const Objectness& settings) {
      for (const bool first : {true, false})
        result.push_back(objectness_case<T>(name, settings, first));
    };
    add("bright", {0.4, 0.7, 5, dimension, true, true});
    add("dark and unscaled", {0.7, 0.4, 3, dimension, false, false});
    add("alpha 0", {0, 0.7, 5, dimension});
    add("beta 0", {0.4, 0, 5, dimension});
    add("gamma 0", {0.4, 0.7, 0, dimension});
  }
  return result;
}

template <class T>
std::string fault(const Sample& sample, double actual) {
  const double wanted = static_cast<T>(sample.expected.value);
  const bool near = std::isfinite(wanted) && std::abs(actual - wanted) <= sample.expected.bound;
  if (near || actual == wanted || (std::isnan(actual) && std::isnan(wanted))) return {};
  return ::testing::PrintToString(sample.operands) + " gives " + exact_text(actual) + ", not " +
         exact_text(wanted);
}

/// With the output in the place of operand `shared`, if there is such a one.
template <class T>
void expect_right_case(const MapFunction& map, const Case& one, const Layout& layout, int shared) {
  constexpr VoxelType type = voxel_type_of<T>();
  const auto count = static_cast<int>(one.samples.at(0).operands.size());
  GuardedVolume output(type, layout.region, layout.output_memory);
  std::vector<GuardedVolume> inputs;
  inputs.reserve(count);
  detail::Operands operands;
  for (int i = 0; i < count; ++i) {
    // Where there is a margin, each operand gets pitches of its own.
    const int more = layout.input == layout.region ? 0 : i;
    GuardedVolume& volume =
        i == shared
            ? output
            : inputs.emplace_back(type, layout.input, layout.input_memory.grown({more, more, 0}));
    std::vector<Exact> values;
    values.reserve(one.samples.size());
    for (const Sample& sample : one.samples) values.push_back(sample.operands[i]);
    volume.fill(layout.region, values);
    operands.emplace_back(volume.view());
  }
  map(one.formula, operands, output.view());
  EXPECT_TRUE(output.passes(one.samples.size(),
                            [&](std::size_t i, Exact actual) {
                              return fault<T>(one.samples[i], static_cast<double>(actual));
                            }))
      << one.name << " in " << to_string(type) << ", " << layout.name
      << (shared < 0 ? "" : ", in place");
}

template <class T, class Formula>
void expect_right_formula(const MapFunction& map) {
  const Cases all = cases<T>(Formula{});
  ASSERT_FALSE(all.empty());
  for (const Case& one : all) {
    ASSERT_TRUE(std::holds_alternative<Formula>(one.formula)) << one.name;
    for (const Layout& layout : layouts()) expect_right_case<T>(map, one, layout, -1);
    for (const int shared : {0, Formula::kOperands - 1})
      expect_right_case<T>(map, one, layouts().front(), shared);
  }
}

template <class... Formulas>
void expect_right_formulas(const MapFunction& map, const std::variant<Formulas...>& /*list*/) {
  (expect_right_formula<float, Formulas>(map), ...);
  (expect_right_formula<double, Formulas>(map), ...);
}

}  // namespace

void expect_right_maps(const MapFunction& map) {
  expect_right_formulas(map, detail::Formula{});
}

}  // namespace volfilt::test
