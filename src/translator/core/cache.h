// The code cache: translated blocks, and the links between them. All threads share it.
//
// Code is only ever added. A block is dropped by undoing the links to it, so a thread that is in it
// comes to no harm. Space is reused only by a flush, for which every thread leaves the cache.
// Callers hold the translator's lock, except where a signal handler is named.
#pragma once

#include <span>

#include "translator/core/regions.h"
#include "translator/x86/instruction.h"

namespace sonde::translator {

// A tool can have up to four translations of the same code.
using Variant = uint8_t;

// One instruction of a block. Offsets are from the block's code.
struct Place {
    uint16_t start;
    uint16_t body;  // After the tool's part. The program's state is whole here.
    uint16_t note;  // The tool's.
    uint8_t size : 7;
    bool is_repeated : 1;
    Reg scratch;  // In its slot whenever the body can fault.
};

struct Block {
    uint64_t address;
    uint32_t code;  // Offset in the cache. Its first instruction takes rsp back.
    uint32_t first_place;
    uint32_t first_link;  // Of those that lead here.
    uint32_t next_in_page;
    uint32_t note;  // The tool's.
    uint16_t size;
    uint16_t body_end;
    Flags live_flags;
    uint8_t instruction_count;
    Variant variant;
    bool is_dropped;
    RegisterSet borrowed;  // In their slots throughout.
};

enum class LinkKind : uint8_t {
    direct,
    from_frames,  // Like `direct`, but rsp is in the frames.
    system_call,
    request,
    unknown_target,  // Of an indirect transfer.
    leap,            // A jump that may leave functions or change stacks.
    stale_block,
    unsupported,
};

// A way out of the cache. Those of the first two kinds can be made to lead to a block instead.
struct Link {
    uint64_t target;
    uint32_t jump;
    uint32_t stub;
    uint32_t detail;  // The next link to the same block, or the index of a site or a block.
    LinkKind kind;
    Variant variant;
};

// A jump or call, apart from its target.
struct Transfer {
    uint64_t site;            // Its last byte.
    uint64_t return_address;  // 0 for a jump.
    Function from;
    bool is_indirect;
    bool is_lazy_binding;  // From a linkage table to the loader.
};

// An indirect transfer. It leads to a chain of pieces that each test for one target, or once it has
// had many, to a hash table of chains.
struct Site {
    Transfer transfer;
    Variant variant;
    uint8_t table_bits;
    uint32_t target_count;
    Jump jump;
    Code miss;
    Code* table;
};

struct CodeCache {
    Assembler hot;
    Assembler cold;
    uint32_t flush_count;
    uint32_t epoch;  // A change tells threads that their continuations may be wrong.
};

extern CodeCache cache;

void start_cache(size_t bytes);
// What has been written so far outlives flushes.
void keep_routines();

bool has_room(size_t bytes);
// They stay out while the lock is held.
void empty_cache_of_threads();
void flush_cache();

Block* find_block(uint64_t address, Variant variant);
Block& add_block(const Block& block);
Place& add_place();
Block& block_at(uint32_t index);
uint32_t index_of(const Block& block);
Code code_of(const Block& block);
std::span<const Place> places_of(const Block& block);

// A constant within reach of all code.
Mem add_literal(uint64_t value);

// Writes a stub that leaves the cache, and returns it.
Code add_exit(LinkKind kind, uint64_t target, uint32_t detail = 0);
// Makes the jump lead to the block for `target`, now or when it is first taken.
void add_link(Jump jump, LinkKind kind, uint64_t target, Variant variant);
void connect(uint32_t link, Block& block);
const Link& link_at(uint32_t index);

uint32_t add_site(const Site& site);
Site& site_at(uint32_t index);

void drop_block(Block& block);
void forget_code(uint64_t start, uint64_t end);
void forget_indirect_targets();
// Every thread then soon passes through the dispatcher.
void undo_all_links();

std::span<const uint8_t> cache_memory();

// For a signal handler.
bool is_in_cache(uint64_t pc);
const Block* block_with_code(uint64_t pc);

}  // namespace sonde::translator
