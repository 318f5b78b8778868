#include "translator/core/cache.h"

#include <algorithm>

#include "translator/core/routines.h"
#include "translator/core/thread.h"
#include "translator/core/tool.h"
#include "translator/support/limits.h"

namespace sonde::translator {

CodeCache cache;

namespace {

constexpr size_t small_pages_bytes = 2 << 20;
constexpr size_t literal_pool_bytes = 1024;
constexpr size_t most_items_of_a_block = 256;

// The first half is for code that usually runs, and the second for the rest.
Code start;
size_t half_bytes;
Code first_block_code;
Code first_stub;
uint64_t* next_literal;
size_t literals_left;
size_t stack_load_bytes;  // At the start of every block.

// Index 0 of each stands for none.
Table<Block> blocks;
Table<Link> links;
Table<Place> places;
Table<Site> sites;
Map<uint32_t> blocks_by_address;
Map<uint32_t> blocks_by_page;

uint64_t key_of(uint64_t address, Variant variant) { return (address << 2 | variant) + 1; }
uint64_t key_of_page(uint64_t address) { return address / page_bytes + 1; }

void make_empty() {
    cache.hot = Assembler(first_block_code);
    cache.cold = Assembler(first_stub);
    literals_left = 0;
    blocks.truncate(1);
    links.truncate(1);
    places.truncate(0);
    sites.truncate(0);
    blocks_by_address.clear();
    blocks_by_page.clear();
}

void undo_links_to(Block& block) {
    for (uint32_t index = block.first_link; index != 0; index = links[index].detail) {
        Jump(start + links[index].jump).aim(start + links[index].stub);
    }
    block.first_link = 0;
}

bool overlaps(const Block& block, uint64_t from, uint64_t to) {
    return block.address < to && block.address + block.size > from;
}

void forget_in_page(uint64_t page, uint64_t from, uint64_t to) {
    if (blocks_by_page.get(key_of_page(page)) == 0) return;
    for (uint32_t* next = &blocks_by_page.at(key_of_page(page)); *next != 0;) {
        Block& block = blocks[*next];
        if (overlaps(block, from, to)) drop_block(block);
        if (block.is_dropped) {
            *next = block.next_in_page;
        } else {
            next = &block.next_in_page;
        }
    }
}

}  // namespace

void start_cache(size_t bytes) {
    make_room_within_limits(static_cast<int64_t>(bytes));
    // Without a hint, the kernel puts it next to the libraries.
    const long memory = wire::system_call(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (is_error(memory)) {
        fail("cannot map ", bytes, " bytes of writable code (error ", -memory,
             "). Raise `ulimit -v`, give a smaller --code-cache, or allow executable memory.");
    }
    wire::system_call(SYS_madvise, memory, bytes, MADV_DONTDUMP);
    start = reinterpret_cast<Code>(memory);
    half_bytes = round_down(bytes / 2, page_bytes);
    if (half_bytes > small_pages_bytes) {
        for (const Code half : {start, start + half_bytes}) {
            wire::system_call(SYS_madvise, half + small_pages_bytes, half_bytes - small_pages_bytes,
                              MADV_HUGEPAGE);
        }
    }
    blocks.reserve_items(half_bytes / 64);
    links.reserve_items(half_bytes / 16);
    places.reserve_items(half_bytes / 8);
    sites.reserve_items(half_bytes / 128);
    first_block_code = start;
    first_stub = start + half_bytes;
    make_empty();
}

void keep_routines() {
    cache.hot.align(64);
    first_block_code = cache.hot.here();
    first_stub = cache.cold.here();
}

bool has_room(size_t bytes) {
    return cache.hot.here() + bytes <= start + half_bytes &&
           cache.cold.here() + bytes <= start + 2 * half_bytes &&
           std::min({blocks.room(), links.room(), places.room(), sites.room()}) >
               most_items_of_a_block;
}

void empty_cache_of_threads() {
    undo_all_links();
    for (const Thread* thread = first_thread(); thread != nullptr; thread = thread->next) {
        while (thread->is_in_cache) wire::system_call(SYS_sched_yield);
    }
}

void flush_cache() {
    empty_cache_of_threads();
    tool().forget_blocks();
    ++cache.flush_count;
    make_empty();
}

Block* find_block(uint64_t address, Variant variant) {
    const uint32_t index = blocks_by_address.get(key_of(address, variant));
    return index == 0 || blocks[index].address != address ? nullptr : &blocks[index];
}

Block& add_block(const Block& block) {
    uint32_t& first_in_page = blocks_by_page.at(key_of_page(block.address));
    Block copy = block;
    copy.code = cache.hot.here() - start;
    copy.first_place = places.size();
    copy.next_in_page = first_in_page;
    first_in_page = blocks_by_address.at(key_of(block.address, block.variant)) = blocks.size();
    has_stack_in_r10 ? cache.hot.mov(Reg::rsp, Reg::r10)
                     : cache.hot.mov(Reg::rsp, slot::of(Reg::rsp));
    stack_load_bytes = cache.hot.here() - code_of(copy);
    return blocks.add(copy);
}

Place& add_place() { return places.add({.scratch = Reg::none}); }
Block& block_at(uint32_t index) { return blocks[index]; }
uint32_t index_of(const Block& block) { return &block - blocks.begin(); }
Code code_of(const Block& block) { return start + block.code; }

std::span<const Place> places_of(const Block& block) {
    return {&places[block.first_place], block.instruction_count};
}

Mem add_literal(uint64_t value) {
    if (literals_left == 0) {
        cache.cold.align(64);
        next_literal = reinterpret_cast<uint64_t*>(cache.cold.here());
        cache.cold.skip(literal_pool_bytes);
        literals_left = literal_pool_bytes / sizeof value;
    }
    --literals_left;
    *next_literal = value;
    return at(next_literal++);
}

Code add_exit(LinkKind kind, uint64_t target, uint32_t detail) {
    const Code stub = cache.cold.here();
    cache.cold.mov(slot::exit, static_cast<int32_t>(links.size()), Width::half);
    cache.cold.jmp(kind == LinkKind::from_frames      ? routines.exit_from_frames
                   : kind == LinkKind::unknown_target ? routines.exit_from_site
                                                      : routines.exit);
    links.add({target, 0, static_cast<uint32_t>(stub - start), detail, kind});
    return stub;
}

void add_link(Jump jump, LinkKind kind, uint64_t target, Variant variant) {
    jump.aim(add_exit(kind, target));
    const uint32_t index = links.size() - 1;
    links[index].jump = jump.place() - start;
    links[index].variant = variant;
    if (Block* block = find_block(target, variant)) connect(index, *block);
}

void connect(uint32_t index, Block& block) {
    Link& link = links[index];
    const Jump jump(start + link.jump);
    if (jump.target() != start + link.stub) return;  // Another thread was first.
    link.detail = block.first_link;
    block.first_link = index;
    jump.aim(code_of(block) + (link.kind == LinkKind::direct ? stack_load_bytes : 0));
}

const Link& link_at(uint32_t index) { return links[index]; }

uint32_t add_site(const Site& site) { return &sites.add(site) - sites.begin(); }
Site& site_at(uint32_t index) { return sites[index]; }

void drop_block(Block& block) {
    if (block.is_dropped) return;
    block.is_dropped = true;
    blocks_by_address.at(key_of(block.address, block.variant)) = 0;
    undo_links_to(block);
}

void forget_code(uint64_t from, uint64_t to) {
    if ((to - from) / page_bytes > blocks.size()) {
        for (Block& block : blocks) {
            if (overlaps(block, from, to)) drop_block(block);
        }
        return;
    }
    // A block is listed in its first page, and is shorter than one.
    for (uint64_t page = std::max(from, page_bytes) - page_bytes; page < to; page += page_bytes) {
        forget_in_page(page, from, to);
    }
}

void forget_indirect_targets() {
    for (Site& site : sites) {
        if (site.target_count == 0 && site.table == nullptr) continue;
        site.jump.aim(site.miss);
        site.target_count = site.table_bits = 0;
        site.table = nullptr;
    }
}

void undo_all_links() {
    ++cache.epoch;
    for (Block& block : blocks) undo_links_to(block);
}

std::span<const uint8_t> cache_memory() { return {start, 2 * half_bytes}; }

bool is_in_cache(uint64_t pc) { return pc - address_of(start) < 2 * half_bytes; }

const Block* block_with_code(uint64_t pc) {
    const uint64_t offset = pc - address_of(start);
    const Block* after = std::partition_point(blocks.begin() + 1, blocks.end(),
                                              [&](auto& block) { return block.code <= offset; });
    return offset - after[-1].code < after[-1].body_end ? after - 1 : nullptr;
}

}  // namespace sonde::translator
