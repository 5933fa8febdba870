// The proofs that every step gets, on each of its examples.

#include <gmock/gmock.h>

#include <cmath>

#include "catalogue/examples.h"
#include "support/capped.h"
#include "support/devices.h"
#include "support/reference.h"
#include "volfilt/detail/rank.h"

namespace volfilt::test {
namespace {

using Image = Volume<double>;

/// No axis is a multiple of a vector or of a tile.
constexpr Index3 kSize{21, 13, 11};

/// Whole numbers from 1 to 100, which every type holds.
Image sample(Index3 size) {
  Image image = random_volume<double>(size);
  for (double& voxel : image.voxels) voxel = 1 + std::floor(std::abs(voxel) / 10);
  return image;
}

double peak_of(const Image& image) {
  double peak = 1;
  for (const double voxel : image.voxels) peak = std::fmax(peak, std::abs(voxel));
  return peak;
}

bool has(const Program& program, bool (*test)(const detail::AnyOperation&)) {
  const detail::Operations& operations = program.draft().operations();
  return std::any_of(operations.begin(), operations.end(), test);
}

class EveryStep : public OnEachDevice {
 protected:
  template <class Proof>
  static void for_each_example(const Proof& proof) {
    for (const detail::Listing& listing : listings()) {
      ASSERT_FALSE(listing.examples.empty()) << listing.name;
      for (const std::string& example : listing.examples) {
        SCOPED_TRACE(example);
        ASSERT_THAT(example, ::testing::HasSubstr(" " + listing.name));
        proof(example);
      }
    }
  }

