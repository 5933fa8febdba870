#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cmath>
#include <future>
#include <random>

#include "io/files.h"

namespace volfilt::test {
namespace {

using std::int16_t;

using Output = Files;

TEST_F(Output, KeepsANiftiHeaderByteForByte) {
  NiftiSample first = NiftiSample().qform(1, {0.5, 0.5, 0.5, 1, 2, 3}).sform(4, kSheared);
  first.set<int16_t>(40, {4, 4, 3, 1, 2}).set<float>(92, {2200}).set(39, "\x39");  // A TR in ms.
  first.set<int16_t>(120, {1}).set(122, "\3\x12").set<float>(132, {70, 5});        // Slice timing.
  first.set<float>(56, {12}).set<int16_t>(68, {3}).set(148, "a description").set(328, "t");
  first.extension(6, "comment!").extension(4, std::string(24, 'x'));
  NiftiSample second = NiftiSample(2).set<double>(400, kSheared).set<std::int32_t>(348, {4});
  for (const NiftiSample& sample : {first, second.set(240, "a description")}) {
    const Loaded loaded = open("in.nii", sample.bytes());
    save(folder.path("out.nii"), loaded.info, loaded.values);
    EXPECT_EQ(folder.read("out.nii"), sample.bytes());
  }
  EXPECT_DOUBLE_EQ(open("in.nii", first.bytes()).info.frame_interval, 2.2);
}

TEST_F(Output, KeepsValuesPlaceAndTimeInEachFormat) {
  io::VolumeInfo info = open("in.nii", NiftiSample().sform(1, kSheared).bytes()).info;
  info.nifti_header.reset();
  info.size = {3, 2, 2};
  info.frames = 2;
  info.frame_interval = 2.5;
  for (const char* name : {"a.nii", "a.nii.gz", "a.mha", "a.mhd", "LIST 1.MHD"}) {
    for (int type = 0; type <= static_cast<int>(VoxelType::Float64); ++type) {
      info.type = static_cast<VoxelType>(type);
      save(folder.path(name), info, sample_values());
      const Loaded loaded = load(folder.path(name));
      EXPECT_EQ(loaded.values, sample_values()) << name;
      EXPECT_EQ(loaded.info.type, info.type);
      EXPECT_EQ(loaded.info.frame_interval, 2.5);
      expect_place(loaded, kSheared);
    }
  }
  EXPECT_EQ(folder.read("a.nii")[252], 0) << "a qform cannot hold shear";
}

TEST_F(Output, QformAgreesWithTheSformInEveryOrientation) {
  std::array<int, 3> order = {0, 1, 2};
  do {
    for (int signs = 0; signs < 8; ++signs) {
      io::VolumeInfo info = grid({4, 3, 2});
      info.affine = {{}, {1, 2, 3}};
      for (int i = 0; i < 3; ++i)
        info.affine.rows[order[i]][i] = (signs >> i & 1 ? -1 : 1) * (i + 2);
      save(folder.path("a.nii"), info, sample_values());
      expect_sample("b.nii", folder.read("a.nii").replace(254, 1, "\0"s), rows_of(info.affine));
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_F(Output, ASliceStays2DUnlessThatWouldMoveIt) {
  io::VolumeInfo info = grid({6, 4, 1});
  info.dimensions = 2;
  for (const double height : {0, 7}) {
    info.affine.shift[2] = height;
    save(folder.path("a.mha"), info, sample_values());
    const Loaded loaded = load(folder.path("a.mha"));
    EXPECT_EQ(loaded.info.dimensions, height == 0 ? 2 : 3);
    expect_place(loaded, rows_of(info.affine));
  }
}

TEST_F(Output, ALongAxisGetsNifti2) {
  save(folder.path("a.nii"), grid({40000, 1, 1}), Numbers(40000));
  EXPECT_EQ(load(folder.path("a.nii")).info.size.x, 40000);
}

TEST_F(Output, ManyBlocksMakeOneGzipMember) {
  // Runs of zeros, of ones and of noise each take their own path through the compressor.
  io::VolumeInfo info = grid({1000, 1001, 3}, {1, 1, 1}, 2);
  info.type = VoxelType::UInt8;
  Numbers values(2 * info.size.product());
  std::mt19937 random(1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] =
        std::array<unsigned, 4>{0, 255, unsigned(random()), unsigned(i)}[i / 700'000 % 4] % 256;
  }
  save(folder.path("a.nii.gz"), info, values);
  EXPECT_TRUE(load(folder.path("a.nii.gz")).values == values);
  const std::string bytes = folder.read("a.nii.gz");
  EXPECT_LT(bytes.size(), values.size() / 3);
  EXPECT_EQ(bytes.substr(bytes.size() - 4), bytes_of<std::uint32_t>({352 + 2 * 3003000}));
}

TEST_F(Output, EachCompressionMakesAStreamThatZlibOpens) {
  // A smooth ball of 16-bit values, on which ISA-L alone falls well behind zlib.
  io::VolumeInfo info = grid({128, 128, 24});
  info.type = VoxelType::Int16;
  Numbers values;
  for (int i = 0; i < info.size.product(); ++i) {
    const double r = std::hypot(i % 128 - 60.3, i / 128 % 128 - 66.1, (i >> 14) - 9.7);
    values.push_back(r < 50 ? std::round(100 + 20 * std::sin(r / 5)) : 0);
  }
  const std::string voxels = bytes_of<int16_t>(values);
  const auto data = [](const std::string& s) { return reinterpret_cast<const Bytef*>(s.data()); };
  std::vector<Bytef> buffer(voxels.size());
  uLongf zlib_size = buffer.size();
  ASSERT_EQ(compress(buffer.data(), &zlib_size, data(voxels), voxels.size()), Z_OK);

  using Level = io::Compression;
  for (const Level level : {Level::None, Level::Fast, Level::Default, Level::Small}) {
    for (const char* name : {"a.nii.gz", "a.mha", "a.mhd"}) {
      io::VolumeWriter writer(folder.path(name), info, level);
      writer.write(ConstView::packed(voxels.data(), info.type, {{}, info.size}));
      writer.commit();
      EXPECT_TRUE(load(folder.path(name)).values == values) << name;
    }
    EXPECT_EQ(folder.read("a.nii.gz").size() > voxels.size(), level == Level::None);
    if (level == Level::None) continue;
    const std::string stream = folder.read("a.zraw");
    for (const char* name : {"a.mha", "a.mhd"}) {
      EXPECT_THAT(folder.read(name),
                  HasSubstr("DataSize = " + std::to_string(stream.size()) + " "));
    }
    uLongf size = buffer.size();
    EXPECT_EQ(uncompress(buffer.data(), &size, data(stream), stream.size()), Z_OK);
    EXPECT_TRUE(level == Level::Fast || stream.size() * 100 <= zlib_size * 115);
  }
}

TEST_F(Output, RandomVolumesSurviveOnThreadsOfTheirOwn) {
  const auto round_trips = [&](int seed) {
    std::mt19937 random(seed);
    const auto below = [&](int count) { return static_cast<int>(random() % count); };
    for (int round = 0; round < 40; ++round) {
      io::VolumeInfo info =
          grid({1 + below(9), 1 + below(9), 1 + below(9)}, {1, 1, 1}, 1 + below(3));
      info.type = static_cast<VoxelType>(below(10));
      for (int i = 0; i < 9; ++i)
        info.affine.rows[i % 3][i / 3] = below(8) / 8.0 + (i % 4 == 0 ? 2 : 0);
      for (double& coordinate : info.affine.shift) coordinate = below(200) - 100;
      Numbers values(info.size.product() * info.frames);
      for (double& value : values) value = below(128);
      const std::string path = folder.path(
          std::to_string(seed) + std::array{".nii", ".nii.gz", ".mha", ".mhd"}[round % 4]);
      save(path, info, values);
      const Loaded loaded = load(path);
      EXPECT_EQ(loaded.values, values);
      expect_place(loaded, rows_of(info.affine));
    }
  };
  const auto other = std::async(std::launch::async, round_trips, 1);
  round_trips(2);
}

TEST_F(Output, AnUnfinishedFileLeavesTheEarlierOne) {
  const std::string header = "ElementDataFile = a.raw\n";
  folder.write("a.mhd", header);
  folder.write("a.raw", "earlier");
  expect_error(
      [&] {
        save(folder.path("a.mhd"), grid({4, 3, 2}, {1, 1, 1}, 2), sample_values());
      },
      "a.mhd", "missing");
  EXPECT_THAT(folder.names(), ElementsAre("a.mhd", "a.raw"));
  EXPECT_EQ(folder.read("a.mhd") + folder.read("a.raw"), header + "earlier");
}

TEST_F(Output, ReplacingKeepsLinksAndPermissions) {
  const std::string target = folder.write("target.nii", "earlier");
  ASSERT_EQ(::chmod(target.c_str(), 0600), 0);
  ASSERT_EQ(::symlink("target.nii", folder.path("link.nii").c_str()), 0);
  save(folder.path("link.nii"), grid({4, 3, 2}), sample_values());
  EXPECT_EQ(load(target).values, sample_values());
  struct stat status {};
  ASSERT_EQ(::stat(target.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600);
}

TEST_F(Output, ADataFileNeverReplacesTheInputs) {
  folder.write("a.raw", "1");
  const Loaded loaded =
      open("in.mhd", "NDims = 1\nDimSize = 1\nElementType = MET_UCHAR\nElementDataFile = a.raw\n");
  expect_error([&] { save(folder.path("a.mhd"), loaded.info, loaded.values); }, "a.mhd", "a.raw");
}

TEST_F(Output, ADataFileReplacesOnlyItsOwn) {
  const auto write = [&] { save(folder.path("a.mhd"), grid({4, 3, 2}), sample_values()); };
  folder.write("a.raw", "another's");
  expect_error(write, "a.mhd", "a.raw, which is not part of it");
  folder.write("a.mhd", "ElementDataFile = b.raw\n");
  expect_error(write, "a.mhd", "a.raw, which is not part of it");
  EXPECT_EQ(folder.read("a.raw"), "another's");
  folder.write("a.mhd", "ElementDataFile = ./a.raw\n");
  write();
  EXPECT_EQ(load(folder.path("a.mhd")).values, sample_values());
}

TEST_F(Output, ADetachedHeaderIsNotWrittenThroughALink) {
  folder.write("sub/a.mhd", "earlier");
  ASSERT_EQ(::symlink("sub/a.mhd", folder.path("b.mhd").c_str()), 0);
  expect_error(
      [&] {
        save(folder.path("b.mhd"), grid({4, 3, 2}), sample_values());
      },
      "b.mhd", "a link");
  EXPECT_EQ(folder.read("sub/a.mhd"), "earlier");
  EXPECT_THAT(folder.names(), ElementsAre("b.mhd", "sub"));
}

}  // namespace
}  // namespace volfilt::test
