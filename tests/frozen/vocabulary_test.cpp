// Geometry, voxel types, views, boundary rules and errors.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "frozen/declarations.h"
#include "volfilt/boundary.h"
#include "volfilt/error.h"
#include "volfilt/geometry.h"
#include "volfilt/view.h"
#include "volfilt/voxel_type.h"

namespace volfilt::frozen {
namespace {

using std::int64_t;
using std::is_same_v;

static_assert(is_same_v<Spacing, std::array<double, 3>>);
static_assert(is_same_v<View, BasicView<void>> && is_same_v<ConstView, BasicView<const void>>);
static_assert(is_same_v<View::Pointer<float>, float*>);
static_assert(is_same_v<ConstView::Pointer<float>, const float*>);
static_assert(count_from_zero({Boundary::Clamp, Boundary::Zero, Boundary::Wrap, Boundary::Reflect,
                               Boundary::Mirror}));
static_assert(count_from_zero({VoxelType::UInt8, VoxelType::Int8, VoxelType::UInt16,
                               VoxelType::Int16, VoxelType::UInt32, VoxelType::Int32,
                               VoxelType::UInt64, VoxelType::Int64, VoxelType::Float32,
                               VoxelType::Float64}));

// The assertions below are static where a program may use the function in a constant expression.

TEST(FrozenGeometry, Index3) {
  const Members index(Index3{2, 3, 4});
  index.hold<int64_t>(&Index3::x, 0, 2);
  index.hold<int64_t>(&Index3::y, 0, 3);
  index.hold<int64_t>(&Index3::z, 0, 4);

  constexpr Index3 a{2, 3, 4};
  constexpr Index3 b{1, 1, 2};
  static_assert(a[1] == 3 && a.product() == 24);
  static_assert(exactly<Index3(Index3, Index3)>(volfilt::operator+)(a, b) == Index3{3, 4, 6});
  static_assert(exactly<Index3(Index3, Index3)>(volfilt::operator-)(a, b) == Index3{1, 2, 2});
  static_assert(!exactly<bool(Index3, Index3)>(volfilt::operator==)(a, b));
  static_assert(exactly<bool(Index3, Index3)>(volfilt::operator!=)(a, b));

  Index3 changed = a;
  method<int64_t&(int)> (&Index3::operator[])(changed, 2) = 5;
  EXPECT_EQ(method<int64_t(int) const>(&Index3::operator[])(changed, 2), 5);
  EXPECT_EQ(method<int64_t() const>(&Index3::product)(changed), 30);
  EXPECT_EQ(exactly<std::string(Index3)>(to_string)(a), "2x3x4");
}

TEST(FrozenGeometry, Box) {
  const Members members(Box{{1, 2, 3}, {4, 5, 6}});
  members.hold<Index3>(&Box::begin, {0, 0, 0}, {1, 2, 3});
  members.hold<Index3>(&Box::size, {0, 0, 0}, {4, 5, 6});

  constexpr Box box{{1, 2, 3}, {4, 5, 6}};
  constexpr Box cube{{}, {4, 4, 4}};
  static_assert(box.grown({1, 1, 1}).contains(box.with_range(0, 2, 3).clipped_to(cube)));
  static_assert(box.turned().voxels() == 120 && !box.empty() && box.end().x == 5);
  static_assert(!exactly<bool(const Box&, const Box&)>(volfilt::operator==)(box, cube));
  static_assert(exactly<bool(const Box&, const Box&)>(volfilt::operator!=)(box, cube));

  EXPECT_EQ(method<Index3() const>(&Box::end)(box), (Index3{5, 7, 9}));
  EXPECT_TRUE(method<bool() const>(&Box::empty)(Box{{}, {4, 0, 4}}));
  EXPECT_EQ(method<int64_t() const>(&Box::voxels)(box), 120);
  EXPECT_EQ(method<Box(Index3) const>(&Box::grown)(box, Index3{1, 0, 2}),
            (Box{{0, 2, 1}, {6, 5, 10}}));
  EXPECT_EQ(method<Box(int, int64_t, int64_t) const>(&Box::with_range)(box, 1, 7, 9),
            (Box{{1, 7, 3}, {4, 2, 6}}));
  EXPECT_EQ(method<Box() const>(&Box::turned)(box), (Box{{1, 3, 2}, {4, 6, 5}}));
  EXPECT_EQ(method<Box(const Box&) const>(&Box::clipped_to)(box, cube),
            (Box{{1, 2, 3}, {3, 2, 1}}));
  EXPECT_FALSE(method<bool(const Box&) const>(&Box::contains)(box, cube));
}

template <class T, VoxelType kType, VoxelType kArithmetic, VoxelType kSelection>
void hold_voxel_type(std::string_view name) {
  SCOPED_TRACE(name);
  constexpr auto is_t = [](auto zero) { return is_same_v<decltype(zero), T>; };
  static_assert(is_voxel_v<T> && visit_type(kType, is_t));
  static_assert(exactly<VoxelType()>(voxel_type_of<T>)() == kType);
  static_assert(exactly<int64_t(VoxelType)>(size_of)(kType) == sizeof(T));
  static_assert(exactly<bool(VoxelType)>(is_integer)(kType) == std::is_integral_v<T>);
  static_assert(exactly<VoxelType(VoxelType, VoxelType)>(arithmetic_type)(
                    kType, VoxelType::Float32) == kArithmetic);
  static_assert(exactly<VoxelType(VoxelType)>(selection_type)(kType) == kSelection);

  constexpr auto type_of = [](auto zero) { return voxel_type_of<decltype(zero)>(); };
  static_assert(visit_real_type(kArithmetic, type_of) == kArithmetic);
  static_assert(visit_selection_type(kSelection, type_of) == kSelection);

  EXPECT_EQ(exactly<std::string_view(VoxelType)>(to_string)(kType), name);
  EXPECT_EQ(exactly<VoxelType(std::string_view)>(parse_voxel_type)(name), kType);
}

TEST(FrozenVoxelTypes, HaveTheirNamesAndRules) {
  using V = VoxelType;
  hold_voxel_type<std::uint8_t, V::UInt8, V::Float32, V::Float32>("uint8");
  hold_voxel_type<std::int8_t, V::Int8, V::Float32, V::Float32>("int8");
  hold_voxel_type<std::uint16_t, V::UInt16, V::Float32, V::Float32>("uint16");
  hold_voxel_type<std::int16_t, V::Int16, V::Float32, V::Float32>("int16");
  hold_voxel_type<std::uint32_t, V::UInt32, V::Float64, V::Float64>("uint32");
  hold_voxel_type<std::int32_t, V::Int32, V::Float64, V::Float64>("int32");
  hold_voxel_type<std::uint64_t, V::UInt64, V::Float64, V::UInt64>("uint64");
  hold_voxel_type<std::int64_t, V::Int64, V::Float64, V::Int64>("int64");
  hold_voxel_type<float, V::Float32, V::Float32, V::Float32>("float32");
  hold_voxel_type<double, V::Float64, V::Float64, V::Float64>("float64");
  static_assert(is_voxel_v<char> && is_voxel_v<long long> && !is_voxel_v<std::string>);
  EXPECT_THROW(parse_voxel_type("no-such-type"), InvalidArgument);
}

/// `Voxel` is as const as `Void` is.
template <class Void, class Voxel>
void hold_view() {
  using V = BasicView<Void>;
  constexpr VoxelType kType = VoxelType::Int16;
  constexpr Box kBox{{1, 2, 3}, {4, 3, 2}};
  Voxel voxels[40] = {};

  const Members members(V{voxels, kType, kBox, 5, 20});
  members.template hold<Void*>(&V::data, nullptr, voxels);
  members.template hold<VoxelType>(&V::type, VoxelType::Float32, kType);
  members.template hold<Box>(&V::box, {}, kBox);
  members.template hold<int64_t>(&V::row_pitch, 0, 5);
  members.template hold<int64_t>(&V::slice_pitch, 0, 20);

  const V view = members.by_position();
  const Box part{{2, 3, 4}, {1, 1, 1}};
  EXPECT_EQ(method<int64_t(Index3) const>(&V::offset_of)(view, part.begin), 26);
  EXPECT_EQ(method<Voxel*(Index3) const>(&V::template at<std::int16_t>)(view, part.begin),
            voxels + 26);
  EXPECT_EQ(method<Void*(Index3) const>(&V::address_of)(view, part.begin), voxels + 26);
  EXPECT_FALSE(method<bool() const>(&V::is_packed)(view));
  EXPECT_EQ(method<int64_t() const>(&V::bytes)(view), 48);

  const std::pair<V, V> views[] = {
      {exactly<V(Void*, VoxelType, const Box&)>(V::packed)(voxels, kType, kBox),
       {voxels, kType, kBox, 4, 12}},
      {exactly<V(Voxel*, Index3)>(view_of<Voxel>)(voxels, kBox.size),
       {voxels, kType, {{}, kBox.size}, 4, 12}},
      {method<V(const Box&) const>(&V::cropped)(view, part), {voxels + 26, kType, part, 5, 20}},
      {method<V(Index3) const>(&V::moved_to)(view, part.begin),
       {voxels, kType, {part.begin, kBox.size}, 5, 20}},
      {method<V() const>(&V::turned)(view), {voxels, kType, kBox.turned(), 20, 5}},
  };
  for (const auto& pair : views) EXPECT_TRUE(Released::equal(pair.first, pair.second));

  const ConstView converted = view;
  EXPECT_TRUE(Released::equal(converted, ConstView{voxels, kType, kBox, 5, 20}));
}

TEST(FrozenViews, View) {
  hold_view<void, std::int16_t>();
}

TEST(FrozenViews, ConstView) {
  hold_view<const void, const std::int16_t>();
}

template <Boundary kRule, int kBefore, int kAfter>
void hold_boundary(std::string_view name) {
  static_assert(exactly<int(int, int, Boundary)>(source_index<int>)(-2, 4, kRule) == kBefore);
  static_assert(source_index<int64_t>(4, 4, kRule) == kAfter);
  EXPECT_EQ(exactly<std::string_view(Boundary)>(to_string)(kRule), name);
  EXPECT_EQ(exactly<Boundary(std::string_view)>(parse_boundary)(name), kRule);
}

TEST(FrozenBoundaries, HaveTheirNamesAndRules) {
  hold_boundary<Boundary::Clamp, 0, 3>("clamp");
  hold_boundary<Boundary::Zero, -1, -1>("zero");
  hold_boundary<Boundary::Wrap, 2, 0>("wrap");
  hold_boundary<Boundary::Reflect, 1, 3>("reflect");
  hold_boundary<Boundary::Mirror, 2, 2>("mirror");
  EXPECT_THROW(parse_boundary("no-such-rule"), InvalidArgument);
}

template <class Thrown, class Base>
void hold_error() {
  static_assert(std::is_convertible_v<Thrown*, Base*>);
  EXPECT_STREQ(Thrown("cause").what(), "cause");
  EXPECT_STREQ(Thrown(std::string("cause")).what(), "cause");
}

TEST(FrozenErrors, HaveTheirBases) {
  hold_error<Error, std::runtime_error>();
  hold_error<InvalidArgument, Error>();
  hold_error<DeviceError, Error>();
  hold_error<OutOfMemory, Error>();
  EXPECT_THROW(throw Cancelled(), Error);
}

}  // namespace
}  // namespace volfilt::frozen
