#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Diffusion {
  static constexpr const char* kName = "diffusion";

  std::int64_t iterations = 5;
  double conductance = 1;
  std::optional<double> time_step = {};
  std::optional<double> typical_gradient = {};

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Denoise by diffusion that stops at edges",
        "This is Perona and Malik's method.",
        {parameter("iterations", &Diffusion::iterations, kinds::count(), "Each one smooths further")
             .positional(),
         parameter(
             "conductance", &Diffusion::conductance, kinds::number(kinds::Allowed::NotNegative),
             "Relative to the root mean square gradient. Higher values smooth stronger edges too"),
         parameter("time-step", &Diffusion::time_step, kinds::number(kinds::Allowed::Positive),
                   "The default is the smallest spacing over 16. An unstable one is refused"),
         parameter(
             "typical-gradient", &Diffusion::typical_gradient,
             kinds::number(kinds::Allowed::NotNegative),
             "A fixed gradient per mm, in place of the root mean square before each iteration")},
        {"t1.nii.gz -o clean.nii.gz diffusion",
         "ct.mha -o flat.mha diffusion --iterations 20 --conductance 2"}};
  }

  void add_to(detail::Draft& draft) const {
    recipes::Step made = recipes::Diffusion{iterations, conductance, time_step}.make(draft.grid());
    std::get<volfilt::Diffusion>(made.pipeline.front()).typical_gradient = typical_gradient;
    draft.add(made);
  }
};

}  // namespace volfilt::steps
