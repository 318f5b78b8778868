#include "agent/allocator.h"

#include <algorithm>
#include <utility>

#include "agent/allocation.h"
#include "agent/allocator_functions.h"
#include "agent/dynamic_symbols.h"
#include "agent/modules.h"
#include "agent/start.h"

namespace sonde::agent {
namespace {

using Word = uint64_t;
using Function = Word(Word, Word, Word, Word);

constinit std::array<Function*, allocator_functions.size()> originals{};

void* as_block(Word word) { return reinterpret_cast<void*>(word); }

// Everything here is inlined into the function that the program calls, whose frame `call` is.
// Where nothing is tracked the original is a tail call, which leaves no trace of the wrapper.
template <size_t index, class... Words>
class Call {
    static constexpr AllocatorFunction function = allocator_functions[index];

public:
    [[gnu::always_inline]] static Word run(Words... words) {
        const auto* call = static_cast<const CallFrame*>(__builtin_frame_address(0));
        if constexpr (function.shape == Shape::release) {
            return release(call, words...);
        } else if constexpr (function.shape == Shape::allocate_new) {
            return allocate_new(call, words...);
        } else {
            Thread* thread = enter(call);
            if (thread == nullptr) return original(words...);
            constexpr bool replaces =
                function.shape == Shape::reallocate || function.shape == Shape::resize;
            const Word result =
                replaces ? reallocate(*thread, call, words...) : allocate(*thread, call, words...);
            leave();
            return result;
        }
    }

private:
    [[gnu::always_inline]] static Word original(Words... words) {
        return reinterpret_cast<Word (*)(Words...)>(reinterpret_cast<void*>(originals[index]))(
            words...);
    }

    [[gnu::always_inline]] static Word first(Words... words) { return std::array{words...}[0]; }

    [[gnu::always_inline]] static Word requested(Words... words) {
        const std::array arguments = {words...};
        Word size = arguments[function.size];
        if constexpr (function.count >= 0) {
            if (__builtin_mul_overflow(size, arguments[function.count], &size)) return UINT64_MAX;
        }
        return size;
    }

    [[gnu::always_inline]] static Word allocate(Thread& thread, const CallFrame* call,
                                                Words... words) {
        const Word result = original(words...);
        const void* block = as_block(result);
        if constexpr (function.shape == Shape::allocate_into) {
            const bool failed = static_cast<int>(result) != 0;
            block = failed ? nullptr : *static_cast<void**>(as_block(first(words...)));
        }
        if (block == nullptr) return result;
        const size_t size = function.shape == Shape::duplicate
                                ? __builtin_strlen(static_cast<const char*>(block)) + 1
                                : requested(words...);
        record_allocation(thread, wire::Kind::allocate, block, size, call);
        return result;
    }

    // The original runs outside the guard, which an exception would leave set.
    [[gnu::always_inline]] static Word allocate_new(const CallFrame* call, Words... words) {
        local.last_block = nullptr;
        const Word result = original(words...);
        const bool ended_in_malloc = local.last_block == as_block(result);
        if (Thread* thread = result == 0 || ended_in_malloc ? nullptr : enter(call)) {
            record_allocation(*thread, wire::Kind::allocate, as_block(result), requested(words...),
                              call);
            leave();
        }
        return result;
    }

    [[gnu::always_inline]] static Word reallocate(Thread& thread, const CallFrame* call,
                                                  Words... words) {
        const Word old_block = first(words...);
        if (old_block != 0) thread.ring.send(wire::Kind::hold, old_block);
        const Word result = original(words...);
        const Word size = requested(words...);
        Word block = result;
        if constexpr (function.shape == Shape::resize) block = result >= size ? old_block : 0;
        if (block != 0) {
            const auto kind = old_block != 0 ? wire::Kind::reallocate : wire::Kind::allocate;
            record_allocation(thread, kind, as_block(block), size, call);
        } else if (old_block != 0) {
            thread.ring.send(size == 0 ? wire::Kind::free_held : wire::Kind::keep_held, 0);
        }
        return result;
    }

