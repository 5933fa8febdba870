#include "io/meta/header.h"

#include <cmath>

#include "io/header_text.h"
#include "io/strings.h"
#include "volfilt/error.h"

namespace volfilt::io::meta {
namespace {

bool is_list(std::string_view value) {
  const std::vector<std::string_view> words = words_of(value);
  return !words.empty() && lower_case(words[0]) == "list" &&
         (words.size() == 1 || (words.size() == 2 && words[1].size() <= 2));
}

std::vector<double> numbers_in(const Field& field) {
  std::vector<double> numbers;
  for (const std::string_view word : words_of(field.value)) {
    const std::optional<double> number = to_number<double>(word);
    if (!number || !std::isfinite(*number)) {
      throw Error(field.key + " holds '" + std::string(word.substr(0, 40)) +
                  "', which is not a number; use decimal points, and spaces between numbers");
    }
    numbers.push_back(*number);
  }
  return numbers;
}

bool same_value(const Field& a, const Field& b) {
  const std::vector<std::string_view> first = words_of(a.value);
  const std::vector<std::string_view> second = words_of(b.value);
  return std::equal(first.begin(), first.end(), second.begin(), second.end(), [](auto x, auto y) {
    const std::optional<double> number = to_number<double>(x);
    return number ? number == to_number<double>(y) : lower_case(x) == lower_case(y);
  });
}

}  // namespace

bool Field::flag() const {
  const std::string word = lower_case(value);
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  throw Error(key + " is '" + value + "'; use True or False");
}

std::vector<double> Field::numbers(std::size_t count) const {
  std::vector<double> result = numbers_in(*this);
  if (result.size() == count) return result;
  throw Error(key + " has " + std::to_string(result.size()) + " numbers, but needs " +
              std::to_string(count));
}

std::vector<std::int64_t> Field::integers(std::size_t count) const {
  std::vector<std::int64_t> result;
  for (const double number : numbers(count)) {
    if (number != std::floor(number) || std::abs(number) > 0x1p53) {
      throw Error(key + " is '" + value + "', but needs whole numbers");
    }
    result.push_back(static_cast<std::int64_t>(number));
  }
  return result;
}

Header::Header(ByteSource& source) {
  LineReader lines(source);
  std::string line;
  for (int number = 1; !local_offset_ && lines.next(line); ++number) {
    const std::string_view content = trimmed(line);
    if (visible(content).empty()) continue;
    if (listed_files_) {
      listed_files_->emplace_back(content);
      continue;
    }
    if (starts_with(content, "#") || starts_with(content, "//")) continue;
    const std::size_t separator = content.find_first_of("=:");
    if (separator == std::string_view::npos) {
      throw Error("line " + std::to_string(number) + " of the header is not 'Key = value'");
    }
    const Field& field =
        fields_.emplace_back(Field{visible(content.substr(0, separator)),
                                   std::string(trimmed(content.substr(separator + 1)))});
    if (lower_case(field.key) != "elementdatafile") continue;
    if (lower_case(field.value) == "local") local_offset_ = lines.position();
    if (is_list(field.value)) listed_files_.emplace();
  }
}

const Field* Header::find(std::initializer_list<std::string_view> names) const {
  const Field* found = nullptr;
  for (const std::string_view name : names) {
    for (const Field& field : fields_) {
      if (lower_case(field.key) != lower_case(name)) continue;
      if (found != nullptr && !same_value(*found, field)) {
        throw Error("the header has both '" + found->key + " = " + found->value + "' and '" +
                    field.key + " = " + field.value + "'; remove one");
      }
      found = &field;
    }
  }
  return found;
}

const Field& Header::at(std::string_view name) const {
  if (const Field* field = find({name})) return *field;
  throw Error("the header has no " + std::string(name) + ", so it is cut off or not MetaImage");
}

}  // namespace volfilt::io::meta
