// Names generated code from the perf-PID.map that its process writes: lines of "START SIZE name".
// The file grows, can be written anew, and may appear only as the process exits.
#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <string>

#include "base/descriptor.h"
#include "capture/naming/name_book.h"
#include "capture/naming/work.h"
#include "symbols/address_map.h"

namespace sonde::capture {

class JitNames {
public:
    explicit JitNames(NameBook& book) : book_(book) {}

    void add(const UnnamedFrame& frame);
    // Reads what is new in each file. A later entry renames the frames that it covers.
    void refresh();

private:
    struct Frame {
        profile::FrameId id{};
        std::string_view name;
    };
    struct Map {
        int folder = -1;  // Held open, as a path through /proc ends with its process.
        std::string file_name;
        int64_t since = 0;
        off_t position = 0;
        std::string last_line;  // What the file had before `position`.
        symbols::AddressMap<std::string_view> code;
        std::map<uint64_t, Frame> frames;
        std::set<uint64_t> stale;  // The frames whose names may have to change.
    };

    int open_folder(const std::string& path);
    void read_news(Map& map);
    void add_line(Map& map, std::string_view line);

    NameBook& book_;
    symbols::StringPool names_;
    std::map<std::pair<dev_t, ino_t>, base::Descriptor> folders_;
    std::map<profile::ModuleId, Map> maps_;
};

}  // namespace sonde::capture
