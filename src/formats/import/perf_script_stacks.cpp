#include "formats/import/perf_script_stacks.h"

#include "formats/import/gaps.h"

namespace sonde::formats::perf_text {

bool StackMaker::add_frame(std::string_view text) {
    const auto id = ids_.get(text, [&]() -> std::optional<uint32_t> {
        known_bytes_ += 2 * text.size() + sizeof(Known);
        const auto place = parse_place(text);
        if (!place) return std::nullopt;
        has_modules_ |= place->module && !place->is_inlined;
        known_.push_back({std::string(place->address), std::string(place->symbol),
                          std::string(place->module.value_or("")), place->is_inlined});
        return known_.size() - 1;
    });
    if (id) chain_.push_back({.known = *id, .is_inlined = known_[*id].is_inlined});
    return id.has_value();
}

void StackMaker::set_source(const Source& source) {
    Link& link = chain_.back();
    link.file = files_.get(source.file, [&] { return builder_.file(source.file); });
    link.line = source.line;
    link.is_inlined |= source.is_inlined;
}

// Inlined functions have the address of the one that they are in, which alone names the module.
profile::FrameId StackMaker::make_frame(std::span<const Link> links) {
    Known& host = known_[links.back().known];
    const bool is_plain = links.size() == 1 && links[0].file == profile::FileId::unknown;
    if (is_plain && host.plain_frame) return *host.plain_frame;
    source_lines_.clear();
    for (const Link& link : links) {
        Known& known = known_[link.known];
        if (!known.function) {
            const profile::ModuleId module = builder_.module(host.module);
            known.function = known.symbol.empty() ? unnamed_function(builder_, module)
                                                  : builder_.function(known.symbol, module);
        }
        source_lines_.push_back({*known.function, link.file, link.line});
    }
    const profile::FrameId frame = builder_.frame(source_lines_);
    if (is_plain) host.plain_frame = frame;
    return frame;
}

profile::StackId StackMaker::take_stack(profile::StackId root) {
    profile::StackId stack = root;
    for (size_t end = chain_.size(), start = 0; end > 0; end = start) {
        const std::string& address = known_[chain_[end - 1].known].address;
        for (start = end - 1; start > 0; --start) {
            const Link& inner = chain_[start - 1];
            if (!inner.is_inlined || known_[inner.known].address != address) break;
        }
        stack = builder_.stack(stack, make_frame(std::span(chain_).subspan(start, end - start)));
    }
    chain_.clear();

    constexpr size_t most_known_bytes = 48'000'000;
    if (known_bytes_ > most_known_bytes) {
        ids_.clear();
        known_.clear();
        known_bytes_ = 0;
    }
    return stack;
}

}  // namespace sonde::formats::perf_text
