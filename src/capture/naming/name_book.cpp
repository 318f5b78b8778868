#include "capture/naming/name_book.h"

namespace sonde::capture {

void NameBook::name(profile::FrameId frame, profile::ModuleId module,
                    std::span<const symbols::Symbol> symbols) {
    const std::lock_guard lock(mutex_);
    for (const symbols::Symbol& symbol : symbols) names_.lines.push_back(find_line(module, symbol));
    names_.frames.push_back({frame, static_cast<uint32_t>(symbols.size())});
}

void NameBook::name(profile::CodeSpan span, std::span<const symbols::Symbol> symbols) {
    const std::lock_guard lock(mutex_);
    for (const symbols::Symbol& symbol : symbols) {
        names_.span_lines.push_back(find_line(span.module, symbol));
    }
    span.line_count = symbols.size();
    names_.code_spans.push_back(span);
}

profile::SourceLine NameBook::line_of(profile::ModuleId module, const symbols::Symbol& symbol) {
    const std::lock_guard lock(mutex_);
    return find_line(module, symbol);
}

void NameBook::update(profile::ModuleId id, const profile::Module& module) {
    const std::lock_guard lock(mutex_);
    names_.modules.emplace_back(id, module);
}

void NameBook::add(profile::CodeBlock block) {
    const std::lock_guard lock(mutex_);
    names_.code_blocks.push_back(std::move(block));
}

void NameBook::add(profile::SourceText text) {
    const std::lock_guard lock(mutex_);
    names_.source_texts.push_back(std::move(text));
}

store::Names NameBook::take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(names_, {});
}

profile::FileId NameBook::file_id(std::string_view path) {
    if (path.empty()) return profile::FileId::unknown;
    if (const auto found = files_.find(path); found != files_.end()) return found->second;
    const auto id = static_cast<profile::FileId>(files_.size() + 1);
    files_.emplace(strings_.keep(path), id);
    names_.files.emplace_back(path);
    text_size_ += path.size();
    return id;
}

profile::SourceLine NameBook::find_line(profile::ModuleId module, const symbols::Symbol& symbol) {
    const profile::FileId file = file_id(symbol.function_file);
    auto found = functions_.find(std::tuple(module, symbol.symbol, file));
    if (found == functions_.end()) {
        const auto id = static_cast<profile::FunctionId>(functions_.size());
        found = functions_.try_emplace({module, strings_.keep(symbol.symbol), file}, id).first;
        names_.functions.push_back({.symbol = std::string(symbol.symbol),
                                    .module = module,
                                    .file = file,
                                    .line = symbol.function_line,
                                    .is_named = symbol.is_named,
                                    .is_unoptimised = symbol.is_unoptimised});
        text_size_ += symbol.symbol.size();
    }
    return {found->second, file_id(symbol.file), symbol.line};
}

}  // namespace sonde::capture
