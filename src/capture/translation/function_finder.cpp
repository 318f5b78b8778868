#include "capture/translation/function_finder.h"

#include <algorithm>

namespace sonde::capture {

void FunctionFinder::read(Module& module) {
    if (!module.file || module.functions) return;
    module.functions = std::make_shared<const symbols::FunctionRanges>(module.file);
    for (size_t i = 0; i < names_.size(); ++i) {
        for (const uint64_t original : module.functions->find_named(names_[i])) {
            selected_.emplace(&module, original);
            is_found_[i] = true;
        }
    }
}

void FunctionFinder::answer(const Module& module, const wire::CodeMessage& code,
                            wire::ImageArea& area) const {
    area.piece_count = 0;
    if (!module.functions) return;
    const uint64_t bias = code.start - code.file_offset;
    const uint64_t end = code.end - bias;
    const auto ranges = module.functions->all();
    uint32_t count = 0;
    for (auto range =
             std::ranges::upper_bound(ranges, code.file_offset, {}, &symbols::FunctionRange::end);
         range != ranges.end() && range->start < end && count < area.pieces.size(); ++range) {
        const bool is_selected =
            !selected_.empty() && selected_.contains({&module, range->original});
        area.pieces[count++] = {.start = bias + std::max(range->start, code.file_offset),
                                .end = bias + std::min(range->end, end),
                                .entry = bias + range->entry,
                                .is_stub = range->is_stub,
                                .is_selected = is_selected};
    }
    area.piece_count = count;
}

std::vector<std::string> FunctionFinder::missing_names() const {
    std::vector<std::string> missing;
    for (size_t i = 0; i < names_.size(); ++i) {
        if (!is_found_[i]) missing.push_back(names_[i]);
    }
    return missing;
}

}  // namespace sonde::capture
