#include "catalogue/examples.h"

#include "new_step/difference_of_gaussians.h"
#include "support/volume.h"
#include "volfilt/detail/strings.h"

namespace volfilt::test {
namespace {

using Is = detail::Form::Is;

template <class T, class Change>
SideVolume side_volume(Index3 size, const Change& change) {
  const auto volume = std::make_shared<Volume<T>>(random_volume<T>(size, 3));
  for_each_position(volume->box, [&](Index3 at) { (*volume)[at] = change(at, (*volume)[at]); });
  return {volume->view(), volume};
}

FieldImage field_of(Index3 size) {
  return {{side_volume<float>({size.x, size.y, 3 * size.z},
                              [](Index3, float noise) { return std::round(noise / 20) / 17.3F; })}};
}

/// `transforms` are those that the step has so far.
detail::Value value_of(Is form, std::string_view word, Index3 size, Transforms& transforms) {
  if (form == Is::Kernel) return KernelImage{{{3, 2, 2}, {1, 2, 1, 0, 3, 1, 2, 9, 1, 1, 4, 2}}};
  if (form == Is::Field) return field_of(size);
  if (form == Is::Grid) {
    return GridImage{size + Index3{3, -1, 2},
                     {AffineMap{{{{-1.1, 0, 0}, {0, -1.7, 0}, {0, 0, 2.3}}}, {1, 0, 1}}}};
  }
  if (form == Is::Transforms) {
    const AffineTransform turn{
        {{{{0.96, -0.28, 0}, {0.28, 0.96, 0.01}, {0, -0.1, 1}}}, {2, -3, 1}}};
    transforms.push_back(detail::ends_in(word, ".mat") ? Transform(turn) : field_of(size));
    return transforms;
  }
  if (form == Is::Mask || form == Is::MaskToRead) {
    const Box middle{{size.x / 4, size.y / 4, size.z / 4},
                     {size.x / 2 + 1, size.y / 2 + 1, size.z / 2 + 1}};
    const auto inside = [&](Index3 at, std::uint8_t noise) {
      return middle.contains({at, {1, 1, 1}}) && noise > 20;
    };
    return SideImage{side_volume<std::uint8_t>(size, inside), {}, true};
  }
  if (form == Is::Output) {
    const auto volume = std::make_shared<Volume<float>>(size);
    return SideOutput{volume->view(), volume};
  }
  if (form == Is::Operand && !detail::to_number<double>(word)) {
    return SideImage{
        side_volume<float>(size, [](Index3, float noise) { return 2 + noise / 1000; }), {}, true};
  }
  return std::string(word);
}

const detail::Listing* listing_named(std::string_view word) {
  for (const detail::Listing& listing : listings()) {
    if (listing.name == word) return &listing;
  }
  return nullptr;
}

}  // namespace

const std::vector<detail::Listing>& listings() {
  static const std::vector<detail::Listing> all = [] {
    std::vector<detail::Listing> listed = detail::catalogue();
    if (detail::find_listing(steps::DifferenceOfGaussians::kName) == nullptr)
      listed.push_back(detail::listing<steps::DifferenceOfGaussians>());
    return listed;
  }();
  return all;
}

Program program_of(const std::string& example, Index3 size, VoxelType type) {
  detail::Draft draft({size, type, {{{{-1.25, 0, 0}, {0, -1.5, 0}, {0, 0, 2.5}}}}});
  const std::vector<std::string_view> words = detail::words_of(example);
  constexpr std::size_t kFirstStep = 3;  // After INPUT -o OUTPUT.
  for (std::size_t next = kFirstStep; next < words.size();) {
    const detail::Listing& listing = *listing_named(words[next++]);
    std::any step = listing.blank;
    std::array<std::string, 3> taps;
    Transforms transforms;
    while (next < words.size() && listing_named(words[next]) == nullptr) {
      const std::string_view name = words[next++].substr(2);
      if (const detail::Parameter* parameter = listing.find(name)) {
        const Is form = parameter->form.is;
        parameter->set(
            step, form == Is::Flag ? true : value_of(form, words.at(next++), size, transforms));
      } else {
        taps.at(name[0] - 'x') = words.at(next++);
        listing.find("taps")->set(step, taps);
      }
    }
    if (listing.parts != nullptr && !listing.parts(step).empty()) {
      std::vector<SideOutput> others(listing.parts(step).size() - 1);
      for (SideOutput& other : others)
        other = std::get<SideOutput>(value_of(Is::Output, "", size, transforms));
      listing.set_other_parts(step, others);
    }
    listing.add(step, listing.name, draft);
  }
  return Program::of(std::move(draft));
}

}  // namespace volfilt::test
