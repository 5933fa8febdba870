#pragma once

#include <gmock/gmock.h>

#include "io/samples.h"
#include "io/volume_file.h"
#include "support/program.h"

// What the tests of every format share.
namespace volfilt::test {

using namespace std::string_literals;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;
using Numbers = std::vector<double>;

inline Numbers rows_of(const AffineMap& affine) {
  Numbers rows;
  for (int i = 0; i < 3; ++i) {
    const auto [x, y, z] = affine.rows[i];
    rows.insert(rows.end(), {x, y, z, affine.shift[i]});
  }
  return rows;
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

inline std::string flipped(std::string bytes, std::size_t from_end) {
  bytes[bytes.size() - from_end] ^= 1;
  return bytes;
}

inline const Numbers kUpright = {2, 0, 0, 0, 0, 3, 0, 0, 0, 0, 4, 0};
inline const Numbers kTurned = {0, -3, 0, 10, 2, 0, 0, 20, 0, 0, -4, 30};
inline const Numbers kSheared = {2, 0, 0, 10, 0, 3, 2.4, 20, 0, 0, 3.2, 30};

class Files : public ::testing::Test {
 protected:
  Loaded open(const std::string& name, const std::string& bytes) {
    return load(folder.write(name, bytes));
  }

  static void expect_place(const Loaded& loaded, const Numbers& rows) {
    EXPECT_THAT(rows_of(loaded.info.affine), Pointwise(DoubleNear(1e-5), rows));
  }

  void expect_sample(const std::string& name, const std::string& bytes, const Numbers& rows) {
    SCOPED_TRACE(name + ": " + ::testing::PrintToString(bytes.substr(0, 400)));
    const Loaded loaded = open(name, bytes);
    EXPECT_EQ(to_string(loaded.info.size), "4x3x2");
    EXPECT_EQ(loaded.values, sample_values());
    EXPECT_THAT(loaded.warnings, IsEmpty());
    expect_place(loaded, rows);
  }

  template <class Work>
  static void expect_error(const Work& work, const std::string& name, const std::string& cause) {
    EXPECT_THAT(work, ::testing::ThrowsMessage<io::FileError>(
                          ::testing::AllOf(HasSubstr(name + ": "), HasSubstr(cause))));
  }

  void expect_refused(const std::string& name, const std::string& bytes, const std::string& cause) {
    expect_error([&] { open(name, bytes); }, name, cause);
  }

  TemporaryFolder folder;
};

}  // namespace volfilt::test
