// Checks of a declaration that leave room for new overloads, members and enumerators.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#pragma once

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <initializer_list>
#include <optional>
#include <type_traits>
#include <utility>

#include "volfilt/recipes.h"

namespace volfilt::frozen {

/// The overload that has this signature: `exactly<Taps(double)>(sampled_gaussian_taps)(1.5)`.
template <class Signature>
constexpr Signature* exactly(Signature* function) {
  return function;
}

/// The same for a member function: `method<Reach() const>(&Median::reach)(median)`.
template <class Signature, class Class>
auto method(Signature Class::*function) {
  return std::mem_fn(function);
}

/// Whether the enumerators have the values 0, 1, 2 and so on.
template <class Enum>
constexpr bool count_from_zero(std::initializer_list<Enum> enumerators) {
  int expected = 0;
  for (const Enum enumerator : enumerators) {
    if (static_cast<int>(enumerator) != expected++) return false;
  }
  return true;
}

/// Equality of the released members, also for the types that have no `==`.
struct Released {
  template <class T>
  static bool equal(const T& a, const T& b) {
    return a == b;
  }
  template <class T>
  static bool equal(const std::optional<T>& a, const std::optional<T>& b) {
    return a && b ? equal(*a, *b) : !a && !b;
  }
  template <class T>
  static bool equal(const std::array<T, 3>& a, const std::array<T, 3>& b) {
    return equal(a[0], b[0]) && equal(a[1], b[1]) && equal(a[2], b[2]);
  }
  template <class Void>
  static bool equal(const BasicView<Void>& a, const BasicView<Void>& b) {
    return a.data == b.data && a.type == b.type && a.box == b.box && a.row_pitch == b.row_pitch &&
           a.slice_pitch == b.slice_pitch;
  }
  static bool equal(const SideVolume& a, const SideVolume& b) {
    return equal(a.view, b.view) && a.owner == b.owner;
  }
  static bool equal(const Reach& a, const Reach& b) {
    return a.halo == b.halo && a.wraps == b.wraps && a.whole == b.whole;
  }
  static bool equal(const Kernel& a, const Kernel& b) {
    return a.size == b.size && a.weights == b.weights;
  }
  static bool equal(const Separable& a, const Separable& b) {
    return a.taps == b.taps && a.boundary == b.boundary;
  }
  static bool equal(const Objectness& a, const Objectness& b) {
    return a.alpha == b.alpha && a.beta == b.beta && a.gamma == b.gamma &&
           a.dimension == b.dimension && a.bright == b.bright && a.scaled == b.scaled;
  }
  static bool equal(const AffineMap& a, const AffineMap& b) {
    return a.rows == b.rows && a.shift == b.shift;
  }
  static bool equal(const VectorField& a, const VectorField& b) {
    return equal(a.samples, b.samples) && a.layout == b.layout && a.components == b.components;
  }
  static bool equal(const recipes::Length& a, const recipes::Length& b) {
    return a.value == b.value && a.unit == b.unit;
  }
};

/// Holds each member of an aggregate to its type, its default and its place in an initialiser.
///
///     const Members median(Median{{2, 3, 4}});
///     median.hold<Index3>(&Median::radius, {1, 1, 1}, {2, 3, 4});
template <class Aggregate>
class Members {
  static_assert(std::is_aggregate_v<Aggregate> && std::is_copy_assignable_v<Aggregate>);

 public:
  explicit Members(Aggregate by_position) : by_position_(std::move(by_position)) {}

  template <class Type>
  void hold(Type Aggregate::*member, const Type& by_default, const Type& given,
            const char* file = __builtin_FILE(), int line = __builtin_LINE()) const {
    if (!Released::equal(by_default_.*member, by_default)) {
      ADD_FAILURE_AT(file, line) << "the member's default has changed";
    }
    if (!Released::equal(by_position_.*member, given)) {
      ADD_FAILURE_AT(file, line) << "the member's place in an initialiser has changed";
    }
  }

  const Aggregate& by_default() const { return by_default_; }
  const Aggregate& by_position() const { return by_position_; }

 private:
  Aggregate by_default_{};
  Aggregate by_position_;
};

}  // namespace volfilt::frozen
