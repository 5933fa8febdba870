#include "io/import/attributes.h"

#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <sstream>

#include "io/import/readers.h"
#include "io/strings.h"
#include "volfilt/error.h"

namespace volfilt::io::import {
namespace {

/// GDCM pads a cut-off value with zeros and carries on, so this notes when a read falls short.
template <class Buffer>
class Watched final : public Buffer {
 public:
  void give_to(gdcm::Reader& reader) {
    std::istream stream(this);
    reader.SetStream(stream);
    if (!reader.Read() || cut_off_) fail_damaged();
  }

 protected:
  std::streamsize xsgetn(char* buffer, std::streamsize count) override {
    constexpr std::streamsize kTagBytes = 4;  // Looking for one more tag is how GDCM finds the end.
    const std::streamsize got = Buffer::xsgetn(buffer, count);
    cut_off_ = cut_off_ || (got < count && count > kTagBytes);
    return got;
  }

 private:
  bool cut_off_ = false;
};

/// The bytes that already count towards `RLIMIT_DATA`.
rlim_t data_bytes() {
  constexpr int kDataField = 6;
  std::ifstream statistics("/proc/self/statm");
  rlim_t pages = 0;
  for (int field = 0; field < kDataField; ++field) statistics >> pages;
  return pages * ::sysconf(_SC_PAGESIZE);
}

/// GDCM takes and clears as much memory as a damaged length asks for. While this lives, the process
/// can grow by no more than `bytes`.
class MemoryCap {
 public:
  explicit MemoryCap(rlim_t bytes) {
    ::getrlimit(RLIMIT_DATA, &before_);
    const rlimit cap{std::min(data_bytes() + bytes, before_.rlim_cur), before_.rlim_max};
    ::setrlimit(RLIMIT_DATA, &cap);
  }
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;
  ~MemoryCap() { ::setrlimit(RLIMIT_DATA, &before_); }

 private:
  rlimit before_{};
};

std::string_view bytes_in(const gdcm::DataSet& set, std::uint32_t tag) {
  if (!set.FindDataElement(gdcm::Tag(tag))) return {};
  const gdcm::ByteValue* value = set.GetDataElement(gdcm::Tag(tag)).GetByteValue();
  return value != nullptr ? std::string_view(value->GetPointer(), value->GetLength()) : "";
}

}  // namespace

void fail_damaged() {
  throw Error("truncated or corrupt; copy or export it again");
}

Syntax parse(const std::string& path, gdcm::Reader& reader) {
  constexpr rlim_t kSpareBytes = 256 << 20;
  constexpr rlim_t kBytesPerFileByte = 16;  // Small attributes take more memory than disk.
  announce(path);
  Syntax syntax = syntax_of(path);
  const MemoryCap cap(kSpareBytes +
                      kBytesPerFileByte * (FileSource(path).most_left() + syntax.recoded.size()));
  if (syntax.recoded.empty()) {
    Watched<std::filebuf> file;
    file.open(path, std::ios::in | std::ios::binary);
    file.give_to(reader);
  } else {
    Watched<std::stringbuf> recoded;
    recoded.str(std::exchange(syntax.recoded, {}));
    recoded.give_to(reader);
  }
  return syntax;
}

Sequence sequence_in(const gdcm::DataSet& set, std::uint32_t tag) {
  if (!set.FindDataElement(gdcm::Tag(tag))) return {};
  const Sequence sequence = set.GetDataElement(gdcm::Tag(tag)).GetValueAsSQ();
  return sequence && sequence->GetNumberOfItems() > 0 ? sequence : Sequence{};
}

Attributes::Attributes(const gdcm::DataSet& set)
    : set_(set),
      shared_(sequence_in(set, kSharedGroups)),
      per_frame_(sequence_in(set, kPerFrameGroups)) {}

std::string_view Attributes::bytes(const Attribute& attribute) const {
  const auto in_group = [&](const gdcm::DataSet& set) {
    group_ = sequence_in(set, attribute.group);
    return group_ ? bytes_in(group_->GetItem(1).GetNestedDataSet(), attribute.tag) : "";
  };
  const std::string_view outside = bytes_in(set_, attribute.tag);
  if (attribute.group == 0) return outside;
  for (const auto& [groups, item] : {std::pair{per_frame_, frame_}, {shared_, 0}}) {
    if (!groups) continue;
    const std::string_view value = in_group(groups->GetItem(item + 1).GetNestedDataSet());
    if (!value.empty()) return value;
  }
  return outside.empty() ? in_group(set_) : outside;
}

std::string Attributes::text(const Attribute& attribute) const {
  std::string value(bytes(attribute));
  std::replace(value.begin(), value.end(), '\0', ' ');
  std::replace(value.begin(), value.end(), '\\', ' ');
  return std::string(trimmed(value));
}

std::vector<double> Attributes::numbers(const Attribute& attribute, std::size_t count) const {
  const std::string value = text(attribute);
  std::vector<double> result;
  for (const std::string_view word : words_of(value)) {
    result.push_back(to_number<double>(word).value_or(NAN));
  }
  const auto finite = [](double number) { return std::isfinite(number); };
  if (result.empty() ||
      (result.size() == count && std::all_of(result.begin(), result.end(), finite)))
    return result;
  throw Error(std::string("corrupt: its ") + attribute.name + " is malformed");
}

double Attributes::number(const Attribute& attribute, double otherwise) const {
  const std::vector<double> values = numbers(attribute, 1);
  return values.empty() ? otherwise : values[0];
}

}  // namespace volfilt::io::import
