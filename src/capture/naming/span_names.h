// Gives the code that was counted its source positions, each byte once.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>

#include "capture/naming/name_book.h"
#include "capture/naming/work.h"

namespace sonde::capture {

// As Symbolizer::resolve, but a stripped piece of a function is named as the function, where the
// module's `functions` say whose it is.
std::vector<symbols::Symbol> resolve_in(const Module& module, symbols::Symbolizer& symbolizer,
                                        uint64_t offset);

class SpanNames {
public:
    explicit SpanNames(NameBook& book) : book_(book) {}

    // Code that belongs to no known function gets no span.
    void name(const UnnamedCode& code, symbols::Symbolizer& symbolizer);

private:
    NameBook& book_;
    // For each module, the spans' starts by their ends.
    absl::flat_hash_map<const Module*, std::map<uint64_t, uint64_t>> named_;
};

}  // namespace sonde::capture
