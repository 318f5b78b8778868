#include "capture/naming/source_keeper.h"

#include "symbols/source_files.h"

namespace sonde::capture {
namespace {

constexpr uint32_t context_lines = 3;
constexpr uint32_t most_lines_from_heading = 40;
constexpr size_t longest_line = 400;
constexpr size_t row_size = 48;

}  // namespace

bool is_own_source(std::string_view path) {
    const bool is_system = path.starts_with("/usr/") && path.find("/src/") == path.npos;
    return path.starts_with('/') && !is_system && !path.starts_with("/rustc/") &&
           path.find("/.cargo/") == path.npos;
}

std::string_view SourceKeeper::File::line(uint32_t number) const {
    const size_t size = starts[number] - starts[number - 1] - 1;
    return std::string_view(text).substr(starts[number - 1], std::min(size, longest_line));
}

size_t SourceKeeper::keep(profile::ModuleId module, symbols::Symbolizer& symbolizer,
                          uint64_t offset, const symbols::Symbol& symbol, profile::FileId file) {
    if (symbol.file.empty() || symbol.line == 0) return 0;
    const auto [entry, is_new] = files_.try_emplace({module, file});
    File& source = entry->second;
    if (is_new) {
        source.row = symbols::expect_source(symbolizer, offset, symbol.file);
        source.row.module = module;
        source.row.file = file;
        std::string text =
            symbols::read_source(std::string(symbol.file), symbols::Origin::compiler, source.row);
        if (keeps_text_ && is_trusted(source.row.check)) source.text = std::move(text);
        source.starts.push_back(0);
        for (size_t end = 0; (end = source.text.find('\n', end)) != std::string::npos;) {
            source.starts.push_back(++end);
        }
    }
    const uint32_t context = is_own_source(symbol.file) ? context_lines : 0;
    uint32_t first = symbol.line - std::min(context, symbol.line - 1);
    if (context != 0 && symbol.function_file == symbol.file && symbol.function_line != 0 &&
        symbol.line - symbol.function_line <= most_lines_from_heading) {
        first = std::min(first, symbol.function_line);
    }
    size_t added = is_new ? row_size : 0;
    for (uint32_t number = first; number <= symbol.line + context && number < source.starts.size();
         ++number) {
        if (!source.kept.insert(number).second) continue;
        source.waiting.insert(number);
        added += source.line(number).size() + 1;
    }
    return added;
}

void SourceKeeper::flush() {
    for (auto& [key, source] : files_) {
        if (std::exchange(source.is_written, true) && source.waiting.empty()) continue;
        profile::SourceText row = source.row;
        for (const uint32_t number : source.waiting) {
            if (!source.waiting.contains(number - 1)) row.excerpts.push_back({number});
            row.excerpts.back().text.append(source.line(number)) += '\n';
        }
        source.waiting.clear();
        book_.add(std::move(row));
    }
}

}  // namespace sonde::capture
