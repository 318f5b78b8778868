// The memory from which a leak scan starts: registers, live stack, thread-local storage, modules'
// data and the program's own mappings. The allocator's memory and Sonde's are left out.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <map>
#include <memory>

#include "capture/journal.h"
#include "capture/memory/block_index.h"
#include "capture/memory/free_chunks.h"
#include "capture/memory/survey.h"
#include "capture/process/tracing.h"
#include "symbols/variables.h"

namespace sonde::capture {

// Names roots, and gives each its row. It lasts for the whole recording.
class RootTable {
public:
    explicit RootTable(Journal& journal) : journal_(journal) {}

    profile::RootId id_of(profile::Root root);
    profile::RootId global_at(const LoadedModule& module, uint64_t address);

private:
    Journal& journal_;
    std::map<std::tuple<profile::Root::Kind, std::string, std::string>, profile::RootId> ids_;
    absl::flat_hash_map<const Module*, std::unique_ptr<symbols::Variables>> variables_;
    absl::flat_hash_map<const Module*, size_t> unnamed_counts_;
};

class Roots {
public:
    // `has_older_blocks` if the heap has blocks from before a fork or an attach. Their bounds are
    // unknown, so all the allocator's memory between the known blocks is then a root, but for
    // `free_chunks`.
    Roots(RemoteMemory& memory, const Survey& survey, const BlockIndex& blocks,
          std::span<const ThreadState> threads, bool has_older_blocks, RootTable& table,
          const FreeChunks* free_chunks = nullptr);

    // Visits each root word that points into a block, until `visit` returns false. The most telling
    // roots come first. `name` gives the word's root, and is slow.
    using Name = std::function<profile::RootId()>;
    using Visit = std::function<bool(uint32_t block, uint64_t address, const Name& name)>;
    void for_each(const Visit& visit);

private:
    bool is_root(const Area& area) const;
    uint64_t first_live_byte(const Area& area) const;
    void read_area(const Area& area, const Visit& visit);
    void read_range(const Area& area, uint64_t start, uint64_t end, const Visit& visit);
    bool is_allocators_link(const Area& area, uint32_t block, uint64_t address) const;
    profile::RootId name(const Area& area, uint64_t address);
    profile::RootId name_thread(profile::Root::Kind kind, const ThreadState& thread);

    RemoteMemory& memory_;
    const Survey& survey_;
    const BlockIndex& blocks_;
    std::span<const ThreadState> threads_;
    bool has_older_blocks_;
    RootTable& table_;
    const FreeChunks* free_chunks_;
    uint64_t tls_size_ = 0;
    uint64_t skip_until_ = 0;
    bool is_done_ = false;
    absl::flat_hash_map<pid_t, std::string> thread_names_;
};

}  // namespace sonde::capture
