// Follows the processes, threads and mappings of a perf.data file. Only those with samples get
// rows.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>

#include "formats/import/perf/modules.h"
#include "formats/import/perf/sample.h"
#include "symbols/address_map.h"

namespace sonde::formats::perf {

// Where a process has its code. A forked child shares its parent's until either maps something.
struct Code {
    struct Mapping {
        Binary* binary = nullptr;
        uint64_t bias = 0;  // An address less this is an offset in the file.
    };

    symbols::AddressMap<Mapping> mappings;
    absl::flat_hash_map<uint64_t, profile::FrameId> frames;  // Those that have been sought.
};

class Tasks {
public:
    Tasks(profile::Profile& profile, Modules& modules) : profile_(profile), modules_(modules) {}

    // Each takes its kind of record, and returns false if that is too short.
    bool map(const Record& record);
    bool rename(const Record& record, profile::Time time);
    bool fork_or_exit(const Record& record, profile::Time time);

    struct Sampled {
        profile::ThreadId thread;
        Code& code;
    };
    Sampled find(uint32_t pid, uint32_t tid);

    // The name of the first program that was started, or empty.
    const std::string& first_program() const { return first_program_; }

private:
    struct Task {
        std::string name;
        std::optional<profile::ThreadId> id;
    };
    struct Image {
        profile::Process row;
        std::optional<profile::ProcessId> id;
        std::shared_ptr<Code> code = std::make_shared<Code>();
        absl::flat_hash_map<uint32_t, Task> threads;
    };

    profile::Process& row_of(Image& image) {
        return image.id ? profile_.processes[*image.id] : image.row;
    }
    // The nearest image that has a row, among this one and those that it came from.
    static std::optional<profile::ProcessId> as_parent(const Image& image) {
        return image.id ? image.id : image.row.parent;
    }

    profile::Profile& profile_;
    Modules& modules_;
    absl::flat_hash_map<uint32_t, Image> images_;
    std::string first_program_;
};

}  // namespace sonde::formats::perf
