#pragma once

#include <vector>

#include "volfilt/description.h"
#include "volfilt/detail/any_operation.h"
#include "volfilt/detail/pooling.h"
#include "volfilt/detail/separable_pair.h"

// Operations that put one input through several filters.
namespace volfilt::detail {

/// Pools their responses. It holds two of them at a time.
struct FilterBank {
  /// Each is some convolutions in a row.
  std::vector<Operations> filters;
  Pooling pooling;
  bool of_moduli = false;  ///< Each two filters are the parts of a complex one.

  void validate() const {}
  Reach reach() const;
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

/// Adds the products of a pair that take its second filter along one axis. With a blur and its
/// second derivatives, that is the blur's Laplacian. An axis with no second filter adds nothing.
struct SumOverAxes {
  SeparablePair pair;

  FilterBank terms() const;

  void validate() const {}
  Reach reach() const { return pair.first.reach(); }
  std::string describe() const { return terms().describe(); }
  Traits traits() const { return terms().traits(); }
  void enqueue(const Task& task) const;
};

/// Gives the response to one product of a pair, and writes those to others beside it.
struct SideBySide {
  SeparablePair pair;
  std::vector<int> products;  ///< Their numbers.
  std::vector<SideOutput> others;

  void validate() const;
  Reach reach() const { return pair.first.reach(); }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

}  // namespace volfilt::detail
