// The names of a rotated run's files, and which of them stay.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>

namespace sonde::capture {

// "app.sonde" becomes "app.000007.sonde".
std::string path_of_part(std::string path, uint64_t number);

// A service that restarts has the same name again. Its files are then numbered on from the earlier
// run's, which count towards those that are kept.
class PartFiles {
public:
    // `name` gives the path without a number, which can change with the time. `kept` is 0 for all.
    // Throws base::Error if another recorder is writing such files.
    PartFiles(std::function<std::string()> name, uint32_t kept);

    std::string next_path();  // It replaces no earlier file.

    // Deletes the oldest files that are then too many.
    void keep(std::string path);

private:
    std::function<std::string()> name_;
    uint32_t kept_;
    uint64_t number_ = 0;
    std::map<uint64_t, std::string> earlier_;  // Files with such names, which may not be parts.
    std::deque<std::string> paths_;
};

}  // namespace sonde::capture
