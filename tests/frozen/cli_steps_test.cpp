// Each step of the command line, with each of its options and each form of their values.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#include <initializer_list>
#include <string>

#include "frozen/command_line.h"

namespace volfilt::frozen {
namespace {

struct Row {
  const char* steps;
  double fingerprint;
};

class FrozenSteps : public FrozenCommandLine {
 protected:
  void expect_results(std::initializer_list<Row> rows) const {
    for (const Row& row : rows) {
      expect_result(std::string("in.mha -o out.mha ") + row.steps, "out.mha", row.fingerprint);
    }
  }
};

TEST_F(FrozenSteps, Gaussian) {
  expect_results({
      {"gaussian --sigma 1.5", -87.522},
      {"gaussian --sigma 1.5mm", -87.522},
      {"gaussian --sigma 1.5vox", -129.288},
      {"gaussian --sigma 2,1vox,0", -58.738},
      {"gaussian --sigma 15e-1", -87.522},
      {"gaussian --sigma 0", 54.455},
      {"gaussian --sigma=1.5", -87.522},
      {"gaussian --sigma 1.5 --method discrete", -87.522},
      {"gaussian --sigma 1.5 --method sampled", -100.531},
      {"gaussian --sigma 1.5 --method itk", -87.482},
      {"gaussian --sigma 1.5 --method recursive", -100.279},
      {"gaussian --fwhm 3 --method discrete", -66.153},
      {"gaussian --fwhm 3mm,2vox,0 --method sampled", -53.448},
      {"gaussian --sigma 1.5 --mask mask.mha", 347.199},
      {"gaussian --sigma 1.5 --ignore-nan", -87.522},
      {"gaussian --sigma 1.5 --boundary clamp", -87.522},
      {"gaussian --sigma 1.5 --boundary zero", 156.442},
      {"gaussian --sigma 1.5 --boundary wrap", -89.127},
      {"gaussian --sigma 1.5 --boundary reflect", -92.029},
      {"gaussian --sigma 1.5 --boundary mirror", -97.407},
  });
}

TEST_F(FrozenSteps, Separable) {
  expect_results({
      {"separable --x 0.5,0,-0.5", 212.401},
      {"separable --y -1,1", -91.620},
      {"separable --z=-0.5", -27.228},
      {"separable --x 1,2,1 --y 1,2,4 --z 1,1 --normalize", -72.771},
      {"separable --x 0.5,0,-0.5 --boundary wrap", 179.235},
  });
}

TEST_F(FrozenSteps, Convolve) {
  expect_results({
      {"convolve --kernel kernel.mha", 34.724},
      {"convolve --kernel kernel.mha --method auto", 34.724},
      {"convolve --kernel kernel.mha --method direct", 34.724},
      {"convolve --kernel kernel.mha --method fft", 34.724},
      {"convolve --kernel kernel.mha --normalize", 27.779},
      {"convolve --kernel kernel.mha --boundary zero", 205.388},
      {"convolve --kernel coarse.mha", 34.724},
      {"convolve --kernel coarse.mha --resample-kernel", -109.500},
  });
}

TEST_F(FrozenSteps, Deconvolve) {
  expect_results({
      {"deconvolve --kernel kernel.mha", 97.791},
      {"deconvolve --kernel kernel.mha --iterations 2", 84.621},
      {"deconvolve --kernel kernel.mha --iterations 2 --normalize", 84.622},
      {"deconvolve --kernel kernel.mha --iterations 2 --boundary mirror", 193.496},
      {"deconvolve --kernel coarse.mha --iterations 2 --resample-kernel", 117.381},
  });
}

TEST_F(FrozenSteps, MeanAndMedian) {
  expect_results({
      {"mean", -119.215},
      {"mean --radius 2", -147.861},
      {"mean --radius 2vox", -147.861},
      {"mean --radius 2mm,1,0", -51.621},
      {"mean --boundary zero", 177.412},
      {"median", -113.763},
      {"median --radius 2,1vox,0", 42.556},
      {"median --radius 3.2mm", -106.719},
  });
}

TEST_F(FrozenSteps, Morphology) {
  expect_results({
      {"dilate", -80.418},
      {"dilate --radius 2,1,0 --shape box", -169.248},
      {"dilate --radius 2,1,1 --shape ball", -97.419},
      {"dilate --radius 2mm,3mm,0", -73.377},
      {"erode", -143.462},
      {"erode --radius 2,1,0 --shape box", 16.391},
      {"erode --radius 1vox --shape ball", -168.218},
      {"open", -233.981},
      {"open --radius 2,1,0 --shape box", -52.755},
      {"open --radius 2,1,1 --shape ball", -207.633},
  });
}

TEST_F(FrozenSteps, Derivatives) {
  expect_results({
      {"gradient-magnitude", -31.123},
      {"gradient-magnitude --sigma 1", 0.467},
      {"gradient-magnitude --sigma 1vox,2mm,0", 7.551},
      {"gradient-magnitude --boundary wrap", -92.920},
      {"laplacian", -272.594},
      {"laplacian --sigma 1", -119.278},
      {"laplacian --sigma 1vox,2mm,0", -75.852},
      {"laplacian --boundary wrap", -243.909},
  });
}

TEST_F(FrozenSteps, Unsharp) {
  expect_results({
      {"unsharp", 105.173},
      {"unsharp --sigma 2,1vox,0", 114.859},
      {"unsharp --amount -0.25", 29.097},
      {"unsharp --threshold 3", 103.926},
  });
}

TEST_F(FrozenSteps, Vesselness) {
  expect_results({
      {"vesselness", -4.958},
      {"vesselness --sigmas 1.5", 11.572},
      {"vesselness --sigmas 1.5mm,2", 11.893},
      {"vesselness --alpha 0.25", 3.633},
      {"vesselness --beta 0.75", -6.711},
      {"vesselness --gamma 2", -12.131},
      {"vesselness --dark", -3.685},
  });
}

TEST_F(FrozenSteps, Bilateral) {
  expect_results({
      {"bilateral --sigma 1 --range-sigma 31", 20.681},
      {"bilateral --sigma 1vox,2mm,0 --range-sigma 13.1", 37.295},
  });
}

TEST_F(FrozenSteps, Diffusion) {
  expect_results({
      {"diffusion", 46.418},
      {"diffusion --iterations 2", 48.450},
      {"diffusion --conductance 3", 0.599},
      {"diffusion --time-step 0.03", 48.239},
  });
}

TEST_F(FrozenSteps, Warp) {
  expect_results({
      {"warp --field field.mha", 441.483},
      {"warp --field field.mha --interpolation linear", 441.483},
      {"warp --field field.mha --interpolation nearest", 520.965},
  });
}

TEST_F(FrozenSteps, RunFromLeftToRight) {
  expect_results({
      {"median gradient-magnitude", 23.893},
      {"gradient-magnitude median", -2.536},
      {"mean --radius 1,0,0 mean --radius 0,2,0 --boundary zero", 40.845},
  });
}

TEST_F(FrozenSteps, RunWhereTheResultIsNotFrozen) {
  for (const std::string steps :
       {"gaussian --fwhm 6", "gaussian --fwhm 3mm,2vox,0 --mask mask.mha", "close",
        "close --radius 2,1,0 --shape box", "close --radius 3mm --shape ball",
        "dilate --radius 3mm --shape ball", "erode --radius 3mm --shape ball",
        "open --radius 3mm --shape ball"}) {
    succeed("in.mha -o out.mha " + steps);
    EXPECT_EQ(voxels_of("out.mha").size(), kSampleVoxels) << steps;
  }
}

TEST_F(FrozenSteps, IgnoreNanKeepsANanFromSpreading) {
  std::vector<float> voxels = sample_voxels();
  voxels[100] = NAN;
  folder.write("nan.mha", meta_image(kSampleGrid, "MET_FLOAT", voxels));
  succeed("nan.mha -o out.mha gaussian --sigma 1.5 --ignore-nan");
  const std::vector<double> result = voxels_of("out.mha");
  EXPECT_TRUE(std::isnan(result.at(100)));
  EXPECT_TRUE(std::isfinite(result.at(101)));
}

TEST_F(FrozenSteps, HaveHelp) {
  const std::string overview = succeed("--help").out;
  EXPECT_EQ(succeed("-h").out, overview);
  for (const std::string step :
       {"gaussian", "separable", "convolve", "deconvolve", "mean", "median", "dilate", "erode",
        "open", "close", "gradient-magnitude", "laplacian", "unsharp", "vesselness", "bilateral",
        "diffusion", "warp"}) {
    EXPECT_NE(overview.find(step), std::string::npos) << step;
    const std::string help = succeed(step + " --help").out;
    EXPECT_NE(help.find(step), std::string::npos) << step;
    EXPECT_NE(help, overview);
    EXPECT_EQ(succeed("in.mha -o out.mha " + step + " -h").out, help);
  }
  EXPECT_FALSE(exists("out.mha"));
}

}  // namespace
}  // namespace volfilt::frozen