    [[gnu::always_inline]] static Word release(const CallFrame* call, Words... words) {
        const Word block = first(words...);
        if (block == 0) {
            if (originals[index] == nullptr) ensure_started();
            return original(words...);
        }
        Thread* thread = enter(call);
        if (loader_range.contains(call->return_address)) [[unlikely]] {
            note_free_by_loader(as_block(block), thread != nullptr ? &thread->ring : nullptr);
        }
        if (thread != nullptr) {
            thread->ring.send(wire::Kind::free, block);
            leave();
        }
        return original(words...);
    }
};

template <size_t index, class... Arguments>
[[gnu::always_inline]] inline Word track(Arguments... arguments) {
    return Call<index, decltype(Word(arguments))...>::run(Word(arguments)...);
}

// Passes on as many registers as any of the functions uses.
template <size_t index>
Word wrapper(Word a, Word b, Word c, Word d) {
    return track<index>(a, b, c, d);
}

template <size_t... indices>
constexpr std::array<Function*, sizeof...(indices)> wrappers_for(
    std::index_sequence<indices...> /*all*/) {
    return {wrapper<indices>...};
}

constexpr auto wrappers = wrappers_for(std::make_index_sequence<allocator_functions.size()>());

// The libraries other than glibc that define malloc. A program seldom has two.
using Allocators = std::array<const link_map*, 4>;

Allocators find_replacement_allocators(const link_map* glibc) {
    Allocators found{};
    size_t count = 0;
    for (const link_map* module = _r_debug.r_map->l_next; module != nullptr && count < found.size();
         module = module->l_next) {
        const bool is_ours = module == glibc || module == own_module();
        if (!is_ours && find_in(module, "malloc")) found[count++] = module;
    }
    return found;
}

}  // namespace

void find_allocator() {
    for (size_t i = 0; i < originals.size() && allocator_functions[i].reach == Reach::exported;
         ++i) {
        bind(originals[i], find_next(allocator_functions[i].name));
    }
}

void redirect_allocator() {
    const link_map* glibc = find_in_glibc("malloc").module;
    const Allocators replacements = find_replacement_allocators(glibc);
    std::array<Rebinding, allocator_functions.size()> rebindings;
    size_t count = 0;
    for (size_t i = 0; i < originals.size(); ++i) {
        const AllocatorFunction& function = allocator_functions[i];
        auto* replacement = reinterpret_cast<void*>(wrappers[i]);
        if (function.reach == Reach::exported) {
            // Any other library might look glibc's up in order to forward to it.
            const Definition next = find_next(function.name);
            if (next && next.module == glibc) redirect_lookups(next, replacement);
        } else if (replacements[0] != nullptr) {
            const Definition first = find_first(function.name);
            if (!first || std::ranges::find(replacements, first.module) == replacements.end())
                continue;
            bind(originals[i], first);
            rebindings[count++] = {function.name, first.address(), replacement};
            redirect_lookups(first, replacement);
        }
    }
    rebind_references({rebindings.data(), count});
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t size) { return as_block(track<allocator_function("malloc")>(size)); }

void* calloc(size_t count, size_t size) {
    return as_block(track<allocator_function("calloc")>(count, size));
}

void* realloc(void* block, size_t size) {
    return as_block(track<allocator_function("realloc")>(block, size));
}

void* reallocarray(void* block, size_t count, size_t size) {
    return as_block(track<allocator_function("reallocarray")>(block, count, size));
}

void free(void* block) { track<allocator_function("free")>(block); }

void* aligned_alloc(size_t alignment, size_t size) {
    return as_block(track<allocator_function("aligned_alloc")>(alignment, size));
}

void* memalign(size_t alignment, size_t size) {
    return as_block(track<allocator_function("memalign")>(alignment, size));
}

int posix_memalign(void** block, size_t alignment, size_t size) {
    return static_cast<int>(track<allocator_function("posix_memalign")>(block, alignment, size));
}

void* pvalloc(size_t size) { return as_block(track<allocator_function("pvalloc")>(size)); }

void* valloc(size_t size) { return as_block(track<allocator_function("valloc")>(size)); }
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace sonde::agent
