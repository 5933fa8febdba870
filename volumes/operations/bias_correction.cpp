#include "volfilt/detail/bias_correction.h"

#include <numeric>

#include "volfilt/detail/bias_plan.h"
#include "volfilt/detail/check_views.h"
#include "volfilt/detail/checks.h"

namespace volfilt::detail {
namespace {

void check_field(const View& field) {
  check_side_output(field, "bias field");
  if (is_integer(field.type))
    throw InvalidArgument(text("a bias field holds real numbers, not ", to_string(field.type)));
}

/// Without gaps, so that it can cross a bus as it is.
Buffer packed_floats(Executor& executor, const Box& box) {
  Buffer buffer = allocate_volume(executor, VoxelType::Float32, box);
  buffer.view = View::packed(buffer.view.data, VoxelType::Float32, box)
                    .stacked(executor.frames(), box.voxels());
  return buffer;
}

}  // namespace

void BiasCorrection::check_for(Index3 size) const {
  validate();
  BiasPlan::check_extent(settings, size);
  if (!field || field->view.box.size == size) return;
  throw InvalidArgument(text("the bias field has ", to_string(field->view.box.size),
                             " voxels, and the image has ", to_string(size)));
}

void BiasCorrection::validate() const {
  const std::size_t levels = settings.iterations.size();
  if (levels < 1 || levels > BiasSettings::kMaxLevels) {
    throw InvalidArgument(
        text("`iterations` must list 1 to ", BiasSettings::kMaxLevels, " levels, not ", levels));
  }
  for (const std::int64_t count : settings.iterations) check_count(count, 0, "`iterations`");
  check_not_negative(settings.tolerance, "`tolerance`");
  check_count(settings.shrink, 1, "`shrink`");
  for (int axis = 0; axis < 3; ++axis) {
    check_count(settings.control_points[axis], 4, "the number of control points");
    check_count(settings.padding[axis], 0, "the spline's padding");
  }
  if (settings.bins < 2 || settings.bins > BiasSettings::kMaxBins) {
    throw InvalidArgument(
        text("the histogram has 2 to ", BiasSettings::kMaxBins, " bins, not ", settings.bins));
  }
  check_not_negative(settings.wiener_noise, "the Wiener filter's noise");
  check_positive(settings.fwhm, "the bias field's FWHM");
  if (mask) check_view(mask->side.view, "mask");
  if (confidence) check_view(confidence->side.view, "confidence");
  if (field) check_field(field->view);
}

std::string BiasCorrection::describe() const {
  std::string counts;
  for (const std::int64_t count : settings.iterations)
    counts += text(counts.empty() ? "" : ",", count);
  return text("N4, up to ", counts, " iterations from ", to_string(settings.control_points),
              " control points, shrink ", settings.shrink, mask ? ", in a mask" : "");
}

Traits BiasCorrection::traits() const {
  const double rounds =
      std::accumulate(settings.iterations.begin(), settings.iterations.end(), 0.0) /
      std::pow(settings.shrink, 3);
  Traits result =
      Traits(Values::Mixes, Types::real(), Nan::Stays, Effort{2, 60} + rounds * Effort{2, 200},
             {"it fits one field to every voxel"}, Expects::anything())
          .reading(mask ? &mask->side : nullptr)
          .reading(confidence ? &confidence->side : nullptr);
  if (field) result.side_outputs.push_back(field->view);

  std::string cause =
      text(mask ? "the mask is empty, or " : "", "no voxel", mask ? " in it" : "",
           " is positive and finite in float32",
           settings.shrink > 1 ? ", of those that `shrink` leaves. A smaller one leaves more" : "");
  result.finding = {static_cast<int>(slot),
                    step,
                    {"iterations", "voxels left out"},
                    [cause](Reading::Fault /*only*/) { return cause; },
                    text("it is zero, negative or not finite in some of the mask, and ", step,
                         " left those voxels out of its fit")};
  return result;
}

void BiasCorrection::enqueue(const Task& task) const {
  const Box& box = task.input.box;
  check_for(box.size);
  const ConstBuffer inside = mask ? task.fetch_mask(*mask, box) : ConstBuffer{};
  const ConstBuffer weights =
      confidence ? task.fetch_as(VoxelType::Float32, *confidence, box) : ConstBuffer{};
  const Buffer made = field ? packed_floats(task.executor, box) : Buffer{};
  task.filter_all(BiasFit{settings, inside.view, weights.view, made.view,
                          task.readings + static_cast<int>(slot), fitted.get(), task.checkpoint});
  if (field) task.deliver(made.view, field->view);
}

void space_knots(BiasSettings& settings, double distance, const recipes::Grid& grid) {
  constexpr double kMostVoxels = 1e6;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] == 1) continue;
    const double voxels = distance / grid.spacing[axis];
    if (voxels < 1 || voxels > kMostVoxels) {
      throw InvalidArgument(text("`spline-distance` is ", distance, " mm, which must be from 1 to ",
                                 kMostVoxels, " voxels, and a voxel is ", grid.spacing[axis],
                                 " mm"));
    }
    const auto length = static_cast<double>(grid.size[axis] - 1);
    const double spans = std::ceil(length / voxels);
    settings.control_points[axis] = static_cast<std::int64_t>(spans) + 3;
    settings.padding[axis] = std::llround(spans * voxels - length);
  }
}

}  // namespace volfilt::detail
