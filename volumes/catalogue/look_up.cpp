#include <algorithm>

#include "volfilt/detail/catalogue.h"
#include "volfilt/detail/text.h"

namespace volfilt::detail {
namespace {

template <class Named, class Test>
const Named* find_in(const std::vector<Named>& all, const Test& test) {
  const auto found = std::find_if(all.begin(), all.end(), test);
  return found != all.end() ? &*found : nullptr;
}

/// Of `name` or `name=value`. A flag's value is True.
std::string spelt_option(const std::string& option, Spelling spelling) {
  const std::size_t equals = option.find('=');
  std::string name = option.substr(0, equals);
  if (const std::size_t slash = name.find('/'); slash != std::string::npos)
    name = spelling == Spelling::Python ? name.substr(slash + 1) : name.substr(0, slash);
  const std::string value = equals == std::string::npos ? "" : option.substr(equals + 1);
  if (spelling == Spelling::CommandLine)
    return text("--", name, value.empty() || value == "True" ? "" : " " + value);
  std::replace(name.begin(), name.end(), '-', '_');
  if (name == "with") name += '_';  // A keyword.
  return value.empty() ? name : value == "True" ? name + "=True" : text(name, "=\"", value, "\"");
}

bool names_a_parameter(const std::string& option) {
  const std::string name = option.substr(0, option.find_first_of("=/"));
  return std::any_of(catalogue().begin(), catalogue().end(),
                     [&](const Listing& step) { return step.find(name) != nullptr; });
}

}  // namespace

const Parameter* Listing::find(std::string_view parameter) const {
  return find_in(parameters, [&](const Parameter& each) { return each.name() == parameter; });
}

const Listing* find_listing(std::string_view name) {
  return find_in(catalogue(), [&](const Listing& each) { return each.name == name; });
}

std::string spelt(std::string text, Spelling spelling) {
  for (std::size_t open = text.find('`'); open != std::string::npos;
       open = text.find('`', open + 1)) {
    const std::size_t close = text.find('`', open + 1);
    if (close == std::string::npos) break;
    const std::string option = text.substr(open + 1, close - open - 1);
    if (names_a_parameter(option))
      text.replace(open, close + 1 - open, spelt_option(option, spelling));
  }
  return text;
}

}  // namespace volfilt::detail
