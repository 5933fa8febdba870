#pragma once

#include "volfilt/detail/parse_name.h"
#include "volfilt/recipes.h"

// The names that users give to a step's choices, in every front end that takes words.
namespace volfilt::detail {

inline recipes::Gaussian::Method parse_gaussian_method(std::string_view name) {
  constexpr std::array<std::string_view, 4> kNames = {"discrete", "sampled", "itk", "recursive"};
  return parse_name<recipes::Gaussian::Method>(name, kNames, "method");
}

inline Convolve::Method parse_convolve_method(std::string_view name) {
  constexpr std::array<std::string_view, 3> kNames = {"auto", "direct", "fft"};
  return parse_name<Convolve::Method>(name, kNames, "method");
}

inline Morphology::Shape parse_shape(std::string_view name) {
  constexpr std::array<std::string_view, 2> kNames = {"box", "ball"};
  return parse_name<Morphology::Shape>(name, kNames, "shape");
}

inline Warp::Interpolation parse_interpolation(std::string_view name) {
  constexpr std::array<std::string_view, 2> kNames = {"linear", "nearest"};
  return parse_name<Warp::Interpolation>(name, kNames, "interpolation");
}

}  // namespace volfilt::detail
