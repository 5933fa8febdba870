// The steps that read a mask or a kernel, `info --json` and the preview.
#include <png.h>

#include <cmath>
#include <numeric>

#include "cli/fixtures.h"
#include "cli/slices.h"
#include "volfilt/resample_kernel.h"

namespace volfilt::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::NanSensitiveDoubleNear;
using ::testing::Not;
using ::testing::Pointwise;

constexpr Index3 kCube = {15, 15, 15};

Numbers ball(double inside, double outside) {
  Numbers values;
  for_each_position({{-7, -7, -7}, kCube}, [&](Index3 at) {
    values.push_back(at.x * at.x + at.y * at.y + at.z * at.z <= 25 ? inside : outside);
  });
  return values;
}

Numbers joined(Numbers first, const Numbers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

TEST_P(Steps, BlurDoesNotLeakAcrossAMaskInAnyFrame) {
  save(folder.path("mask.mha"), grid(kCube), ball(-0.25, NAN));
  const Loaded output = filtered(grid(kCube, {1, 1, 1}, 2), joined(ball(100, 10000), ball(7, NAN)),
                                 "gaussian --sigma 2 --mask mask.mha");
  EXPECT_THAT(output.values, Pointwise(DoubleNear(1e-4), joined(ball(100, 0), ball(7, 0))));
}

TEST_P(Steps, NanIsNotReadAsZero) {
  Numbers ones(kCube.product(), 1);
  ones[1000] = NAN;
  for (const char* name : {"in.nii", "in.mha"}) {
    save(folder.path(name), grid(kCube), ones);
    EXPECT_TRUE(std::isnan(filtered(name, "gaussian --sigma 1").values[1001]));
    EXPECT_THAT(filtered(name, "gaussian --sigma 1 --ignore-nan").values,
                Pointwise(NanSensitiveDoubleNear(1e-6), ones));
  }
}

TEST_P(Steps, AKernelOnAnotherSpacingIsResampledOrWarnedOf) {
  save(folder.path("k.nii"), grid({3, 1, 1}, {2, 9, 9}), {4, 8, 4});
  const Numbers impulse = {0, 0, 0, 1, 0, 0, 0};
  EXPECT_THAT(filtered(grid({7, 1, 1}), impulse, "convolve --kernel k.nii").values,
              ElementsAre(0, 0, 4, 8, 4, 0, 0));
  EXPECT_THAT(outcome.err, HasSubstr("--resample-kernel"));
  EXPECT_THAT(filtered("in.nii.gz", "convolve --kernel k.nii --resample-kernel").values,
              ElementsAre(1, 2, 3, 4, 3, 2, 1));
  EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
  filtered(grid({7, 1, 1}, {2, 1, 1}), impulse, "convolve --kernel k.nii");
  EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
}

TEST(ResampleKernel, KeepsTheSumAndTheCentre) {
  const auto along_z = [](const Numbers& weights, double from, double to) {
    const Kernel kernel{{1, 1, static_cast<std::int64_t>(weights.size())}, weights};
    return resample_kernel(kernel, {5, 5, from}, {1, 1, to});
  };
  EXPECT_THAT(along_z({2, 4, 8, 4, 2}, 1, 2).kernel.weights, ElementsAre(4, 12, 4));
  EXPECT_THAT(along_z({3, 6}, 3, 1).kernel.weights, ElementsAre(1, 1, 1, 2, 2, 2, 0, 0, 0));
  EXPECT_THAT(along_z({3, 6}, 1.0001, 1).kernel.weights, ElementsAre(3, 6));
  EXPECT_THAT(along_z({1, 2, 1}, 1e-9, 1).kernel.weights, ElementsAre(4));
  EXPECT_EQ(along_z({1, 2, 1}, 0.3F, 0.1).kernel.size, (Index3{1, 1, 9}));
  EXPECT_THAT(along_z({2, -4, 2}, 1, 2).kernel.weights, ElementsAre(1, -2, 1));
  EXPECT_THAT(along_z({2, -4, 2}, 1, 2).warnings, ElementsAre(HasSubstr("cancels 50%")));
  EXPECT_THROW(along_z({1, 0, -1}, 1, 3), InvalidArgument);
  EXPECT_THROW(along_z({1, 2, 1}, 1e300, 1), InvalidArgument);
  EXPECT_THROW(along_z({1, 2, 1}, NAN, 1), InvalidArgument);

  // An outer product resamples as its factors do.
  const auto outer = [](const std::array<Numbers, 3>& factors) {
    Kernel kernel;
    for (int axis = 0; axis < 3; ++axis) kernel.size[axis] = std::int64_t(factors[axis].size());
    for_each_position({{}, kernel.size}, [&](Index3 at) {
      kernel.weights.push_back(factors[0][at.x] * factors[1][at.y] * factors[2][at.z]);
    });
    return kernel;
  };
  const Spacing to = {0.7, 1.9, 0.45};
  const std::array<Numbers, 3> factors = {random_taps(4), random_taps(7), random_taps(3)};
  std::array<Numbers, 3> resampled;
  for (int axis = 0; axis < 3; ++axis) {
    resampled[axis] = along_z(factors[axis], 1, to[axis]).kernel.weights;
    EXPECT_NEAR(std::reduce(resampled[axis].begin(), resampled[axis].end()),
                std::reduce(factors[axis].begin(), factors[axis].end()), 1e-14);
  }
  EXPECT_THAT(resample_kernel(outer(factors), {1, 1, 1}, to).kernel.weights,
              Pointwise(DoubleNear(1e-14), outer(resampled).weights));
}

TEST_F(CommandLine, RefusesAMaskThatDoesNotFit) {
  save(folder.path("in.nii"), grid(kCube), ball(1, 2));
  const std::string command = "in.nii -o out.nii gaussian --sigma 1 --mask mask.nii";
  const auto refuses = [&](const io::VolumeInfo& mask, const std::string& why, double value = 1) {
    save(folder.path("mask.nii"), mask, Numbers(mask.size.product() * mask.frames, value));
    expect_failure(1, command, why);
  };
  const auto placed = [](const io::Vector3& x_axis, const io::Vector3& origin) {
    io::VolumeInfo info = grid(kCube);
    info.affine.axes[0] = x_axis;
    info.affine.origin = origin;
    return info;
  };
  refuses(grid({15, 15, 14}), "its size is 15x15x14 and the image's is 15x15x15");
  refuses(grid(kCube, {1, 1, 1.5}), "its spacing is 1 x 1 x 1.5 mm");
  refuses(placed({1, 0, 0}, {0, 0.5, 0}), "its origin is 0.5 mm");
  refuses(placed({-1, 0, 0}, {14, 0, 0}), "its orientation is LAS");
  refuses(placed({1, 0.05, 0}, {}), "tilted");
  refuses(grid(kCube, {1, 1, 1}, 2), "a mask has one frame");
  refuses(grid(kCube), "mask.nii: the mask is empty", 0);
  expect_failure(2, command + " --method recursive", "--mask");

  save(folder.path("mask.nii"), placed({1, 1e-4, 0}, {0.01, 0, 0}), ball(1, 0));
  EXPECT_EQ(call(command).err, "");
}

TEST_F(CommandLine, SaysThatAFloatFileIsScaled) {
  NiftiSample sample = NiftiSample().set<std::int16_t>(70, {16, 32}).set<float>(112, {2});
  sample.voxels = bytes_of<float>(sample_values());
  folder.write("in.nii", sample.bytes());
  EXPECT_THAT(call("info in.nii").out, HasSubstr("float32, scaled"));
  EXPECT_THAT(call("info in.nii --json").out, HasSubstr("\"scaled\": true"));
}

TEST_F(CommandLine, DescribesAFileAsJson) {
  io::VolumeInfo info = grid({3, 1, 1}, {0.5, 2, 3});
  info.affine.origin = {10, -20, 30};
  save(folder.path("a\"\xff.nii"), info, {1, NAN, 2});
  EXPECT_EQ(call("info a\"\xff.nii --json").out, R"({
  "file": "a\"\ufffd.nii",
  "format": "NIfTI-1",
  "size": [3, 1, 1],
  "frames": 1,
  "frame_interval": null,
  "type": "float32",
  "scaled": false,
  "spacing": [0.5, 2, 3],
  "orientation": "RAS",
  "origin": [10, -20, 30],
  "affine": [[0.5, 0, 0, 10], [0, 2, 0, -20], [0, 0, 3, 30], [0, 0, 0, 1]],
  "min": 1,
  "max": 2,
  "mean": 1.5,
  "not_finite": 1,
  "warnings": []
}
)");
  save(folder.path("nan.nii"), info, {NAN, NAN, HUGE_VAL});
  EXPECT_THAT(call("info --json nan.nii").out, HasSubstr("\"max\": null,\n  \"mean\": null"));
  EXPECT_THAT(call("info --json in.nii").out, HasSubstr("\"affine\": null"));

  const std::string odd = "\x1f\\é€😀\xc0\x80-\xed\xa0\x80-\xe2.nii";
  save(folder.path(odd), info, {1, 2, 3});
  EXPECT_THAT(call("info --json " + odd).out,
              HasSubstr(R"("\u001f\\é€😀\ufffd\ufffd-\ufffd\ufffd\ufffd-\ufffd.nii")"));
}

