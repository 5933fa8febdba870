#pragma once

#include <cmath>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/entry.h"

namespace volfilt::steps {

template <detail::Term::Kind Which>
struct Arithmetic {
  static constexpr int kPlace = static_cast<int>(Which);
  static constexpr bool kDivides = Which == detail::Term::Kind::Divide;
  static constexpr const char* kName = std::array{"add", "subtract", "multiply", "divide"}[kPlace];

  Operand with = 0.0;

  static detail::Entry entry() {
    using namespace detail;
    constexpr std::array kSummaries = {"Add a number or a volume", "Subtract a number or a volume",
                                       "Multiply by a number or a volume",
                                       "Divide by a number or a volume"};
    constexpr std::array kExamples = {"ct.nii.gz -o positive.nii.gz add --with 1024",
                                      "after.nii.gz -o change.nii.gz subtract --with before.nii.gz",
                                      "pet.nii -o suv.nii multiply --with 0.00025",
                                      "t1.nii.gz -o flat.nii.gz divide --with bias.nii.gz"};
    return {kSummaries[kPlace],
            "",
            {parameter("with", &Arithmetic::with, kinds::operand(),
                       "The number, or a volume that serves every frame")
                 .required()},
            {kExamples[kPlace]}};
  }

  void check() const {
    const double* number = std::get_if<double>(&with);
    if (number != nullptr) detail::check_finite(*number, "`with`");
    if (kDivides && number != nullptr && *number == 0) throw InvalidArgument("`with` is 0");
  }

  void add_to(detail::Draft& draft) const {
    if (const double* number = std::get_if<double>(&with)) {
      if (*number != 0 && !std::isnormal(static_cast<float>(*number)) &&
          draft.image().type != VoxelType::Float64) {
        draft.warn("the number is outside float32's range, and needs a float64 result");
      }
      return draft.add({Which, *number});
    }
    const auto& volume = std::get<SideImage>(with);
    const detail::Placed placed = place_operand(volume, draft);
    if (kDivides && volume.can_be_read && has_zero(placed, draft.image().size)) {
      draft.warn("the divisor holds 0, which gives infinity or NaN there");
    }
    draft.add({Which, placed});
  }
};

using Add = Arithmetic<detail::Term::Kind::Add>;
using Subtract = Arithmetic<detail::Term::Kind::Subtract>;
using Multiply = Arithmetic<detail::Term::Kind::Multiply>;
using Divide = Arithmetic<detail::Term::Kind::Divide>;

}  // namespace volfilt::steps
