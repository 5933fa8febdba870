#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace volfilt::io {

/// A file that is written under a temporary name beside its path, and removed unless committed.
/// Failures throw `Error`.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Takes over from a file of another name: gets its owner and permissions, and removes it after
  /// the commit, unless it is write-protected.
  void supersede(const std::string& path);

  void write(const void* data, std::int64_t count);

  /// Replaces bytes that are already written.
  void overwrite(std::int64_t position, std::string_view text);

  std::int64_t size() const { return size_; }

  /// Gives the files their names, in order. None is renamed unless all are whole, and a signal
  /// does not come between them.
  static void commit(std::initializer_list<OutputFile*> files);

 private:
  void write_at(std::int64_t position, const void* data, std::int64_t count);
  void close();

  std::string path_;
  std::string temporary_;  ///< Empty once committed.
  std::string superseded_;
  int descriptor_ = -1;
  std::int64_t size_ = 0;
  bool replaces_ = false;
};

/// Makes each signal that can be caught remove every temporary file before it ends the process,
/// and makes a closed pipe or a file size limit an error in place of a signal. Call it before any
/// thread starts.
void remove_temporary_files_on_signals();

/// Whether both paths lead to one existing file.
bool same_file(const std::string& a, const std::string& b);

}  // namespace volfilt::io
