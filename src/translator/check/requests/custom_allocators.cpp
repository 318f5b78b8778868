#include "translator/check/requests/custom_allocators.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "translator/check/errors.h"
#include "translator/check/requests/custom_blocks.h"
#include "translator/check/requests/custom_index.h"
#include "translator/check/requests/custom_store.h"
#include "translator/check/shadow/shadow.h"
#include "translator/check/stacks.h"

namespace sonde::translator {
namespace {

using wire::Fault;
using wire::StackNumber;
using Misuse = std::optional<Finding>;

AddressIndex<CustomPool> pools;
CustomPool loose_blocks;
CustomPool announced_blocks;

// Runs `act` with the request's stack and the lock, and then reports what it returns.
template <class Act>
void serve(Thread& thread, Act act) {
    const StackNumber stack = current_stack(thread);
    custom_blocks_lock.acquire();
    const Misuse misuse = act(stack);
    custom_blocks_lock.release();
    if (misuse && !profiles_heap()) report(thread, *misuse);
}

CustomPool* pool_at(uint64_t anchor) {
    CustomPool* found = nullptr;
    pools.for_each_at(anchor, [&](CustomPool& pool) { found = &pool; });
    return found;
}

template <class Act>
void serve_for_pool(Thread& thread, uint64_t anchor, Act act) {
    serve(thread, [&](StackNumber stack) -> Misuse {
        CustomPool* pool = pool_at(anchor);
        if (pool == nullptr) return Finding{Fault::invalid_pool, anchor};
        return act(*pool, stack);
    });
}

void close_off(uint64_t start, uint64_t size) {
    if (!profiles_heap() && size != 0) forbid(start, size);
}

void open_up(uint64_t start, uint64_t size, bool is_zeroed, StackNumber stack) {
    if (profiles_heap() || size == 0) return;
    if (is_zeroed) return allow_defined(start, size);
    allow_undefined(start, size, {wire::Origin::Kind::heap, stack});
}

// An allocator can start again without freeing. Only a larger block can still hold the new one.
void add_block(Thread& thread, CustomPool& pool, uint64_t start, uint64_t size, uint64_t redzone,
               bool is_zeroed, StackNumber stack) {
    CustomBlock* former = custom_block_at(pool, start);
    if (former != nullptr && former->size <= size) retire_custom_block(thread, *former, stack);
    store_custom_block(thread, pool, start, size, redzone, stack);
    close_off(start - redzone, redzone);
    close_off(start + size, redzone);
    open_up(start, size, is_zeroed, stack);
}

void free_block(Thread& thread, CustomBlock& block, uint64_t redzone, StackNumber stack) {
    close_off(block.start - redzone, block.size + 2 * redzone);
    retire_custom_block(thread, block, stack);
}

// Tries each address that a block could have, or else each block, whichever are fewer.
void free_loose_blocks_in(Thread& thread, uint64_t start, uint64_t size, StackNumber stack) {
    const auto free_if_inside = [&](CustomBlock* block) {
        const bool is_inside = block != nullptr && block->start - start <= size &&
                               block->size <= size - (block->start - start);
        if (is_inside) free_block(thread, *block, 0, stack);
        return is_inside;
    };
    if (loose_blocks.block_count == 0) return;
    const uint64_t alignment = loose_blocks.start_bits & -loose_blocks.start_bits;
    if (size / alignment < loose_blocks.block_count) {
        for (uint64_t at = round_up(start, alignment); at - start < size;) {
            if (!free_if_inside(custom_block_at(loose_blocks, at))) at += alignment;
        }
        return;
    }
    for (CustomBlock* block = loose_blocks.newest; block != nullptr;) {
        free_if_inside(std::exchange(block, block->older));
    }
}

void free_pool_block(Thread& thread, CustomBlock& block, StackNumber stack) {
    const PoolSettings& settings = block.pool->settings;
    if (settings.frees_inner_blocks) free_loose_blocks_in(thread, block.start, block.size, stack);
    free_block(thread, block, settings.redzone, stack);
}

void trim_block(Thread& thread, CustomBlock& block, wire::AddressRange kept, StackNumber stack) {
    const uint64_t old_end = block.start + block.size;
    const uint64_t start = std::max(block.start, kept.start);
    const uint64_t end = std::min(old_end, kept.end);
    if (start == block.start && end == old_end && start < kept.end) return;
    if (start >= end) return free_pool_block(thread, block, stack);
    close_off(block.start, start - block.start);
    close_off(end, old_end - end);
    change_custom_block(thread, block, start, end - start, block.stack);
}

}  // namespace

void add_custom_block(Thread& thread, uint64_t start, uint64_t size, uint64_t redzone,
                      bool is_zeroed) {
    if (start == 0) return;
    serve(thread, [&](StackNumber stack) -> Misuse {
        add_block(thread, loose_blocks, start, size, redzone, is_zeroed, stack);
        return {};
    });
}

void resize_custom_block(Thread& thread, uint64_t start, uint64_t old_size, uint64_t size,
                         uint64_t redzone) {
    if (start == 0) return;
    serve(thread, [&](StackNumber stack) -> Misuse {
        CustomBlock* block = custom_block_at(loose_blocks, start);
        if (block == nullptr || block->size != old_size || size == 0) {
            return Finding{Fault::invalid_free, start};
        }
        if (size == old_size) return {};
        change_custom_block(thread, *block, start, size, stack);
        if (size > old_size) open_up(start + old_size, size - old_size, false, stack);
        close_off(start + size, std::max(size, old_size) - size + redzone);
        return {};
    });
}

void free_custom_block(Thread& thread, uint64_t start, uint64_t redzone) {
    if (start == 0) return;
    serve(thread, [&](StackNumber stack) -> Misuse {
        CustomBlock* block = custom_block_at(loose_blocks, start);
        if (block == nullptr) return Finding{Fault::invalid_free, start};
        free_block(thread, *block, redzone, stack);
        return {};
    });
}

void add_announced_block(Thread& thread, uint64_t start, uint64_t size) {
    if (start == 0) return;
    serve(thread, [&](StackNumber stack) -> Misuse {
        CustomBlock* former = custom_block_at(announced_blocks, start);
        if (former != nullptr) retire_custom_block(thread, *former, stack);
        store_custom_block(thread, announced_blocks, start, size, 0, stack);
        return {};
    });
}

void free_announced_block(Thread& thread, uint64_t start) {
    serve(thread, [&](StackNumber stack) -> Misuse {
        CustomBlock* block = custom_block_at(announced_blocks, start);
        if (block != nullptr) retire_custom_block(thread, *block, stack);
        return {};
    });
}

void create_pool(Thread& thread, uint64_t anchor, PoolSettings settings) {
    serve(thread, [&](StackNumber /*stack*/) -> Misuse {
        if (pool_at(anchor) != nullptr) return Finding{Fault::invalid_pool, anchor};
        pools.add({.start = anchor, .settings = settings});
        return {};
    });
}

void destroy_pool(Thread& thread, uint64_t anchor) {
    serve_for_pool(thread, anchor, [&](CustomPool& pool, StackNumber stack) -> Misuse {
        while (pool.newest != nullptr) free_pool_block(thread, *pool.newest, stack);
        pools.remove(pool);
        return {};
    });
}

void move_pool(Thread& thread, uint64_t anchor, uint64_t new_anchor) {
    serve_for_pool(thread, anchor, [&](CustomPool& pool, StackNumber /*stack*/) -> Misuse {
        if (new_anchor == anchor) return {};
        if (pool_at(new_anchor) != nullptr) return Finding{Fault::invalid_pool, new_anchor};
        pools.move(pool, new_anchor);
        return {};
    });
}

bool has_pool(uint64_t anchor) {
    const Locked locked(custom_blocks_lock);
    return pool_at(anchor) != nullptr;
}

void add_to_pool(Thread& thread, uint64_t anchor, uint64_t start, uint64_t size) {
    serve_for_pool(thread, anchor, [&](CustomPool& pool, StackNumber stack) -> Misuse {
        if (start == 0) return {};
        add_block(thread, pool, start, size, pool.settings.redzone, pool.settings.is_zeroed, stack);
        return {};
    });
}

void free_from_pool(Thread& thread, uint64_t anchor, uint64_t start) {
    serve_for_pool(thread, anchor, [&](CustomPool& pool, StackNumber stack) -> Misuse {
        if (start == 0) return {};
        CustomBlock* block = custom_block_at(pool, start);
        if (block == nullptr) return Finding{Fault::invalid_free, start};
        free_pool_block(thread, *block, stack);
        return {};
    });
}

void change_in_pool(Thread& thread, uint64_t anchor, uint64_t old_start, uint64_t start,
                    uint64_t size) {
    serve_for_pool(thread, anchor, [&](CustomPool& pool, StackNumber /*stack*/) -> Misuse {
        CustomBlock* block = custom_block_at(pool, old_start);
        if (block == nullptr) return Finding{Fault::invalid_free, old_start};
        change_custom_block(thread, *block, start, size, block->stack);
        return {};
    });
}

void trim_pool(Thread& thread, uint64_t anchor, uint64_t start, uint64_t size) {
    const wire::AddressRange kept{start, start + std::min(size, ~start)};
    serve_for_pool(thread, anchor, [&](CustomPool& pool, StackNumber stack) -> Misuse {
        for (CustomBlock* block = pool.newest; block != nullptr;) {
            trim_block(thread, *std::exchange(block, block->older), kept, stack);
        }
        return {};
    });
}

}  // namespace sonde::translator
