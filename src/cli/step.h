#pragma once

#include <any>
#include <functional>
#include <string>
#include <vector>

#include "cli/options.h"
#include "volfilt/detail/catalogue.h"

namespace volfilt::cli {

/// One use of a step of the catalogue.
class Step {
 public:
  struct File {
    const detail::Parameter* parameter;
    std::string path;
    bool inverted = false;       ///< It was given as `inverse:FILE`.
    bool varies = false;         ///< Its path is a pattern, so each input has its own.
    Transforms transforms = {};  ///< Those that it holds, once it is read.

    std::string path_for(const std::string& input) const;
  };

  explicit Step(const detail::Listing& listing) : listing_(&listing), settings_(listing.blank) {}

  const std::string& name() const { return listing_->name; }

  /// Options that set this object, which must stay where it is while they are used.
  Options options();

  /// Throws `InvalidArgument` if an option is missing or two conflict. No file is open yet.
  void check() const;

  /// Its masks, kernels and other volumes.
  const std::vector<File>& files() const { return files_; }

  /// The volumes that it writes beside the result. Their paths may hold placeholders.
  const std::vector<File>& outputs() const { return outputs_; }

  /// The names of its results, if it has several. The first is the run's own output.
  std::vector<std::string> parts() const;

  /// Whether any of its `files()` does.
  bool varies() const;

  /// Reads those that do not, once, before any input. A fault in one ends the whole command.
  void read_shared_files();

  /// A copy that has read the others too.
  Step for_input(const std::string& input) const;

  /// Without `make_output`, it gets no second outputs. That is called for each of `outputs()` in
  /// turn, and then for each of `parts()` but the first.
  void add_to(detail::Draft& draft,
              const std::function<SideOutput(bool is_part)>& make_output) const;

  /// What was odd about its files. One line each.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void set(const detail::Parameter& parameter, const std::string& word);
  void read(File& file, const std::string& path);

  const detail::Listing* listing_;
  std::any settings_;
  std::vector<const detail::Parameter*> given_;
  std::array<std::string, 3> taps_;
  std::vector<File> files_;
  std::vector<File> outputs_;
  std::vector<std::string> warnings_;
};

}  // namespace volfilt::cli
