// What filters cost in memory and in time, and the arithmetic that spares a GPU float64.

#include <gtest/gtest.h>

#include <cmath>

#include "engine/chain.h"
#include "engine/cost_model.h"
#include "engine/host_executor.h"
#include "gpu/backend.h"
#include "support/capped.h"
#include "support/filter_test.h"
#include "volfilt/detail/running_moments.h"

namespace volfilt::test {
namespace {

using Method = Convolve::Method;

/// Of a blur that has no symmetry, with the least padding that hides the wrap.
Deconvolve deconvolution(Index3 size, Method method, Boundary boundary = Boundary::Clamp) {
  Convolve blur = random_convolve(size, boundary, method);
  double sum = 0;
  for (double& weight : blur.kernel.weights) sum += weight = std::abs(weight);
  for (double& weight : blur.kernel.weights) weight /= sum;
  return {blur, 2, blur.reach().halo, blur.reach().halo};
}

Volume<float> random_counts(Index3 size) {
  Volume<float> counts = random_volume<float>(size);
  for (float& voxel : counts.voxels) voxel = 1 + std::abs(voxel);
  return counts;
}

class Memory : public FilterTest {
 protected:
  /// The most voxels that it holds at once, with its input and its output.
  static std::int64_t peak_voxels(const Operation& operation, Index3 size) {
    const std::unique_ptr<detail::Executor> executor =
        device() == Device::cpu() ? std::unique_ptr<detail::Executor>(new engine::HostExecutor)
                                  : gpu::open(device().index, cpu::convert);
    const engine::Chain chain({operation}, VoxelType::Float32, {{}, size},
                              detail::Saturation::Ignore);
    return 2 * size.product() + chain.working_bytes(*executor, chain.volume()) / 4;
  }
};

TEST_P(Memory, OfVesselnessIsFourTimesALargeInput) {
  for (const Index3 size : {Index3{512, 512, 512}, {700, 600, 333}, {1024, 1024, 1024}})
    EXPECT_LE(peak_voxels(Vesselness{{1, 2, 4}}, size), 4 * size.product()) << to_string(size);
}

TEST_P(Memory, OfDeconvolutionIsFourTimesALargePaddedInput) {
  const Index3 size{512, 512, 512};
  for (const Deconvolve& op :
       {deconvolution({7, 7, 7}, Method::Direct), deconvolution({15, 15, 15}, Method::Fft),
        deconvolution({31, 31, 31}, Method::Fft),
        Deconvolve{random_separable({9, 9, 9}), 2, {4, 4, 4}, {4, 4, 4}},
        Deconvolve{random_separable({31, 31, 31}), 2, {15, 15, 15}, {15, 15, 15}}}) {
    EXPECT_LE(peak_voxels(op, size), 4 * (size + op.pad_before + op.pad_after).product())
        << op.describe();
  }
}

// A GPU goes in pieces above 256^3 voxels. A part of one column is too small for that.
TEST_P(Memory, IsSavedWithNoBitOfVesselnessChanged) {
  const auto input = random_volume<float>({260, 256, 257});
  const Pipeline pipeline = {Vesselness{{1, 2}}};
  const Volume<float> in_pieces = filtered<float>(pipeline, input);
  Volume<float> column(Box{{100, 3, 0}, {9, 5, 257}});
  run_here(pipeline, input.view(), column.view());
  EXPECT_TRUE(is_near(column.view(), in_pieces.view(), 0));
}

// With no padding the iteration is circular, so a volume that repeats a small one gives what that
// does.
TEST_P(Memory, IsSavedWithTheSameDeconvolution) {
  const Volume<float> small = random_counts({13, 16, 257});
  Volume<float> large(Index3{260, 256, 257});
  for_each_position(large.box, [&](Index3 at) { large[at] = small[{at.x % 13, at.y % 16, at.z}]; });
  for (const Method method : {Method::Direct, Method::Fft}) {
    Deconvolve op = deconvolution({3, 3, 6}, method);
    op.pad_before = op.pad_after = {0, 0, 2};
    const Volume<float> result = filtered<float>({op}, large);
    EXPECT_TRUE(matches_reference({op}, small.view(), result.view().cropped(small.box)));
  }
}

VOLFILT_ON_EACH_DEVICE(Memory);

// The simulated device takes these volumes for large, and the CPU does not.
TEST(Pieces, ChangeNoBitOfADeconvolution) {
  for (const Boundary boundary : kBoundaries) {
    for (const Index3 kernel : {Index3{3, 3, 3}, {2, 3, 4}, {3, 2, 1}, {1, 1, 7}}) {
      for (const std::int64_t depth : {50, 97, 113}) {
        const Volume<float> input = random_counts({31, 30, depth});
        Deconvolve op = deconvolution(kernel, Method::Direct, boundary);
        op.pad_after.z = depth % 3;
        Volume<float> whole(input.box);
        run({op}, input.view(), whole.view(), {Device::cpu(), 0, 0, {}});
        Volume<float> cut(input.box);
        run_capped(Device::cpu(), 11 * input.view().bytes() / 2, {op},
                   {{input.view(), cut.view()}});
        EXPECT_TRUE(same_bits(cut, whole)) << op.describe() << " at a depth of " << depth;
      }
    }
  }
}

constexpr gpu::Throughput kFastCard{132, 128, 1.98e9, 3.35e12, 2};

double seconds(const detail::Effort& effort, const gpu::Throughput& card,
               VoxelType type = VoxelType::Float32) {
  return engine::seconds_for(effort, {512, 512, 512}, type, card);
}

TEST(CostModel, ScalesEachKindOfWorkByWhatLimitsIt) {
  const detail::Effort passes{1};
  const detail::Effort fmas{0, 100, 100};
  const gpu::Throughput card{33, 64, 0.99e9, 3.35e11, 64};
  EXPECT_DOUBLE_EQ(seconds(passes, card), 10 * seconds(passes, kFastCard));
  EXPECT_DOUBLE_EQ(seconds(fmas, card), 16 * seconds(fmas, kFastCard));
  EXPECT_DOUBLE_EQ(seconds(passes, card, VoxelType::Float64), 2 * seconds(passes, card));
  EXPECT_DOUBLE_EQ(seconds(fmas, card, VoxelType::Float64), 64 * seconds(fmas, card));
  EXPECT_EQ(seconds(passes, {20, 128, 1e9, 0, 64}), seconds(passes, kFastCard));
}

TEST(CostModel, MovesTheCrossoverToFftWithTheCard) {
  const auto prefers_fft = [](std::int64_t side, const gpu::Throughput& card, VoxelType type) {
    const auto by = [&](Method method) {
      const Convolve op = random_convolve({side, side, side}, Boundary::Clamp, method);
      return seconds(op.traits().effort, card, type);
    };
    return by(Method::Fft) < by(Method::Direct);
  };
  const gpu::Throughput short_of_bandwidth{58, 128, 2.04e9, 3e11, 64};
  EXPECT_TRUE(prefers_fft(13, kFastCard, VoxelType::Float32));
  EXPECT_FALSE(prefers_fft(13, short_of_bandwidth, VoxelType::Float32));
  EXPECT_TRUE(prefers_fft(13, short_of_bandwidth, VoxelType::Float64));
}

TEST(RunningMoments, InFloat32HaveTheDigitsAndRangeOfFloat64) {
  const auto expect_agreement = [](const std::vector<float>& values) {
    detail::RunningMoments<float> narrow;
    detail::RunningMoments<double> wide;
    for (const float value : values) {
      narrow.add(value);
      wide.add(value);
    }
    const detail::Moments found = narrow.result();
    const detail::Moments wanted = wide.result();
    EXPECT_EQ(std::tie(found.count, found.least, found.greatest, found.has_infinity),
              std::tie(wanted.count, wanted.least, wanted.greatest, wanted.has_infinity));
    EXPECT_NEAR(found.mean, wanted.mean, 1e-13 * (wanted.greatest - wanted.least));
    EXPECT_NEAR(found.squares, wanted.squares, 1e-10 * wanted.squares);
  };
  constexpr float kMost = std::numeric_limits<float>::max();
  for (const float unit : {1e-33F, 1e-20F, 1e-12F, 1.F, 1e7F, 1e34F}) {
    for (const float offset : {0.F, 9e3F}) {
      std::vector<float> values = random_volume<float>({128, 1, 1}).voxels;
      for (float& value : values) value = (value / 7 + offset) * unit;
      expect_agreement(values);
      for (const float odd : {0.F, NAN, INFINITY, kMost, -kMost}) {
        for (const int place : {0, 60}) {
          std::vector<float> others = values;
          others[place] = odd;
          expect_agreement(others);
        }
      }
    }
  }
}

TEST(Eigenvalues, InFloat32KeepTheirDigitsWhereTwoCoincide) {
  const std::vector<float> noise = random_volume<float>({4, 20'000, 1}).voxels;
  for (std::size_t i = 0; i < noise.size(); i += 4) {
    // A multiple of the identity and of v v^T, which is a tube or a plate, and a little more.
    const float x = noise[i], y = noise[i + 1], z = noise[i + 2];
    const float shift = i % 8 == 0 ? -(x * x + y * y + z * z) : 1000 * noise[i + 3];
    const float more = std::ldexp(shift, -static_cast<int>(i / 8 % 30));
    const std::array<float, 6> m = {x * x + shift + more, x * y, x * z,
                                    y * y + shift,        y * z, z * z + shift};
    std::array<float, 3> found = detail::eigenvalues(m);
    std::array<double, 3> wanted =
        detail::eigenvalues<double>({m[0], m[1], m[2], m[3], m[4], m[5]});
    const double bound = 6e-7 * std::abs(wanted[2]);
    std::sort(found.begin(), found.end());
    std::sort(wanted.begin(), wanted.end());
    for (int k = 0; k < 3; ++k) ASSERT_NEAR(found[k], wanted[k], bound) << i;
  }
}

}  // namespace
}  // namespace volfilt::test
