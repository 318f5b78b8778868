#include "capture/naming/span_names.h"

#include <algorithm>

#include "symbols/elf_image.h"

namespace sonde::capture {

std::vector<std::vector<symbols::Symbol>> resolve_in(const Module& module,
                                                     symbols::Symbolizer& symbolizer,
                                                     std::span<const uint64_t> offsets) {
    std::vector<std::vector<symbols::Symbol>> answers = symbolizer.resolve_all(offsets);
    for (size_t i = 0; module.functions && i < answers.size(); ++i) {
        if (answers[i].size() != 1 || answers[i][0].is_named) continue;
        const symbols::FunctionRange* range = module.functions->find(offsets[i]);
        if (range == nullptr || range->entry == range->start) continue;
        answers[i] = {symbolizer.resolve(range->entry).back()};
    }
    return answers;
}

void SpanNames::name(std::span<const UnnamedCode> code, symbols::Symbolizer& symbolizer) {
    const Module& module = *code.front().module;
    std::vector<bool>& named = named_[&module];
    std::vector<uint64_t> starts;
    std::vector<uint32_t> sizes;
    for (const UnnamedCode& stretch : code) {
        const uint64_t stop =
            std::min(stretch.offset + stretch.size, module.file->image().bytes().size);
        for (uint64_t at = stretch.offset; at < stop; ++at) {
            if (at < named.size() && named[at]) continue;
            const symbols::FunctionRange* function = module.functions->find(at);
            if (function == nullptr) continue;
            const uint64_t limit = std::min(function->end, at + symbolizer.same_for(at));
            if (limit > named.size()) named.resize(limit);
            const auto first = named.begin() + static_cast<ptrdiff_t>(at);
            const auto end = std::find(first, named.begin() + static_cast<ptrdiff_t>(limit), true);
            std::fill(first, end, true);
            starts.push_back(at);
            sizes.push_back(end - first);
        }
    }
    const auto answers = resolve_in(module, symbolizer, starts);
    for (size_t i = 0; i < starts.size(); ++i) {
        book_.name({module.id.value(), starts[i], sizes[i]}, answers[i]);
    }
}

}  // namespace sonde::capture
