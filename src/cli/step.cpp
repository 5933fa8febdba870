#include "cli/step.h"

#include <algorithm>

#include "cli/pattern.h"
#include "cli/side_files.h"
#include "io/volume_file.h"
#include "volfilt/detail/strings.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

using detail::Parameter;
using detail::text;
using Is = detail::Form::Is;

std::string help_of(const Parameter& parameter) {
  const std::string& note = parameter.form.note;
  const std::string& shown = parameter.default_value;
  return text(parameter.help, note.empty() ? "" : ". " + note,
              shown.empty() ? "" : " (default: " + shown + ")");
}

/// Stands for a file until it is read, or is nothing if the word names no file.
std::optional<detail::Value> stand_in(Is form, const std::string& word) {
  if (form == Is::Kernel) return KernelImage{};
  if (form == Is::Field) return FieldImage{};
  if (form == Is::Grid) return GridImage{};
  if (form == Is::Transforms) return Transforms{};
  if (form == Is::Mask || form == Is::MaskToRead) return SideImage{};
  // A decimal comma is a slip in a number, and no file's name.
  const bool is_number = detail::to_number<double>(word) ||
                         word.find_first_not_of("+-0123456789, ") == std::string::npos;
  if (form == Is::Operand && !is_number) return SideImage{};
  return std::nullopt;
}

}  // namespace

Options Step::options() {
  Options all;
  for (const Parameter& parameter : listing_->parameters) {
    const detail::Form& form = parameter.form;
    if (form.is != Is::Taps) {
      all.push_back({"--" + parameter.name(), form.placeholder, help_of(parameter),
                     [this, &parameter](const std::string& word) { set(parameter, word); }, "",
                     form.is == Is::Transforms});
      continue;
    }
    for (int axis = 0; axis < 3; ++axis) {
      const auto set_axis = [this, &parameter, axis](const std::string& word) {
        taps_[axis] = word;
        parameter.set(settings_, taps_);
        given_.push_back(&parameter);
      };
      all.push_back({text("--", detail::axis_name(axis)), form.placeholder,
                     axis == 0 ? help_of(parameter) : "The same", set_axis});
    }
  }
  return all;
}

void Step::set(const Parameter& parameter, const std::string& word) {
  given_.push_back(&parameter);
  if (parameter.form.is == Is::Flag) return parameter.set(settings_, true);
  if (parameter.form.is == Is::Output) {
    io::check_output_name(word);
    return outputs_.push_back({&parameter, word});
  }
  const std::optional<detail::Value> file = stand_in(parameter.form.is, word);
  parameter.set(settings_, file.value_or(word));
  if (!file) return;
  constexpr std::string_view kInverse = "inverse:";
  const bool inverted = parameter.form.is == Is::Transforms && detail::starts_with(word, kInverse);
  if (inverted && word == kInverse) throw InvalidArgument("give a file after inverse:");
  const std::string path = word.substr(inverted ? kInverse.size() : 0);
  files_.push_back({&parameter, path, inverted, is_pattern(path)});
}

void Step::check() const {
  for (const Parameter& parameter : listing_->parameters) {
    if (parameter.use != Parameter::Use::Required ||
        std::count(given_.begin(), given_.end(), &parameter) > 0)
      continue;
    throw InvalidArgument(parameter.form.is == Is::Taps
                              ? "give at least one of --x, --y and --z, such as --x 1,2,1"
                              : text("give --", parameter.name(), " ", parameter.form.placeholder,
                                     "; see 'volfilt ", name(), " --help'"));
  }
  listing_->check(settings_);
}

std::vector<std::string> Step::parts() const {
  return listing_->parts != nullptr ? listing_->parts(settings_) : std::vector<std::string>{};
}

void Step::add_to(detail::Draft& draft, const std::function<SideOutput(bool)>& make_output) const {
  std::any settings = settings_;
  if (make_output) {
    for (const File& output : outputs_) output.parameter->set(settings, make_output(false));
    std::vector<SideOutput> others(std::max<std::size_t>(parts().size(), 1) - 1);
    for (SideOutput& other : others) other = make_output(true);
    if (!others.empty()) listing_->set_other_parts(settings, others);
  }
  listing_->add(settings, name(), draft);
}

bool Step::varies() const {
  return std::any_of(files_.begin(), files_.end(), [](const File& file) { return file.varies; });
}

void Step::read(File& file, const std::string& path) {
  const Is form = file.parameter->form.is;
  if (form != Is::Transforms)
    return file.parameter->set(settings_, read_side_file(path, form, warnings_));
  file.transforms = read_transforms(path, file.inverted, warnings_);
  Transforms all;
  for (const File& each : files_)
    all.insert(all.end(), each.transforms.begin(), each.transforms.end());
  file.parameter->set(settings_, all);
}

void Step::read_shared_files() {
  for (File& file : files_) {
    if (!file.varies) read(file, file.path);
  }
  if (!varies()) listing_->check(settings_);
}

Step Step::for_input(const std::string& input) const {
  Step own = *this;
  for (File& file : own.files_) {
    if (file.varies) own.read(file, file.path_for(input));
  }
  return own;
}

std::string Step::File::path_for(const std::string& input) const {
  return varies ? expand_pattern(path, input) : path;
}

}  // namespace volfilt::cli