  template <class Out>
  static Volume<Out> result_of(const Program& program, const ConstView& input,
                               Device where = device(), int threads = 0) {
    Volume<Out> output(program.output().size);
    EXPECT_EQ(program.run(input, output.view(), {where, threads, 0, {}}).device, where);
    return output;
  }
};

TEST_P(EveryStep, AgreesWithTheCpuOnOneThreadAtRaggedSizes) {
  for_each_example([](const std::string& example) {
    for (const Index3 size : {kSize, Index3{131, 10, 7}, Index3{16, 37, 9}}) {
      const Image input = sample(size);
      const Program program = program_of(example, size, VoxelType::Float64);
      const Image expected = result_of<double>(program, input.view(), Device::cpu(), 1);
      const double tolerance = device() == Device::cpu() ? 0 : 1e-7 * peak_of(expected);
      EXPECT_TRUE(
          is_near(result_of<double>(program, input.view()).view(), expected.view(), tolerance));
    }
  });
}

TEST_P(EveryStep, TakesEachTypeAndGivesTheOneThatItDescribes) {
  const Image values = sample(kSize);
  for_each_example([&](const std::string& example) {
    const Image expected =
        result_of<double>(program_of(example, kSize, VoxelType::Int32), values.view());
    for (int i = 0; i <= static_cast<int>(VoxelType::Float64); ++i) {
      const auto type = static_cast<VoxelType>(i);
      const Program program = program_of(example, kSize, type);
      Image memory(kSize);
      const View input = View::packed(memory.voxels.data(), type, values.box);
      run_here({}, values.view(), input);
      Image room(program.output().size);
      const View output = View::packed(room.voxels.data(), program.output().type, room.box);
      EXPECT_EQ(program.run(input, output, {device(), 0, 0, {}}).saturated_voxels, 0);
      EXPECT_TRUE(is_near(output, expected.view(), 1e-4 * peak_of(expected))) << to_string(type);
    }
  });
}

TEST_P(EveryStep, GivesTheSameBitsInSlabsAndInARegion) {
  constexpr Index3 kDeep{21, 13, 203};
  Volume<float> input(kDeep);
  run_here({}, sample(kDeep).view(), input.view());
  for_each_example([&](const std::string& example) {
    const Program program = program_of(example, kDeep, VoxelType::Float32);
    const Volume<float> whole = result_of<float>(program, input.view());
    Volume<float> part(Box{{1, 2, 3}, whole.box.size - Index3{3, 4, 5}});
    program.run(input.view(), part.view(), {device(), 0, 0, {}});
    EXPECT_TRUE(is_near(part.view(), whole.view(), 0));

    Volume<float> cut(whole.box);
    const auto run_in_slabs = [&](std::int64_t cap) {
      return run_capped(device(), cap, program.draft().operations(), {{input.view(), cut.view()}});
    };
    const auto needs_it_all = [](const detail::AnyOperation& op) {
      return op.reach().whole[2] && !op.turned() && op.traits().values != detail::Values::Measures;
    };
    const auto has_local_form = [](const detail::AnyOperation& op) {
      return !op.turned() && !op.local(VoxelType::Float32).empty();
    };
    if (has(program, has_local_form)) {
      // The halo of a wide Gaussian may span this volume.
      try {
        EXPECT_GT(run_in_slabs(2 * input.view().bytes()).slabs, 1);
        EXPECT_TRUE(is_near(cut.view(), whole.view(), 1e-4));
      } catch (const OutOfMemory& error) {
        EXPECT_THAT(error.what(), ::testing::HasSubstr("thinnest slab"));
      }
    } else if (has(program, needs_it_all)) {
      EXPECT_TRUE(has(program, [](const detail::AnyOperation& op) {
        return *op.traits().cut.why_not != '\0';
      }));
      EXPECT_THROW(run_in_slabs(input.box.voxels()), OutOfMemory);
    } else {
      // On a GPU each block of a large rank has room to sort in, however thin the slab is.
      const auto is_large_rank = [](const detail::AnyOperation& op) {
        return op.as<detail::Rank>() != nullptr && op.as<detail::Rank>()->voxels() > 125;
      };
      const int volumes = device() != Device::cpu() && has(program, is_large_rank) ? 8 : 1;
      EXPECT_TRUE(run_in_slabs(volumes * input.view().bytes()).slabs > 1 ||
                  whole.box.size.z < kDeep.z);
      EXPECT_TRUE(same_bits(cut, whole));
    }
  });
}

TEST_P(EveryStep, SpreadsNanOnlyIfItWarnsOfThat) {
  Image input = sample(kSize);
  input[{10, 6, 5}] = NAN;
  for_each_example([&](const std::string& example) {
    const Program program = program_of(example, kSize, VoxelType::Float64);
    Image output(program.output().size);
    RunReport report;
    try {
      report = program.run(input.view(), output.view(), {device(), 0, 0, {}, true});
    } catch (const UnfitData& refusal) {
      EXPECT_THAT(refusal.what(), ::testing::HasSubstr("NaN"));
      return;
    }
    // Padding may show a voxel again on each side.
    const int copies = output.box.voxels() > input.box.voxels() ? 27 : 1;
    if (std::count_if(output.voxels.begin(), output.voxels.end(),
                      [](double v) { return std::isnan(v); }) > copies) {
      EXPECT_THAT(program.warnings_about(report), ::testing::Contains(::testing::HasSubstr("NaN")));
    }
  });
}

TEST_P(EveryStep, ReportsProgressAndCanBeCancelledAtEachReport) {
  const Image input = sample(kSize);
  for_each_example([&](const std::string& example) {
    const Program program = program_of(example, kSize, VoxelType::Float64);
    Image output(program.output().size);
    std::vector<double> reports;
    std::size_t allowed = SIZE_MAX;
    const RunOptions options{device(), 0, 0, [&](double done) {
                               reports.push_back(done);
                               return reports.size() <= allowed;
                             }};
    program.run(input.view(), output.view(), options);
    EXPECT_TRUE(std::is_sorted(reports.begin(), reports.end()));
    EXPECT_EQ(reports.back(), 1);
    for (allowed = reports.size(); allowed-- > 0;) {
      reports.clear();
      EXPECT_THROW(program.run(input.view(), output.view(), options), Cancelled);
    }
  });
}

VOLFILT_ON_EACH_DEVICE(EveryStep);

}  // namespace
}  // namespace volfilt::test
