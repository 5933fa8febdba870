#include "cli/cohort.h"

#include <algorithm>

#include "cli/console.h"
#include "cli/side_files.h"
#include "io/drafts.h"
#include "io/formats.h"
#include "volfilt/detail/strings.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

void check_steps(const FilterCommand& command, const std::string& input) {
  std::vector<Step> steps;
  steps.reserve(command.steps.size());
  for (const Step& step : command.steps) steps.push_back(step.for_input(input));
  const std::optional<io::VolumeInfo> image = header_of(input, command.series);
  if (!image) return;
  std::optional<detail::Draft> draft;
  try {
    draft.emplace(io::description_of(*image));
    for (const Step& step : steps) step.add_to(*draft, {});
  } catch (const detail::UnfitSide& error) {
    if (draft) throw with_remedy(error, input, command.series, *draft);
  } catch (const InvalidArgument&) {
    return;  // The input's own fault.
  }
}

}  // namespace

std::optional<io::VolumeInfo> header_of(const std::string& input, const std::string& series) {
  try {
    return io::VolumeReader(input, series).info();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void print_error_of(const std::string& input, const Error& error) {
  const std::string subject = input + ": ";
  print_message("error: " + (detail::starts_with(error.what(), subject) ? "" : subject) +
                error.what());
}

void check_each(const Arguments& inputs, const std::function<void(const std::string&)>& check) {
  int faults = 0;
  for (const std::string& input : inputs) {
    try {
      if (io::file_exists(input)) check(input);
    } catch (const Error& error) {
      print_error_of(input, error);
      ++faults;
    }
  }
  if (faults > 0)
    throw Error(detail::text("nothing was done, as ", faults, " of ", inputs.size(),
                             " inputs have a file that is missing or unfit"));
}

void check_own_files(const FilterCommand& command, const std::vector<Paths>& batch) {
  const auto varies = [](const Step& step) { return step.varies(); };
  if (!command.is_batch() || std::none_of(command.steps.begin(), command.steps.end(), varies))
    return;
  Arguments inputs;
  for (const Paths& paths : batch) inputs.push_back(paths.input);
  check_each(inputs, [&](const std::string& input) { check_steps(command, input); });
}

}  // namespace volfilt::cli
