#include "volfilt/itk/factory.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "scenarios.h"
#include "support/devices.h"
#include "support/program.h"
#include "support/reference.h"

namespace volfilt::test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Values = std::vector<double>;

constexpr const char* kMedian =
    "itk::MedianImageFilter<itk::Image<float, 3u>, itk::Image<float, 3u> >";

fs::path prefix() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::string autoload(const fs::path& root = prefix()) {
  return "ITK_AUTOLOAD_PATH='" + (root / "lib/volfilt/plugin").string() + "' ";
}

/// One run of `stock_itk_program`.
class Host {
 public:
  explicit Host(const std::string& variables) {
    const std::string command = "cd '" + folder_.path() +
                                "' && env -u ITK_AUTOLOAD_PATH -u VOLFILT_ITK_LOG " + variables +
                                " '" + (prefix() / "bin/stock_itk_program").string() + "' 2>log";
    succeeded_ = std::system(command.c_str()) == 0;  // NOLINT(bugprone-command-processor)
  }

  bool succeeded() const { return succeeded_; }
  std::string log() const { return folder_.read("log"); }

  Values values(const stock::Scenario& scenario) const {
    const std::string bytes = folder_.read(scenario.name);
    Values values(bytes.size() / sizeof(double));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  /// The log's lines about filters that ran in the scenario.
  std::vector<std::string> runs(const stock::Scenario& scenario) const {
    std::vector<std::string> runs;
    std::istringstream lines(log());
    bool inside = false;
    for (std::string line; std::getline(lines, line);) {
      if (line[0] == '[') inside = line == "[" + scenario.name + "]";
      if (inside && line.rfind("volfilt: itk::", 0) == 0) runs.push_back(line);
    }
    return runs;
  }

 private:
  TemporaryFolder folder_;
  bool succeeded_ = false;
};

void expect_agreement(const stock::Scenario& scenario, const Values& ours, const Values& theirs,
                      const std::vector<std::string>& runs, Device device) {
  SCOPED_TRACE(scenario.name);
  ASSERT_THAT(theirs, Not(IsEmpty()));
  ASSERT_EQ(ours.size(), theirs.size());
  const Index3 size{static_cast<std::int64_t>(ours.size()), 1, 1};
  EXPECT_TRUE(is_near(view_of(ours.data(), size), view_of(theirs.data(), size), scenario.bound));
  EXPECT_THAT(runs, Not(IsEmpty()));
  if (scenario.why_itk.empty()) {
    EXPECT_THAT(runs, Each(HasSubstr("volfilt on " + to_string(device))));
  } else {
    EXPECT_THAT(runs, Each(AllOf(HasSubstr("ITK's own code"), HasSubstr(scenario.why_itk))));
  }
}

using Plugin = OnEachDevice;

TEST_P(Plugin, GivesAProgramWithoutVolfiltItsOwnResults) {
  const Host alone("VOLFILT_ITK_LOG=1");
  ASSERT_TRUE(alone.succeeded()) << alone.log();
  EXPECT_THAT(alone.log(), Not(HasSubstr("volfilt")));
  const Host plugged(autoload() + "VOLFILT_ITK_LOG=1 VOLFILT_DEVICE=" + to_string(device()));
  ASSERT_TRUE(plugged.succeeded()) << plugged.log();
  std::vector<stock::Scenario> scenarios = stock::scenarios();
  scenarios.push_back(stock::after_main());
  for (const stock::Scenario& scenario : scenarios) {
    expect_agreement(scenario, plugged.values(scenario), alone.values(scenario),
                     plugged.runs(scenario), device());
  }
}

VOLFILT_ON_EACH_DEVICE(Plugin);

TEST(PluginFiles, AreSilentUnlessAsked) {
  const Host host(autoload() + "VOLFILT_DEVICE=cpu");
  EXPECT_TRUE(host.succeeded());
  EXPECT_THAT(host.log(), Not(HasSubstr("volfilt")));
}

TEST(PluginFiles, WorkFromAnotherPrefixAndSayWhatIsMissingThere) {
  const TemporaryFolder moved;
  fs::create_directories(moved.path("lib/volfilt"));
  fs::copy(prefix() / "lib/volfilt/plugin", moved.path("lib/volfilt/plugin"));
  const Host incomplete(autoload(moved.path()));
  EXPECT_TRUE(incomplete.succeeded());
  EXPECT_THAT(incomplete.log(),
              ::testing::ContainsRegex("replaces nothing: .*libvolfilt_itk_factory"));

  for (const fs::path& file : fs::directory_iterator(prefix() / "lib")) {
    if (fs::is_directory(file)) continue;
    fs::copy(file, moved.path("lib") / file.filename(), fs::copy_options::copy_symlinks);
  }
  const Host complete(autoload(moved.path()) + "VOLFILT_ITK_LOG=2 VOLFILT_DEVICE=cpu");
  EXPECT_TRUE(complete.succeeded());
  EXPECT_THAT(complete.log(), HasSubstr(std::string("volfilt: replaces ") + kMedian));
}

TEST(PluginFiles, DoNotHideABadDevice) {
  const Host host(autoload() + "VOLFILT_DEVICE=abacus");
  EXPECT_FALSE(host.succeeded());
  EXPECT_THAT(host.log(), HasSubstr("abacus"));
}

class OneCall : public ::testing::Test {
 protected:
  void SetUp() override {
    setenv("VOLFILT_DEVICE", "cpu", 1);
    disable_itk_factory();
    observe_itk_factory([this](const std::string& filter, const Execution& execution) {
      runs.push_back(filter + ": " + to_string(execution));
    });
  }

  void TearDown() override {
    observe_itk_factory({});
    disable_itk_factory();
  }

  std::vector<std::string> runs;
};

TEST_F(OneCall, TurnsItOnAndOneTurnsItOff) {
  for (const stock::Scenario& scenario : stock::scenarios()) {
    runs.clear();
    enable_itk_factory();
    enable_itk_factory();
    const Values ours = scenario.run();
    disable_itk_factory();
    const std::vector<std::string> heard = runs;
    expect_agreement(scenario, ours, scenario.run(), heard, Device::cpu());
    EXPECT_EQ(runs, heard) << scenario.name;
  }
}

TEST_F(OneCall, LeavesFiltersThatExistAsTheyAre) {
  const Values theirs = stock::median_around(enable_itk_factory);
  EXPECT_THAT(runs, IsEmpty());
  EXPECT_EQ(stock::median_around(disable_itk_factory), theirs);
  EXPECT_THAT(runs, ElementsAre(kMedian + std::string(": volfilt on cpu")));
}

TEST_F(OneCall, YieldsToTheProgramsOwnFactory) {
  enable_itk_factory();
  EXPECT_EQ(stock::median_beside_own_factory(), "OwnMedian");
}

TEST_F(OneCall, ReplacesIntegerFiltersOnlyIfTheyAreExact) {
  const std::vector<std::string> classes = replaced_itk_classes();
  EXPECT_THAT(classes, Contains(kMedian));
  for (const std::string& name : classes) {
    if (name.find("short") == std::string::npos && name.find("char") == std::string::npos) continue;
    EXPECT_THAT(name,
                ::testing::ContainsRegex(
                    "Median|Dilate|Erode|Resample|Fillhole|Connected|Maurer"
                    "|N4[A-Za-z]*<itk::Image<(float|double)"));  // Only its mask is of integers.
  }
}

}  // namespace
}  // namespace volfilt::test
