#include "volfilt/detail/any_operation.h"

namespace volfilt::detail {

AnyOperation::AnyOperation(const Operation& operation)
    : AnyOperation(std::visit([](const auto& op) { return AnyOperation(op); }, operation)) {}

Box AnyOperation::result_of(const Box& volume) const {
  return traits().grid ? Box{{}, traits().grid->size} : volume;
}

Box AnyOperation::source_of(const Box& region, const Box& volume) const {
  return traits().grid ? traits().grid->source_of(region) : input_region(reach(), region, volume);
}

}  // namespace volfilt::detail
