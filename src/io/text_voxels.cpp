#include "io/text_voxels.h"

#include <cstring>
#include <utility>

#include "io/byte_reader.h"
#include "io/strings.h"
#include "volfilt/detail/convert_voxel.h"
#include "volfilt/error.h"

namespace volfilt::io {
namespace {

template <class T>
bool parse_voxel(std::string_view word, void* voxel) {
  std::optional<T> value = to_number<T>(word);
  // Writers also print integers as 3.0 or 1e+06, and floats too small for their type.
  if (const auto real = value ? std::nullopt : to_number<double>(word)) {
    const T converted = detail::convert_voxel<T>(*real).value;
    if (std::is_floating_point_v<T> || static_cast<double>(converted) == *real) value = converted;
  }
  if (value) std::memcpy(voxel, &*value, sizeof(T));
  return value.has_value();
}

class TextVoxels final : public ByteSource {
 public:
  TextVoxels(std::unique_ptr<ByteSource> text, VoxelType type)
      : text_(std::move(text)), length_(text_->most_left()), bytes_(*text_), type_(type) {}

  std::int64_t read_up_to(void* buffer, std::int64_t count) override {
    const auto parse = visit_type(type_, [](auto zero) { return &parse_voxel<decltype(zero)>; });
    std::int64_t done = 0;
    for (; done < count; done += size_of(type_)) {
      const std::string word = next_word();
      if (word.empty()) break;
      if (parse(word, static_cast<char*>(buffer) + done)) continue;
      throw Error("the voxel '" + word + "' is not a number of type " +
                  std::string(to_string(type_)));
    }
    return done;
  }

  // Each number but the last takes a digit and a blank.
  std::int64_t most_left() const override {
    return (length_ - bytes_.position() + 1) / 2 * size_of(type_);
  }

  void finish() override {
    if (!next_word().empty()) throw Error("it holds more numbers than its header calls for");
    text_->finish();
  }

 private:
  std::string next_word() {
    constexpr std::size_t kMaxLength = 400;
    std::string word;
    for (int byte = bytes_.peek(0); byte >= 0; byte = bytes_.peek(0)) {
      bytes_.advance(1);
      if (byte > ' ') word += static_cast<char>(byte);
      if (byte <= ' ' && !word.empty()) break;
      if (word.size() > kMaxLength)
        throw Error("its header says that the voxels are text, but they are not");
    }
    return word;
  }

  std::unique_ptr<ByteSource> text_;
  std::int64_t length_;
  ByteReader bytes_;
  VoxelType type_;
};

}  // namespace

std::unique_ptr<ByteSource> parsed_text(std::unique_ptr<ByteSource> text, VoxelType type) {
  return std::make_unique<TextVoxels>(std::move(text), type);
}

}  // namespace volfilt::io
