// Writes to a destination while a program runs. The program inherits none of them but the standard
// streams.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "base/descriptor.h"
#include "cli/check/destination.h"

namespace sonde::cli {

// For any thread.
class Log {
public:
    // Throws base::Error if the descriptor is not open, or nothing listens.
    explicit Log(Destination destination, bool has_time_stamps = false);

    // Creates the file of the first process. Throws base::Error.
    void start(uint32_t pid);

    // Takes whole lines. After a failure it says why, and goes on with standard error.
    void write(uint32_t pid, std::string_view text);

    // The descriptor, if it is all that is written to. Otherwise -1.
    int only_descriptor() const { return destination_.pattern ? -1 : output_.get(); }

private:
    bool switch_to_file_of(uint32_t pid);
    std::string with_time_stamps(std::string_view text) const;

    Destination destination_;
    bool has_time_stamps_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::mutex mutex_;
    // There can be more processes than descriptors, so only the file that was written last is open.
    base::Descriptor output_;
    uint32_t output_pid_ = 0;
    std::map<uint32_t, std::string> paths_;
    bool has_failed_ = false;
};

}  // namespace sonde::cli
