#pragma once

#include <sys/types.h>

#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace sonde::capture {

// Expands %p, %n, %t and %%. An empty pattern means NAME.PID.sonde or, if that exists,
// NAME.PID-2.sonde and so on. Throws base::Error.
std::string output_path(std::string_view pattern, std::string_view program, pid_t pid, time_t time);

// "app.sonde" becomes "app.000007.sonde".
std::string path_of_part(std::string path, uint32_t part);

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

    // Empties the file, and makes it readable by its owner alone. Throws base::Error.
    base::Descriptor claim();

private:
    void replace_other_users_file();

    std::string path_;
    base::Descriptor file_;
    bool is_new_ = false;
    bool is_regular_ = false;
};

}  // namespace sonde::capture
