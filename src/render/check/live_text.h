// The text of `sonde check`, in Memcheck's phrases, written as the findings come.
#pragma once

#include <memory>
#include <optional>

#include "render/check/options.h"

namespace sonde::render {

// The text of a frame's line without its ending, or nothing if the file cannot be read or may not
// be the one that was compiled. `formats::read_source_line` is one.
using LineReader = std::function<std::optional<std::string>(const profile::NamedFrame&)>;

// A FindingSink whose summaries can cover the whole run.
class FindingText : public profile::FindingSink {
public:
    // Call it once, after the last process has ended.
    virtual void finish() = 0;
};

// Sonde's own style. Lines have no prefix while only the first process speaks. A process's end
// gives its crash, descriptors and loss records, and `finish` the summaries of all processes.
// Source lines are shown if there is a `read_line`.
std::unique_ptr<FindingText> sonde_text(FindingOptions options, bool has_colour,
                                        LineReader read_line, FindingOutput output);

// Valgrind's style: every line starts with "==PID== ", and each process has its own banner and
// summaries. With `is_beside_xml`, it has only what the XML does not: notes and descriptors.
std::unique_ptr<FindingText> valgrind_text(FindingOptions options, bool is_beside_xml,
                                           FindingOutput output);

}  // namespace sonde::render
