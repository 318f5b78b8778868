#include "capture/naming/span_names.h"

#include <algorithm>

namespace sonde::capture {

std::vector<symbols::Symbol> resolve_in(const Module& module, symbols::Symbolizer& symbolizer,
                                        uint64_t offset) {
    std::vector<symbols::Symbol> symbols = symbolizer.resolve(offset);
    if (!module.functions || symbols.size() != 1 || symbols[0].is_named) return symbols;
    const symbols::FunctionRange* range = module.functions->find(offset);
    if (range == nullptr || range->entry == range->start) return symbols;
    return {symbolizer.resolve(range->entry).back()};
}

void SpanNames::name(const UnnamedCode& code, symbols::Symbolizer& symbolizer) {
    const Module& module = *code.module;
    std::map<uint64_t, uint64_t>& named = named_[&module];
    for (uint64_t at = code.offset; at < code.offset + code.size;) {
        const auto next = named.upper_bound(at);
        if (next != named.end() && next->second <= at) {
            at = next->first;
            continue;
        }
        const symbols::FunctionRange* function = module.functions->find(at);
        if (function == nullptr) {
            ++at;
            continue;
        }
        uint64_t end = std::min(function->end, at + symbolizer.same_for(at));
        if (next != named.end()) end = std::min(end, next->second);
        book_.name({module.id.value(), at, static_cast<uint32_t>(end - at)},
                   resolve_in(module, symbolizer, at));
        named.emplace_hint(next, end, at);
        at = end;
    }
}

}  // namespace sonde::capture
