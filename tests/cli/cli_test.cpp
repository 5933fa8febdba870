#include <gmock/gmock.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <thread>

#include "cli/fixtures.h"
#include "volfilt/recipes.h"

namespace volfilt::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;

Numbers impulse(Index3 size, double height = 1) {
  Numbers values(size.product());
  values[values.size() / 2] = height;
  return values;
}

struct Moments {
  double sum = 0;
  Spacing sigma = {};  ///< In voxels, about the centre.
};

Moments moments_of(const Loaded& loaded) {
  const Index3 size = loaded.info.size;
  Moments moments;
  auto value = loaded.values.begin();
  for_each_position({{}, size}, [&](Index3 at) {
    for (int axis = 0; axis < 3; ++axis) {
      moments.sigma[axis] += *value * std::pow(at[axis] - size[axis] / 2, 2);
    }
    moments.sum += *value++;
  });
  for (double& sigma : moments.sigma) sigma = std::sqrt(sigma / moments.sum);
  return moments;
}

TEST_P(Steps, GaussianTakesEachMethodAndUnit) {
  using recipes::Gaussian, recipes::mm, recipes::voxels;
  const auto blur = [](const Gaussian& recipe) { return recipe.make(kSpacing).pipeline; };
  expect_pipeline("gaussian --sigma 1.5", blur({{mm(1.5), mm(1.5), mm(1.5)}}));
  expect_pipeline("gaussian --sigma 2vox,1mm,0 --method sampled --boundary reflect",
                  blur({{voxels(2), mm(1), mm(0)}, Gaussian::Method::Sampled, Boundary::Reflect}));
  expect_pipeline("gaussian --method=itk --sigma=2",
                  blur({{mm(2), mm(2), mm(2)}, Gaussian::Method::Itk}));
}

TEST_P(Steps, ChainRunsInOrderWithRepeatsAndNegativeWeights) {
  const Kernel kernel = {{3, 2, 1}, {0.125, 0.25, -0.25, 0.5, 0, 0.375}};
  save(folder.path("k.mha"), grid(kernel.size), {1, 2, -2, 4, 0, 3});
  expect_pipeline(
      "separable --x -1,0,1 --boundary zero convolve --kernel k.mha --normalize --threads 1 "
      "separable --z 1,3 --y -.5,1.5 --normalize --boundary wrap",
      {Separable{{Taps{-1, 0, 1}, Taps{1}, Taps{1}}, Boundary::Zero}, Convolve{kernel},
       Separable{{Taps{1}, Taps{-0.5, 1.5}, Taps{0.25, 0.75}}, Boundary::Wrap}});
  EXPECT_THAT(outcome.err, HasSubstr("step 1, separable: separable, radius 1,0,0, zero"));
  EXPECT_THAT(outcome.err,
              MatchesRegex(".*read [0-9.]+ ms, filter [0-9.]+ ms, write [0-9.]+ ms\n"));
}

TEST_P(Steps, WidthsAreInMillimetresWhateverTheHeadersUnit) {
  const Index3 size = {61, 35, 21};
  save(folder.path("mm.nii"), grid(size, kSpacing), impulse(size));
  save(folder.path("microns.nii"), grid(size, {500, 1000, 2000}), impulse(size));
  folder.write("microns.nii", folder.read("microns.nii").replace(123, 1, "\3"));
  for (const char* name : {"mm.nii", "microns.nii"}) {
    EXPECT_THAT(
        moments_of(filtered(name, "gaussian --fwhm 6 --method discrete")).sigma,
        ElementsAre(DoubleNear(5.096, 0.01), DoubleNear(2.548, 0.005), DoubleNear(1.274, 0.003)));
  }
}