/// The preview's pixels as 0xAABBGGRR, for an image whose value `at` each place in RAS is given.
template <class Field>
Volume<std::uint32_t> preview_of(Index3 size, const io::Affine& affine, Field at) {
  io::VolumeInfo info = grid(size);
  info.affine = affine;
  Volume<double> image(size);
  for_each_position(image.box, [&](Index3 index) {
    io::Vector3 place = affine.origin;
    for (int i = 0; i < 9; ++i) place[i % 3] += affine.axes[i / 3][i % 3] * double(index[i / 3]);
    image[index] = at(place);
  });
  const TemporaryFolder folder;
  save(folder.path("in.nii"), info, image.voxels);
  EXPECT_EQ(Program(folder, "in.nii -o out.nii --preview p.png gaussian --sigma 0").wait().status,
            0);

  png_image png = {};
  png.version = PNG_IMAGE_VERSION;
  EXPECT_TRUE(png_image_begin_read_from_file(&png, folder.path("p.png").c_str()));
  png.format = PNG_FORMAT_RGBA;
  Volume<std::uint32_t> pixels(Index3{png.width, png.height, 1});
  EXPECT_TRUE(png_image_finish_read(&png, nullptr, pixels.voxels.data(), 0, nullptr));
  return pixels;
}

TEST(Preview, ShowsTheSameViewsWhateverTheAxisOrder) {
  const auto field = [](const io::Vector3& place) { return place[0] + place[1] + place[2]; };
  const auto ras = preview_of({5, 5, 5}, {}, field);
  const io::Affine las{{{{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {4, 0, 0}};
  const io::Affine sagittal{{{{0, -1, 0}, {0, 0, -1}, {1, 0, 0}}}, {0, 4, 4}};
  EXPECT_TRUE(same_bits(preview_of({5, 5, 5}, las, field), ras));
  EXPECT_TRUE(same_bits(preview_of({5, 5, 5}, sagittal, field), ras));

  // Right, anterior and superior are bright, and lie at the left or the top of each view.
  std::string marks;
  for (const cli::Slice& slice : cli::standard_slices(grid({5, 5, 5}))) {
    marks += slice.across.start + slice.across.end + " ";
  }
  EXPECT_EQ(marks, "RL RL AP ");
  for (const std::int64_t x : {186, 558, 930}) {
    EXPECT_GT((ras[{x - 100, 186, 0}]), (ras[{x, 186, 0}]));
    EXPECT_GT((ras[{x, 86, 0}]), (ras[{x, 186, 0}]));
  }
}

TEST(Preview, KeepsProportionsAndShowsOneNanInALargeImage) {
  io::VolumeInfo flat = grid({100, 25, 1}, {1, 2, 500});
  flat.oriented = false;
  const std::vector<cli::Slice> slices = cli::standard_slices(flat);
  ASSERT_EQ(slices.size(), 1U);
  EXPECT_EQ(slices[0].across.pixels, 2 * slices[0].down.pixels);
  EXPECT_EQ(slices[0].across.start, "");

  const auto one_nan = [](const io::Vector3& at) { return at[0] == 501 && at[1] == 7 ? NAN : 1; };
  EXPECT_THAT(preview_of({1000, 30, 1}, {}, one_nan).voxels, ::testing::Contains(0xffff00ff));
}

TEST_F(CommandLine, AFailureLeavesNoPreview) {
  const std::string blur = " gaussian --sigma 1";
  expect_failure(1, "in.nii -o out.nii --preview absent/p.png" + blur, "absent/p.png: its folder");
  expect_failure(1, "in.nii -o out.nii --preview p.png" + blur, "cannot be written", 400);
}

}  // namespace
}  // namespace volfilt::test
