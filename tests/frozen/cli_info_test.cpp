// The keys and values of `volfilt info --json`, in any order and with any white space.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "frozen/command_line.h"

namespace volfilt::frozen {
namespace {

using Tokens = std::vector<std::string>;
using Object = std::map<std::string, Tokens>;

/// Strings with their quotes, punctuation, and bare words such as numbers.
Tokens tokens_of(const std::string& json) {
  constexpr const char* kSpace = " \t\r\n";
  Tokens tokens;
  std::size_t end = 0;
  for (std::size_t at = 0; (at = json.find_first_not_of(kSpace, end)) != std::string::npos;) {
    if (json[at] == '"') {
      for (end = at + 1; json.at(end) != '"';) end += json[end] == '\\' ? 2 : 1;
      ++end;
    } else {
      end = std::max(at + 1, json.find_first_of("{}[],: \t\r\n", at));
    }
    tokens.push_back(json.substr(at, end - at));
  }
  return tokens;
}

/// The members of the one object that `json` must be.
Object members_of(const std::string& json) {
  const Tokens tokens = tokens_of(json);
  Object object;
  EXPECT_EQ(tokens.at(0), "{");
  std::size_t at = 0;
  while (tokens.at(at) != "}") {
    Tokens& value = object[tokens.at(at + 1)];
    EXPECT_EQ(tokens.at(at + 2), ":");
    at += 3;
    for (int depth = 0; depth > 0 || (tokens.at(at) != "," && tokens.at(at) != "}"); ++at) {
      if (tokens.at(at) == "[" || tokens[at] == "{") ++depth;
      if (tokens[at] == "]" || tokens[at] == "}") --depth;
      value.push_back(tokens[at]);
    }
  }
  EXPECT_EQ(at + 1, tokens.size());
  return object;
}

bool is_number(const std::string& token) {
  return token[0] == '-' || std::isdigit(static_cast<unsigned char>(token[0])) != 0;
}

/// A number that is wanted with a point may have any spelling. One without must be an integer.
bool matches(const std::string& found, const std::string& wanted) {
  if (!is_number(wanted) || wanted.find('.') == std::string::npos) return found == wanted;
  return is_number(found) && std::abs(std::stod(found) - std::stod(wanted)) < 1e-4;
}

class FrozenInfo : public FrozenCommandLine {
 protected:
  /// The output may have more members than `json`.
  Object expect_members(const std::string& arguments, const std::string& json) const {
    const std::string output = succeed(arguments).out;
    Object found = members_of(output);
    for (const auto& member : members_of(json)) {
      const Tokens& value = found[member.first];
      const Tokens& wanted = member.second;
      EXPECT_TRUE(std::equal(value.begin(), value.end(), wanted.begin(), wanted.end(), matches))
          << member.first << " in " << output;
    }
    return found;
  }
};

TEST_F(FrozenInfo, DescribesAVolume) {
  const Object found = expect_members("info in.mha --json", R"({
    "file": "in.mha", "format": "MetaImage", "size": [8, 7, 6], "spacing": [1.0, 1.5, 2.0],
    "frames": 1, "frame_interval": null, "type": "float32", "scaled": false,
    "orientation": "LPS", "origin": [-10.0, -20.0, 30.0],
    "affine": [[-1.0, 0.0, 0.0, -10.0], [0.0, -1.5, 0.0, -20.0], [0.0, 0.0, 2.0, 30.0],
               [0.0, 0.0, 0.0, 1.0]],
    "min": 10.0, "max": 83.5, "mean": 45.35714, "not_finite": 0})");
  EXPECT_EQ(found.at(R"("warnings")").at(0), "[");
  EXPECT_NE(succeed("info in.mha").out, "");
}

TEST_F(FrozenInfo, DescribesASeriesWithNoFiniteValue) {
  const std::string grid = "NDims = 4\nDimSize = 2 1 1 3\nElementSpacing = 1 1 1 2.5\n";
  folder.write("series.mha", meta_image(grid, "MET_DOUBLE", std::vector<double>(6, NAN)));
  expect_members("info --json series.mha", R"({
    "size": [2, 1, 1], "frames": 3, "frame_interval": 2.5, "type": "float64",
    "min": null, "max": null, "mean": null, "not_finite": 6})");
}

TEST_F(FrozenInfo, DescribesAScaledNiftiWithNoOrientation) {
  constexpr std::size_t kSlope = 112;
  constexpr std::size_t kFormCodes = 252;
  succeed("mask.mha -o plain.nii --type int16 gaussian --sigma 0");
  std::string file = folder.read("plain.nii");
  file.replace(kSlope, 4, bytes_of<float>({2.5})).replace(kFormCodes, 4, 4, '\0');
  folder.write("scaled.nii", file);
  expect_members("info scaled.nii --json", R"({
    "format": "NIfTI-1", "type": "int16", "scaled": true, "max": 2.5,
    "orientation": null, "origin": null, "affine": null})");
}

TEST_F(FrozenInfo, ListsWarningsAsStrings) {
  folder.write("cm.mha",
               meta_image(kSampleGrid + "DistanceUnits = cm\n", "MET_FLOAT", sample_voxels()));
  const Tokens warnings = members_of(succeed("info cm.mha --json").out).at(R"("warnings")");
  EXPECT_EQ(warnings.at(0), "[");
  EXPECT_EQ(warnings.at(1)[0], '"');
}

}  // namespace
}  // namespace volfilt::frozen
