#include "cpu/filters.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <cmath>
#include <map>
#include <numeric>

#include "cpu/row_buffer.h"
#include "cpu/stream_row.h"
#include "support/convert_cases.h"
#include "support/map_cases.h"
#include "support/reference.h"
#include "volfilt/detail/fft_blocks.h"

namespace volfilt::test {
namespace {

using Target = std::pair<std::string, std::int64_t>;

/// Each compiled instruction set that this machine has, with a mask of targets that selects it.
std::vector<Target> targets() {
  std::map<std::string, std::int64_t> found;
  // Better targets have lower bits.
  for (std::int64_t mask = hwy::SupportedTargets(); mask != 0; mask &= mask - 1) {
    hwy::SetSupportedTargetsForTest(mask);
    found.emplace(cpu::instruction_set(), mask);
  }
  hwy::SetSupportedTargetsForTest(0);
  return {found.begin(), found.end()};
}

template <class T, class Op>
Volume<T> filtered(const Op& operation, const Volume<T>& input, int threads = 1) {
  Volume<T> output(input.box);
  const tbb::global_control beyond_the_cores(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute([&] { cpu::filter(operation, input.view(), output.view()); });
  return output;
}

class Cpu : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    hwy::SetSupportedTargetsForTest(GetParam().second);
    ASSERT_EQ(cpu::instruction_set(), GetParam().first);
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  std::int64_t pick(std::int64_t lowest, std::int64_t highest) {
    return std::uniform_int_distribution<std::int64_t>(lowest, highest)(random_);
  }

  Index3 pick_size(Index3 most) { return {pick(1, most.x), pick(1, most.y), pick(1, most.z)}; }

  Box pick_part(const Box& box) {
    const Index3 size = pick_size(box.size);
    return {box.begin + pick_size(box.size - size + Index3{1, 1, 1}) - Index3{1, 1, 1}, size};
  }

  /// Checks a whole volume against the reference, then a part of it against the whole's bits.
  template <class T, class Op>
  void check_whole_and_part(const Op& operation, Index3 size) {
    SCOPED_TRACE(operation.describe() + " on " + to_string(size));
    Volume<T> input = random_volume<T>(size);
    input.box.begin = pick_size({9, 9, 9}) - Index3{5, 5, 5};
    Volume<T> whole(input.box);
    cpu::filter(operation, input.view(), whole.view());
    ASSERT_TRUE(matches_reference({operation}, input.view(), whole.view()));

    const Box part = pick_part(input.box);
    const Box needed = input_region(operation.reach(), part, input.box);
    Volume<T> actual(part.grown(pick_size({3, 2, 1})));
    Volume<T> expected = actual;
    for_each_position(part, [&](Index3 position) { expected[position] = whole[position]; });
    cpu::filter(operation, input.view().cropped(needed), actual.view().cropped(part));
    ASSERT_TRUE(same_bits(actual, expected));
  }

  /// Checks that several threads, and a part made alone, give the bits of one thread on the best
  /// target.
  template <class T, class Op>
  void check_same_bits(const Op& operation) {
    auto input = random_volume<T>({77, 19, 13});
    constexpr bool whole_only = std::is_same_v<Op, detail::DiffusionStep>;
    if constexpr (std::is_floating_point_v<T> && !whole_only) input[{40, 9, 6}] = NAN;
    hwy::SetSupportedTargetsForTest(0);
    const Volume<T> expected = filtered(operation, input);
    hwy::SetSupportedTargetsForTest(GetParam().second);

    Volume<T> actual = filtered(operation, input, 5);
    EXPECT_TRUE(is_near(actual.view(), expected.view(), 0));
    if constexpr (!whole_only) {
      SCOPED_TRACE(operation.describe());
      const Box part = pick_part(input.box);
      for_each_position(part, [&](Index3 position) { actual[position] = Volume<T>::kPoison; });
      const Box needed = input_region(operation.reach(), part, input.box);
      cpu::filter(operation, input.view().cropped(needed), actual.view().cropped(part));
      EXPECT_TRUE(is_near(actual.view(), expected.view(), 0));
    }
  }

 private:
  std::mt19937 random_{7};
};

INSTANTIATE_TEST_SUITE_P(Targets, Cpu, ::testing::ValuesIn(targets()), [](const auto& target) {
  return target.param.first == "AVX-512" ? "AVX512" : target.param.first;
});

TEST_P(Cpu, EveryWidthAroundVectorsAndBlocks) {
  for (std::int64_t width = 1; width <= 131; ++width) {
    const Index3 size{width, 1 + width % 9, 1 + width % 5};
    check_whole_and_part<float>(random_separable({4, 3, 5}), size);
    check_whole_and_part<double>(random_separable({3, 5, 2}), size);
    check_whole_and_part<float>(random_convolve({2, 3, 2}), size);
    check_whole_and_part<double>(random_convolve({3, 2, 2}), size);
  }
}

TEST_P(Cpu, WindowFiltersDoNotDependOnTargetThreadsOrRegion) {
  for (const Index3 radius : {Index3{1, 1, 1}, {1, 1, 0}, {2, 2, 0}, {3, 1, 2}}) {
    check_same_bits<float>(detail::Rank{{{}, radius}, 2});
    check_same_bits<std::uint64_t>(detail::Rank{{{}, radius}, 2});
    for (const auto shape : {Morphology::Shape::Box, Morphology::Shape::Ball}) {
      check_same_bits<float>(Morphology{Morphology::Kind::Erode, radius, shape});
      check_same_bits<double>(Morphology{Morphology::Kind::Dilate, radius, shape});
    }
  }
  const auto check_real = [&](const auto& operation) {
    check_same_bits<float>(operation);
    check_same_bits<double>(operation);
  };
  check_real(GradientMagnitude{{1, 2, 3}, Boundary::Mirror});
  check_real(Bilateral{{1, 1, 1}, {2, 1, 1}, 200});
  check_real(detail::DiffusionStep{});
}

TEST_P(Cpu, EachWayToSelectIsTheSameInEveryWidthOfKey) {
  using Shape = Morphology::Shape;
  const auto check_each_width = [&](const auto& operation) {
    check_same_bits<std::uint8_t>(operation);
    check_same_bits<std::int16_t>(operation);
    check_same_bits<float>(operation);
    check_same_bits<double>(operation);
  };
  for (const Index3 radius : {Index3{1, 1, 1}, {1, 1, 0}, {2, 2, 0}, {30, 0, 0}, {4, 6, 5}}) {
    for (const Shape shape : {Shape::Box, Shape::Ball, Shape::Cross}) {
      const Morphology element{Morphology::Kind::Dilate, radius, shape};
      check_each_width(element);
      check_each_width(detail::Rank{element, detail::Rank{element, 0}.voxels() / 2});
    }
  }
}

TEST_P(Cpu, RecursiveBitsDoNotDependOnThreads) {
  const auto input = random_volume<float>({150, 70, 40});
  for (int axis = 0; axis < 3; ++axis) {
    const RecursiveGaussian gaussian{axis, 3};
    EXPECT_TRUE(same_bits(filtered(gaussian, input, 5), filtered(gaussian, input)));
  }
}

TEST_P(Cpu, RecursiveFlushesItsOwnDenormalsOnly) {
  Volume<float> impulse(Index3{1, 400, 1}, 0);
  impulse.voxels[0] = 1;
  Volume<float> output(impulse.box);
  cpu::filter(RecursiveGaussian{1, 4}, impulse.view(), output.view());
  for (const float voxel : output.voxels) ASSERT_NE(std::fpclassify(voxel), FP_SUBNORMAL);
  EXPECT_EQ(output.voxels.back(), 0);

  const volatile float smallest = std::numeric_limits<float>::min();
  EXPECT_GT(smallest / 2, 0);
}

TEST_P(Cpu, RecursiveAtEveryWidthAroundStrips) {
  for (std::int64_t width = 1; width <= 35; ++width) {
    for (int axis = 0; axis < 3; ++axis) {
      const RecursiveGaussian gaussian{axis, 0.3 + 0.1 * static_cast<double>(width)};
      check_whole_and_part<float>(gaussian, {width, 36 - width, 1 + width % 5});
      check_whole_and_part<double>(gaussian, {36 - width, width, 1 + width % 3});
    }
  }
}

TEST_P(Cpu, RandomSeparable) {
  for (int trial = 0; trial < 200; ++trial) {
    const std::int64_t most = trial % 3 == 0 ? 70 : 9;
    Separable operation = random_separable(pick_size({most, most, most}), kBoundaries[trial % 5]);
    for (Taps& taps : operation.taps) {
      if (pick(0, 3) == 0) taps = {1.0};
    }
    const Index3 size = pick_size({100, 24, 24});
    trial % 4 == 0 ? check_whole_and_part<double>(operation, size)
                   : check_whole_and_part<float>(operation, size);
  }
}

TEST_P(Cpu, RandomDense) {
  constexpr std::array<Index3, 4> largest = {{{7, 7, 7}, {70, 3, 2}, {2, 70, 2}, {2, 3, 70}}};
  for (int trial = 0; trial < 120; ++trial) {
    const Convolve operation =
        random_convolve(pick_size(largest[trial % 4]), kBoundaries[trial % 5]);
    const Index3 size = pick_size({80, 14, 12});
    trial % 3 == 0 ? check_whole_and_part<double>(operation, size)
                   : check_whole_and_part<float>(operation, size);
  }
}

TEST_P(Cpu, ThreadsCutOtherTilesAndChangeNoBit) {
  const auto check = [](const auto& operation, const Volume<float>& input) {
    const Volume<float> alone = filtered(operation, input);
    for (const int threads : {2, 7, 16}) {
      EXPECT_TRUE(same_bits(filtered(operation, input, threads), alone))
          << operation.describe() << " on " << to_string(input.box.size) << ", " << threads;
    }
  };
  for (const Index3 size : {Index3{131, 37, 29}, {7000, 3, 2}, {3, 5000, 2}, {2, 3, 4000}}) {
    const Volume<float> input = random_volume<float>(size);
    for (const Boundary boundary : kBoundaries) {
      check(random_separable({5, 6, 7}, boundary), input);
      check(random_separable({35, 1, 19}, boundary), input);
      check(random_convolve({3, 4, 3}, boundary), input);
    }
  }
}

TEST_P(Cpu, StreamsARowOfAnyAlignmentAndLength) {
  std::array<std::uint8_t, 200> source{};
  std::iota(source.begin(), source.end(), 1);
  for (std::size_t offset = 0; offset < cpu::kCacheLineBytes; ++offset) {
    for (std::size_t bytes = 0; bytes <= source.size(); ++bytes) {
      alignas(cpu::kCacheLineBytes) std::array<std::uint8_t, 384> actual{};
      auto expected = actual;
      std::copy_n(source.begin(), bytes, expected.begin() + offset);
      cpu::stream_row(actual.data() + offset, source.data(), bytes);
      cpu::finish_streaming();
      ASSERT_EQ(actual, expected) << bytes << " bytes at " << offset;
    }
  }
}

// The whole is large enough to be streamed, and its halves are not.
TEST(CpuSeparable, StreamingChangesNoBit) {
  const auto check = [](const auto& input) {
    const Separable operation = random_separable({3, 4, 5}, Boundary::Mirror);
    auto halves = input;
    const std::int64_t depth = input.box.size.z;
    for (const Box& half :
         {input.box.with_range(2, 0, depth / 2), input.box.with_range(2, depth / 2, depth)}) {
      cpu::filter(operation, input.view(), halves.view().cropped(half));
    }
    EXPECT_TRUE(same_bits(filtered(operation, input, 5), halves));
  };
  check(random_volume<float>({517, 211, 127}));
  check(random_volume<double>({259, 211, 127}));
}

TEST_P(Cpu, NanSpreadsAsFarAsTheKernelAndNoFurther) {
  Volume<float> input = random_volume<float>({70, 13, 12});
  input[{33, 6, 5}] = std::numeric_limits<float>::quiet_NaN();
  const auto check = [&](const auto& operation) {
    EXPECT_TRUE(matches_reference({operation}, input.view(), filtered(operation, input).view()));
  };
  check(random_separable({2, 5, 4}));
  check(random_separable({35, 2, 1}));
  check(random_convolve({4, 3, 2}));
}

// Equal terms round the same way again and again, so their errors add up.
TEST_P(Cpu, UniformKernelsKeepAConstant) {
  const auto check = [&](const auto& operation) {
    for (int trial = 0; trial < 8; ++trial) {
      const Volume<float> input(Index3{1, 2, 2}, static_cast<float>(pick(1, 99'999)) / 7);
      EXPECT_TRUE(is_near(filtered(operation, input).view(), input.view(), 2e-6 * input.voxels[0]))
          << operation.describe();
    }
  };
  const auto uniform = [](std::int64_t count) {
    return Taps(count, 1 / static_cast<double>(count));
  };
  for (const std::int64_t count : {23, 29, 31, 32, 33, 63, 64, 95, 101, 255, 1001, 20'001}) {
    check(Separable{{uniform(count), uniform(count), uniform(count)}});
  }
  for (const std::int64_t side : {4, 7, 9, 15, 21, 31, 41}) {
    check(Convolve{{{side, side, side}, uniform(side * side * side)}});
  }
}

TEST_P(Cpu, MapsEveryFormula) {
  expect_right_maps(cpu::map);
}

TEST_P(Cpu, ConvertsEveryPairOfTypesAtTheExtremes) {
  expect_right_conversions(cpu::convert);
}

TEST_P(Cpu, CountsSaturationAcrossTasks) {
  const Volume<float> input = random_volume<float>({301, 53, 29});
  Volume<std::int8_t> actual(Box{{3, 2, 1}, {290, 50, 27}});
  Volume<std::int8_t> expected = actual;
  std::int64_t saturated = 0;
  for_each_position(actual.box, [&](Index3 position) {
    const float rounded = std::nearbyint(input[position]);
    expected[position] = static_cast<std::int8_t>(std::clamp(rounded, -128.F, 127.F));
    saturated += rounded < -128 || rounded > 127 ? 1 : 0;
  });
  EXPECT_EQ(cpu::convert(input.view(), actual.view()), saturated);
  EXPECT_TRUE(same_bits(actual, expected));
}

Convolve random_fft(Index3 kernel, Boundary boundary) {
  return random_convolve(kernel, boundary, Convolve::Method::Fft);
}

template <class T>
void check_fft(const Convolve& operation, const Volume<T>& input, const Box& part) {
  SCOPED_TRACE(operation.describe() + " on " + to_string(input.box.size));
  Volume<T> actual(part.grown({2, 1, 0}), 7);
  Volume<T> expected = actual;
  const Convolve direct{operation.kernel, operation.boundary, Convolve::Method::Direct};
  cpu::filter(direct, input.view(), expected.view().cropped(part));
  for (T& voxel : expected.voxels) {
    if (std::isinf(voxel) && cpu::has_fft()) voxel = std::numeric_limits<T>::quiet_NaN();
  }
  cpu::filter(operation, input.view(), actual.view().cropped(part));
  EXPECT_TRUE(is_near(actual.view(), expected.view(),
                      tolerance({operation}, input.view(), voxel_type_of<T>())));
}

TEST_P(Cpu, FftOfAnyPartMatchesDirect) {
  for (int trial = 0; trial < 40; ++trial) {
    const Convolve operation = random_fft(pick_size({9, 9, 9}), kBoundaries[trial % 5]);
    const auto check = [&](auto input) {
      input.box.begin = {-3, 2, 5};
      if (trial % 3 == 0) input[pick_part(input.box).begin] = NAN;
      check_fft(operation, input, trial % 4 == 0 ? input.box : pick_part(input.box));
    };
    const Index3 size = pick_size({40, 12, 12});
    trial % 2 == 0 ? check(random_volume<float>(size)) : check(random_volume<double>(size));
  }
}

TEST(CpuFft, SeveralBlocksWithVoxelsThatAreNotFiniteAtTheirEdges) {
  auto input = random_volume<float>({171, 165, 163});
  const Convolve operation = random_fft({4, 3, 5}, Boundary::Wrap);
  const auto blocks =
      detail::plan_fft_blocks(input.box.size, operation.kernel.size, cpu::kFftBlockVoxels);
  ASSERT_GT(blocks.count.product(), 1);
  input[{0, 0, 0}] = NAN;
  input[blocks.step - Index3{1, 1, 1}] = -INFINITY;
  check_fft(operation, input, input.box);
}

TEST(CpuFft, OneSliceOrOneLineOnManyThreads) {
  for (const Index3 size : {Index3{500, 300, 1}, {70'000, 1, 1}, {1, 9000, 1}, {1, 1, 9000}}) {
    const auto input = random_volume<float>(size);
    const Convolve operation = random_fft({3, 2, 1}, Boundary::Mirror);
    const auto output = filtered(operation, input, 5);
    EXPECT_TRUE(matches_reference({operation}, input.view(), output.view()));
    EXPECT_TRUE(same_bits(output, filtered(operation, input)));
  }
}

}  // namespace
}  // namespace volfilt::test
