#pragma once

#include "volfilt/recipes.h"

namespace volfilt::detail {

inline constexpr std::int64_t kMaxDerivativeOrder = 8;

/// The blur, and its derivative per mm of this order along each axis. The blur has no mask. Throws
/// `InvalidArgument`.
recipes::Step gaussian_derivative(const recipes::Gaussian& blur, Index3 order,
                                  const recipes::Grid& grid);

}  // namespace volfilt::detail
