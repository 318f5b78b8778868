#pragma once

#include <sys/types.h>

#include <ctime>
#include <memory>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "capture/options.h"

namespace sonde::capture {

// Expands %p, %n, %t and %%. An empty pattern means NAME.PID.sonde or, if that exists,
// NAME.PID-2.sonde and so on. Throws base::Error.
std::string output_path(std::string_view pattern, std::string_view program, pid_t pid, time_t time);

// Throws base::Error if a recorder has this file open.
void refuse_if_being_written(const std::string& path);

// The file that a recording will go to. It is opened first, to fail before the program runs, but
// an earlier recording in it lasts until `claim`, and a new file that is never claimed is removed.
class OutputFile {
public:
    // "-" is standard output. Throws base::Error.
    explicit OutputFile(std::string path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    const std::string& path() const { return path_; }
    // Whether the recording can be read back from `path`.
    bool is_regular() const { return is_regular_; }

    std::string readable_path() const { return is_regular_ ? path_ : ""; }

    // Empties the file, and makes it readable by its owner alone. Throws base::Error.
    base::Descriptor claim();

private:
    void replace_other_users_file();

    std::string path_;
    base::Descriptor file_;
    bool is_new_ = false;
    bool is_regular_ = false;
};

// For a command whose findings matter more than its file: if the name was not the user's choice and
// cannot be written, it says so and gives /dev/null.
std::unique_ptr<OutputFile> open_if_possible(const Options& options, std::string name, pid_t pid);

}  // namespace sonde::capture
