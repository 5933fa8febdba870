// The steps that denoise, differentiate, enhance and correct.
#include <cmath>

#include "cli/fixtures.h"
#include "volfilt/run.h"

namespace volfilt::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

constexpr Index3 kSize = {13, 11, 7};

template <class Function>
Numbers tabulated(Index3 size, const Function& function) {
  Numbers values;
  for_each_position({{}, size}, [&](Index3 at) { values.push_back(function(at)); });
  return values;
}

/// Whole numbers from 1 to 101, in no order.
Numbers speckle(Index3 size) {
  return tabulated(size, [](Index3 at) {
    return static_cast<double>(1 + (at.x * at.x * 7 + at.y * at.y * 31 + at.z * (at.x + 53)) % 101);
  });
}

/// A MetaImage of text. `keys` has its size, and any geometry.
std::string meta_field(const std::string& keys, int channels, const std::string& values) {
  return keys + "\nElementNumberOfChannels = " + std::to_string(channels) +
         "\nElementType = MET_SHORT\nBinaryData = False\nElementDataFile = LOCAL\n" + values + "\n";
}

/// The same vector in each voxel of a 2x2x2 grid of 20 mm, in RAS order.
NiftiSample nifti_field(double intent, const Numbers& vector) {
  NiftiSample sample;
  sample.set<std::int16_t>(40, {5, 2, 2, 2, 1, static_cast<double>(vector.size())})
      .set<std::int16_t>(68, {intent, 16, 32})
      .set<float>(80, {20, 20, 20})
      .sform(1, {20, 0, 0, 0, 0, 20, 0, 0, 0, 0, 20, 0});
  sample.voxels.clear();
  for (const double component : vector) sample.voxels += bytes_of<float>(Numbers(8, component));
  return sample;
}

TEST_P(Steps, AFwhmIsTheWidthAtHalfHeightInCoarseVoxels) {
  const Index3 size{9, 9, 9};
  const Numbers impulse = tabulated(size, [](Index3 at) {
    return at == Index3{4, 4, 4} ? 1.0 : 0;
  });
  const Numbers blurred = filtered(grid(size, {3, 3, 3}), impulse, "gaussian --fwhm 6").values;
  const std::size_t centre = blurred.size() / 2;
  EXPECT_NEAR(blurred[centre + 1] / blurred[centre], 0.5, 1e-6);
  const Numbers discrete = filtered("in.nii.gz", "gaussian --fwhm 6 --method discrete").values;
  EXPECT_THAT(discrete, Pointwise(DoubleNear(1e-6),
                                  filtered("in.nii.gz", "gaussian --sigma 2.547965").values));
}

TEST_P(Steps, MorphologyWarnsOfSeveralLabels) {
  const Numbers labels = tabulated(kSize, [](Index3 at) { return at.x < 6 ? 2.0 : 4.0; });
  EXPECT_EQ(filtered(grid(kSize), labels, "dilate").values[5], 4);
  EXPECT_THAT(outcome.err, HasSubstr("in.nii.gz: its values look like several labels"));
  filtered(grid(kSize), speckle(kSize), "dilate");
  EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
}

