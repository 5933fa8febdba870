#include "volfilt/detail/relabel.h"

#include "volfilt/detail/task.h"
#include "volfilt/detail/text.h"

namespace volfilt::detail {

std::string Relabel::describe() const {
  return text("relabel ", changes.size(), " values", keeps_others ? "" : ", and clear the rest");
}

Traits Relabel::traits() const {
  return {Values::MakesLabels, Types::only(type, type), Nan::Stays, {1, 20},
          Cut::anywhere(),     Expects::anything()};
}

void Relabel::enqueue(const Task& task) const {
  task.filter(*this);
}

}  // namespace volfilt::detail
