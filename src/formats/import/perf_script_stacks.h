// Makes stacks of the frames that `perf script` prints.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/import/builder.h"
#include "formats/import/perf_script_lines.h"
#include "formats/import/scan.h"

namespace sonde::formats::perf_text {

// Addresses are dropped: perf prints some from the start of their module and others not.
class StackMaker {
public:
    explicit StackMaker(Builder& builder) : builder_(builder) {}

    // Adds the caller of the frames so far. False if the text is no frame.
    [[nodiscard]] bool add_frame(std::string_view text);
    // Of the last frame added, which must exist.
    void set_source(const Source& source);
    size_t depth() const { return chain_.size(); }
    // Whether any frame has named its module.
    bool has_modules() const { return has_modules_; }

    // Ends the chain, and starts another.
    profile::StackId take_stack(profile::StackId root);

private:
    // A few lines make up most of a file, so each is parsed once.
    struct Known {
        std::string address;
        std::string symbol;
        std::string module;
        bool is_inlined = false;
        std::optional<profile::FunctionId> function;
        std::optional<profile::FrameId> plain_frame;  // Alone, and without a source line.
    };
    struct Link {
        uint32_t known = 0;
        profile::FileId file = profile::FileId::unknown;
        uint32_t line = 0;
        bool is_inlined = false;
    };

    profile::FrameId make_frame(std::span<const Link> links);

    Builder& builder_;
    scan::TextMap<std::optional<uint32_t>> ids_;
    std::vector<Known> known_;
    size_t known_bytes_ = 0;
    scan::TextMap<profile::FileId> files_;
    std::vector<Link> chain_;  // Innermost first.
    std::vector<profile::SourceLine> source_lines_;
    bool has_modules_ = false;
};

}  // namespace sonde::formats::perf_text
