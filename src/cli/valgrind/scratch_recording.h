// A recording that has no name, so that nothing is left of it however Sonde ends.
#pragma once

#include <string>
#include <vector>

#include "base/descriptor.h"
#include "profile/profile.h"

namespace sonde::cli {

class ScratchRecording {
public:
    // Throws base::Error.
    ScratchRecording();

    // It holds only in this process.
    std::string path() const;

private:
    base::Descriptor file_;
};

// All the images of one process.
struct RecordedProcess {
    uint32_t pid = 0;
    std::vector<std::string> command;  // Of the last image.
    bool is_fork = false;              // It has executed nothing.
    bool has_escaped = false;          // Into a program that was not followed.
};

// In the order of their starts.
std::vector<RecordedProcess> recorded_processes(const profile::Profile& profile);

}  // namespace sonde::cli