TEST_P(Steps, EachReachesItsOperationInEveryFrame) {
  const Kernel kernel{{3, 1, 1}, {0.125, 0.5, 0.375}};
  save(folder.path("k.nii"), grid(kernel.size, kSpacing), {1, 4, 3});
  const Morphology dilate{Morphology::Kind::Dilate, {2, 2, 2}, Morphology::Shape::Ball};
  const Morphology erode{Morphology::Kind::Erode, dilate.radius, dilate.shape};
  const Convolve laplacian{{{3, 3, 3}, {0, 0, 0, 0, 0.25, 0, 0, 0, 0,    0, 1, 0, 4, -10.5,
                                        4, 0, 1, 0, 0,    0, 0, 0, 0.25, 0, 0, 0, 0}}};
  const std::vector<std::pair<std::string, Pipeline>> cases = {
      {"median", {Median{}}},
      {"median --radius 1mm,2,0", {Median{{2, 2, 0}}}},
      {"mean --radius 2,0,0 --boundary zero",
       {Separable{{Taps(5, 0.2), Taps{1.0}, Taps{1.0}}, Boundary::Zero}}},
      {"gradient-magnitude --boundary wrap", {GradientMagnitude{{2, 1, 0.5}, Boundary::Wrap}}},
      {"laplacian", {laplacian}},
      {"unsharp --sigma 2 --amount 1.5 --threshold 3", {Unsharp{{4, 2, 1}, 1.5, 3}}},
      {"dilate", {Morphology{}}},
      {"erode --radius 2 --shape ball", {erode}},
      {"open --radius 2 --shape ball", {erode, dilate}},
      {"close --radius 2 --shape ball",
       {Morphology{Morphology::Kind::Close, dilate.radius, dilate.shape}}},
      {"dilate --radius 2.2mm --shape ball",
       {Morphology{{}, {4, 2, 1}, dilate.shape, PerAxis{4.4, 2.2, 1.1}}}},
      {"vesselness", {Vesselness{{1, 2, 4}, kSpacing}}},
      {"vesselness --sigmas 1,2mm --alpha 0.3 --beta 0.7 --gamma 2 --dark",
       {Vesselness{{1, 2}, kSpacing, {0.3, 0.7, 2, 1, false}}}},
      {"bilateral --sigma 0.5 --range-sigma 20", {Bilateral{{1, 0.5, 0.25}, {3, 2, 1}, 20}}},
      {"diffusion", {Diffusion{5, 0.03125, 1, {2, 1, 0.5}}}},
      {"diffusion --iterations 2 --conductance 3 --time-step 0.05",
       {Diffusion{2, 0.05, 3, {2, 1, 0.5}}}},
      {"deconvolve --kernel k.nii --normalize --iterations 3 --boundary mirror",
       {Deconvolve{Convolve{kernel, Boundary::Mirror}, 3, {1, 0, 0}, {1, 0, 0}}}},
  };

  Numbers input = speckle({kSize.x, kSize.y, 2 * kSize.z});
  io::VolumeInfo info = grid(kSize, kSpacing, 2);
  info.type = VoxelType::Float64;
  save(folder.path("in.nii"), info, input);
  for (const auto& [steps, pipeline] : cases) {
    Numbers expected(input.size());
    for (const std::int64_t first : {std::int64_t{0}, kSize.product()}) {
      run(pipeline, view_of(&input[first], kSize), view_of(&expected[first], kSize),
          {device(), 0, 0, {}});
    }
    EXPECT_THAT(filtered("in.nii", steps).values, Pointwise(DoubleNear(1e-9), expected)) << steps;
    EXPECT_NE(expected, input) << steps;
  }
}

TEST_P(Steps, DerivativesAreExactPerMillimetreAwayFromTheFaces) {
  constexpr Index3 size = {31, 19, 13};
  io::VolumeInfo info = grid(size, kSpacing);
  info.type = VoxelType::Float64;
  const auto expect_inside = [&](const std::string& steps, int power, double expected) {
    const Numbers values = tabulated(size, [&](Index3 at) {
      const auto along = [&](int axis) {
        return std::pow(static_cast<double>(at[axis]) * kSpacing[axis], power);
      };
      return 2 * along(0) - 3 * along(1) + 6 * along(2);
    });
    Loaded output = filtered(info, values, steps);
    const View result = view_of(output.values.data(), size);
    for_each_position({{14, 8, 5}, {3, 3, 3}}, [&](Index3 at) {
      EXPECT_NEAR(*result.at<double>(at), expected, 1e-10) << steps;
    });
  };
  expect_inside("gradient-magnitude --sigma 1", 1, 7);
  expect_inside("laplacian --sigma 1", 1, 0);
  expect_inside("laplacian --sigma 1", 2, 10);
}

