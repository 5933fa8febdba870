#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace volfilt::test {

/// A fresh folder that is removed with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(const std::string& name = "") const { return root_ + "/" + name; }

  /// Returns the file's path. Folders in `name` are created.
  std::string write(const std::string& name, const std::string& bytes) const;
  std::string read(const std::string& name) const;

  /// Sorted, and with hidden files.
  std::vector<std::string> names() const;

 private:
  std::string root_;
};

struct Outcome {
  int status = 0;  ///< The exit status, or 128 plus the signal that ended it.
  std::string out;
  std::string err;
};

/// The `volfilt` that lies beside the test's own executable, running in a folder.
///
///     Outcome outcome = Program(folder, "in.nii -o out.nii gaussian --sigma 2").wait();
class Program {
 public:
  /// `arguments` are split at spaces. A `max_file_bytes` above 0 stands in for a full disk.
  Program(const TemporaryFolder& folder, const std::string& arguments,
          std::int64_t max_file_bytes = 0);
  ~Program();

  void send(int signal) const;
  Outcome wait();

 private:
  TemporaryFolder streams_;
  pid_t id_ = 0;  ///< 0 once it has ended.
};

}  // namespace volfilt::test
