#include "io/import/folder.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "volfilt/detail/text.h"

namespace volfilt::io::import {
namespace {

using detail::text;
using Holds = DicomFile::Holds;
using Series = std::vector<DicomFile>;

/// The file's name with a 0 for each number, so that IM4 and IM12 are alike.
std::string form_of(const std::string& path) {
  std::string form;
  for (const char c : name_of(path)) {
    const bool digit = c >= '0' && c <= '9';
    if (!digit || form.empty() || form.back() != '0') form += digit ? '0' : c;
  }
  return form;
}

/// A slice that stops before its magic passes for a stray, and at an end it leaves no gap.
void check_no_cut_slice(const std::string& path, const std::vector<DicomFile>& images) {
  if (std::filesystem::file_size(path) >= kDicomMagicEnd) return;
  const auto alike = [form = form_of(path)](const DicomFile& image) {
    return form_of(image.path) == form;
  };
  if (std::none_of(images.begin(), images.end(), alike)) return;
  throw Error(name_of(path) +
              ": truncated: it is named like a slice, but too short for one; "
              "copy it again, or remove it");
}

std::vector<DicomFile> images_in(const std::string& folder, std::vector<std::string>& warnings) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = name_of(entry.path());
    if (name[0] == '.') continue;
    std::error_code unreachable;
    if (entry.is_symlink() && !entry.exists(unreachable)) {
      throw Error(name +
                  ": a link to a file that does not exist; restore that, or remove the link");
    }
    if (!entry.is_directory()) paths.insert(entry.path());
  }
  std::vector<DicomFile> images;
  std::vector<std::string> skipped;
  for (const std::string& path : paths) {
    DicomFile file = naming_slice(path, may_be_dicom) ? naming_slice(path, read_file) : DicomFile{};
    if (file.holds == Holds::Nothing) {
      skipped.push_back(path);
    } else {
      images.push_back(std::move(file));
    }
  }
  if (images.empty())
    throw Error("a folder with no DICOM images; name the one that holds the slices");
  for (const std::string& path : skipped) check_no_cut_slice(path, images);
  if (!skipped.empty()) {
    warnings.push_back(text("skipping what is no DICOM image: ", name_of(skipped[0]),
                            skipped.size() > 1 ? text(" and ", skipped.size() - 1, " more") : ""));
  }
  return images;
}

/// Such a file is a volume by itself, and is often kept beside the scan that it belongs to.
bool stands_alone(const DicomFile& file) {
  return (file.holds == Holds::Dose || file.holds == Holds::Segmentation) &&
         file.slices.size() != 1;
}

/// In the order of their numbers.
std::vector<Series> sorted_into_series(std::vector<DicomFile> files) {
  std::map<std::string, Series> by_uid;
  for (DicomFile& file : files)
    by_uid[file.series + (stands_alone(file) ? file.path : "")].push_back(std::move(file));
  std::vector<Series> all;
  all.reserve(by_uid.size());
  for (auto& [uid, series] : by_uid) all.push_back(std::move(series));
  std::stable_sort(all.begin(), all.end(), [](const Series& a, const Series& b) {
    return to_number<int>(a[0].series_number) < to_number<int>(b[0].series_number);
  });
  return all;
}

/// One whose number does not tell it apart gets its UID.
std::string listed(const std::vector<Series>& all) {
  std::string list;
  for (const Series& series : all) {
    const DicomFile& first = series[0];
    const auto has_number = [&](const Series& other) {
      return other[0].series_number == first.series_number;
    };
    const bool is_told_apart =
        !first.series_number.empty() && std::count_if(all.begin(), all.end(), has_number) == 1;
    list += text(list.empty() ? "" : "; ", is_told_apart ? first.series_number : first.series,
                 first.description.empty() ? "" : " \"" + first.description + "\"", " (",
                 series.size() > 1 ? text(series.size(), " files") : name_of(first.path), ")");
  }
  return list;
}

/// 3 for its number or UID, 2 for its description, 1 for a part of that, and else 0.
int likeness(const DicomFile& file, const std::string& wanted) {
  const std::optional<int> number = to_number<int>(wanted);
  if (wanted == file.series || (number && number == to_number<int>(file.series_number))) return 3;
  const std::string description = lower_case(file.description);
  if (description == lower_case(wanted)) return 2;
  // A number that is no series' must not find "3" in "T1 3D".
  return !number && description.find(lower_case(wanted)) != std::string::npos ? 1 : 0;
}

Series choose(std::vector<Series> all, const std::string& wanted,
              std::vector<std::string>& warnings) {
  const auto merit = [&](const Series& series) {
    const Holds holds = series[0].holds;
    return !wanted.empty()                                    ? likeness(series[0], wanted)
           : holds == Holds::Images || holds == Holds::Mosaic ? 2
                                                              : 1;
  };
  const auto best = std::max_element(all.begin(), all.end(), [&](const Series& a, const Series& b) {
    return merit(a) < merit(b);
  });
  const auto ties = std::count_if(
      all.begin(), all.end(), [&](const Series& series) { return merit(series) == merit(*best); });
  if (merit(*best) == 0 || ties > 1) {
    const std::string cause =
        wanted.empty() ? text("it holds ", all.size(), " series")
                       : text(merit(*best) == 0 ? "no series matches" : "several series match",
                              " '", wanted, "'");
    throw Error(text(cause, "; pick one with --series, or name its file: ", listed(all)));
  }
  Series chosen = std::move(*best);
  all.erase(best);
  if (wanted.empty() && !all.empty())
    warnings.push_back("skipping the dose or segmentation beside the scan: " + listed(all));
  return chosen;
}

}  // namespace

std::vector<DicomFile> series_in(const std::string& path, const std::string& wanted,
                                 std::vector<std::string>& warnings) {
  const bool is_folder = std::filesystem::is_directory(path);
  std::vector<DicomFile> files =
      is_folder ? images_in(path, warnings) : std::vector{read_file(path)};
  if (files[0].holds == Holds::Nothing) throw Error("a DICOM file that holds no image");
  Series series =
      choose(sorted_into_series(std::move(files)), std::string(trimmed(wanted)), warnings);
  for (const DicomFile& file : series) {
    if (!file.fault.empty()) throw Error((is_folder ? name_of(file.path) + ": " : "") + file.fault);
  }
  if (!is_folder && series[0].holds == Holds::Images && series[0].slices.size() == 1)
    throw Error("a single DICOM slice; name its folder to read the series");
  return series;
}

}  // namespace volfilt::io::import
