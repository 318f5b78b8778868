// Valgrind's XML, protocol 4, written as the findings come.
#pragma once

#include <memory>
#include <utility>

#include "render/check/options.h"

namespace sonde::render {

struct XmlOptions {
    std::vector<std::string> tool_command;  // Sonde's own program and its options.
    std::string user_comment;               // --xml-user-comment. It is text, and is escaped.
    // The variables that %q put in the file's name, with their values.
    std::vector<std::pair<std::string, std::string>> qualifiers;
    // Each process has an output of its own, as with %p, and so a document of its own. Otherwise
    // there is one document, with the findings of all processes.
    bool is_per_process = false;
};

class FindingXml : public profile::FindingSink {
public:
    // Call it once, at the end. It closes the documents that are still open.
    virtual void finish() = 0;
};

std::unique_ptr<FindingXml> valgrind_xml(FindingOptions options, XmlOptions xml,
                                         FindingOutput output);

}  // namespace sonde::render