TEST_P(Steps, WideGaussiansAreWholeOrComeWithAWarning) {
  const Index3 size = {501, 5, 5};
  for (const int sigma : {20, 27, 32}) {
    const Moments moments = moments_of(
        filtered(grid(size), impulse(size), "gaussian --sigma " + std::to_string(sigma) + ",0,0"));
    EXPECT_NEAR(moments.sum, 1, 1e-5);
    EXPECT_NEAR(moments.sigma[0], sigma, 0.005 * sigma);
  }
  filtered("in.nii.gz", "gaussian --sigma 20 --method itk");
  EXPECT_THAT(outcome.err, HasSubstr("warning: gaussian: ITK's maximum kernel width"));
}

TEST_P(Steps, IntegersAreRoundedOnceAndSaturationIsCounted) {
  io::VolumeInfo info = grid({21, 21, 21});
  info.type = VoxelType::UInt8;
  const Loaded blurred = filtered(info, impulse(info.size, 200), "gaussian --sigma 1.7");
  EXPECT_EQ(blurred.info.type, VoxelType::Float32);
  EXPECT_NEAR(moments_of(blurred).sum, 200, 1e-3);

  info.type = VoxelType::Int16;
  const Loaded kept = filtered(info, Numbers(9261, -1000), "--type input gaussian --sigma 1.7");
  EXPECT_EQ(kept.info.type, VoxelType::Int16);
  EXPECT_THAT(kept.values, Each(-1000));
  EXPECT_THAT(filtered("in.nii.gz", "gaussian --sigma 1 --type int8").values, Each(-128));
  EXPECT_THAT(outcome.err, HasSubstr("9261 voxels did not fit int8"));
}

TEST_P(Steps, ThinVolumesKeepTheirLevel) {
  for (const Index3 size : {Index3{16, 16, 3}, Index3{16, 16, 1}, Index3{1, 1, 1}}) {
    EXPECT_THAT(filtered(grid(size), Numbers(size.product(), 1), "gaussian --sigma 9").values,
                Each(DoubleNear(1, 2e-6)));
  }
}

TEST_P(Steps, ASingleSliceIsNotBlurredAcross) {
  io::VolumeInfo info = grid({21, 21, 1});
  info.dimensions = 2;
  const Loaded blurred = filtered(info, impulse(info.size), "gaussian --sigma 1 --boundary zero");
  EXPECT_NEAR(moments_of(blurred).sum, 1, 1e-5);
  EXPECT_EQ(blurred.info.dimensions, 2);

  const Index3 sagittal{1, 21, 21};
  const Loaded side =
      filtered(grid(sagittal), impulse(sagittal), "gaussian --sigma 1 --boundary zero");
  EXPECT_NEAR(moments_of(side).sum, 1, 1e-5);
}

TEST_P(Steps, ZeroSigmaCopies) {
  io::VolumeInfo info = grid({3, 1, 1});
  info.type = VoxelType::Float64;
  save(folder.path("in.mha"), info, {0.1, NAN, -HUGE_VAL});
  EXPECT_THAT(filtered("in.mha", "gaussian --sigma 0").values,
              ElementsAre(0.1, ::testing::IsNan(), -HUGE_VAL));
  const Index3 size = {21, 21, 5};
  EXPECT_EQ(moments_of(filtered(grid(size), impulse(size), "gaussian --sigma 2,2,0")).sigma[2], 0);
}

TEST_P(Steps, GaussianCanBeRecursive) {
  expect_pipeline("gaussian --method recursive --sigma 2vox,0,3vox",
                  {RecursiveGaussian{0, 2}, RecursiveGaussian{2, 3}});
}

TEST_P(Steps, ConvolveTakesEachMethodAndSaysWhichRan) {
  const Convolve box{{{3, 3, 3}, Numbers(27, 2)}};
  save(folder.path("k.nii"), grid(box.kernel.size, kSpacing), box.kernel.weights);
  expect_pipeline("convolve --kernel k.nii", {box});
  EXPECT_THAT(outcome.err, HasSubstr("ran: separable"));
  expect_pipeline("convolve --kernel k.nii --method direct", {box});
  EXPECT_THAT(outcome.err, HasSubstr("ran: convolve directly"));
  expect_pipeline("convolve --kernel k.nii --method fft", {box});
  EXPECT_THAT(outcome.err,
              HasSubstr(has_fft() ? "ran: convolve by FFT" : "ran: convolve directly"));
}

