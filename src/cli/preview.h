#pragma once

#include <string>
#include <vector>

#include "cli/slices.h"
#include "io/output_file.h"

namespace volfilt::cli {

/// A PNG of the middle slices of a volume, before filtering above and after it below.
///
///     Preview preview("check.png", reader.info());
///     preview.set_before(input);
///     preview.set_after(output);
///     preview.commit();
class Preview {
 public:
  /// Throws `io::FileError` if the path cannot be written. Nothing appears there until `commit`.
  Preview(std::string path, const io::VolumeInfo& info);

  /// Each copies what it needs of the frame, which may be of any type.
  void set_before(const ConstView& frame) { before_ = sample(frame); }
  void set_after(const ConstView& frame) { after_ = sample(frame); }

  void commit();

  /// One for each slice.
  using Pictures = std::vector<std::vector<double>>;

 private:
  Pictures sample(const ConstView& frame) const;

  std::string path_;
  io::OutputFile file_;
  bool oriented_;
  std::vector<Slice> slices_;
  Pictures before_;
  Pictures after_;
};

}  // namespace volfilt::cli
