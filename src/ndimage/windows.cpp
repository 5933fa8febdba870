#include "ndimage/windows.h"

#include <algorithm>
#include <cmath>

#include "ndimage/tap_filter.h"
#include "volfilt/detail/task.h"
#include "volfilt/detail/text.h"

namespace volfilt::ndimage {
namespace {

using namespace detail;

/// Runs an operation on a copy that goes on beyond the faces, and is shifted.
struct Extended {
  AnyOperation inner;
  Index3 shift;
  Beyond beyond;

  void validate() const {}
  std::string describe() const { return text(inner.describe(), ", on a padded copy"); }

  Reach reach() const {
    const Index3 distance{std::abs(shift.x), std::abs(shift.y), std::abs(shift.z)};
    return {inner.reach().halo + distance, beyond.boundary == Boundary::Wrap};
  }

  Traits traits() const {
    Traits result = inner.traits();
    result.effort.passes += 1;
    if (result.types.takes == Types::Takes::Narrower) result.types = Types::real();
    return result;
  }

  void enqueue(const Task& task) const {
    const Buffer padded = task.temporary(task.output.box.grown(inner.reach().halo));
    task.executor.filter(Rearrange{task.input.box, beyond.boundary, beyond.fill, {shift}},
                         task.input, padded.view);
    Task within = task.between(padded.view, task.output);
    within.volume = padded.view.box;
    inner.enqueue(within);
  }
};

struct OnBits {
  std::vector<BitMorphology::Pass> passes;
  bool inverts;
  Index3 halo;

  void validate() const {}
  Reach reach() const { return {halo}; }
  std::string describe() const { return inverts ? "erode a mask" : "dilate a mask"; }
  void enqueue(const Task& task) const {
    task.filter(BitMorphology{task.input.box, inverts, passes});
  }

  Traits traits() const {
    const auto offsets = static_cast<double>(passes[0].offsets.size());
    return {Values::Keeps,       Types::any(),    Nan::Stays,
            {0.5, 20 + offsets}, Cut::anywhere(), Expects::anything()};
  }
};

/// No number reaches the sign bit.
struct SignedNumbers {
  Components numbers;

  void validate() const {}
  Reach reach() const { return numbers.reach(); }
  std::string describe() const { return numbers.describe(); }
  void enqueue(const Task& task) const { numbers.enqueue(task); }

