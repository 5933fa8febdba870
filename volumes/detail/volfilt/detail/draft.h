#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "volfilt/description.h"
#include "volfilt/detail/any_operation.h"
#include "volfilt/detail/measure.h"
#include "volfilt/detail/pointwise.h"
#include "volfilt/detail/regrid.h"
#include "volfilt/error.h"
#include "volfilt/recipes.h"

namespace volfilt::detail {

/// An option is missing, or two conflict.
class WrongOptions : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// A mask or an operand does not go with the image.
class UnfitSide : public UnfitData {
 public:
  /// What resampling it to the image's grid would take, if that is the remedy.
  enum class Remedy { None, Select, Interpolate };

  UnfitSide(const std::string& cause, std::string its_file, Remedy its_remedy = Remedy::None)
      : UnfitData(cause), file(std::move(its_file)), remedy(its_remedy) {}

  std::string file;
  Remedy remedy;
};

template <class Step, class = void>
inline constexpr bool kHasCheck = false;
template <class Step>
inline constexpr bool kHasCheck<Step, std::void_t<decltype(&Step::check)>> = true;

/// Throws if a step makes no sense for any image.
template <class Step>
void check_step(const Step& step) {
  if constexpr (kHasCheck<Step>) step.check();
}

/// A program while steps add their operations to it. Descriptions flow forward through it: each
/// step sees the image that those before it give.
class Draft {
 public:
  struct Made {
    std::string name;
    Operations operations;
  };

  explicit Draft(const Description& input);

  template <class Step>
  void add_step(const Step& step, const std::string& name = Step::kName) {
    as_one_step(name, [&](Draft& draft) {
      check_step(step);
      step.add_to(draft);
    });
  }

  const Description& original() const { return original_; }
  const Description& image() const { return image_; }
  recipes::Grid grid() const { return {image_.size, image_.to_space.spacing()}; }

  /// Takes an index of the image to one of the original.
  const AffineMap& to_original() const { return to_original_; }

  /// The latest grid that a step took from another volume, and the way from the image to it.
  struct Adopted {
    GridImage grid;
    AffineMap to_grid = {};
  };
  const std::optional<Adopted>& adopted() const { return adopted_; }

  // For a step's `add_to`.
  void add(const AnyOperation& operation);
  void add(const recipes::Step& made);
  void add(const Pointwise::Link& link) { add(Pointwise{{link}}); }
  void warn(const std::string& line);

  /// Says that the image now lies on this grid, and in its space.
  void adopt(const GridImage& grid);
  /// Says that what the image shows has moved against its grid.
  void note_motion() { has_moved_ = true; }
  /// Says what the values mean, where an operation's traits cannot.
  void note_meaning(Description::Meaning meaning) { image_.meaning = meaning; }

  /// Adds a measurement, and returns the slot of its reading.
  Slot measure(Statistic statistic, const std::optional<SideImage>& mask = {},
               std::array<double, 2> percentiles = {});

  /// For an operation that leaves a reading of its own.
  Slot take_slot() { return Slot{readings_++}; }

  const std::vector<Made>& steps() const { return steps_; }
  const Operations& operations() const { return operations_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Whether every operation keeps its input's type.
  bool keeps_type() const;
  /// Whether any operation does that to values.
  bool has(Values values) const;
  bool has_moved() const { return has_moved_; }
  bool measures() const { return readings_ > 0; }

 private:
  /// Names the step in any error, and then changes nothing.
  void as_one_step(const std::string& name, const std::function<void(Draft&)>& add);

  Description original_;
  Description image_;
  AffineMap to_original_;
  std::optional<Adopted> adopted_;
  std::vector<Made> steps_;
  Operations operations_;
  std::vector<std::string> warnings_;
  bool has_moved_ = false;
  int readings_ = 0;
};

}  // namespace volfilt::detail
