#include "cli/fixtures.h"

namespace volfilt::test {
namespace {

TEST_F(CommandLine, VesselnessHelpAgreesWithTheDocs) {
  const std::string help = call("vesselness --help").out;
  for (const char* fact : {"0.7 of its radius (default: 1,2,4)", "plates more (default: 0.5)",
                           "blobs more (default: 0.5)", "scaled to 0 to 1 (default: 5)"}) {
    EXPECT_THAT(help, ::testing::HasSubstr(fact));
  }
}

}  // namespace
}  // namespace volfilt::test
