#include "cli/commands.h"

namespace volfilt::cli {
namespace {

std::string examples(const std::vector<std::string>& commands) {
  std::string text = "\nExamples:\n";
  for (const std::string& command : commands) text += "  volfilt " + command + "\n";
  return text;
}

std::string step_help(const detail::Listing& step) {
  return wrapped(step.summary + ". " + step.details) + "\n\nUsage: volfilt INPUT -o OUTPUT " +
         step.name + " OPTION...\n\nOptions:\n" + help_rows(Step(step).options()) +
         examples(step.examples);
}

std::string program_help() {
  std::string text =
      "Filter 3D medical volumes on the GPU or the CPU.\n\n"
      "Usage: volfilt INPUT... -o OUTPUT [OPTION...] STEP [STEP...]\n"
      "       volfilt info FILE     Describe a volume; --json is for scripts\n"
      "       volfilt stats FILE... Measure each under each of --labels FILE\n"
      "       volfilt devices       List the CPU and the GPUs\n"
      "       volfilt STEP --help   Show a step's options\n"
      "       volfilt --version\n\n"
      "INPUT is NIfTI, Analyze, MetaImage, NRRD or a DICOM folder.\n"
      "A 4D series is filtered frame by frame.\n\n"
      "Steps, which run from left to right:\n";
  for (const detail::Listing& step : detail::catalogue()) text += help_row(step.name, step.summary);
  FilterCommand unused;
  return text + "\nOptions:\n" + help_rows(global_options(unused)) +
         examples({"t1.nii.gz -o smooth.nii.gz gaussian --fwhm 6",
                   "sub-*/bold.nii.gz -o '{dir}/{name}_s6.nii.gz' gaussian --fwhm 6",
                   "ct.mha -o edges.mha median --radius 1 gradient-magnitude --sigma 1.5",
                   "ct.nii.gz -o ready.nii.gz reorient clip --percentiles 0.5,99.5 normalize",
                   "pet.nii -o out.nii --device cuda convolve --kernel psf.nii --normalize"});
}

}  // namespace

std::optional<std::string> requested_help(const Arguments& arguments) {
  const detail::Listing* step = nullptr;
  for (const std::string& word : arguments) {
    if (word == "--help" || word == "-h") {
      if (step != nullptr) return step_help(*step);
      return asks_for_stats(arguments) ? stats_help() : program_help();
    }
    if (const detail::Listing* named = detail::find_listing(word)) step = named;
  }
  return std::nullopt;
}

}  // namespace volfilt::cli
