#include "support/convert_cases.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/layouts.h"

namespace volfilt::test {
namespace {

/// Round each power of two that limits a type or its precision: the ties of integers and of reals.
std::vector<Exact> magnitudes() {
  using Single = std::numeric_limits<float>;
  // The last three are the ties at both ends of float32.
  std::vector<Exact> values = {0,         Single::min(), Single::max(),
                               0x1p-150L, 0x3p-150L,     0x1p128L - 0x1p103L};
  for (const int bits : {0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 62, 63, 64, 128}) {
    const Exact power = std::ldexp(Exact{1}, bits);
    for (int halves = -4; halves <= 5; ++halves) values.push_back(power + halves * 0.5L);
    for (const int digits : {24, 53}) {
      for (const int odd : {1, 3}) values.push_back(power + odd * std::ldexp(power, -digits));
    }
  }
  return values;
}

/// The `magnitudes` with both signs and the limits, as far as `T` holds them, and their neighbours.
template <class T>
std::vector<Exact> edges() {
  using Limits = std::numeric_limits<T>;
  constexpr auto lowest = static_cast<Exact>(Limits::lowest());
  constexpr auto highest = static_cast<Exact>(Limits::max());
  std::vector<Exact> values;
  const auto add = [&](Exact value) {
    if (value < lowest || value > highest) return;
    const auto held = static_cast<T>(value);
    const auto exact = static_cast<Exact>(held);
    values.push_back(exact);
    for (const int side : {-1, 1}) {
      if constexpr (Limits::is_integer) {
        values.push_back(std::clamp(exact + side, lowest, highest));
      } else {
        values.push_back(std::nextafter(held, static_cast<T>(side) * Limits::infinity()));
      }
    }
  };
  add(lowest);
  add(highest);
  for (const Exact magnitude : magnitudes()) {
    add(magnitude);
    add(-magnitude);
  }
  if constexpr (!Limits::is_integer) {
    for (const T odd : {Limits::quiet_NaN(), Limits::infinity()}) {
      values.push_back(odd);
      values.push_back(-odd);
    }
  }
  return values;
}

struct Outcome {
  Exact value;
  bool saturated;
};

template <class To>
Outcome outcome(Exact value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (Limits::is_integer) {
    if (std::isnan(value)) return {0, true};
    const Exact below = std::floor(value);
    const Exact fraction = value - below;
    const bool up = fraction > 0.5L || (fraction == 0.5L && std::fmod(below, 2) != 0);
    const Exact rounded = below + (up ? 1 : 0);  // Never -0.
    const Exact held = std::clamp(rounded, static_cast<Exact>(Limits::lowest()),
                                  static_cast<Exact>(Limits::max()));
    return {held, held != rounded};
  } else {
    const auto rounded = static_cast<To>(value);
    return {rounded, std::isinf(rounded) && std::isfinite(value)};
  }
}

bool is_same_value(Exact a, Exact b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

void expect_right_pair(const ConvertFunction& convert, VoxelType from, VoxelType to) {
  const auto values = visit_type(from, [](auto zero) { return edges<decltype(zero)>(); });
  std::vector<Outcome> expected(values.size());
  std::transform(values.begin(), values.end(), expected.begin(),
                 visit_type(to, [](auto zero) { return &outcome<decltype(zero)>; }));

  for (const Layout& layout : layouts()) {
    SCOPED_TRACE(::testing::Message()
                 << to_string(from) << " to " << to_string(to) << ", " << layout.name);
    GuardedVolume input(from, layout.input, layout.input_memory);
    GuardedVolume output(to, layout.region, layout.output_memory);
    input.fill(layout.region, values);
    const std::optional<std::int64_t> counted = convert(input.view(), output.view());

    std::int64_t saturated = 0;
    EXPECT_TRUE(output.passes(values.size(), [&](std::size_t i, Exact actual) -> std::string {
      saturated += expected[i].saturated ? 1 : 0;
      if (is_same_value(actual, expected[i].value)) return {};
      return exact_text(values[i]) + " gives " + exact_text(actual) + ", not " +
             exact_text(expected[i].value);
    }));
    EXPECT_EQ(counted.value_or(saturated), saturated);
  }
}

}  // namespace

void expect_right_conversions(const ConvertFunction& convert) {
  constexpr int kTypes = static_cast<int>(VoxelType::Float64) + 1;
  for (int pair = 0; pair < kTypes * kTypes; ++pair) {
    expect_right_pair(convert, static_cast<VoxelType>(pair / kTypes),
                      static_cast<VoxelType>(pair % kTypes));
  }
}

}  // namespace volfilt::test
