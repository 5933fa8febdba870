// MATLAB's format 4. ITK writes two vectors for a transform: one named for its class, and "fixed".

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>

#include "io/transform/stored.h"
#include "volfilt/error.h"

namespace volfilt::io::transform {
namespace {

constexpr std::size_t kHeaderBytes = 20;

template <class T>
T load(const char* bytes, bool big_endian) {
  std::array<char, sizeof(T)> copy;
  std::copy_n(bytes, copy.size(), copy.begin());
  if (big_endian) std::reverse(copy.begin(), copy.end());
  T value;
  std::memcpy(&value, copy.data(), copy.size());
  return value;
}

struct Header {
  bool big_endian;
  bool single;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t name_bytes;
};

/// Of a real matrix of float64 or float32.
std::optional<Header> header_at(std::string_view bytes) {
  constexpr std::int32_t kMaxNameBytes = 256;
  if (bytes.size() < kHeaderBytes) return std::nullopt;
  for (const bool big_endian : {false, true}) {
    std::array<std::int32_t, 5> words;
    for (std::size_t i = 0; i < words.size(); ++i) {
      words[i] = load<std::int32_t>(&bytes[4 * i], big_endian);
    }
    const auto [type, rows, columns, imaginary, name_bytes] = words;
    // The type's thousands give the byte order, and its tens the precision.
    const std::int32_t float64 = big_endian ? 1000 : 0;
    if ((type == float64 || type == float64 + 10) && rows >= 0 && columns >= 0 && imaginary == 0 &&
        name_bytes > 0 && name_bytes <= kMaxNameBytes) {
      return Header{big_endian, type != float64, rows, columns, name_bytes};
    }
  }
  return std::nullopt;
}

struct Variable {
  std::string name;
  std::vector<double> values;
};

Variable read_variable(ByteSource& source) {
  std::array<char, 1 << 14> bytes;
  source.read(bytes.data(), kHeaderBytes);
  const std::optional<Header> header = header_at({bytes.data(), kHeaderBytes});
  if (!header) throw Error("a MATLAB variable has a damaged header; copy or download it again");

  source.read(bytes.data(), header->name_bytes);
  const std::string name(bytes.data(), ::strnlen(bytes.data(), header->name_bytes));
  if (header->rows > 1 && header->columns > 1) {
    throw Error("the MATLAB variable " + shown(name) +
                " is a matrix, and not the parameters of an ITK transform; convert it to one");
  }

  const std::int64_t size = header->single ? 4 : 8;
  std::int64_t left = header->rows * header->columns * size;
  source.require(left);
  std::vector<double> values;
  values.reserve(left / size);
  while (left > 0) {
    const auto part = std::min<std::int64_t>(left, bytes.size());
    source.read(bytes.data(), part);
    for (const char* at = bytes.data(); at < bytes.data() + part; at += size) {
      values.push_back(header->single ? load<float>(at, header->big_endian)
                                      : load<double>(at, header->big_endian));
      if (!std::isfinite(values.back())) {
        throw Error(shown(name) + " holds NaN or infinity" + kNotFinite);
      }
    }
    left -= part;
  }
  return {name, std::move(values)};
}

}  // namespace

bool is_matlab(std::string_view head) {
  return header_at(head).has_value();
}

std::vector<Stored> parse_matlab(ByteSource& source) {
  std::vector<Stored> stored;
  while (source.most_left() > 0) {
    Variable parameters = read_variable(source);
    Variable fixed = source.most_left() > 0 ? read_variable(source) : Variable{};
    // MATLAB and SciPy may save the two in either order.
    if (parameters.name == "fixed") std::swap(parameters, fixed);
    if (fixed.name != "fixed" || parameters.name.empty()) {
      throw Error(
          "truncated, or not from ITK: each transform needs a MATLAB variable that is named for "
          "its class, and one named 'fixed'; copy or write it again");
    }
    stored.push_back({parameters.name, std::move(parameters.values), std::move(fixed.values)});
  }
  return stored;
}

}  // namespace volfilt::io::transform
