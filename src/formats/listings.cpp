#include "formats/listings.h"

#include <algorithm>
#include <map>
#include <set>

#include "formats/frame_namer.h"
#include "symbols/code_blocks.h"
#include "symbols/demangle.h"
#include "symbols/module_search.h"
#include "symbols/source_files.h"

namespace sonde::formats {

using profile::CodeBlock;
using profile::FileId;
using profile::Frame;
using profile::FrameId;
using profile::ModuleId;
using profile::Profile;
using profile::SourceLine;
using profile::SourceText;

class ListingCompleter::Work {
public:
    Work(Profile& profile, const ListingPlaces& places)
        : profile_(profile), places_(places), search_(places.binaries.debug), namer_(profile) {
        symbols::search_sysroot(places.binaries.sysroot, search_);
    }

    void complete(std::span<const FrameId> frames, CodeWanted code) {
        if (code != CodeWanted::none) {
            for (const FrameId id : frames) add_code(profile_.frames[id], code);
        }
        add_sources(frames);
        for (; disassembled_ < profile_.code_blocks.size(); ++disassembled_) {
            symbols::disassemble(profile_.code_blocks[disassembled_]);
        }
    }

private:
    void add_code(const Frame& frame, CodeWanted code) {
        const CodeBlock* block = find_or_read(frame.module, frame.offset);
        if (block == nullptr) return;
        const uint64_t start = block->offset - (block->address - block->stretch_address);
        const uint64_t size = block->stretch_size;
        if (code != CodeWanted::whole_functions || !whole_.emplace(frame.module, start).second)
            return;
        for (uint64_t offset = start; offset - start < size;) {
            block = find_or_read(frame.module, offset);
            if (block == nullptr) return;
            offset = block->offset + block->bytes.size();
        }
    }

    // For the blocks that were sought, and for the frames, which may have none.
    void add_sources(std::span<const FrameId> frames) {
        std::map<std::pair<ModuleId, FileId>, uint64_t> offsets;  // Of some code from each file.
        for (const FrameId id : frames) {
            const Frame& frame = profile_.frames[id];
            for (const SourceLine& line : profile_.all_lines_of(id)) {
                offsets[{frame.module, line.file}] = frame.offset;
            }
        }
        for (const size_t index : std::exchange(sought_, {})) {
            const CodeBlock& block = profile_.code_blocks[index];
            for (const CodeBlock::Position& position : block.positions) {
                offsets[{block.module, position.line.file}] = block.offset;
            }
        }
        for (const auto& [key, offset] : offsets) {
            if (key.second == FileId::unknown || !sourced_.insert(key).second) continue;
            add_source(key.first, key.second, offset);
        }
    }

    // Null unless a file with the module's build id is found. The views say what is missing.
    symbols::Symbolizer* open(ModuleId id) {
        const auto [entry, is_new] = modules_.try_emplace(id);
        const profile::Module& module = profile_.modules[id];
        if (is_new && module.kind == profile::ModuleKind::file && !module.build_id.empty()) {
            auto found = symbols::find_module(module.path, module.build_id,
                                              places_.binaries.sysroot, search_);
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
        profile::Function& function = profile_.functions[line.function];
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
        const std::string& path = profile_.files[file];
        const auto mapped =
            places_.is_confined ? places_.folders.find_inside(path) : places_.folders.remap(path);
        const bool needs_checksum = places_.is_confined && !mapped;
        if (needs_checksum && (row.checksum.empty() || !profile_.import.format.empty())) return;
        std::string text = symbols::read_source(
            mapped.value_or(path), mapped ? symbols::Origin::user : symbols::Origin::compiler, row);
        if ((has_text || needs_checksum) && !is_trusted(row.check)) return;
        // A file that the user points to is shown unless it is known to differ.
        if (is_trusted(row.check) || (mapped && row.check != profile::SourceCheck::differs)) {
            row.excerpts.push_back({1, std::move(text)});
        }
        std::erase_if(profile_.source_texts, [&](const SourceText& earlier) {
            return earlier.module == module && earlier.file == file;
        });
        profile_.source_texts.push_back(std::move(row));
    }

    Profile& profile_;
    ListingPlaces places_;
    symbols::DebugSearch search_;
    FrameNamer namer_;
    std::map<ModuleId, std::unique_ptr<symbols::Symbolizer>> modules_;
    std::set<std::pair<ModuleId, uint64_t>> whole_;
    std::set<std::pair<ModuleId, FileId>> sourced_;
    std::set<size_t> sought_;
    size_t disassembled_ = 0;
};

ListingCompleter::ListingCompleter(Profile& profile, const ListingPlaces& places)
    : work_(std::make_unique<Work>(profile, places)) {}

ListingCompleter::~ListingCompleter() = default;

void ListingCompleter::complete(std::span<const FrameId> frames, CodeWanted code) {
    work_->complete(frames, code);
}

}  // namespace sonde::formats
