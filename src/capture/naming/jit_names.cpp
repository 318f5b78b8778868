#include "capture/naming/jit_names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>

#include "base/text.h"
#include "capture/clock.h"

namespace sonde::capture {
namespace {

// Takes a hexadecimal number, with or without its "0x", and the spaces after it.
std::optional<uint64_t> take_number(std::string_view& text) {
    if (text.starts_with("0x")) text.remove_prefix(2);
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, 16);
    const size_t next = text.find_first_not_of(" \t", end - text.begin());
    if (error != std::errc() || next == text.npos || text.begin() + next == end)
        return std::nullopt;
    text.remove_prefix(next);
    return number;
}

}  // namespace

void JitNames::add(const UnnamedFrame& frame) {
    const auto [entry, is_new] = maps_.try_emplace(frame.module->id.value());
    Map& map = entry->second;
    if (is_new) {
        const std::string& path = frame.module->jit_map;
        map.file_name = base::file_name(path);
        map.since = frame.module->jit_map_since;
        map.folder = open_folder(path.substr(0, path.size() - map.file_name.size()));
    }
    map.frames.emplace(frame.offset, Frame{frame.frame});
    map.stale.insert(frame.offset);
}

int JitNames::open_folder(const std::string& path) {
    base::Descriptor folder(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    struct stat status {};
    if (!folder || fstat(folder.get(), &status) != 0) return -1;
    return folders_.try_emplace({status.st_dev, status.st_ino}, std::move(folder))
        .first->second.get();
}

void JitNames::refresh() {
    for (auto& [module, map] : maps_) {
        read_news(map);
        for (const uint64_t address : std::exchange(map.stale, {})) {
            const auto after = map.code.upper_bound(address);
            if (after == map.code.begin()) continue;
            const Code& code = std::prev(after)->second;
            Frame& frame = map.frames[address];
            if (address >= code.end || code.name == frame.name) continue;
            frame.name = code.name;
            const symbols::Symbol symbol{code.name};
            book_.name(frame.id, module, {&symbol, 1});
        }
    }
}

void JitNames::read_news(Map& map) {
    // Anyone can write to the folder, so the name may be that of a link or a pipe.
    const base::Descriptor file(openat(map.folder, map.file_name.c_str(),
                                       O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
    if (status.st_mtime < map.since / second) return;
    const auto read_from = [&](off_t position) {
        lseek(file.get(), position, SEEK_SET);
        return base::read_all(file.get()).value_or("");
    };
    std::string text = read_from(map.position - std::ssize(map.last_line));
    if (!text.starts_with(map.last_line)) {
        text = read_from(map.position = 0);
        map.last_line.clear();
    }
    std::string_view rest = std::string_view(text).substr(map.last_line.size());
    for (size_t end = 0; (end = rest.find('\n')) != rest.npos; rest.remove_prefix(end + 1)) {
        add_line(map, rest.substr(0, end));
        map.last_line = rest.substr(0, end + 1);
        map.position += std::ssize(map.last_line);
    }
}

void JitNames::add_line(Map& map, std::string_view line) {
    const auto start = take_number(line);
    const auto size = take_number(line);
    if (!start || !size || *start + *size <= *start) return;
    const uint64_t end = *start + *size;

    // What reaches beyond the new code keeps that part.
    auto last = map.code.lower_bound(end);
    if (last != map.code.begin() && std::prev(last)->second.end > end) {
        last = map.code.emplace(end, std::prev(last)->second).first;
    }
    const auto next = map.code.erase(map.code.lower_bound(*start), last);
    if (next != map.code.begin()) {
        Code& before = std::prev(next)->second;
        before.end = std::min(before.end, *start);
    }
    map.code[*start] = {end, names_.keep(line)};
    for (auto frame = map.frames.lower_bound(*start);
         frame != map.frames.end() && frame->first < end; ++frame) {
        map.stale.insert(frame->first);
    }
}

}  // namespace sonde::capture
