#pragma once

#include <cmath>
#include <map>
#include <numeric>

#include "volfilt/detail/radiomics.h"

namespace volfilt::steps {

struct Laws {
  static constexpr const char* kName = "laws";

  std::string kernel = {};
  std::optional<Pool> pool = {};
  std::optional<Lengths> energy_radius = {};
  Boundary boundary = Boundary::Clamp;

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Convolve with Laws' texture kernels",
        "It follows the IBSI: each kernel has a Euclidean norm of 1.",
        {parameter(
             "kernel", &Laws::kernel, kinds::word("NAMES"),
             std::string("One of ") + kKernels + " for each axis, as in E5L5S5, or two for slices")
             .required(),
         parameter("pool", &Laws::pool, pool_kind(),
                   "Combine the responses to the kernel's right-angle rotations"),
         parameter("energy-radius", &Laws::energy_radius, kinds::radius(),
                   "Then average the absolute value in a box of this radius, along the same axes"),
         boundary_parameter(&Laws::boundary)},
        {"ct.nii.gz -o edges.nii.gz laws --kernel L5S5",
         "ct.nii.gz -o energy.nii.gz laws --kernel E5L5S5 --pool max --energy-radius 7"}};
  }

  void check() const { taps(); }

  void add_to(detail::Draft& draft) const {
    const detail::ListedTaps lines = taps();
    detail::FilterBank bank = over_rotations({lines}, pool, boundary, draft);
    bank.pooling.drops_sign = energy_radius.has_value();
    draft.add(bank);
    if (!energy_radius) return;
    Lengths radius = *energy_radius;
    for (std::size_t i = lines.size(); i < 3; ++i) radius[draft.image().listed_axes[i]].value = 0;
    draft.add(recipes::Mean{radius, boundary}.make(draft.grid()));
  }

 private:
  static constexpr const char* kKernels = "L3, E3, S3, L5, E5, S5, W5 or R5";

  detail::ListedTaps taps() const {
    static const std::map<std::string, Taps> known = {
        {"L3", {1, 2, 1}},         {"E3", {-1, 0, 1}},        {"S3", {-1, 2, -1}},
        {"L5", {1, 4, 6, 4, 1}},   {"E5", {-1, -2, 0, 2, 1}}, {"S5", {-1, 0, 2, 0, -1}},
        {"W5", {-1, 2, 0, -2, 1}}, {"R5", {1, -4, 6, -4, 1}}};
    detail::ListedTaps all;
    for (std::size_t i = 0; i == 0 || i < kernel.size(); i += 2) {
      const auto found = known.find(kernel.substr(i, 2));
      if (found == known.end() || all.size() == 3)
        throw InvalidArgument("'" + kernel + "' is no kernel; join up to three of " + kKernels);
      Taps& line = all.emplace_back(found->second);
      const double norm =
          std::sqrt(std::inner_product(line.begin(), line.end(), line.begin(), 0.0));
      for (double& tap : line) tap /= norm;
    }
    return all;
  }
};

}  // namespace volfilt::steps