  Traits traits() const {
    Traits result = numbers.traits();
    result.types.gives = VoxelType::Int32;
    return result;
  }
};

template <class Op>
AnyOperation with_faces(Op op, Index3 shift, Beyond beyond) {
  const bool is_plain =
      shift == Index3{} && (beyond.boundary != Boundary::Zero || beyond.fill == 0);
  if (!is_plain) return Extended{std::move(op), shift, beyond};
  op.boundary = beyond.boundary;
  return op;
}

Box bounds_of(const Offsets& footprint) {
  return Rank::under(footprint, 0).bounds();
}

Index3 centre_of(const Box& box) {
  return box.begin + Index3{box.size.x / 2, box.size.y / 2, box.size.z / 2};
}

/// The engine's shape that has these offsets about their centre, if it has one.
std::optional<Morphology> shape_of(const Offsets& footprint) {
  using Shape = Morphology::Shape;
  const Box box = bounds_of(footprint);
  const Index3 centre = centre_of(box);
  const Index3 radius = centre - box.begin;
  const auto just_over = [](std::int64_t voxels) {
    return static_cast<double>(voxels) * (1 + 1e-9);
  };
  const PerAxis of_scikit_image{just_over(radius.x), just_over(radius.y), just_over(radius.z)};
  for (const Morphology& shape : {Morphology{{}, radius}, Morphology{{}, radius, Shape::Cross},
                                  Morphology{{}, radius, Shape::Ball},
                                  Morphology{{}, radius, Shape::Ball, of_scikit_image}}) {
    const auto is_covered = [&](Index3 offset) {
      const Index3 at = offset - centre;
      return std::abs(at.x) <= shape.half_width(at.y, at.z);
    };
    if (Rank{shape, 0}.voxels() == static_cast<std::int64_t>(footprint.size()) &&
        std::all_of(footprint.begin(), footprint.end(), is_covered))
      return shape;
  }
  return std::nullopt;
}

/// A reflection only repeats voxels that the shape covers anyway.
AnyOperation extreme_of_shape(Morphology shape, Index3 shift, bool is_greatest, Beyond beyond) {
  shape.kind = is_greatest ? Morphology::Kind::Dilate : Morphology::Kind::Erode;
  const bool brings_more = beyond.boundary == Boundary::Zero || beyond.boundary == Boundary::Wrap;
  if (shift == Index3{} && !brings_more) return shape;
  return Extended{shape, shift, beyond};
}

AnyOperation extreme_of_taps(const Offsets& footprint, bool is_greatest, Beyond beyond,
                             VoxelType type) {
  using Kind = TapFilter::Kind;
  TapFilter op{
      is_greatest ? Kind::Greatest : Kind::Least, {}, 1, beyond.boundary, beyond.fill, type};
  for (const Index3 offset : footprint) op.taps.push_back({offset, 0});
  return op;
}

Offsets line_of(const Box& box, int axis) {
  Offsets line(box.size[axis]);
  for (std::int64_t i = 0; i < box.size[axis]; ++i) line[i][axis] = box.begin[axis] + i;
  return line;
}

}  // namespace

AnyOperation convolution(Separable taps, Index3 shift, Beyond beyond) {
  return with_faces(std::move(taps), shift, beyond);
}

AnyOperation convolution(Kernel kernel, Index3 shift, Beyond beyond) {
  // A transform would spread rounding and NaN over the whole volume.
  return with_faces(Convolve{std::move(kernel), Boundary::Clamp, Convolve::Method::Direct}, shift,
                    beyond);
}

AnyOperation rank(const Offsets& footprint, std::int64_t rank, Beyond beyond, VoxelType type) {
  const std::optional<Morphology> shape = shape_of(footprint);
  const Index3 shift = shape ? centre_of(bounds_of(footprint)) : Index3{};
  if (rank == 0 || rank + 1 == static_cast<std::int64_t>(footprint.size())) {
    return shape ? extreme_of_shape(*shape, shift, rank > 0, beyond)
                 : extreme_of_taps(footprint, rank > 0, beyond, type);
  }
  const Rank op = shape ? Rank{*shape, rank} : Rank::under(footprint, rank);
  const Index3 radius = op.element.radius;
  const bool clamps =
      beyond.boundary == Boundary::Clamp ||
      (beyond.boundary == Boundary::Reflect && std::max({radius.x, radius.y, radius.z}) <= 1);
  return clamps && shift == Index3{} ? AnyOperation(op) : Extended{op, shift, beyond};
}

Operations extreme_of_box(const Box& box, bool is_greatest, Beyond beyond, VoxelType type) {
  Operations operations;
  Box odd = box;
  for (int axis = 0; axis < 3; ++axis) {
    if (box.size[axis] % 2 != 0) continue;
    operations.push_back(extreme_of_taps(line_of(box, axis), is_greatest, beyond, type));
    odd = odd.with_range(axis, 0, 1);
  }
  if (odd.voxels() > 1) {
    operations.push_back(
        extreme_of_shape({{}, centre_of(odd) - odd.begin}, centre_of(odd), is_greatest, beyond));
  }
  return operations;
}

AnyOperation any_or_all(const Offsets& footprint, bool is_all, bool is_set_beyond, int times) {
  const auto pass_of = [](const Offsets& offsets) {
    BitMorphology::Pass pass;
    for (const auto [x, y, z] : offsets)
      pass.offsets.push_back({static_cast<int>(x), static_cast<int>(y), static_cast<int>(z)});
    return pass;
  };
  const Rank window = Rank::under(footprint, 0);
  const Box box = window.bounds();
  std::vector<BitMorphology::Pass> once = {pass_of(footprint)};
  if (window.fills_bounds())
    once = {pass_of(line_of(box, 0)), pass_of(line_of(box, 1)), pass_of(line_of(box, 2))};
  OnBits op{{}, is_all, {}};
  for (int i = 0; i < times; ++i) {
    op.passes.insert(op.passes.end(), once.begin(), once.end());
    op.halo = op.halo + window.element.radius;
  }
  op.passes.back().inverts = is_all;
  // Bits are 0 beyond the faces, and an erosion works on the inverse. Without a centre it can make
  // something of an empty mask, which has no value for that unless its padding gives one.
  const bool has_centre =
      std::find(footprint.begin(), footprint.end(), Index3{}) != footprint.end();
  if (is_all == is_set_beyond && (has_centre || !is_all)) return op;
  return Extended{op, {}, {Boundary::Zero, is_set_beyond ? 1.0 : 0.0}};
}

AnyOperation numbering(Connectivity connectivity) {
  return SignedNumbers{
      {Components::Of::Mask, connectivity, VoxelType::UInt8, "number the components"}};
}

}  // namespace volfilt::ndimage
