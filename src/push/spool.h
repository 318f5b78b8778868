// Requests that wait for the server, one to a file, in a folder that several recorders can share.
//
// A file's name has the time, so that names sort by age, and a key for where it is to go. It gets
// that name only when it is whole. Whoever sends or drops a file locks it first, and removes it
// before letting go: so no two recorders send the same one, and a recorder's death frees it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace sonde::push {

// For any threads.
class Spool {
public:
    struct Taken {
        std::string name;
        std::string request;
        base::Descriptor lock;
    };

    // Makes the folder if need be. Throws base::Error unless it is this user's alone.
    Spool(std::string folder, uint64_t most_bytes);

    // sonde/spool in the user's folder for state. Throws base::Error if there is none.
    static std::string usual_folder();

    const std::string& folder() const { return folder_; }

    // Returns how many of the oldest requests, of any key, it dropped to stay in bounds. Throws
    // base::Error if it cannot write.
    size_t add(std::string_view key, std::string_view request) const;

    // The names of a key's requests, oldest first.
    std::vector<std::string> waiting(std::string_view key) const;

    // Nothing if it has gone, or another recorder has it.
    std::optional<Taken> take(const std::string& name) const;
    void remove(const Taken& taken) const;

private:
    void prepare() const;
    std::vector<std::string> names() const;
    base::Descriptor lock(const std::string& name) const;
    size_t trim() const;
    std::string path_of(const std::string& name) const { return folder_ + '/' + name; }

    std::string folder_;
    uint64_t most_bytes_;
};

}  // namespace sonde::push
