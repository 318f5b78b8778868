// Gives the code that was counted its source positions, each byte once.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "capture/naming/name_book.h"
#include "capture/naming/work.h"

namespace sonde::capture {

// As Symbolizer::resolve_all, but a stripped piece of a function is named as the function, where
// the module's `functions` say whose it is.
std::vector<std::vector<symbols::Symbol>> resolve_in(const Module& module,
                                                     symbols::Symbolizer& symbolizer,
                                                     std::span<const uint64_t> offsets);

class SpanNames {
public:
    explicit SpanNames(NameBook& book) : book_(book) {}

    // All of it is of the symbolizer's module. Code of no known function gets no span.
    void name(std::span<const UnnamedCode> code, symbols::Symbolizer& symbolizer);

private:
    NameBook& book_;
    // For each module, which bytes of its file have a span.
    absl::flat_hash_map<const Module*, std::vector<bool>> named_;
};

}  // namespace sonde::capture