TEST_P(Steps, WarpReadsEachKindOfFieldInItsOwnCoordinates) {
  // Each moves by 1 mm to the right, 2 mm to the front and 2 mm up.
  folder.write("lps.nii", nifti_field(1007, {-1, -2, 2}).bytes());
  folder.write("ras.nii", nifti_field(1006, {1, 2, 2}).bytes());
  folder.write("lps.mha", meta_field("NDims = 3\nDimSize = 2 1 1\nElementSpacing = 20 20 20", 3,
                                     "-1 -2 2 -1 -2 2"));
  Numbers input = speckle(kSize);
  const Numbers expected = tabulated(kSize, [&](Index3 at) {
    const Index3 from = at + Index3{2, 2, 1};
    const bool inside = from.x < kSize.x && from.y < kSize.y && from.z < kSize.z;
    return inside ? *view_of(input.data(), kSize).at<double>(from) : 0;
  });
  for (const std::string field : {"lps.nii", "ras.nii", "lps.mha"}) {
    const Loaded output = filtered(grid(kSize, kSpacing), input, "warp --field " + field);
    EXPECT_EQ(output.values, expected) << field;
    EXPECT_EQ(output.info.affine.spacing(), kSpacing);
    EXPECT_EQ(outcome.err.find("warning") != std::string::npos, field == "ras.nii") << outcome.err;
  }
}

TEST_P(Steps, WarpInterpolatesA2dFieldAndEachFrame) {
  folder.write("f.mha", meta_field("NDims = 2\nDimSize = 2 1\nElementSpacing = 4 1\nOffset = -4 0",
                                   2, "1 0 0 0"));
  const io::VolumeInfo info = grid({5, 1, 1}, {1, 1, 1}, 2);
  EXPECT_THAT(filtered(info, {0, 4, 8, 12, 16, 0, 8, 16, 24, 32}, "warp --field f.mha").values,
              ElementsAre(0, 3, 6, 9, 12, 0, 6, 12, 18, 24));
  EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
  filtered(grid({20, 1, 1}), Numbers(20), "warp --field f.mha");
  EXPECT_THAT(outcome.err, HasSubstr("beyond the field"));
}

TEST_P(Steps, ChainsThatOnlySelectKeepTheTypeAndTheLabels) {
  folder.write("in.nii", NiftiSample().set<std::int16_t>(68, {1002}).bytes());
  folder.write("f.nii", nifti_field(1007, {1, 0, 0}).bytes());
  const auto expect = [&](const std::string& steps, VoxelType type, bool labels) {
    const io::VolumeInfo info = filtered("in.nii", steps).info;
    EXPECT_EQ(info.type, type) << steps;
    EXPECT_EQ(info.holds_labels, labels) << steps;
    EXPECT_EQ(outcome.err.find("labels") == std::string::npos, labels) << steps;
  };
  expect("median close", VoxelType::Int16, true);
  expect("warp --field f.nii --interpolation nearest", VoxelType::Int16, true);
  expect("dilate --type uint8", VoxelType::UInt8, true);
  expect("median mean", VoxelType::Float32, false);
  expect("warp --field f.nii", VoxelType::Float32, false);
}

TEST_P(Steps, TheNanWarningIsTrue) {
  Numbers values = speckle(kSize);
  values[500] = NAN;
  save(folder.path("in.nii"), grid(kSize), values);
  save(folder.path("k.nii"), grid({3, 3, 3}), Numbers(27, 1));
  const auto nans_after = [&](const std::string& steps) {
    const Numbers output = filtered("in.nii", steps).values;
    return std::count_if(output.begin(), output.end(), [](double v) { return std::isnan(v); });
  };
  for (const char* step : {"median", "dilate", "erode", "bilateral --sigma 1 --range-sigma 9"}) {
    EXPECT_LE(nans_after(step), 1) << step;
    EXPECT_THAT(outcome.err, Not(HasSubstr("NaN"))) << step;
  }
  for (const std::string step : {"mean", "gradient-magnitude", "laplacian"}) {
    EXPECT_THAT(nans_after(step), ::testing::AllOf(::testing::Gt(1), ::testing::Le(27))) << step;
    EXPECT_THAT(outcome.err, HasSubstr(step + " can spread to its neighbours; a median"));
  }
  for (const char* step : {"unsharp", "vesselness", "diffusion", "deconvolve --kernel k.nii"}) {
    EXPECT_EQ(nans_after(step), kSize.product()) << step;
    EXPECT_THAT(outcome.err, HasSubstr("over the whole volume; a median")) << step;
  }
  EXPECT_EQ(nans_after("median unsharp"), 0);
  EXPECT_THAT(outcome.err, HasSubstr("if earlier steps leave any"));
}

