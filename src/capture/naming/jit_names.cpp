#include "capture/naming/jit_names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/clock.h"
#include "symbols/jit_map.h"

namespace sonde::capture {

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
            const std::string_view* name = map.code.find(address);
            Frame& frame = map.frames[address];
            if (name == nullptr || *name == frame.name) continue;
            frame.name = *name;
            const symbols::Symbol symbol{*name};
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
    const auto entry = symbols::parse_jit_entry(line);
    if (!entry) return;
    map.code.assign(entry->start, entry->end, names_.keep(entry->name));
    for (auto frame = map.frames.lower_bound(entry->start);
         frame != map.frames.end() && frame->first < entry->end; ++frame) {
        map.stale.insert(frame->first);
    }
}

}  // namespace sonde::capture
