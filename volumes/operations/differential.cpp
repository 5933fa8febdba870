#include "volfilt/operations/differential.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/task.h"
#include "volfilt/detail/thrift.h"
#include "volfilt/detail/traits.h"
#include "volfilt/operations/linear.h"

namespace volfilt {

using namespace detail;

namespace {

void check_scale(double sigma, const Spacing& spacing) {
  check_positive(sigma, "sigma");
  for (int axis = 0; axis < 3; ++axis) {
    check_positive(spacing[axis], "the voxel spacing");
    RecursiveGaussian{axis, sigma / spacing[axis]}.validate();
  }
}

using Orders = std::array<int, 3>;

/// Makes derivatives of the Gaussian, per mm and times `gain`, and calls `use(derivatives,
/// output)`. Only the passes along z cover the whole output. The rest go in pieces of up to
/// `piece_voxels`, and in place where they can, so the derivatives never exist whole.
template <class Use>
void with_derivatives(const std::vector<Orders>& wanted, double sigma, const Spacing& spacing,
                      double gain, std::int64_t piece_voxels, const Task& task, Use use) {
  const auto pass = [&](int axis, const Orders& orders) {
    return RecursiveGaussian{axis, sigma / spacing[axis], orders[axis],
                             (axis == 0 ? gain : 1) / std::pow(spacing[axis], orders[axis])};
  };
  const Box& region = task.output.box;
  std::map<int, Buffer> along_z;
  std::map<int, const Orders*> last_reader;
  for (const Orders& orders : wanted) {
    Buffer& volume = along_z[orders[2]];
    if (volume.view.box.empty()) volume = task.recursion(pass(2, orders), task.input);
    last_reader[orders[2]] = &orders;
  }

  const std::int64_t slice = task.input.box.size.x * task.input.box.size.y;
  const std::int64_t thickest = std::max<std::int64_t>(piece_voxels / slice, 1);
  const std::int64_t thickness = share_of(region.size.z, share_of(region.size.z, thickest));
  for (std::int64_t z = region.begin.z; z < region.end().z; z += thickness) {
    task.pass(z - region.begin.z, region.size.z);
    const Box piece = region.with_range(2, z, std::min(z + thickness, region.end().z));
    const Box rows = piece.with_range(0, task.input.box.begin.x, task.input.box.end().x);
    std::vector<Buffer> buffers;
    Operands derivatives;
    for (const Orders& orders : wanted) {
      const View& whole = along_z.at(orders[2]).view;
      const View along_y = last_reader.at(orders[2]) == &orders
                               ? whole.cropped(rows)
                               : buffers.emplace_back(task.temporary(rows)).view;
      task.executor.filter(pass(1, orders),
                           whole.cropped(whole.box.with_range(2, z, piece.end().z)), along_y);
      task.executor.filter(pass(0, orders), along_y, along_y.cropped(piece));
      derivatives.push_back(along_y.cropped(piece));
    }
    use(derivatives, task.output.cropped(piece));
  }
}

}  // namespace

void GradientMagnitude::validate() const {
  for (const double factor : scale) check_finite(factor, "the scale of a derivative");
}

std::string GradientMagnitude::describe() const {
  return text("gradient magnitude, ", to_string(boundary));
}

Traits GradientMagnitude::traits() const {
  return {Values::Mixes, Types::real(),   Nan::SpreadsNearby,
          {1, 20},       Cut::anywhere(), Expects::anything()};
}

void GradientMagnitude::enqueue(const Task& task) const {
  task.filter(*this);
}

void GaussianDerivative::validate() const {
  check_scale(sigma, spacing);
  check_finite(gain, "the gain");
}

std::string GaussianDerivative::describe() const {
  return text(measure == Measure::Laplacian ? "Laplacian" : "gradient magnitude",
              " of the recursive Gaussian, sigma ", sigma, " mm");
}

Traits GaussianDerivative::traits() const {
  return {Values::Mixes,
          Types::real(),
          Nan::SpreadsEverywhere,
          8 * Effort::recursion() + Effort{2},
          Cut::not_through_a_recursion(),
          Expects::anything()};
}

void GaussianDerivative::enqueue(const Task& task) const {
  const bool laplacian = measure == Measure::Laplacian;
  const int order = laplacian ? 2 : 1;
  const Formula formula = laplacian ? Formula(Sum{}) : Length{};
  with_derivatives({{order, 0, 0}, {0, order, 0}, {0, 0, order}}, sigma, spacing, gain,
                   task.executor.saturating_voxels(), task,
                   [&](const Operands& parts, const View& output) {
                     task.executor.map(formula, parts, output);
                   });
}

void Vesselness::validate() const {
  if (sigmas.empty()) throw InvalidArgument("vesselness needs at least one sigma");
  for (const double sigma : sigmas) check_scale(sigma, spacing);
  check_not_negative(objectness.alpha, "alpha");
  check_not_negative(objectness.beta, "beta");
  check_not_negative(objectness.gamma, "gamma");
  if (objectness.dimension < 0 || objectness.dimension > 2) {
    throw InvalidArgument("the object's dimension must be below the image's, and not negative");
  }
}

std::string Vesselness::describe() const {
  return text("vesselness at ", sigmas.size(), sigmas.size() == 1 ? " scale" : " scales");
}

Traits Vesselness::traits() const {
  const Effort scale = 15 * Effort::recursion() + Effort{4, 400};
  return {Values::Mixes,
          Types::real(),
          Nan::SpreadsEverywhere,
          static_cast<double>(sigmas.size()) * scale,
          Cut::not_through_a_recursion(),
          Expects::anything()};
}

void Vesselness::enqueue(const Task& task) const {
  const std::vector<Orders> hessian = {{2, 0, 0}, {1, 1, 0}, {1, 0, 1},
                                       {0, 2, 0}, {0, 1, 1}, {0, 0, 2}};

  // Three halves for the passes along z, and three eighths for the rest, are less than two volumes.
  // Each half reads all of z, so more parts would cost more time.
  const Box& region = task.output.box;
  const std::int64_t small = small_volume_voxels(task.executor);
  const std::int64_t parts = region.voxels() > small && region.size.z > 1 ? 2 : 1;
  const std::int64_t depth = share_of(region.size.z, parts);
  const std::int64_t eighth = share_of(depth, 4) * region.size.x * region.size.y;
  const std::int64_t piece_voxels =
      std::min(std::max(eighth, small), task.executor.saturating_voxels());

  const auto rounds = parts * static_cast<std::int64_t>(sigmas.size());
  for (std::int64_t round = 0; round < rounds; ++round) {
    const double sigma = sigmas[round / parts];
    const bool is_first = round < parts;
    const std::int64_t z = region.begin.z + round % parts * depth;
    const View part = task.output.cropped(region.with_range(2, z, z + depth).clipped_to(region));
    with_derivatives(hessian, sigma, spacing, sigma * sigma, piece_voxels,
                     task.part(round, rounds).between(task.input, part),
                     [&](Operands operands, const View& best) {
                       operands.push_back(is_first ? operands.front() : ConstView(best));
                       task.executor.map(BestObjectness{objectness, is_first}, operands, best);
                     });
  }
}

}  // namespace volfilt