TEST_F(CommandLine, RefusesSenselessParametersBeforeOpeningAFile) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"median --radius -1", "median: --radius: '-1' is not a length of 0 or more"},
      {"mean --radius 1.5", "whole number"},
      {"dilate --radius 501", "up to 500"},
      {"open --shape star", "ball"},
      {"median --boundary zero", "unknown option --boundary"},
      {"laplacian --sigma -1", "0 or more"},
      {"unsharp --amount nan", "finite"},
      {"unsharp --threshold -1", "0 or more"},
      {"vesselness --sigmas 1,0", "above 0"},
      {"vesselness --sigmas 2vox", "in mm"},
      {"bilateral --sigma 1", "--range-sigma"},
      {"bilateral --sigma 1 --range-sigma 0", "above 0"},
      {"diffusion --iterations 2.5", "count"},
      {"diffusion --time-step 0", "above 0"},
      {"deconvolve", "--kernel FILE"},
      {"warp", "--field FILE"},
      {"warp --field f.nii --interpolation quintic", "nearest"},
  };
  for (const auto& [steps, cause] : cases) expect_failure(2, "none.nii -o out.nii " + steps, cause);
}

TEST_F(CommandLine, RefusesWhatDoesNotFitTheFiles) {
  expect_failure(2, "in.nii -o out.nii diffusion --time-step 1", "unstable");
  save(folder.path("k.nii"), grid({2, 1, 1}), {1, -1});
  expect_failure(1, "in.nii -o out.nii deconvolve --kernel k.nii", "k.nii: the weights");

  const auto refused = [&](const std::string& name, const std::string& bytes, const char* cause) {
    folder.write(name, bytes);
    expect_failure(1, "in.nii -o out.nii warp --field " + name, name + ": " + cause);
  };
  const std::string slice = "NDims = 2\nDimSize = 1 1";
  refused("f.nii", NiftiSample().bytes(), "each voxel has 1 component,");
  refused("f.nii", nifti_field(1007, {1, 2}).bytes(), "each voxel has 2 components,");
  refused("f.nii", nifti_field(1007, {1, 2, 3, 4}).bytes(), "each voxel has 4 components,");
  refused("f.nii", NiftiSample().set<std::int16_t>(40, {4, 2, 2, 2, 3}).bytes(),
          "it is a series of 3");
  refused("f.nii", nifti_field(0, {1, 2, 3}).bytes(), "its intent code is 0");
  refused("f.nii", nifti_field(1007, {1, 2, 3}).set(328, "NREG_TRANS").bytes(), "it is a NiftyReg");
  refused("f.nii", nifti_field(1007, {1, NAN, 3}).bytes(), "the field holds NaN");
  refused("f.nii", nifti_field(1007, {1, 2, 3}).bytes().substr(0, 400), "truncated");
  refused("f.mha", meta_field(slice, 3, "1 2 3"), "each voxel has 3 components,");
  refused("f.mha", meta_field(slice, 2, "1 2"), "each voxel has 2 components, which is too few");
  refused("f.dcm", "DICM", "a displacement field must be NIfTI, MetaImage or NRRD");
}

}  // namespace
}  // namespace volfilt::test
