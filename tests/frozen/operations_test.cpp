// The operations: their members, their functions and their results.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#include "volfilt/operations.h"

#include <cstdint>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "frozen/declarations.h"
#include "frozen/library.h"
#include "volfilt/operations/common.h"
#include "volfilt/operations/differential.h"
#include "volfilt/operations/linear.h"
#include "volfilt/operations/restoring.h"
#include "volfilt/operations/selecting.h"
#include "volfilt/operations/warp.h"

namespace volfilt::frozen {
namespace {

using std::int64_t;
using std::is_same_v;

static_assert(is_same_v<PerAxis, std::array<double, 3>>);
static_assert(is_same_v<Taps, std::vector<double>>);
static_assert(is_same_v<Pipeline, std::vector<Operation>>);
static_assert(is_same_v<decltype(kMaxRadius), const int64_t> && kMaxRadius == 100'000);
static_assert(is_same_v<decltype(kMaxWindowRadius), const int64_t> && kMaxWindowRadius == 500);

constexpr Reach kEveryVoxel{{}, false, {true, true, true}};

/// A visitor that names each released alternative, and has no case for any other.
struct IndexOf {
  std::size_t operator()(const Separable&) const { return 0; }
  std::size_t operator()(const Convolve&) const { return 1; }
  std::size_t operator()(const RecursiveGaussian&) const { return 2; }
  std::size_t operator()(const MaskedBlur&) const { return 3; }
  std::size_t operator()(const Median&) const { return 4; }
  std::size_t operator()(const Morphology&) const { return 5; }
  std::size_t operator()(const GradientMagnitude&) const { return 6; }
  std::size_t operator()(const GaussianDerivative&) const { return 7; }
  std::size_t operator()(const Vesselness&) const { return 8; }
  std::size_t operator()(const Unsharp&) const { return 9; }
  std::size_t operator()(const Bilateral&) const { return 10; }
  std::size_t operator()(const Diffusion&) const { return 11; }
  std::size_t operator()(const Deconvolve&) const { return 12; }
  std::size_t operator()(const Warp&) const { return 13; }
  std::size_t operator()(const Convert&) const { return 14; }
};

/// Holds what every operation has: a place in `Operation`, three functions, and a result.
template <class Op>
void hold_operation(const Members<Op>& members, const Reach& reach, double fingerprint) {
  const Op& op = members.by_position();
  method<void() const> (&Op::validate)(op);
  EXPECT_TRUE(Released::equal(method<Reach() const>(&Op::reach)(op), reach));
  EXPECT_NE(method<std::string() const>(&Op::describe)(op), "");

  const Operation operation = op;
  EXPECT_TRUE(std::holds_alternative<Op>(operation));
  EXPECT_EQ(std::visit(IndexOf{}, operation), operation.index());
  exactly<void(const Operation&)>(validate)(operation);
  EXPECT_TRUE(Released::equal(exactly<Reach(const Operation&)>(reach_of)(operation), reach));
  EXPECT_EQ(exactly<std::string(const Operation&)>(describe)(operation), op.describe());
  EXPECT_TRUE(has_fingerprint(sample_after({op}), fingerprint));
}

TEST(FrozenOperations, Reach) {
  const Members reach(Reach{{1, 2, 3}, true, {false, true, false}});
  reach.hold<Index3>(&Reach::halo, {}, {1, 2, 3});
  reach.hold<bool>(&Reach::wraps, false, true);
  reach.hold<std::array<bool, 3>>(&Reach::whole, {}, {false, true, false});
  constexpr Reach kWhole = kWholeVolume;
  EXPECT_TRUE(Released::equal(kWhole, kEveryVoxel));
}

TEST(FrozenOperations, SideVolume) {
  const SideVolume mask = owned_volume(sample_mask(), kSize);
  const Members side(SideVolume{mask.view, mask.owner});
  side.hold<ConstView>(&SideVolume::view, {}, mask.view);
  side.hold<std::shared_ptr<const void>>(&SideVolume::owner, nullptr, mask.owner);
}

TEST(FrozenOperations, Kernel) {
  const Members kernel(Kernel{{2, 1, 1}, {3, 4}});
  kernel.hold<Index3>(&Kernel::size, {}, {2, 1, 1});
  kernel.hold<std::vector<double>>(&Kernel::weights, {}, {3, 4});
}

TEST(FrozenOperations, Separable) {
  const std::array<Taps, 3> taps = {Taps{0.25, 0.5, 0.125}, Taps{1}, Taps{1, -1}};
  const Members op(Separable{taps, Boundary::Wrap});
  op.hold<std::array<Taps, 3>>(&Separable::taps, {Taps{1}, Taps{1}, Taps{1}}, taps);
  op.hold<Boundary>(&Separable::boundary, Boundary::Clamp, Boundary::Wrap);
  EXPECT_FALSE(method<bool(int) const>(&Separable::filters)(op.by_position(), 1));
  hold_operation(op, {{1, 0, 1}, true}, 52.065);
}

TEST(FrozenOperations, Convolve) {
  using Method = Convolve::Method;
  static_assert(count_from_zero({Method::Auto, Method::Direct, Method::Fft}));
  const Members op(Convolve{sample_kernel(), Boundary::Mirror, Method::Fft});
  op.hold<Kernel>(&Convolve::kernel, {}, sample_kernel());
  op.hold<Boundary>(&Convolve::boundary, Boundary::Clamp, Boundary::Mirror);
  op.hold<Method>(&Convolve::method, Method::Auto, Method::Fft);
  hold_operation(op, {{1, 1, 0}}, 59.245);
}

TEST(FrozenOperations, RecursiveGaussian) {
  const Members op(RecursiveGaussian{2, 1.5, 1, 3});
  op.hold<int>(&RecursiveGaussian::axis, 0, 2);
  op.hold<double>(&RecursiveGaussian::sigma, 1, 1.5);
  op.hold<int>(&RecursiveGaussian::order, 0, 1);
  op.hold<double>(&RecursiveGaussian::gain, 1, 3);
  hold_operation(op, {{}, false, {false, false, true}}, 354.906);
}

TEST(FrozenOperations, MaskedBlur) {
  const Separable blur{{Taps{1, 2, 1}, Taps{1, 2, 1}, Taps{1}}};
  const SideVolume mask = owned_volume(sample_mask(), kSize);
  const Members op(MaskedBlur{blur, mask, true});
  op.hold<Separable>(&MaskedBlur::blur, {}, blur);
  op.hold<std::optional<SideVolume>>(&MaskedBlur::mask, std::nullopt, mask);
  op.hold<bool>(&MaskedBlur::ignore_nan, false, true);
  hold_operation(op, {{1, 1, 0}}, 432.360);
}

TEST(FrozenOperations, Median) {
  const Members op(Median{{2, 1, 0}});
  op.hold<Index3>(&Median::radius, {1, 1, 1}, {2, 1, 0});
  hold_operation(op, {{2, 1, 0}}, 42.556);
}

TEST(FrozenOperations, Morphology) {
  using Kind = Morphology::Kind;
  using Shape = Morphology::Shape;
  static_assert(count_from_zero({Kind::Dilate, Kind::Erode}));
  static_assert(count_from_zero({Shape::Box, Shape::Ball}));
  const Members op(Morphology{Kind::Erode, {2, 1, 1}, Shape::Ball});
  op.hold<Kind>(&Morphology::kind, Kind::Dilate, Kind::Erode);
  op.hold<Index3>(&Morphology::radius, {1, 1, 1}, {2, 1, 1});
  op.hold<Shape>(&Morphology::shape, Shape::Box, Shape::Ball);
  const auto half_width = method<int64_t(int64_t, int64_t) const>(&Morphology::half_width);
  EXPECT_EQ(half_width(op.by_position(), 1, 0), 1);
  EXPECT_LT(half_width(op.by_position(), 2, 0), 0);
  hold_operation(op, {{2, 1, 1}}, -116.894);
}

TEST(FrozenOperations, GradientMagnitude) {
  const Members op(GradientMagnitude{{1, 2, 0.5}, Boundary::Wrap});
  op.hold<PerAxis>(&GradientMagnitude::scale, {1, 1, 1}, {1, 2, 0.5});
  op.hold<Boundary>(&GradientMagnitude::boundary, Boundary::Clamp, Boundary::Wrap);
  hold_operation(op, {{1, 1, 1}, true}, -100.690);
}

TEST(FrozenOperations, GaussianDerivative) {
  using Measure = GaussianDerivative::Measure;
  static_assert(count_from_zero({Measure::GradientMagnitude, Measure::Laplacian}));
  const Members op(GaussianDerivative{Measure::Laplacian, 2, kSampleSpacing, 3});
  op.hold<Measure>(&GaussianDerivative::measure, Measure::GradientMagnitude, Measure::Laplacian);
  op.hold<double>(&GaussianDerivative::sigma, 1, 2);
  op.hold<Spacing>(&GaussianDerivative::spacing, {1, 1, 1}, kSampleSpacing);
  op.hold<double>(&GaussianDerivative::gain, 1, 3);
  hold_operation(op, kEveryVoxel, -52.274);
}

TEST(FrozenOperations, Vesselness) {
  const Members score(Objectness{0.25, 0.75, 3, 2, true, false});
  score.hold<double>(&Objectness::alpha, 0.5, 0.25);
  score.hold<double>(&Objectness::beta, 0.5, 0.75);
  score.hold<double>(&Objectness::gamma, 5, 3);
  score.hold<int>(&Objectness::dimension, 1, 2);
  score.hold<bool>(&Objectness::bright, true, true);
  score.hold<bool>(&Objectness::scaled, true, false);

  const Members op(Vesselness{{1.5, 2}, kSampleSpacing, score.by_position()});
  op.hold<std::vector<double>>(&Vesselness::sigmas, {1}, {1.5, 2});
  op.hold<Spacing>(&Vesselness::spacing, {1, 1, 1}, kSampleSpacing);
  op.hold<Objectness>(&Vesselness::objectness, {}, score.by_position());
  hold_operation(op, kEveryVoxel, 3.464);
}

TEST(FrozenOperations, Unsharp) {
  const Members op(Unsharp{{1, 2, 1.5}, 0.75, 3});
  op.hold<PerAxis>(&Unsharp::sigma, {1, 1, 1}, {1, 2, 1.5});
  op.hold<double>(&Unsharp::amount, 0.5, 0.75);
  op.hold<double>(&Unsharp::threshold, 0, 3);
  hold_operation(op, kEveryVoxel, 170.264);
}

TEST(FrozenOperations, Bilateral) {
  const Members op(Bilateral{{1, 2, 0}, {2, 1, 0}, 31, 50});
  op.hold<PerAxis>(&Bilateral::sigma, {1, 1, 1}, {1, 2, 0});
  op.hold<Index3>(&Bilateral::radius, {3, 3, 3}, {2, 1, 0});
  op.hold<double>(&Bilateral::range_sigma, 50, 31);
  op.hold<int64_t>(&Bilateral::range_steps, 100, 50);
  static_assert(is_same_v<decltype(Bilateral::kRangeSigmas), const double>);
  static_assert(Bilateral::kRangeSigmas == 4);

  const Bilateral& plain = op.by_default();
  EXPECT_EQ(method<Taps(int) const>(&Bilateral::distance_weights)(plain, 0).size(), 7U);
  EXPECT_EQ(method<Taps() const>(&Bilateral::range_weights)(plain).size(), 100U);
  EXPECT_EQ(method<double() const>(&Bilateral::range_limit)(plain), 200);
  EXPECT_EQ(method<double() const>(&Bilateral::stairs_per_unit)(plain), 0.5);
  hold_operation(op, {{2, 1, 0}}, -11.461);
}

TEST(FrozenOperations, Diffusion) {
  const Members op(Diffusion{2, 0.03125, 3, {1, 0.75, 0.25}, 20});
  op.hold<int64_t>(&Diffusion::iterations, 1, 2);
  op.hold<double>(&Diffusion::time_step, 0.0625, 0.03125);
  op.hold<double>(&Diffusion::conductance, 1, 3);
  op.hold<PerAxis>(&Diffusion::scale, {1, 1, 1}, {1, 0.75, 0.25});
  op.hold<std::optional<double>>(&Diffusion::typical_gradient, std::nullopt, 20);
  EXPECT_EQ(method<double() const>(&Diffusion::largest_time_step)(op.by_position()), 0.25);
  hold_operation(op, kEveryVoxel, 44.148);
}

TEST(FrozenOperations, Deconvolve) {
  const Members op(
      Deconvolve{Separable{{Taps{0.25, 0.5, 0.25}, Taps{1}, Taps{1}}}, 2, {1, 0, 0}, {3, 0, 0}});
  static_assert(is_same_v<decltype(Deconvolve::blur), std::variant<Convolve, Separable>>);
  EXPECT_EQ(op.by_default().blur.index(), 0U);
  EXPECT_EQ(op.by_position().blur.index(), 1U);
  op.hold<int64_t>(&Deconvolve::iterations, 1, 2);
  op.hold<Index3>(&Deconvolve::pad_before, {}, {1, 0, 0});
  op.hold<Index3>(&Deconvolve::pad_after, {}, {3, 0, 0});
  hold_operation(op, kEveryVoxel, 55.074);
}

TEST(FrozenOperations, AffineMap) {
  using Rows = std::array<PerAxis, 3>;
  constexpr Rows kRows = {{{0, 2, 0}, {1, 0, 0}, {0, 0, 4}}};
  constexpr AffineMap kMap{kRows, {1, 2, 3}};
  const Members members(kMap);
  members.hold<Rows>(&AffineMap::rows, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, kRows);
  members.hold<PerAxis>(&AffineMap::shift, {}, {1, 2, 3});

  static_assert(kMap({1, 1, 1})[2] == 7);
  EXPECT_EQ(method<PerAxis(const PerAxis&) const>(&AffineMap::operator())(kMap, PerAxis{1, 2, 3}),
            (PerAxis{5, 3, 15}));
  EXPECT_EQ(method<AffineMap() const>(&AffineMap::inverse)(kMap)({5, 3, 15}), (PerAxis{1, 2, 3}));
  const AffineMap first{AffineMap{}.rows, {1, 2, 3}};
  EXPECT_EQ(method<AffineMap(const AffineMap&) const>(&AffineMap::after)(kMap, first)({0, 0, 0}),
            (PerAxis{5, 3, 15}));
}

TEST(FrozenOperations, VectorField) {
  using Layout = VectorField::Layout;
  static_assert(count_from_zero({Layout::Planar, Layout::Interleaved}));
  const SideVolume samples = owned_volume(sample_voxels(), kSize);
  const Members field(VectorField{samples, Layout::Interleaved, 2});
  field.hold<SideVolume>(&VectorField::samples, {}, samples);
  field.hold<Layout>(&VectorField::layout, Layout::Planar, Layout::Interleaved);
  field.hold<int>(&VectorField::components, 3, 2);
  EXPECT_EQ(method<Index3() const>(&VectorField::size)(field.by_position()), (Index3{4, 7, 6}));
  EXPECT_EQ(VectorField{samples}.size(), (Index3{8, 7, 2}));
}

TEST(FrozenOperations, Warp) {
  using Interpolation = Warp::Interpolation;
  static_assert(count_from_zero({Interpolation::Linear, Interpolation::Nearest}));
  const VectorField field = sample_vectors();
  const AffineMap to_input{AffineMap{}.rows, {0, 1, 0}};
  const AffineMap to_field{AffineMap{}.rows, {0.5, 0, 0}};
  const AffineMap to_offset{{{{1, 0, 0}, {0, 1, 0}, {0, 0, 2}}}};
  const Members op(Warp{field, to_input, to_field, to_offset, Interpolation::Nearest, 7});
  op.hold<VectorField>(&Warp::field, {}, field);
  op.hold<AffineMap>(&Warp::to_input, {}, to_input);
  op.hold<AffineMap>(&Warp::to_field, {}, to_field);
  op.hold<AffineMap>(&Warp::to_offset, {}, to_offset);
  op.hold<Interpolation>(&Warp::interpolation, Interpolation::Linear, Interpolation::Nearest);
  op.hold<double>(&Warp::outside, 0, 7);
  EXPECT_FALSE(method<bool() const>(&Warp::is_on_field_grid)(op.by_position()));
  hold_operation(op, kEveryVoxel, -68.607);
}

TEST(FrozenOperations, Convert) {
  const Members op(Convert{VoxelType::UInt8});
  op.hold<VoxelType>(&Convert::type, VoxelType::Float32, VoxelType::UInt8);
  hold_operation(op, {}, 60.241);
}

TEST(FrozenOperations, AnswerQuestions) {
  const Warp linear{sample_vectors()};
  const Warp nearest{sample_vectors(), {}, {}, {}, Warp::Interpolation::Nearest};
  const Operation warp = linear;

  const auto side = exactly<const SideVolume*(const Operation&)>(side_volume_of);
  EXPECT_EQ(side(warp), &std::get<Warp>(warp).field.samples);
  EXPECT_EQ(side(Median{}), nullptr);
  EXPECT_TRUE(exactly<bool(const Operation&)>(selects)(Median{}));
  EXPECT_FALSE(selects(nearest));
  EXPECT_TRUE(exactly<bool(const Operation&)>(keeps_values)(nearest));
  EXPECT_FALSE(keeps_values(linear));
  EXPECT_THROW(validate(Median{{-1, 0, 0}}), InvalidArgument);
}

TEST(FrozenOperations, TellWhatARegionNeeds) {
  const Box region{{3, 3, 0}, {1, 1, 1}};
  const Box volume{{}, kSize};
  const auto for_reach = exactly<Box(const Reach&, const Box&, const Box&)>(input_region);
  const auto for_pipeline = exactly<Box(const Pipeline&, const Box&, const Box&)>(input_region);
  EXPECT_EQ(for_reach({{1, 2, 1}}, region, volume), (Box{{2, 1, 0}, {3, 5, 2}}));
  EXPECT_EQ(for_pipeline({Median{}, Median{}}, region, volume), (Box{{1, 1, 0}, {5, 5, 3}}));
}

}  // namespace
}  // namespace volfilt::frozen
