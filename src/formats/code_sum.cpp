#include "formats/code_sum.h"

#include <algorithm>
#include <span>
#include <type_traits>

namespace sonde::formats {
namespace {

using namespace profile;

// Some values' bytes, end to end. Only the last can vary in length.
class RowKey {
public:
    template <class... Parts>
    const std::string& of(const Parts&... parts) {
        bytes_.clear();
        (append(parts), ...);
        return bytes_;
    }

    const std::string& operator()(const Module& row) {
        return of(row.kind, row.build_id.empty() ? row.path : row.build_id);
    }
    const std::string& operator()(const std::string& path) { return of(path); }
    const std::string& operator()(const Function& row) {
        return of(row.module, row.file, row.line, row.symbol);
    }
    const std::string& operator()(const Frame& row, std::span<const SourceLine> lines) {
        return of(row.module, row.offset, row.is_entry, lines);
    }

private:
    void append(const std::string& text) { bytes_ += text; }
    void append(std::span<const SourceLine> lines) {
        static_assert(std::has_unique_object_representations_v<SourceLine>);
        bytes_.append(reinterpret_cast<const char*>(lines.data()), lines.size_bytes());
    }
    template <class Number>
    requires std::is_scalar_v<Number>
    void append(Number value) {
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }

    std::string bytes_;
};

// Adds the rows whose keys `sum` lacks, and returns every row's id in `sum`.
template <class Id, class Row>
base::Table<Id, Id> intern_rows(auto& index, base::Table<Id, Row>& sum,
                                const base::Table<Id, Row>& rows) {
    RowKey key;
    base::Table<Id, Id> ids;
    for (const Row& row : rows) {
        const auto [entry, is_new] = index.try_emplace(key(row), sum.size());
        if (is_new) sum.add(row);
        ids.add(static_cast<Id>(entry->second));
    }
    return ids;
}

// Counts and arcs are tied to their own frames.
bool can_share_frames(const Profile& profile) {
    return !profile.run.is_counted && profile.import.callers != Callers::arcs &&
           profile.arcs.empty();
}

void append_frames(Profile& sum, const Profile& other, CodeSum::Ids& ids) {
    for (Frame frame : other.frames) {
        frame.module = ids.modules[frame.module];
        frame.first_line += static_cast<uint32_t>(sum.lines.size());
        ids.frames.add(sum.frames.add(frame));
    }
    sum.lines.insert(sum.lines.end(), other.lines.begin(), other.lines.end());
    for (const Stack& stack : std::span(other.stacks).subspan(1)) {
        ids.stacks.add(sum.stacks.add({ids.stacks[stack.caller], ids.frames[stack.frame]}));
    }
}

}  // namespace

CodeSum::Ids CodeSum::add(Profile& sum, Profile& other) {
    if (!std::exchange(has_index_, true)) index_first(sum);
    Ids ids{.modules = add_modules(sum, other), .stacks = {StackId::empty}};
    add_lines(sum, other, ids);
    if (can_share_frames(sum) && can_share_frames(other)) {
        add_shared_frames(sum, other, ids);
    } else {
        append_frames(sum, other, ids);
    }
    for (CodeBlock& block : other.code_blocks) block.module = ids.modules[block.module];
    for (SourceText& text : other.source_texts) text.module = ids.modules[text.module];
    add_listings(sum, other);
    return ids;
}

void CodeSum::index_first(Profile& sum) {
    RowKey key;
    const auto index_rows = [&](Index& index, const auto& rows) {
        for (const auto id : rows.ids()) index.try_emplace(key(rows[id]), base::index(id));
    };
    index_rows(modules_, sum.modules);
    index_rows(files_, sum.files);
    index_rows(functions_, sum.functions);
    for (const CodeBlock& block : sum.code_blocks) is_news(block);
    for (SourceText text : sum.source_texts) keep_news(text);
    if (!can_share_frames(sum)) return;
    for (const FrameId id : sum.frames.ids()) {
        frames_.try_emplace(key(sum.frames[id], sum.lines_of(id)), base::index(id));
    }
    for (const StackId id : sum.stacks.ids()) {
        const Stack& row = sum.stacks[id];
        if (id != StackId::empty) stacks_.try_emplace({row.caller, row.frame}, id);
    }
}

base::Table<ModuleId, ModuleId> CodeSum::add_modules(Profile& sum, const Profile& other) {
    const size_t known = sum.modules.size();
    auto ids = intern_rows(modules_, sum.modules, other.modules);
    for (const ModuleId id : other.modules.ids()) {
        Module& module = sum.modules[ids[id]];
        if (other.modules[id].symbols > module.symbols) module = other.modules[id];
        // Without a build id, two modules of one path may have different code.
        if (!module.build_id.empty() || base::index(ids[id]) >= known) continue;
        if (!doubtful_modules_.insert(ids[id]).second) continue;
        const auto is_its = [&](const auto& row) { return row.module == ids[id]; };
        std::erase_if(sum.code_blocks, is_its);
        std::erase_if(sum.source_texts, is_its);
    }
    return ids;
}

// Adds the files and functions, and makes all of the other's lines refer to those.
void CodeSum::add_lines(Profile& sum, Profile& other, const Ids& ids) {
    const auto files = intern_rows(files_, sum.files, other.files);
    for (Function& function : other.functions) {
        function.module = ids.modules[function.module];
        function.file = files[function.file];
    }
    const auto functions = intern_rows(functions_, sum.functions, other.functions);
    const auto renumber = [&](SourceLine& line) {
        line.function = functions[line.function];
        line.file = files[line.file];
    };
    for (SourceLine& line : other.lines) renumber(line);
    for (SourceLine& line : other.span_lines) renumber(line);
    for (CodeBlock& block : other.code_blocks) {
        for (CodeBlock::Position& position : block.positions) renumber(position.line);
    }
    for (SourceText& text : other.source_texts) text.file = files[text.file];
}

void CodeSum::add_shared_frames(Profile& sum, const Profile& other, Ids& ids) {
    RowKey key;
    for (const FrameId id : other.frames.ids()) {
        Frame frame = other.frames[id];
        // Code outside any file is at another address in each process.
        if (other.modules[frame.module].kind == ModuleKind::anonymous) frame.offset = 0;
        frame.module = ids.modules[frame.module];
        const std::span<const SourceLine> lines = other.lines_of(id);
        const auto [entry, is_new] = frames_.try_emplace(key(frame, lines), sum.frames.size());
        ids.frames.add(static_cast<FrameId>(entry->second));
        if (!is_new) continue;
        frame.first_line = static_cast<uint32_t>(sum.lines.size());
        sum.frames.add(frame);
        sum.lines.insert(sum.lines.end(), lines.begin(), lines.end());
    }
    for (const Stack& stack : std::span(other.stacks).subspan(1)) {
        const Stack row{ids.stacks[stack.caller], ids.frames[stack.frame]};
        const auto [entry, is_new] =
            stacks_.try_emplace({row.caller, row.frame}, static_cast<StackId>(sum.stacks.size()));
        if (is_new) sum.stacks.add(row);
        ids.stacks.add(entry->second);
    }
}

void CodeSum::add_listings(Profile& sum, Profile& other) {
    for (CodeBlock& block : other.code_blocks) {
        if (!doubtful_modules_.contains(block.module) && is_news(block)) {
            sum.code_blocks.push_back(std::move(block));
        }
    }
    for (SourceText& text : other.source_texts) {
        if (!doubtful_modules_.contains(text.module) && keep_news(text)) {
            sum.source_texts.push_back(std::move(text));
        }
    }
}

bool CodeSum::is_news(const CodeBlock& block) {
    RowKey key;
    return blocks_
        .insert(key.of(block.module, block.offset, block.bytes.size(), block.positions.size()))
        .second;
}

// Drops the excerpts whose lines are all known, and returns whether the row still says anything.
bool CodeSum::keep_news(SourceText& text) {
    RowKey key;
    const auto [entry, is_new] =
        source_lines_.try_emplace(key.of(text.module, text.file, text.check, text.checksum));
    absl::flat_hash_set<uint32_t>& lines = entry->second;
    std::erase_if(text.excerpts, [&](const SourceText::Excerpt& excerpt) {
        const size_t known = lines.size();
        const auto count = static_cast<uint32_t>(std::ranges::count(excerpt.text, '\n'));
        for (uint32_t i = 0; i < std::max(count, 1U); ++i) lines.insert(excerpt.first_line + i);
        return lines.size() == known;
    });
    return is_new || !text.excerpts.empty();
}

}  // namespace sonde::formats
