// What becomes of the files that an output replaces.

#include <grp.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "io/files.h"
#include "io/output_file.h"

namespace volfilt::test {
namespace {

namespace fs = std::filesystem;
using io::Compression;

class Replacing : public Files {
 protected:
  static constexpr uid_t kOwner = 4001;
  static constexpr gid_t kGroup = 4002;

  void write(Compression compression, const io::VolumeInfo& info = grid({4, 3, 2}),
             bool commit = true) {
    const std::string voxels = bytes_of<float>(sample_values());
    io::VolumeWriter writer(folder.path("a.mhd"), info, compression);
    writer.write(ConstView::packed(voxels.data(), info.type, {{}, info.size}));
    if (commit) writer.commit();
  }

  bool give_away(const std::string& name) const {
    return ::chown(folder.path(name).c_str(), kOwner, kGroup) == 0;
  }

  std::pair<uid_t, gid_t> owners_of(const std::string& name) const {
    struct stat status {};
    EXPECT_EQ(::stat(folder.path(name).c_str(), &status), 0);
    return {status.st_uid, status.st_gid};
  }
};

TEST_F(Replacing, KeepsTheOwnerAndGroup) {
  write(Compression::None);
  if (!give_away("a.mhd") || !give_away("a.raw")) GTEST_SKIP() << "only root can give a file away";
  write(Compression::None);
  write(Compression::Fast);
  EXPECT_EQ(owners_of("a.mhd"), std::pair(kOwner, kGroup));
  EXPECT_EQ(owners_of("a.zraw"), std::pair(kOwner, kGroup));
}

TEST_F(Replacing, AColleagueKeepsTheGroup) {
  constexpr uid_t kColleague = 4003;
  const std::string path = folder.write("a", "earlier");
  if (!give_away("a") || !give_away("")) GTEST_SKIP() << "only root can act as two users";
  fs::permissions(folder.path(), fs::perms::group_all, fs::perm_options::add);
  fs::permissions(path, fs::perms::group_write, fs::perm_options::add);
  const pid_t colleague = ::fork();
  if (colleague == 0) {
    if (::setgroups(1, &kGroup) != 0 || ::setgid(kColleague) != 0 || ::setuid(kColleague) != 0) {
      ::_exit(1);
    }
    io::OutputFile file(path);
    io::OutputFile::commit({&file});
    ::_exit(0);
  }
  ASSERT_EQ(::waitpid(colleague, nullptr, 0), colleague);
  EXPECT_EQ(owners_of("a"), std::pair(kColleague, kGroup));
}

TEST_F(Replacing, TheOtherCompressionRemovesTheOldDataFile) {
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  write(Compression::None);
  fs::permissions(folder.path("a.raw"), kPrivate);
  write(Compression::Fast, grid({4, 3, 2}), false);
  EXPECT_THAT(folder.names(), ElementsAre("a.mhd", "a.raw"));
  write(Compression::Fast);
  EXPECT_THAT(folder.names(), ElementsAre("a.mhd", "a.zraw"));
  write(Compression::None, load(folder.path("a.mhd")).info);
  EXPECT_THAT(folder.names(), ElementsAre("a.mhd", "a.raw"));
  EXPECT_EQ(fs::status(folder.path("a.raw")).permissions(), kPrivate);
  EXPECT_EQ(load(folder.path("a.mhd")).values, sample_values());
}

TEST_F(Replacing, ADataFileThatWasNotTheHeadersStays) {
  folder.write("a.raw", "another's");
  write(Compression::Fast);
  write(Compression::Fast);
  EXPECT_EQ(folder.read("a.raw"), "another's");
}

TEST_F(Replacing, ADataFileThatTheInputSharesStays) {
  write(Compression::None);
  fs::create_hard_link(folder.path("a.mhd"), folder.path("in.mhd"));
  write(Compression::Fast, load(folder.path("in.mhd")).info);
  EXPECT_EQ(load(folder.path("in.mhd")).values, sample_values());
}

TEST_F(Replacing, ADataFileThatTheNewOneLinksToStays) {
  write(Compression::None);
  fs::create_symlink("a.raw", folder.path("a.zraw"));
  write(Compression::Fast);
  EXPECT_EQ(load(folder.path("a.mhd")).values, sample_values());
}

}  // namespace
}  // namespace volfilt::test
