#pragma once

#include <any>
#include <optional>

#include "volfilt/detail/kinds.h"
#include "volfilt/detail/placing.h"

// How a step declares itself. In any text here, and in its errors, `name` or `name=value` stands
// for a parameter, which each front end spells in its own way. A parameter that Python must call
// by another name has both, as `size/shape`.
namespace volfilt::detail {

struct Parameter {
  /// How Python takes it. The command line names every option, and insists on a required one.
  enum class Use { ByName, ByPosition, Required, OnlyWithFiles };

  std::string names;
  Form form;
  std::string help;
  std::string default_value;  ///< Empty if it has none to show.
  std::function<void(std::any& step, const Value&)> set;
  Use use = Use::ByName;

  /// In the command line.
  std::string name() const { return names.substr(0, names.find('/')); }

  Parameter positional() && { return std::move(*this).used(Use::ByPosition); }
  Parameter only_with_files() && { return std::move(*this).used(Use::OnlyWithFiles); }
  Parameter required() && {
    default_value.clear();
    return std::move(*this).used(Use::Required);
  }

 private:
  Parameter used(Use how) && {
    use = how;
    return std::move(*this);
  }
};

/// Binds a name to a member of a step, whose own initial value is the default.
template <class Step, class Member, class T>
Parameter parameter(std::string name, Member Step::*member, const Kind<T>& kind, std::string help) {
  std::string shown;
  if constexpr (std::is_same_v<Member, T>) {
    if (kind.show) shown = kind.show(Step{}.*member);
  }
  return {std::move(name), kind.form, std::move(help), std::move(shown),
          [member, read = kind.read](std::any& step, const Value& value) {
            std::any_cast<Step&>(step).*member = read(value);
          }};
}

template <class Step>
Parameter boundary_parameter(Boundary Step::*member) {
  return parameter("boundary", member, kinds::boundary(), "What lies beyond the faces");
}

template <class Step>
Parameter fill_parameter(double Step::*member) {
  return parameter("fill", member, kinds::number(kinds::Allowed::InfinityAndNan),
                   "The value where a point lies beyond the input's faces");
}

template <class Step>
Parameter like_parameter(std::optional<GridImage> Step::*member) {
  return parameter("like", member, kinds::grid(), "Give the result the grid of this image");
}

/// What a step's `entry()` says of it.
struct Entry {
  std::string summary;  ///< One line.
  std::string details;  ///< A few sentences, or none.
  std::vector<Parameter> parameters;
  std::vector<std::string> examples;  ///< The arguments of whole commands. Tests run them.
};

}  // namespace volfilt::detail
