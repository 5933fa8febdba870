#pragma once

#include <any>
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
    bool inverted = false;  ///< It was given as `inverse:FILE`.
  };

  explicit Step(const detail::Listing& listing) : listing_(&listing), settings_(listing.blank) {}

  const std::string& name() const { return listing_->name; }

  /// Options that set this object, which must stay where it is while they are used.
  Options options();

  /// Throws `InvalidArgument` if an option is missing or two conflict. No file is open yet.
  void check() const;

  /// Its masks, kernels and other volumes.
  const std::vector<File>& files() const { return files_; }

  /// Reads them once, before any input. A fault in one ends the whole command.
  void read_files();

  /// Called for each input of a batch.
  void add_to(detail::Draft& draft) const { listing_->add(settings_, name(), draft); }

  /// What was odd about its files. One line each.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void set(const detail::Parameter& parameter, const std::string& word);

  const detail::Listing* listing_;
  std::any settings_;
  std::vector<const detail::Parameter*> given_;
  std::array<std::string, 3> taps_;
  std::vector<File> files_;
  std::vector<std::string> warnings_;
};

}  // namespace volfilt::cli
