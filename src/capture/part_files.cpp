#include "capture/part_files.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>

#include "base/error.h"
#include "base/mapping.h"
#include "base/text.h"
#include "capture/output_file.h"
#include "store/reader.h"

namespace sonde::capture {
namespace {

size_t place_of_number(std::string_view path) {
    constexpr std::string_view ending = ".sonde";
    return path.size() - (path.ends_with(ending) ? ending.size() : 0);
}

// A name says too little: the default for a whole recording, NAME.PID.sonde, looks the same.
bool is_part(const std::string& path) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    if (error) return false;
    const base::Descriptor file = base::open_for_reading(path);
    const base::Mapping bytes(size, PROT_READ, MAP_PRIVATE, file.get());
    try {
        const auto run =
            store::read_first_run({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
        return run && run->part != 0;
    } catch (const base::Error&) {
        return false;
    }
}

std::map<uint64_t, std::string> find_numbered(const std::string& path) {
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
    earlier_ = find_numbered(name_());
    for (auto last = earlier_.rbegin(); last != earlier_.rend() && number_ == 0; ++last) {
        refuse_if_being_written(last->second);
        if (is_part(last->second)) number_ = last->first;
    }
}

std::string PartFiles::next_path() {
    while (earlier_.contains(++number_)) continue;
    return path_of_part(name_(), number_);
}

void PartFiles::keep(std::string path) {
    if (kept_ == 0) return;
    // Reading them all any sooner would delay the program's start.
    if (paths_.empty()) {
        for (const auto& [number, earlier] : earlier_) {
            if (is_part(earlier)) paths_.push_back(earlier);
        }
    }
    paths_.push_back(std::move(path));
    for (; paths_.size() > kept_; paths_.pop_front()) unlink(paths_.front().c_str());
}

}  // namespace sonde::capture
