#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <thread>

#include "cli/fixtures.h"
#include "volfilt/detail/text.h"

namespace volfilt::test {
namespace {

namespace fs = std::filesystem;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

/// Frames that each hold their own number, so that one out of place shows.
Numbers numbered_frames(Index3 size, int frames) {
  Numbers values;
  for (int frame = 0; frame < frames; ++frame) values.insert(values.end(), size.product(), frame);
  return values;
}

TEST_P(Steps, SeriesKeepTheirOrderAcrossChunks) {
  const Index3 size = {5, 3, 2};
  const Numbers values = numbered_frames(size, 1100);
  EXPECT_EQ(filtered(grid(size, kSpacing, 1100), values, "separable --z 0.5,0.5").values, values);
}

class Batch : public CommandLine {
 protected:
  void make(const std::string& name, double value, std::int64_t frames = 1) const {
    fs::create_directories(fs::path(folder.path(name)).parent_path());
    save(folder.path(name), grid({4, 3, 2}, {1, 1, 1}, frames), Numbers(24 * frames, value));
  }

  Numbers values_of(const std::string& name) const { return load(folder.path(name)).values; }

  void cut_in_half(const std::string& name) const {
    const std::string whole = folder.read(name);
    folder.write(name, whole.substr(0, whole.size() / 2));
  }
};

TEST_F(Batch, FillsInThePatternForEachInput) {
  make("s1/bold.nii.gz", 1, 600);
  make("s2/bold.NII.GZ", 2);
  make("v1.2.mhd", 3);
  for (const std::string threads : {"1", "8"}) {
    const Outcome outcome = call(
        detail::text("s1/bold.nii.gz s2/bold.NII.GZ v1.2.mhd -o {dir}/{name}_", threads,
                     ".nii.gz --preview {dir}/{name}.png separable --x 2 --threads ", threads));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "volfilt: 3 of 3 written\n");
    EXPECT_EQ(values_of("s1/bold_" + threads + ".nii.gz"), Numbers(14'400, 2));
    EXPECT_EQ(values_of("s2/bold_" + threads + ".nii.gz"), Numbers(24, 4));
    EXPECT_EQ(values_of("v1.2_" + threads + ".nii.gz"), Numbers(24, 6));
  }
  for (const char* preview : {"s1/bold.png", "s2/bold.png", "v1.2.png"}) {
    EXPECT_THAT(folder.read(preview), StartsWith("\x89PNG"));
  }
}

TEST_F(Batch, NamesAFolderWhole) {
  // An output that is already there shows the name, with no need of a series to read.
  for (const char* name : {"scans/1.2.3", "007", "head"}) {
    folder.write(std::string(name) + "/slice", "");
    make(std::string(name) + ".nii", 1);
  }
  EXPECT_EQ(call("scans/1.2.3/ 007 head/. -o {dir}/{name}.nii --skip-existing separable --x 2").err,
            "volfilt: 0 of 3 written, 3 already there\n");
}

TEST_F(Batch, FiltersEachFileInPlace) {
  make("a.nii", 1);
  make("b.nii", 2);
  EXPECT_EQ(call("a.nii b.nii -o {name}.nii --quiet separable --x 2").err, "");
  EXPECT_THAT(values_of("a.nii"), Each(2));
  EXPECT_THAT(values_of("b.nii"), Each(4));
}

TEST_F(Batch, GoesOnPastBadFilesAndResumes) {
  make("a.nii", 1);
  make("cut.nii.gz", 2, 2000);
  cut_in_half("cut.nii.gz");
  make("z.nii", 3);
  const std::string rest = " z.nii -o {dir}/{name}.mha --skip-existing separable --x 2";

  Outcome outcome = call("a.nii cut.nii.gz gone/b.nii" + rest);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              MatchesRegex("volfilt: error: cut.nii.gz: truncated[^\n]*\n"
                           "volfilt: error: gone/b.nii: [^\n]*\n"
                           "volfilt: error: 2 of 4 written, 2 failed: cut.nii.gz gone/b.nii\n"));
  EXPECT_THAT(folder.names(),
              ElementsAre("a.mha", "a.nii", "cut.nii.gz", "in.nii", "out.nii", "z.mha", "z.nii"));
  EXPECT_THAT(values_of("z.mha"), Each(6));

  make("a.nii", 100);
  make("cut.nii.gz", 2);
  outcome = call("a.nii cut.nii.gz" + rest);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "volfilt: 1 of 3 written, 2 already there\n");
  EXPECT_THAT(values_of("a.mha"), Each(2));
  EXPECT_THAT(values_of("cut.mha"), Each(4));
}

TEST_F(Batch, GoesOnPastAnOutputThatDoesNotFit) {
  make("big.nii", 1, 2000);
  make("small.nii", 2);
  const Outcome outcome =
      Program(folder, "big.nii small.nii -o {name}.mha separable --x 2", 10'000).wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, StartsWith("volfilt: error: big.nii: big.mha: cannot be written"));
  EXPECT_THAT(folder.names(),
              ElementsAre("big.nii", "in.nii", "out.nii", "small.mha", "small.nii"));
}

TEST_F(Batch, RefusesBeforeAnyWork) {
  for (const char* name : {"a.nii", "a.mha", "a_s.nii", "s1/a.nii", "m.mhd"}) make(name, 1);
  fs::create_directory_symlink(".", folder.path("here"));
  fs::rename(folder.path("m.mhd"), folder.path("renamed.mhd"));
  make("m.nii", 1);
  const std::initializer_list<std::pair<const char*, const char*>> cases = {
      {"in.nii a.nii -o out.nii", "2 inputs need {dir} or {name} in -o"},
      {"in.nii a.nii -o {name}.mha --preview p.png", "{name} in --preview"},
      {"in.nii --preview p.jpg -o out.nii", "must end in .png"},
      {"in.nii -o {base}.nii", "unknown placeholder '{base}'"},
      {"in.nii -o {name.nii", "unknown placeholder '{name.nii'"},
      {"in.nii a.nii a.mha -o {name}_x.nii", "a.nii and a.mha would both make a_x.nii"},
      {"in.nii a.nii s1/a.nii -o {name}_x.nii", "would both make"},
      {"in.nii a.nii here/a.mha -o {dir}/{name}_x.nii", "would both make"},
      {"a.nii s1/a.nii -o {dir}/x.nii --preview {name}.png", "would both make a.png"},
      {"in.nii a.nii here/a_s.nii -o {name}_s.nii", "would replace here/a_s.nii"},
      {"m.nii renamed.mhd -o {name}.mhd", "would replace m.raw"},
      {"in.nii a.nii -o {name}.nii --skip-existing", "its own output"},
      {"in.nii -o out.nii --compression 9", "default or small"},
  };
  for (const auto& [arguments, message] : cases) {
    expect_failure(2, std::string(arguments) + " separable --x 2", message);
  }
  expect_failure(1, "in.nii -o out.nii --preview no/p.png separable --x 2", "p.png: its folder");
  expect_failure(1, "in.nii a.nii m.nii -o {name}_x.nii --device cuda:99 separable --x 2", "");
}

TEST_F(Batch, KeepsEachFilesMessagesTogether) {
  make("a.nii", NAN, 600);
  make("b.nii", NAN);
  const Outcome outcome = call("a.nii b.nii -o {name}.mha --verbose separable --x 1,1");
  EXPECT_THAT(outcome.err, MatchesRegex("(volfilt: (warning: )?a.nii: [^\n]*\n){4,}"
                                        "(volfilt: (warning: )?b.nii: [^\n]*\n){4,}"
                                        "volfilt: 2 of 2 written\n"));
}

TEST_F(Batch, CtrlCKeepsFinishedOutputsAndNoOthers) {
  make("a.nii", 1);
  save(folder.path("slow.nii"), grid({100, 100, 100}), Numbers(1'000'000, 1));
  make("z.nii", 1);
  std::string steps;
  for (int i = 0; i < 200; ++i) steps += " gaussian --sigma 100";
  Program program(folder, "a.nii slow.nii z.nii -o {name}.mha --device cpu --threads 2" + steps);
  for (int waited = 0; !fs::exists(folder.path("a.mha")); ++waited) {
    ASSERT_LT(waited, 30'000) << "no output appeared";
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  program.send(SIGINT);
  EXPECT_EQ(program.wait().status, 128 + SIGINT);
  EXPECT_THAT(folder.names(),
              ElementsAre("a.mha", "a.nii", "in.nii", "out.nii", "slow.nii", "z.nii"));
  EXPECT_THAT(values_of("a.mha"), Each(::testing::DoubleNear(1, 1e-2)));
}

TEST_F(CommandLine, CompressionChangesOnlyTheSize) {
  const Numbers values = numbered_frames({20, 20, 20}, 3);
  save(folder.path("in.nii"), grid({20, 20, 20}, {1, 1, 1}, 3), values);
  const auto size_with = [&](const std::string& level) {
    EXPECT_EQ(call("in.nii -o out.nii.gz gaussian --sigma 0 --compression " + level).err, "");
    EXPECT_EQ(load(folder.path("out.nii.gz")).values, values);
    return folder.read("out.nii.gz").size();
  };
  EXPECT_GT(size_with("none"), 4 * values.size());
  EXPECT_LT(size_with("fast"), values.size());
  EXPECT_LE(size_with("small"), size_with("default"));

  EXPECT_EQ(call("in.nii -o out.mha gaussian --sigma 0").status, 0);
  EXPECT_GT(folder.read("out.mha").size(), 4 * values.size());
}

TEST_F(Batch, AStepsBadFileFailsOnce) {
  make("b.nii", 1);
  make("cut.nii.gz", 1);
  cut_in_half("cut.nii.gz");
  make("zero.nii", 0);
  const std::string batch = "in.nii b.nii -o {name}_s.nii ";
  for (const char* step : {"gaussian --sigma 1 --mask", "convolve --kernel", "warp --field"}) {
    expect_failure(1, batch + step + " absent.nii", "absent.nii: cannot be opened");
    expect_failure(1, batch + step + " cut.nii.gz", "cut.nii.gz: truncated");
  }
  expect_failure(1, batch + "convolve --normalize --kernel zero.nii",
                 "zero.nii: a kernel that sums");
  expect_failure(1, batch + "deconvolve --kernel zero.nii", "zero.nii: the weights of a blur");
}

}  // namespace
}  // namespace volfilt::test