TEST_P(Steps, ACapOnGpuMemoryChangesNothing) {
  const Volume<double> noise = random_volume<double>({32, 32, 200});
  const Loaded whole = filtered(grid(noise.box.size), noise.voxels, "gaussian --sigma 1");
  EXPECT_EQ(filtered("in.nii.gz", "--gpu-memory 0.2MiB gaussian --sigma 1").values, whole.values);
}

TEST_P(Steps, FramesAreNeitherDroppedNorMixed) {
  constexpr std::ptrdiff_t kFrame = 1728;
  Numbers values(5 * kFrame);
  std::fill_n(values.begin() + 2 * kFrame, kFrame, 100);
  EXPECT_THAT(filtered(grid({12, 12, 12}, kSpacing, 5), values, "gaussian --sigma 2").values,
              ::testing::Pointwise(DoubleNear(2e-4), values));
}

VOLFILT_ON_EACH_DEVICE(Steps);

TEST_F(CommandLine, WrongUsageNamesTheCause) {
  for (const std::string size : {"512", "0M", "-1G", "2X", "G", "1Gigs"}) {
    expect_failure(2, "in.nii -o out.nii gaussian --sigma 1 --gpu-memory " + size, "not a size");
  }
  expect_failure(2, "in.nii -o out.nii gaussian --sigma 1 --method recursive --boundary wrap",
                 "only --boundary clamp");
  const std::initializer_list<std::pair<const char*, const char*>> cases = {
      {"", "no step"},
      {"gausian --sigma 1", "unknown step 'gausian'; use gaussian"},
      {"gaussian --sigma 1 sharpen", "unknown step 'sharpen'"},
      {"gaussian --sigma 1 other.nii", "unexpected 'other.nii'"},
      {"gaussian --sigma 1 1 0", "commas"},
      {"gaussian", "--sigma or --fwhm"},
      {"gaussian --sigma 1 --fwhm 2", "--sigma or --fwhm"},
      {"gaussian --sigma 1 --sigma 2", "more than once"},
      {"gaussian --sigma --boundary zero", "--sigma needs"},
      {"gaussian --sigma -1", "--sigma: '-1'"},
      {"gaussian --sigma nan", "--sigma: 'nan'"},
      {"gaussian --sigma 2cm", "--sigma: '2cm'"},
      {"gaussian --sigma 1,5", "has 2 values"},
      {"gaussian --sigma 1e9", "gaussian: "},
      {"gaussian --sigma 1 --method fast", "sampled, itk or recursive"},
      {"gaussian --sigma 1 --boundary edge", "--boundary: "},
      {"gaussian --radius 1", "unknown option --radius"},
      {"--sigma 1 gaussian --fwhm 2", "unknown option --sigma"},
      {"separable", "--x"},
      {"separable --x 1,,2", "--x: "},
      {"separable --x 1,-1 --normalize", "sums to 0"},
      {"separable --x 1,1 --normalize=false", "takes no value"},
      {"convolve", "--kernel"},
      {"--type float16 separable --x 1", "no format of ours holds float16"},
      {"--type half separable --x 1", "--type: "},
      {"--device tpu separable --x 1", "--device: "},
      {"--threads 0 separable --x 1", "--threads: "},
  };
  for (const auto& [steps, message] : cases) {
    expect_failure(2, std::string("in.nii -o out.nii ") + steps, message);
  }
  expect_failure(2, "", "--help");
  expect_failure(2, "in.nii gaussian --sigma 1", "-o");
  expect_failure(2, "in.nii -o out.png gaussian --sigma 1", ".mhd, .nrrd or .nhdr");
  expect_failure(2, "info", "info FILE");
}

