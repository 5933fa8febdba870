#pragma once

#include <string>
#include <vector>

#include "cli/slices.h"
#include "io/output_file.h"

namespace volfilt::cli {

/// A PNG of the middle slices of a volume, before filtering above and after it below. Each row
/// shows its own grid, and both have one scale.
///
///     Preview preview("check.png", input_info, output_info);
///     preview.set_before(input);
///     preview.set_after(output);
///     preview.commit();
class Preview {
 public:
  /// Throws `io::FileError` if the path cannot be written. Nothing appears there until `commit`.
  Preview(std::string path, const io::VolumeInfo& before, const io::VolumeInfo& after);

  /// Each copies what it needs of the frame, which may be of any type.
  void set_before(const ConstView& frame) { before_.sample(frame); }
  void set_after(const ConstView& frame) { after_.sample(frame); }

  void commit();

  struct Row {
    std::vector<Slice> slices;
    std::vector<std::vector<double>> pictures;  ///< One for each slice.
    bool holds_labels = false;

    void sample(const ConstView& frame);
  };

 private:
  std::string path_;
  io::OutputFile file_;
  bool oriented_;
  Row before_;
  Row after_;
};

}  // namespace volfilt::cli
