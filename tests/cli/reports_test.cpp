// What the program tells of a volume: warnings, `info` and the preview.

#include <png.h>

#include <cmath>

#include "cli/fixtures.h"
#include "cli/preview.h"

namespace volfilt::test {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;

TEST_F(CommandLine, WarnsOnceOfNanThatWouldSpread) {
  for (const VoxelType type : {VoxelType::Float32, VoxelType::Float64}) {
    io::VolumeInfo info = grid({7, 3, 1}, {1, 1, 1}, 3);
    info.type = type;
    Numbers values(63, INFINITY);
    const auto messages = [&](const std::string& steps) {
      save(folder.path("in.nii"), info, values);
      return call("in.nii -o out.nii " + steps).err;
    };
    EXPECT_THAT(messages("gaussian --sigma 1"), MatchesRegex("[^\n]*holds infinity[^\n]*\n"));
    values.assign(63, 1);
    EXPECT_EQ(messages("gaussian --sigma 1"), "");
    values[41] = values[62] = NAN;
    EXPECT_THAT(messages("gaussian --sigma 1"),
                MatchesRegex("volfilt: warning: in.nii: [^\n]*NaN[^\n]*--ignore-nan[^\n]*\n"));
    EXPECT_EQ(messages("gaussian --sigma 0"), "");
    EXPECT_EQ(messages("gaussian --sigma 1 --ignore-nan"), "");
    EXPECT_THAT(messages("separable --x 1,1 gaussian --sigma 1 --ignore-nan"), HasSubstr("NaN"));
  }
}

TEST_F(CommandLine, WarnsOfValuesThatDeconvolutionRuins) {
  save(folder.path("k.nii"), grid({2, 1, 1}), {0.5, 0.5});
  const auto messages = [&](double value) {
    save(folder.path("in.nii"), grid({3, 1, 1}), {0, value, 0});
    return call("in.nii -o out.nii deconvolve --kernel k.nii").err;
  };
  EXPECT_THAT(messages(-5), HasSubstr("negative values"));
  EXPECT_THAT(messages(5e-6), HasSubstr("below 1e-5"));
  EXPECT_EQ(messages(5), "");
}

TEST_F(CommandLine, WarnsOfWhatIgnoreNanLeavesToSpread) {
  const std::string command = "in.nii -o out.nii gaussian --sigma 1 --ignore-nan";
  save(folder.path("in.nii"), grid({3, 1, 1}), {1, NAN, 2});
  EXPECT_THAT(call(command + " gaussian --sigma 1").err, HasSubstr("it holds NaN"));
  EXPECT_THAT(call(command + " --type int16").err, HasSubstr("NaN became 0"));
  save(folder.path("in.nii"), grid({3, 1, 1}), {1, -HUGE_VAL, 2});
  EXPECT_THAT(call(command).err, MatchesRegex("[^\n]*it holds infinity, which gaussian[^\n]*\n"));
  EXPECT_EQ(call("in.nii -o out.nii median").err, "");
}

TEST_F(CommandLine, ADicomExtensionStaysBehind) {
  folder.write("in.nii", NiftiSample().extension(2, "Secret^N").extension(6, "comment!").bytes());
  EXPECT_THAT(call("in.nii -o out.nii gaussian --sigma 0").err, HasSubstr("DICOM extension"));
  EXPECT_THAT(folder.read("out.nii"), ::testing::Not(HasSubstr("Secret")));
  EXPECT_THAT(folder.read("out.nii"), HasSubstr("comment!"));
}

TEST_F(CommandLine, WarnsOfBlurredLabelsUnlessQuiet) {
  folder.write("in.nii", NiftiSample().set<std::int16_t>(68, {1002}).bytes());
  EXPECT_THAT(call("in.nii -o out.nii gaussian --sigma 2").err, HasSubstr("labels"));
  EXPECT_FALSE(load(folder.path("out.nii")).info.holds_labels);
  EXPECT_EQ(call("in.nii -o out.nii gaussian --sigma 2 --quiet").err, "");
}

TEST_F(CommandLine, DescribesFilesDevicesAndItself) {
  folder.write("in.nii", NiftiSample().sform(1, {0, -3, 0, 10, 2, 0, 0, 20, 0, 0, -4, 30}).bytes());
  EXPECT_EQ(call("info in.nii").out,
            "format       NIfTI-1\n"
            "size         4x3x2\n"
            "type         int16\n"
            "spacing      2 x 3 x 4 mm\n"
            "orientation  ALI\n"
            "origin       10, 20, 30 mm (RAS)\n"
            "values       100 to 123, mean 111.5\n");
  EXPECT_THAT(call("devices").out, MatchesRegex("cpu .*\n(cuda:0|no GPU) .*"));
  EXPECT_THAT(call("--version").out, MatchesRegex("volfilt [0-9.]+\n"));
  EXPECT_THAT(call("--help").out, MatchesRegex(".*gaussian.*--device.*Examples:.*"));
  EXPECT_THAT(call("in.nii convolve --help").out, MatchesRegex(".*--kernel FILE.*Examples:.*"));
}

TEST_F(CommandLine, SaysThatAFloatFileIsScaled) {
  NiftiSample sample = NiftiSample().set<std::int16_t>(70, {16, 32}).set<float>(112, {2});
  sample.voxels = bytes_of<float>(sample_values());
  folder.write("in.nii", sample.bytes());
  EXPECT_THAT(call("info in.nii").out, HasSubstr("float32, scaled"));
  EXPECT_THAT(call("info in.nii --json").out, HasSubstr("\"scaled\": true"));
}

TEST_F(CommandLine, DescribesAFileAsJson) {
  const auto without_spaces = [&](const std::string& name) {
    std::string json = call("info --json " + name).out;
    const auto is_space = [](char letter) { return letter == ' ' || letter == '\n'; };
    json.erase(std::remove_if(json.begin(), json.end(), is_space), json.end());
    return json;
  };
  io::VolumeInfo info = grid({3, 1, 1}, {0.5, 2, 3});
  info.affine.shift = {10, -20, -0.0};
  save(folder.path("a\"\xff.nii"), info, {1, NAN, 2});
  EXPECT_EQ(without_spaces("a\"\xff.nii"),
            "{\"file\":\"a\\\"\ufffd.nii\","
            R"("format":"NIfTI-1","size":[3,1,1],"frames":1,"frame_interval":null,)"
            R"("type":"float32","scaled":false,"spacing":[0.5,2,3],"orientation":"RAS",)"
            R"("origin":[10,-20,0],"affine":[[0.5,0,0,10],[0,2,0,-20],[0,0,3,0],[0,0,0,1]],)"
            R"("min":1,"max":2,"mean":1.5,"not_finite":1,"warnings":[]})");
  save(folder.path("nan.nii"), info, {NAN, NAN, HUGE_VAL});
  EXPECT_THAT(without_spaces("nan.nii"), HasSubstr(R"("min":null,"max":null,"mean":null)"));
  EXPECT_THAT(without_spaces("in.nii"), HasSubstr(R"("affine":null)"));

  const std::string odd = "\x1f\\é€😀\xc0\x80-\xed\xa0\x80-\xe2-\xf0\x9f\x98.nii";
  save(folder.path(odd), info, {1, 2, 3});
  EXPECT_THAT(
      without_spaces(odd),
      HasSubstr("\\u001f\\\\é€😀\ufffd\ufffd-\ufffd\ufffd\ufffd-\ufffd-\ufffd\ufffd\ufffd.nii"));
}

/// As 0xAABBGGRR.
Volume<std::uint32_t> pixels_of(const std::string& path) {
  png_image png = {};
  png.version = PNG_IMAGE_VERSION;
  EXPECT_TRUE(png_image_begin_read_from_file(&png, path.c_str()));
  png.format = PNG_FORMAT_RGBA;
  Volume<std::uint32_t> pixels(Index3{png.width, png.height, 1});
  EXPECT_TRUE(png_image_finish_read(&png, nullptr, pixels.voxels.data(), 0, nullptr));
  return pixels;
}

/// The preview's pixels, for an image whose value `at` each place in RAS is given.
template <class Field>
Volume<std::uint32_t> preview_of(Index3 size, const AffineMap& affine, Field at) {
  io::VolumeInfo info = grid(size);
  info.affine = affine;
  Volume<double> image(size);
  for_each_position(image.box, [&](Index3 index) {
    image[index] = at(affine({double(index.x), double(index.y), double(index.z)}));
  });
  const TemporaryFolder folder;
  save(folder.path("in.nii"), info, image.voxels);
  EXPECT_EQ(Program(folder, "in.nii -o out.nii --preview p.png gaussian --sigma 0").wait().status,
            0);
  return pixels_of(folder.path("p.png"));
}

TEST(Preview, ShowsTheSameViewsWhateverTheAxisOrder) {
  const auto field = [](const io::Vector3& place) { return place[0] + place[1] + place[2]; };
  const auto ras = preview_of({5, 5, 5}, {}, field);
  const AffineMap las{{{{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {4, 0, 0}};
  const auto sagittal = AffineMap::of_axes({{{0, -1, 0}, {0, 0, -1}, {1, 0, 0}}}, {0, 4, 4});
  EXPECT_TRUE(same_bits(preview_of({5, 5, 5}, las, field), ras));
  EXPECT_TRUE(same_bits(preview_of({5, 5, 5}, sagittal, field), ras));

  // Right, anterior and superior are bright, and lie at the left or the top of each view.
  std::string marks;
  for (const cli::Slice& slice : cli::standard_slices(grid({5, 5, 5}), 5)) {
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
  const std::vector<cli::Slice> slices = cli::standard_slices(flat, cli::longest_side(flat));
  ASSERT_EQ(slices.size(), 1U);
  EXPECT_EQ(slices[0].across.pixels, 2 * slices[0].down.pixels);
  EXPECT_EQ(slices[0].across.start, "");

  const auto one_nan = [](const io::Vector3& at) { return at[0] == 501 && at[1] == 7 ? NAN : 1; };
  EXPECT_THAT(preview_of({1000, 30, 1}, {}, one_nan).voxels, ::testing::Contains(0xffff00ff));
}

/// The size of each slice in the preview of two constant volumes, in reading order of their
/// corners.
std::string slice_sizes(const io::VolumeInfo& before, const io::VolumeInfo& after) {
  const TemporaryFolder folder;
  cli::Preview preview(folder.path("p.png"), before, after);
  preview.set_before(Volume<float>(before.size, 1).view());
  preview.set_after(Volume<float>(after.size, 1).view());
  preview.commit();

  const Volume<std::uint32_t> pixels = pixels_of(folder.path("p.png"));
  const auto is_grey = [&](Index3 at) {
    return pixels.box.contains({at, {1, 1, 1}}) && (pixels[at] & 0xf0f0f0) == 0x808080;
  };
  std::string sizes;
  for_each_position(pixels.box, [&](Index3 at) {
    if (!is_grey(at) || is_grey(at - Index3{1, 0, 0}) || is_grey(at - Index3{0, 1, 0})) return;
    Index3 size;
    while (is_grey(at + Index3{size.x, 0, 0})) ++size.x;
    while (is_grey(at + Index3{0, size.y, 0})) ++size.y;
    sizes += std::to_string(size.x) + "x" + std::to_string(size.y) + " ";
  });
  return sizes;
}

TEST(Preview, DrawsEachRowOnItsOwnGridAtOneScale) {
  const io::VolumeInfo whole = grid({16, 8, 2}, {1, 1, 2});
  const std::string of_whole = "320x160 320x80 160x80 ";
  const io::VolumeInfo cropped = io::regridded(whole, {4, 6, 2}, {});
  EXPECT_EQ(slice_sizes(whole, cropped), of_whole + "80x120 80x80 120x80 ");
  EXPECT_EQ(slice_sizes(cropped, whole), "80x120 80x80 120x80 " + of_whole);

  const AffineMap turned_and_finer{{{{0, 0, 0.5}, {1, 0, 0}, {0, -1, 0}}}, {0, 0, 1}};
  EXPECT_EQ(slice_sizes(whole, io::regridded(whole, {8, 2, 32}, turned_and_finer)),
            of_whole + of_whole);

  const io::VolumeInfo slice = io::regridded(whole, {16, 8, 1}, {});
  EXPECT_EQ(slice_sizes(whole, slice), of_whole + "320x160 ");
  EXPECT_EQ(slice_sizes(slice, whole), "320x160 " + of_whole);
}

TEST_F(CommandLine, AFailureLeavesNoPreview) {
  const std::string blur = " gaussian --sigma 1";
  expect_failure(1, "in.nii -o out.nii --preview absent/p.png" + blur, "absent/p.png: its folder");
  expect_failure(1, "in.nii -o out.nii --preview p.png" + blur, "cannot be written", 400);
}

}  // namespace
}  // namespace volfilt::test
