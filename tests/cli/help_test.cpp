#include "cli/fixtures.h"
#include "volfilt/detail/strings.h"

namespace volfilt::test {
namespace {

TEST_F(CommandLine, VesselnessHelpAgreesWithTheDocs) {
  const std::string lines = call("vesselness --help").out;
  std::string help;
  for (const std::string_view word : detail::words_of(lines)) help.append(word).append(" ");
  for (const char* fact : {"0.7 of its radius (default: 1,2,4)", "plates more (default: 0.5)",
                           "blobs more (default: 0.5)", "scaled to 0 to 1 (default: 5)"}) {
    EXPECT_THAT(help, ::testing::HasSubstr(fact));
  }
}

}  // namespace
}  // namespace volfilt::test
