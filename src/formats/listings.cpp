#include "formats/listings.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "formats/frame_namer.h"
#include "symbols/code_blocks.h"
#include "symbols/demangle.h"
#include "symbols/line_table.h"
#include "symbols/module_search.h"
#include "symbols/source_files.h"

namespace sonde::formats {
namespace {

using namespace profile;

std::optional<std::string> remap(const std::string& path, std::span<const PathMapping> mappings) {
    for (const auto& [from, to] : mappings) {
        const bool is_absolute = path.starts_with('/');
        if (from.empty() ? is_absolute
                         : !(path + '/').starts_with(from == "/" ? from : from + '/')) {
            continue;
        }
        const size_t rest = path.find_first_not_of('/', from.size());
        return rest == std::string::npos ? to : to + '/' + path.substr(rest);
    }
    return std::nullopt;
}

class Completer {
public:
    Completer(Profile& profile, const ListingRequest& request)
        : profile_(profile), request_(request), search_(request.binaries.debug), namer_(profile) {
        symbols::search_sysroot(request.binaries.sysroot, search_);
    }

    void add_code(const Frame& frame) {
        const CodeBlock* block = find_or_read(frame.module, frame.offset);
        if (block == nullptr) return;
        const uint64_t start = block->offset - (block->address - block->stretch_address);
        const uint64_t size = block->stretch_size;
        if (request_.code != CodeWanted::whole_functions ||
            !whole_.emplace(frame.module, start).second)
            return;
        for (uint64_t offset = start; offset - start < size;) {
            block = find_or_read(frame.module, offset);
            if (block == nullptr) return;
            offset = block->offset + block->bytes.size();
        }
    }

    // For the blocks that were sought, and for the frames, which may have none.
    void add_sources() {
        std::map<std::pair<ModuleId, FileId>, uint64_t> offsets;  // Of some code from each file.
        for (const FrameId id : request_.frames) {
            const Frame& frame = profile_.frames[id];
            for (const SourceLine& line : profile_.lines_of(id)) {
                offsets[{frame.module, line.file}] = frame.offset;
            }
        }
        for (const size_t index : sought_) {
            const CodeBlock& block = profile_.code_blocks[index];
            for (const CodeBlock::Position& position : block.positions) {
                offsets[{block.module, position.line.file}] = block.offset;
            }
        }
        for (const auto& [key, offset] : offsets) {
            if (key.second != FileId::unknown) add_source(key.first, key.second, offset);
        }
    }

private:
    // Null unless a file with the module's build id is found. The views say what is missing.
    symbols::Symbolizer* open(ModuleId id) {
        const auto [entry, is_new] = modules_.try_emplace(id);
        const Module& module = profile_.modules[id];
        if (is_new && module.kind == ModuleKind::file && !module.build_id.empty()) {
            auto found = symbols::find_module(module.path, module.build_id,
                                              request_.binaries.sysroot, search_);
            if (!found.file) return nullptr;
            entry->second = std::make_unique<symbols::Symbolizer>(std::move(found.file), search_);
            // With other debug information than the recording's, the names would not agree.
            if (entry->second->level() != module.symbols) entry->second.reset();
        }
        return entry->second.get();
    }

    const CodeBlock* find_or_read(ModuleId module, uint64_t offset) {
        std::vector<CodeBlock>& blocks = profile_.code_blocks;
        const auto holds = [&](const CodeBlock& block) {
            return block.module == module && offset - block.offset < block.bytes.size();
        };
        const size_t index = std::ranges::find_if(blocks, holds) - blocks.begin();
        if (index == blocks.size()) {
            symbols::Symbolizer* symbolizer = open(module);
            const auto piece = symbolizer ? symbols::find_piece(*symbolizer, offset) : std::nullopt;
            if (!piece) return nullptr;
            auto block = symbols::read_block(
                *symbolizer, *piece,
                [&](const symbols::Symbol& symbol) { return line_of(module, symbol); });
            if (block) block->module = module;
            if (!block || !holds(*block)) return nullptr;
            blocks.push_back(std::move(*block));
        }
        sought_.insert(index);
        return &blocks[index];
    }

    SourceLine line_of(ModuleId module, const symbols::Symbol& symbol) {
        const SourceLine line = namer_.line_of(module, symbol);
        Function& function = profile_.functions[line.function];
        if (function.name.empty()) function.name = symbols::demangle(function.symbol);
        return line;
    }

    SourceText expect(ModuleId module, FileId file, uint64_t offset) {
        SourceText expected;
        // The module here can be a later copy of the one that ran.
        int64_t built = profile_.run.start_unix_ns;
        for (const SourceText& row : profile_.source_texts) {
            if (row.module != module) continue;
            if (row.file == file) return row;
            if (row.built_unix_ns != 0) built = std::min(built, row.built_unix_ns);
        }
        if (symbols::Symbolizer* symbolizer = open(module)) {
            expected = symbols::expect_source(*symbolizer, offset, profile_.files[file]);
        }
        expected.module = module;
        expected.file = file;
        expected.built_unix_ns = std::min(expected.built_unix_ns, built);
        return expected;
    }

    void add_source(ModuleId module, FileId file, uint64_t offset) {
        SourceText row = expect(module, file, offset);
        const bool has_text = !std::exchange(row.excerpts, {}).empty();
        const auto mapped = remap(profile_.files[file], request_.source_map);
        std::string text =
            symbols::read_source(mapped.value_or(profile_.files[file]),
                                 mapped ? symbols::Origin::user : symbols::Origin::compiler, row);
        if (has_text && !is_trusted(row.check)) return;
        // A file that the user points to is shown unless it is known to differ.
        if (is_trusted(row.check) || (mapped && row.check != SourceCheck::differs)) {
            row.excerpts.push_back({1, std::move(text)});
        }
        std::erase_if(profile_.source_texts, [&](const SourceText& earlier) {
            return earlier.module == module && earlier.file == file;
        });
        profile_.source_texts.push_back(std::move(row));
    }

    Profile& profile_;
    const ListingRequest& request_;
    symbols::DebugSearch search_;
    FrameNamer namer_;
    std::map<ModuleId, std::unique_ptr<symbols::Symbolizer>> modules_;
    std::set<std::pair<ModuleId, uint64_t>> whole_;
    std::set<size_t> sought_;
};

}  // namespace

PathMapping parse_path_mapping(const std::string& text) {
    const size_t sign = text.find('=');
    if (sign == std::string::npos || sign == 0 || sign + 1 == text.size()) {
        base::fail("--source-map takes OLD=NEW, such as /build/app=., not '{}'", text);
    }
    return {symbols::join_path("", text.substr(0, sign)), text.substr(sign + 1)};
}

void complete_listings(Profile& profile, const ListingRequest& request) {
    Completer completer(profile, request);
    if (request.code != CodeWanted::none) {
        for (const FrameId id : request.frames) completer.add_code(profile.frames[id]);
    }
    completer.add_sources();
    for (CodeBlock& block : profile.code_blocks) symbols::disassemble(block);
}

}  // namespace sonde::formats
