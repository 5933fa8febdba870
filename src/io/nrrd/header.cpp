#include "io/nrrd/header.h"

#include <algorithm>
#include <cmath>

#include "io/header_text.h"
#include "volfilt/detail/text.h"

namespace volfilt::io::nrrd {
namespace {

using detail::text;

constexpr std::int64_t kMaxAxes = 16;

/// A misspelt field would be missed in silence, so any other is refused.
constexpr std::array<std::string_view, 30> kFields = {"axismaxs",
                                                      "axismins",
                                                      "blocksize",
                                                      "byteskip",
                                                      "centers",
                                                      "content",
                                                      "datafile",
                                                      "dimension",
                                                      "encoding",
                                                      "endian",
                                                      "kinds",
                                                      "labels",
                                                      "lineskip",
                                                      "max",
                                                      "measurementframe",
                                                      "min",
                                                      "number",
                                                      "oldmax",
                                                      "oldmin",
                                                      "sampleunits",
                                                      "sizes",
                                                      "space",
                                                      "spacedimension",
                                                      "spacedirections",
                                                      "spaceorigin",
                                                      "spaceunits",
                                                      "spacings",
                                                      "thicknesses",
                                                      "type",
                                                      "units"};

/// Its words. One in quotes or in parentheses may hold blanks, and loses its quotes.
std::vector<std::string> items_of(std::string_view value) {
  std::vector<std::string> items;
  while (!(value = trimmed(value)).empty()) {
    const char first = value[0];
    const bool is_enclosed = first == '"' || first == '(';
    const std::size_t end = std::min(
        is_enclosed ? value.find(first == '(' ? ')' : '"', 1) : value.find_first_of(kBlanks),
        value.size());
    items.emplace_back(first == '"' ? value.substr(1, end - 1)
                                    : value.substr(0, is_enclosed ? end + 1 : end));
    value.remove_prefix(std::min(end + 1, value.size()));
  }
  return items;
}

double number_in(std::string_view field, std::string_view word) {
  std::string_view digits = trimmed(word);
  for (const std::string_view habit : {",", "mm", "f"}) {
    if (detail::ends_in(digits, habit)) digits.remove_suffix(habit.size());
  }
  const std::optional<double> number = to_number<double>(digits);
  if (number && !std::isinf(*number)) return *number;
  throw Error(text("'", field, "' holds '", word.substr(0, 40),
                   "', which is not a number; use decimal points, and spaces between numbers"));
}

std::int64_t whole(std::string_view field, double number) {
  if (number == std::floor(number) && std::abs(number) <= 0x1p53)
    return static_cast<std::int64_t>(number);
  throw Error(text("'", field, "' holds ", number, ", but needs whole numbers"));
}

}  // namespace

std::string plain(std::string_view name) {
  std::string letters = lower_case(visible(name));
  letters.erase(
      std::remove_if(letters.begin(), letters.end(), [](char c) { return c == '-' || c == '_'; }),
      letters.end());
  return letters;
}

Header::Header(const std::string& path) {
  // A blank line ends a header, but one that is typed in a file of its own may have it anywhere.
  if (!has_extension(path, ".nhdr")) {
    read(path, BlankLine::Ends);
    return;
  }
  try {
    read(path, BlankLine::Skipped);
  } catch (const Error&) {
    read(path, BlankLine::Ends);
    if (!has("encoding") || !has("sizes")) throw;
  }
}

void Header::read(const std::string& path, BlankLine blank) {
  fields_.clear();
  pairs_.clear();
  listed_files_.clear();
  FileSource file(path);
  LineReader lines(file);
  bool has_magic = false;
  std::string line;
  for (int number = 1; lines.next(line); ++number) {
    const std::string_view content = trimmed(line);
    if (visible(content).empty()) {
      if (has_magic && blank == BlankLine::Ends) break;
    } else if (lists_files()) {
      listed_files_.emplace_back(content);
    } else if (content[0] == '#') {
      continue;
    } else if (has_magic) {
      add(line, number);
    } else if (has_magic = starts_with(plain(content), "nrrd"); !has_magic) {
      throw Error("not an NRRD file: its first line is not NRRD0004 or the like");
    }
  }
  end_ = lines.position();
  if (blank == BlankLine::Skipped) at("data file");
}

void Header::add(const std::string& line, int number) {
  const std::size_t colon = line.find(':');
  std::string field = plain(line.substr(0, colon));
  if (field == "centerings") field = "centers";
  const bool is_known =
      colon != std::string::npos && std::count(kFields.begin(), kFields.end(), field) > 0;
  const std::size_t pair = line.find(":=");
  if (pair != std::string::npos && (!is_known || pair == colon)) {
    pairs_.emplace_back(trimmed(line.substr(0, pair)), line.substr(pair + 2));
    return;
  }
  if (!is_known) {
    throw Error(text("truncated or not valid NRRD: line ", number,
                     " is neither 'field: value', with a field of the format, nor 'key:=value'"));
  }
  const std::size_t comment = field == "datafile" ? std::string::npos : line.find(" #", colon);
  const std::string value(trimmed(std::string_view(line).substr(colon + 1, comment - colon - 1)));
  if (items_of(fields_.emplace(field, value).first->second) != items_of(value))
    throw Error(text("line ", number, " gives '", trimmed(line.substr(0, colon)),
                     "' again, with another value; remove one"));
}

bool Header::lists_files() const {
  if (!has("data file")) return false;
  const std::vector<std::string_view> given = words_of(at("data file"));
  return !given.empty() && lower_case(given[0]) == "list" &&
         (given.size() == 1 || (given.size() == 2 && to_number<int>(given[1])));
}

const std::string& Header::at(std::string_view field) const {
  if (has(field)) return fields_.at(plain(field));
  throw Error(text("truncated or not valid NRRD: the header has no '", field, "'"));
}

std::vector<std::string> Header::words(std::string_view field, std::size_t count) const {
  if (!has(field)) return std::vector<std::string>(count);
  std::vector<std::string> items = items_of(at(field));
  if (items.size() == count + 1 && items.back() == "mm") items.pop_back();
  if (items.size() == count) return items;
  throw Error(text("'", field, "' has ", items.size(), " values, but needs ", count));
}

std::vector<double> Header::numbers(std::string_view field, std::size_t count) const {
  std::vector<double> all;
  for (const std::string& word : words(field, count))
    all.push_back(has(field) ? number_in(field, word) : NAN);
  return all;
}

std::int64_t Header::integer(std::string_view field, std::int64_t otherwise) const {
  return has(field) ? whole(field, numbers(field, 1)[0]) : otherwise;
}

std::vector<std::vector<double>> Header::vectors(std::string_view field, std::size_t count,
                                                 std::size_t length) const {
  std::vector<std::vector<double>> all;
  for (const std::string& word : words(field, count)) {
    std::vector<double>& vector = all.emplace_back();
    if (word.empty() || plain(word) == "none") continue;
    for (std::size_t at = 1; word[0] == '(' && word.back() == ')' && at < word.size();) {
      const std::size_t end = word.find_first_of(",)", at);
      vector.push_back(number_in(field, word.substr(at, end - at)));
      at = end + 1;
    }
    const auto unknown =
        std::count_if(vector.begin(), vector.end(), [](double v) { return std::isnan(v); });
    if (vector.size() != length || (unknown > 0 && unknown < static_cast<std::int64_t>(length))) {
      throw Error(text("'", field, "' holds '", word.substr(0, 80), "', but needs ", length,
                       " numbers with decimal points, between commas and in parentheses"));
    }
    if (unknown > 0) vector.clear();
  }
  return all;
}

std::vector<std::int64_t> Header::sizes() const {
  at("dimension");
  at("sizes");
  const std::int64_t axes = integer("dimension", 0);
  if (axes < 1 || axes > kMaxAxes)
    throw Error(text("its dimension is ", axes, ", not 1 to ", kMaxAxes));
  std::vector<std::int64_t> all;
  for (const double size : numbers("sizes", axes)) {
    if (all.emplace_back(whole("sizes", size)) < 1)
      throw Error("each of its sizes must be 1 or more");
  }
  return all;
}

}  // namespace volfilt::io::nrrd
