// How the readers of stacks show what a file lacks, and what they leave out of it.
#pragma once

#include <string>

#include "formats/import/builder.h"
#include "formats/import/input.h"

namespace sonde::formats {

// For code that the source has no name for: one function for all of a module's, "[libfoo.so]".
profile::FunctionId unnamed_function(Builder& builder, profile::ModuleId module);

// The root of the stacks whose outer frames are missing.
profile::StackId truncated_root(Builder& builder);

// The cause to give for a stack past `deepest_stack`.
std::string too_deep();

// Stray text among the data, such as the profiled program's own output.
class SkippedLines {
public:
    void add(const Lines& lines) {
        if (count_++ == 0) first_ = lines.number();
    }
    // Does nothing if there were none.
    void warn(const Lines& lines, Builder& builder) const;

private:
    int64_t count_ = 0;
    size_t first_ = 0;
};

void warn_of_negative_values(Builder& builder);
// For both of perf's formats.
void warn_of_no_callers(Builder& builder);

}  // namespace sonde::formats