TEST_F(CommandLine, FailuresLeaveNothing) {
  const std::string blur = " gaussian --sigma 1";
  expect_failure(1, "absent.nii -o out.nii" + blur, "absent.nii: ");
  expect_failure(1, "in.nii -o out.nii --device cuda:99" + blur, "");
  expect_failure(1, "in.nii -o out.nii" + blur, "out.nii: cannot be written", 400);
  save(folder.path("k.nii"), grid({2, 1, 1}), {1, NAN});
  expect_failure(1, "in.nii -o out.nii convolve --kernel k.nii", "k.nii: the kernel holds NaN");
  expect_failure(1, "in.nii -o out.nii convolve --kernel gaussian", "gaussian: cannot be opened");

  const Volume<double> noise = random_volume<double>({20, 20, 60});
  for (const std::string name : {"cut.nii.gz", "cut.mha"}) {
    save(folder.path(name), grid({20, 20, 20}, {1, 1, 1}, 3), noise.voxels);
    const std::string whole = folder.read(name);
    folder.write(name, whole.substr(0, whole.size() / 2));
    expect_failure(1, name + " -o out.nii gaussian --sigma 1", name + ": truncated");
    expect_failure(1, "info " + name, name + ": truncated");
  }
  ASSERT_EQ(::symlink("nowhere.nii", folder.path("link.nii").c_str()), 0);
  expect_failure(1, "in.nii -o link.nii" + blur, "link.nii: a link");
  // The output's fault comes first, so no voxel was read.
  expect_failure(1, "cut.nii.gz -o absent/out.nii" + blur, "absent/out.nii: its folder");
}

TEST_F(CommandLine, CtrlCLeavesNothing) {
  // Seconds of work, of which the test sees only the start.
  save(folder.path("in.nii"), grid({100, 100, 100}), Numbers(1'000'000, 1));
  std::string steps;
  for (int i = 0; i < 200; ++i) steps += " gaussian --sigma 300";
  for (const int signal : {SIGINT, SIGTERM}) {
    Program program(folder, "in.nii -o out.nii --device cpu --threads 1" + steps);
    for (int waited = 0; folder.names().size() == 2; ++waited) {
      ASSERT_LT(waited, 30'000) << "no temporary file appeared";
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    program.send(signal);
    EXPECT_EQ(program.wait().status, 128 + signal);
    EXPECT_THAT(folder.names(), ElementsAre("in.nii", "out.nii"));
    EXPECT_EQ(folder.read("out.nii"), "earlier");
  }
}

TEST_F(CommandLine, FiltersAFileInPlaceAndKeepsItsHeader) {
  NiftiSample sample = NiftiSample().qform(1, {0, 0, 1, 5, 6, 7}).extension(6, "comment!");
  sample.sform(4, {2, 0, 0, 10, 0, 3, 2.4, 20, 0, 0, 3.2, 30})
      .set(122, "\3")
      .set<float>(132, {0.07});
  folder.write("in.nii", sample.bytes());
  const Outcome outcome = call("in.nii -o in.nii separable --x 2");
  EXPECT_THAT(outcome.out + outcome.err, ::testing::MatchesRegex("[^\n]*sform disagree[^\n]*\n"));
  EXPECT_EQ(folder.read("in.nii").substr(0, 368), sample.set<std::int16_t>(70, {16, 32}).header);
  EXPECT_EQ(load(folder.path("in.nii")).values[1], 202);
}

TEST_F(CommandLine, ScalesInFloat64ForAFloat64Output) {
  folder.write("in.nii", NiftiSample().set<float>(112, {0.1F, 1e6F}).bytes());
  ASSERT_EQ(call("in.nii -o out.nii --type float64 gaussian --sigma 0").status, 0);
  EXPECT_DOUBLE_EQ(load(folder.path("out.nii")).values[1], sample_values()[1] * 0.1F + 1e6);
}

TEST_F(CommandLine, InventsNoOrientation) {
  EXPECT_THAT(call("in.nii -o out.mha gaussian --sigma 0").err, HasSubstr("no orientation"));
  EXPECT_THAT(folder.read("out.mha"), HasSubstr("TransformMatrix = 1 0 0 0 1 0 0 0 1\n"));
}

}  // namespace
}  // namespace volfilt::test
