#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace sonde::cli {

// Writes a file whole or not at all: until `commit`, what was at the path stays as it was.
// Standard output ("-"), pipes and devices are written directly. Failures throw base::Error.
class OutputFile {
public:
    explicit OutputFile(const std::string& path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    void write(std::string_view bytes);
    void commit();

private:
    [[noreturn]] void fail() const;

    std::string name_;       // For messages.
    std::string target_;     // The path, with links followed.
    std::string temporary_;  // Empty when writing directly.
    base::Descriptor file_;
};

// A limit on file size then fails a write, like a full disk. A program that is started later would
// inherit this.
void outlive_size_limit();

// Throws base::Error if the output is one of the files that are read.
void refuse_to_replace(const std::vector<std::string>& inputs, const std::string& output);

}  // namespace sonde::cli
