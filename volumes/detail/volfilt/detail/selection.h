#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

// What the back ends' medians share.
namespace volfilt::detail {

/// Batcher's merge exchange network, which sorts `Count` values with no branches.
template <int Count>
struct SortingNetwork {
  struct Comparator {
    int low;
    int high;
  };

  /// Calls `visit(low, high)` for each comparator in turn.
  template <class Visitor>
  static constexpr void for_each(Visitor visit) {
    for (int run = 1; run < Count; run *= 2) {
      for (int gap = run; gap >= 1; gap /= 2) {
        for (int first = gap % run; first + gap < Count; first += 2 * gap) {
          for (int low = first; low < first + gap && low + gap < Count; ++low) {
            if (low / (2 * run) == (low + gap) / (2 * run)) visit(low, low + gap);
          }
        }
      }
    }
  }

  static constexpr int size() {
    int count = 0;
    for_each([&](int /*low*/, int /*high*/) { ++count; });
    return count;
  }

  struct Table {
    Comparator entries[size()];
  };

  static constexpr Table table() {
    Table made{};
    int next = 0;
    for_each([&](int low, int high) { made.entries[next++] = {low, high}; });
    return made;
  }
};

template <int Count>
inline constexpr auto kSortingTable = SortingNetwork<Count>::table();

template <int Count, std::size_t Step>
inline constexpr int kLowPlace = kSortingTable<Count>.entries[Step].low;
template <int Count, std::size_t Step>
inline constexpr int kHighPlace = kSortingTable<Count>.entries[Step].high;

template <int Count, class Value, class Order, std::size_t... Step>
constexpr void run_network(Value (&values)[Count], Order order,
                           std::index_sequence<Step...> /*all*/) {
  // A list and not a fold, whose nesting compilers limit.
  [[maybe_unused]] const bool done[] = {
      (order(values[kLowPlace<Count, Step>], values[kHighPlace<Count, Step>]), true)...};
}

/// The middle one of `values`. `order(a, b)` leaves the lower in `a`. Every place is a constant, so
/// the values stay in registers, and the compiler drops what the middle does not depend on.
template <int Count, class Value, class Order>
constexpr Value middle_of(Value (&values)[Count], Order order) {
  run_network(values, order, std::make_index_sequence<SortingNetwork<Count>::size()>());
  return values[Count / 2];
}

}  // namespace volfilt::detail
