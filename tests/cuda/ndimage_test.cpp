// The kernels of `volfilt.ndimage`, against the CPU. scripts/sanitize runs this.

#include <numeric>

#include "ndimage/kernels.h"
#include "support/beside_cpu.h"
#include "support/devices.h"

namespace volfilt::test {
namespace {

using namespace ndimage;

class NdimageKernels : public OnGpu {
 protected:
  /// `remote` is `op` with its side volumes on the device.
  template <class Out, class T, class Op>
  static void expect_as_on_cpu(const Op& op, const Op& remote, const Volume<T>& input,
                               const Box& region, double bound = 0) {
    Volume<Out> expected(region);
    const DeviceVolume from(input, input.box.size.x + 1);
    const DeviceVolume to(expected, region.size.x + 3);
    on_cpu(op, input.view(), expected.view());
    on_gpu(default_queue(), remote, from.view(), to.view());
    EXPECT_TRUE(is_near(to.download().view(), expected.view(), bound));
  }

  template <class Out, class T>
  static void expect_formula(const FormulaImage::Formula& op, const Volume<T>& input, Index3 size,
                             double bound = 0) {
    expect_as_on_cpu<Out>(op, op, input, {{}, size}, bound);
  }
};

TEST_F(NdimageKernels, Taps) {
  using Kind = TapFilter::Kind;
  const auto shorts = random_volume<std::int16_t>({37, 11, 9});
  const auto floats = random_volume<float>({70, 33, 1});
  const std::vector<TapFilter::Tap> taps = {{{1, 0, 0}, 0.3}, {{-2, 1, 0}, 7}, {{3, -1, 2}, -0.1}};
  auto boundary = kBoundaries.begin();
  for (const Kind kind : {Kind::Sum, Kind::EvenSum, Kind::OddSum, Kind::Least, Kind::Greatest}) {
    TapFilter op{kind, taps, 3, *boundary++, 5, VoxelType::UInt8};
    expect_as_on_cpu<std::uint8_t>(op, op, shorts, {{3, 2, 1}, {34, 9, 7}});
    op.result = VoxelType::Float32;
    expect_as_on_cpu<float>(op, op, floats, floats.box);
  }
}

TEST_F(NdimageKernels, TapsBeyondSharedMemory) {
  const auto input = random_volume<double>({34, 3, 2});
  const TapFilter op{
      TapFilter::Kind::Sum, {{{-9, -12, 0}, 0.5}, {{0, 9, 14}, 2}}, 1, Boundary::Wrap, 0,
      VoxelType::Int32};
  expect_as_on_cpu<std::int32_t>(op, op, input, input.box);
}

TEST_F(NdimageKernels, Splines) {
  const auto floats = random_volume<float>({13, 9, 5});
  const auto doubles = random_volume<double>({7, 1, 6});
  const AffineMap map{{{{0.7, 0.2, 0}, {-0.3, 1.1, 0.1}, {0.1, 0, 1.5}}}, {-4.3, 2.5, -3}};
  for (int mode = 0; mode <= static_cast<int>(Mode::GridConstant); ++mode) {
    for (const int order : {0, 1, 3}) {
      const Spline spline{order, static_cast<Mode>(mode), 7, map, {0.5, 0, 0}, {}, true};
      expect_formula<float>(spline, floats, {35, 9, 9}, 1e-3);
      expect_formula<double>(spline, doubles, {35, 2, 1}, 1e-11);
      if (order < 3) expect_formula<std::uint8_t>(spline, floats, {35, 9, 2});
    }
  }
}

TEST_F(NdimageKernels, Coordinates) {
  const auto input = random_volume<double>({9, 8, 1});
  auto places = random_volume<float>({40, 3, 2});
  for (float& place : places.voxels) place /= 90;
  places.voxels[5] = std::numeric_limits<float>::quiet_NaN();
  places.voxels[6] = -1e30F;
  const DeviceVolume remote_places(places);
  const auto spline_at = [](const ConstView& given) -> FormulaImage::Formula {
    return Spline{1, Mode::Mirror, 0, {{}, {}}, {}, {false, false, true}, true, {given, given, {}}};
  };
  expect_as_on_cpu<double>(spline_at(places.view()), spline_at(remote_places.view()), input,
                           places.box);
}

TEST_F(NdimageKernels, NearestZeros) {
  const Index3 size{35, 9, 3};
  auto numbers = random_volume<std::int32_t>(size);
  for (std::int32_t& number : numbers.voxels) number = std::abs(number % 900);
  expect_formula<std::int32_t>(NumberZeros{}, random_volume<std::uint8_t>(size), size);
  expect_formula<std::int32_t>(ReadZeros{1, {1, 1, 1}, 2}, numbers, size);
  expect_formula<double>(ReadZeros{ReadZeros::kDistance, {0.7, 1, 2}, 2}, numbers, size);
}

TEST_F(NdimageKernels, Totals) {
  const Index3 size{261, 67, 2};
  auto labels = random_volume<std::uint8_t>(size);
  auto values = random_volume<std::int16_t>(size, 2);
  for (std::uint8_t& label : labels.voxels) label %= 7;
  for (std::int16_t& value : values.voxels) value %= 20;
  Volume<double> constants(Index3{8, 1, 1});
  std::iota(constants.voxels.begin(), constants.voxels.end(), -3);
  const DeviceVolume remote_values(values);
  const DeviceVolume remote_constants(constants);
  for (int i = 0; i <= static_cast<int>(Totals::Of::Bounds); ++i) {
    const auto of = static_cast<Totals::Of>(i);
    const int bins = of == Totals::Of::Histogram ? 7 : 1;
    const Totals::Bound op{
        of, {Totals::Rows::Pick::Range, 2, 4}, bins, true, values.view(), constants.voxels.data()};
    Totals::Bound remote = op;
    remote.values = remote_values.view();
    remote.constants = static_cast<const double*>(remote_constants.view().data);
    expect_as_on_cpu<double>(op, remote, labels, {{}, {4L * bins * Totals::columns(of), 1, 1}});
  }
}

TEST_F(NdimageKernels, RanksUnderAFootprint) {
  const auto input = random_volume<float>({35, 9, 5});
  for (const int step : {1, 2, 7}) {
    std::vector<Index3> offsets;
    for (int i = 0; i < 72; i += step) offsets.push_back({i % 6 - 4, i / 6 % 4 - 1, i / 24 - 1});
    const auto op = detail::Rank::under(offsets, 3);
    expect_kernels_agree(op, op, input, 0);
  }
}

}  // namespace
}  // namespace volfilt::test
