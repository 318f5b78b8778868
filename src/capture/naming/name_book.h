// Numbers files and functions as the recording will, and holds rows of names until they are taken.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <span>

#include "store/batch.h"
#include "symbols/string_pool.h"
#include "symbols/symbolizer.h"

namespace sonde::capture {

// One thread adds, and any may take.
class NameBook {
public:
    // Replaces any earlier name.
    void name(profile::FrameId frame, profile::ModuleId module,
              std::span<const symbols::Symbol> symbols);
    void name(profile::CodeSpan span, std::span<const symbols::Symbol> symbols);
    profile::SourceLine line_of(profile::ModuleId module, const symbols::Symbol& symbol);
    void update(profile::ModuleId id, const profile::Module& module);
    void add(profile::CodeBlock block);
    void add(profile::SourceText text);

    // The length of all its paths and symbols so far.
    size_t text_size() const { return text_size_; }

    store::Names take();

private:
    profile::SourceLine find_line(profile::ModuleId module, const symbols::Symbol& symbol);
    profile::FileId file_id(std::string_view path);

    symbols::StringPool strings_;
    absl::flat_hash_map<std::string_view, profile::FileId> files_;
    absl::flat_hash_map<std::tuple<profile::ModuleId, std::string_view, profile::FileId>,
                        profile::FunctionId>
        functions_;
    size_t text_size_ = 0;

    std::mutex mutex_;
    store::Names names_;
};

}  // namespace sonde::capture
