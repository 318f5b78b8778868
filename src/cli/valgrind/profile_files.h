// The files that Massif, Callgrind and Cachegrind write: one for each process.
#pragma once

#include <functional>

#include "cli/check/file_pattern.h"
#include "cli/valgrind/voice.h"
#include "render/text.h"

namespace sonde::cli {

class ProfileFiles {
public:
    // Throws base::Error for a bad pattern.
    ProfileFiles(const Choices& choices, Voice& voice);

    // Makes the launch fail if the first file cannot be written.
    void test_at_launch(capture::Options& options);

    // False for a child that would only overwrite the command's file. The first time, it says so.
    bool has_file_for(uint32_t pid);

    // A failure is told, and remembered.
    void write(uint32_t pid, std::string_view suffix,
               const std::function<void(const render::Sink&)>& write_text);
    bool has_failed() const { return has_failed_; }

private:
    std::string option_;
    FilePattern pattern_;
    Voice& voice_;
    std::map<uint32_t, size_t> numbers_;  // By pid.
    bool has_dropped_child_ = false;
    bool has_failed_ = false;
};

}  // namespace sonde::cli
