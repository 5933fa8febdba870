#include "volfilt/detail/draft.h"

#include <algorithm>

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/checks.h"
#include "volfilt/detail/placing.h"

namespace volfilt {

bool Description::can_hold(double value) const {
  if (meaning == Meaning::Mask) return value == 0 || value == 1;
  if (!is_integer(type) && !is_half(type)) return true;
  if (is_half(type) && std::isnan(value)) return true;
  return detail::visit_stored_type(type, [&](auto zero) {
    const auto [held, saturated] = detail::convert_voxel<decltype(zero)>(value);
    return !saturated && static_cast<double>(held) == value;
  });
}

namespace detail {

Draft::Draft(const Description& input) : original_(input), image_(input) {
  check_size(input.size, "input");
}

void Draft::as_one_step(const std::string& name, const std::function<void(Draft&)>& add) {
  Draft next = *this;
  next.steps_.push_back({name, {}});
  try {
    add(next);
  } catch (const WrongOptions& error) {
    throw WrongOptions(name + ": " + error.what());
  } catch (const UnfitSide& error) {
    throw UnfitSide(name + ": " + error.what(), error.file, error.remedy);
  } catch (const UnfitData& error) {
    throw UnfitData(name + ": " + error.what());
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(name + ": " + error.what());
  }
  *this = std::move(next);
}

void Draft::add(const AnyOperation& operation) {
  using Meaning = Description::Meaning;
  const Traits& traits = operation.traits();
  for (const ConstView& side : traits.side_outputs) {
    if (side.box.size == image_.size) continue;
    throw InvalidArgument(text("a second output has ", to_string(side.box.size),
                               " voxels, and the image has ", to_string(image_.size)));
  }
  if (traits.values == Values::Mixes && image_.meaning == Meaning::Labels) {
    warn("the values are labels, which filtering mixes");
  }
  if (traits.values == Values::Mixes || traits.values == Values::Maps) {
    if (image_.type != VoxelType::Float64) image_.type = VoxelType::Float32;
    image_.meaning = Meaning::Intensities;
  } else if (traits.values == Values::MakesMask) {
    image_.type = VoxelType::UInt8;
    image_.meaning = Meaning::Mask;
  } else if (traits.values == Values::MakesLabels) {
    image_.meaning = Meaning::Labels;
  }
  image_.type = traits.types.gives.value_or(image_.type);
  if (traits.grid) {
    image_.size = traits.grid->size;
    image_.to_space = image_.to_space.after(traits.grid->to_input);
    to_original_ = to_original_.after(traits.grid->to_input);
    if (adopted_) adopted_->to_grid = adopted_->to_grid.after(traits.grid->to_input);
  }
  operations_.push_back(operation);
  steps_.back().operations.push_back(operation);
}

void Draft::add(const recipes::Step& made) {
  for (const Operation& operation : made.pipeline) add(AnyOperation(operation));
  for (const std::string& line : made.warnings) warn(line);
}

void Draft::warn(const std::string& line) {
  std::string named = steps_.empty() ? line : steps_.back().name + ": " + line;
  if (std::find(warnings_.begin(), warnings_.end(), named) == warnings_.end())
    warnings_.push_back(std::move(named));
}

void Draft::adopt(const GridImage& grid) {
  if (!grid.place.to_space) return;
  image_.to_space = *grid.place.to_space;
  image_.oriented = grid.place.oriented;
  adopted_ = {grid};
}

Slot Draft::measure(Statistic statistic, const std::optional<SideImage>& mask,
                    std::array<double, 2> percentiles) {
  Measure op{statistic, {}, percentiles, steps_.back().name, readings_, image_.type};
  if (mask) op.mask = place_mask(*mask, *this);
  add(std::move(op));
  return Slot{readings_++};
}

bool Draft::has(Values values) const {
  return std::any_of(operations_.begin(), operations_.end(), [&](const AnyOperation& operation) {
    return operation.traits().values == values;
  });
}

bool Draft::keeps_type() const {
  return std::all_of(operations_.begin(), operations_.end(), [](const AnyOperation& operation) {
    const Values values = operation.traits().values;
    return values == Values::Keeps || values == Values::Limits || values == Values::Measures;
  });
}

}  // namespace detail
}  // namespace volfilt
