#include "capture/part_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "capture/output_file.h"

namespace sonde::capture {
namespace {

size_t place_of_number(std::string_view path) {
    constexpr std::string_view ending = ".sonde";
    return path.size() - (path.ends_with(ending) ? ending.size() : 0);
}

std::map<uint64_t, std::string> find_parts(const std::string& path) {
    const std::string name(base::file_name(path));
    const size_t first_digit = place_of_number(name) + 1;
    std::map<uint64_t, std::string> parts;
    std::error_code error;
    std::filesystem::directory_iterator entry(path.substr(0, path.size() - name.size()) + '.',
                                              error);
    for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
        const std::string found = entry->path().filename();
        if (found.size() <= first_digit) continue;
        uint32_t number = 0;
        std::from_chars(&found[first_digit], found.data() + found.size(), number);
        if (found == path_of_part(name, number)) parts[number] = path_of_part(path, number);
    }
    return parts;
}

}  // namespace

std::string path_of_part(std::string path, uint64_t number) {
    return path.insert(place_of_number(path), fmt::format(".{:06}", number));
}

PartFiles::PartFiles(std::function<std::string()> name, uint32_t kept)
    : name_(std::move(name)), kept_(kept) {
    for (auto& [number, path] : find_parts(name_())) {
        number_ = number;
        paths_.push_back(std::move(path));
    }
    if (!paths_.empty()) refuse_if_being_written(paths_.back());
}

void PartFiles::keep(std::string path) {
    if (kept_ == 0) return;
    paths_.push_back(std::move(path));
    for (; paths_.size() > kept_; paths_.pop_front()) unlink(paths_.front().c_str());
}

}  // namespace sonde::capture
