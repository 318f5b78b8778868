#include "capture/memory/roots.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "capture/process/glibc_files.h"
#include "symbols/elf_image.h"
#include "wire/session.h"

namespace sonde::capture {
namespace {

using Kind = profile::Root::Kind;
using Purpose = Area::Purpose;

constexpr size_t most_unnamed_globals = 1000;
constexpr uint64_t thread_block_size = 4096;  // glibc's control block is 2,304 bytes.

// glibc keeps the stacks of finished threads. The control block at the top of one points to itself,
// and still owns blocks; the frames beneath it are dead.
std::optional<uint64_t> find_thread_block(RemoteMemory& memory, const Area& area) {
    const uint64_t start = area.end - std::min(area.size(), 2 * thread_block_size);
    const RemoteMemory::Words words = memory.read(start, area.end);
    for (size_t i = 0; i + 2 < words.size(); i += 8) {
        if (words[i] == start + 8 * i && words[i + 2] == words[i]) return words[i];
    }
    return std::nullopt;
}

}  // namespace

profile::RootId RootTable::id_of(profile::Root root) {
    const auto [entry, is_new] = ids_.try_emplace({root.kind, root.name, root.module},
                                                  static_cast<profile::RootId>(ids_.size()));
    if (is_new) journal_.batch().roots.push_back(std::move(root));
    return entry->second;
}

profile::RootId RootTable::global_at(const LoadedModule& module, uint64_t address) {
    std::unique_ptr<symbols::Variables>& variables = variables_[module.module];
    if (!variables) variables = std::make_unique<symbols::Variables>(module.module->file);
    const std::string file(base::file_name(module.module->row.path));
    std::string name(variables->name_at(address - module.bias));
    if (name.empty()) {
        // A stripped table of pointers would otherwise make a root of every word.
        const bool has_room = ++unnamed_counts_[module.module] <= most_unnamed_globals;
        name = has_room ? fmt::format("{}+{:#x}", file, address - module.bias) : file + "+...";
    }
    return id_of({Kind::global, name, file});
}

Roots::Roots(RemoteMemory& memory, const Survey& survey, const BlockIndex& blocks,
             std::span<const ThreadState> threads, bool has_older_blocks, RootTable& table,
             const FreeChunks* free_chunks)
    : memory_(memory),
      survey_(survey),
      blocks_(blocks),
      threads_(threads),
      has_older_blocks_(has_older_blocks),
      table_(table),
      free_chunks_(free_chunks) {
    for (const LoadedModule& module : survey.modules) {
        const Elf64_Phdr* tls = module.module->file->image().find_segment(PT_TLS);
        if (tls != nullptr) tls_size_ += tls->p_memsz + tls->p_align;
    }
}

void Roots::for_each(const Visit& visit) {
    for (const Purpose purpose :
         {Purpose::module, Purpose::stack, Purpose::other, Purpose::file, Purpose::allocator}) {
        for (const Area& area : survey_.areas) {
            if (area.purpose == purpose && is_root(area)) read_area(area, visit);
        }
    }
    for (const ThreadState& thread : threads_) {
        for (const uint64_t word : thread.words) {
            const uint32_t block = blocks_.find(word);
            if (block != BlockIndex::none)
                visit(block, word, [&] { return name_thread(Kind::stack, thread); });
        }
    }
}

bool Roots::is_root(const Area& area) const {
    if (!area.is_readable || (area.purpose == Purpose::allocator && !has_older_blocks_))
        return false;
    if (area.purpose == Purpose::file && area.path.starts_with("/dev/")) return false;
    return area.anonymous + area.swapped + area.huge != 0 ||
           (area.is_shared && area.is_writable && area.resident != 0);
}

uint64_t Roots::first_live_byte(const Area& area) const {
    if (area.purpose != Purpose::stack) return area.start;
    std::optional<uint64_t> lowest;
    bool is_in_use = false;
    for (const ThreadState& thread : threads_) {
        if (area.contains(thread.lowest_live))
            lowest = std::min(lowest.value_or(area.end), thread.lowest_live);
        is_in_use |= area.contains(thread.thread_pointer);  // Its thread may be on a fiber.
    }
    if (!lowest && !is_in_use) lowest = find_thread_block(memory_, area);
    return lowest.value_or(area.start);
}

// Reads the gaps between the area's blocks.
void Roots::read_area(const Area& area, const Visit& visit) {
    uint64_t start = first_live_byte(area);
    uint32_t next = blocks_.count_below(area.start);
    if (next != 0) start = std::max(start, blocks_[next - 1].end());
    skip_until_ = 0;
    // Most gaps in a heap are only a header, so they are read together.
    while (start < area.end && !is_done_) {
        uint64_t end = area.end;
        for (; next < blocks_.size() && blocks_[next].start < area.end; ++next) {
            if (blocks_[next].size() < RemoteMemory::most_bytes) continue;
            end = blocks_[next].start;
            break;
        }
        read_range(area, start, end, visit);
        start = end != area.end ? std::max(start, blocks_[next++].end()) : end;
    }
}

void Roots::read_range(const Area& area, uint64_t start, uint64_t end, const Visit& visit) {
    memory_.for_each_piece(start, end, [&](uint64_t first, RemoteMemory::Words words) {
        for (size_t i = 0; i < words.size() && !is_done_; ++i) {
            const uint64_t address = first + 8 * i;
            if (address % wire::page_size == 0 && words[i] == wire::OwnPages::seal_for(address) &&
                i + 1 < words.size()) {
                skip_until_ = address + words[i + 1];
            }
            if (!blocks_.may_point_in(words[i]) || address < skip_until_) continue;
            const uint32_t block = blocks_.find(words[i]);
            if (block == BlockIndex::none || is_allocators_link(area, block, words[i])) continue;
            if (blocks_.may_point_in(address) && blocks_.find(address) != BlockIndex::none)
                continue;
            if (free_chunks_ != nullptr && free_chunks_->likely_holds(address)) continue;
            is_done_ = !visit(block, words[i], [&] { return name(area, address); });
        }
    });
}

// glibc's lists point to the headers of free chunks, whose first word is also the last of the block
// before.
bool Roots::is_allocators_link(const Area& area, uint32_t block, uint64_t address) const {
    const bool has_lists = area.purpose == Purpose::allocator || is_glibcs("libc", area.path);
    return survey_.uses_glibc && has_lists && address % 16 == 0 &&
           address != blocks_[block].start && blocks_[block].end() - address <= 8;
}

profile::RootId Roots::name(const Area& area, uint64_t address) {
    if (const LoadedModule* module = module_at(survey_.modules, address))
        return table_.global_at(*module, address);
    if (area.purpose == Purpose::allocator) return table_.id_of({Kind::older_heap});
    for (const ThreadState& thread : threads_) {
        if (area.contains(thread.thread_pointer) && address + tls_size_ >= thread.thread_pointer &&
            address < thread.thread_pointer + thread_block_size) {
            return name_thread(Kind::tls, thread);
        }
    }
    for (const ThreadState& thread : threads_) {
        if (area.purpose == Purpose::stack && area.contains(thread.lowest_live))
            return name_thread(Kind::stack, thread);
    }
    return table_.id_of({Kind::mapping, area.path});
}

profile::RootId Roots::name_thread(Kind kind, const ThreadState& thread) {
    const auto [entry, is_new] = thread_names_.try_emplace(thread.tid);
    if (is_new) entry->second = read_task_name(thread.tid);
    return table_.id_of({kind, entry->second});
}

}  // namespace sonde::capture
