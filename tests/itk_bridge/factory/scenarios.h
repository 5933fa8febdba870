#pragma once

#include <functional>
#include <string>
#include <vector>

// Things that a program does with ITK's own classes. Nothing here includes or links volfilt.
namespace stock {

struct Scenario {
  std::string name;
  std::string why_itk;  ///< Part of the reason that the factory gives. Empty if volfilt should run.
  double bound;         ///< How far the factory may move any value.
  std::function<std::vector<double>()> run;  ///< Gives all that the program can see.
};

const std::vector<Scenario>& scenarios();

/// One more, for a static destructor to run.
Scenario after_main();

/// What a median of floats is, while a factory of the program's own also makes that class.
std::string median_beside_own_factory();

/// The pixels of a median that was made before `between` is called, and updated after.
std::vector<double> median_around(const std::function<void()>& between);

}  // namespace stock
