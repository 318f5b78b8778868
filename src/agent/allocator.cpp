#include "agent/allocator.h"

#include <utility>

#include "agent/allocation.h"
#include "agent/allocator_functions.h"
#include "agent/dynamic_symbols.h"
#include "agent/modules.h"
#include "agent/sampling.h"
#include "agent/start.h"

namespace sonde::agent {
namespace {

using Word = uint64_t;
using Function = Word(Word, Word, Word, Word, Word);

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
            if (is_surely_unsampled(words...)) return original(words...);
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

    // Only for functions that call no other wrapper, which would get a second chance to choose.
    [[gnu::always_inline]] static bool is_surely_unsampled(Words... words) {
        if constexpr (function.name == "realloc") {
            return !may_be_recorded(first(words...)) && skip_allocation(requested(words...));
        }
        constexpr bool is_plain = function.name == "malloc" || function.name == "calloc";
        return is_plain && skip_allocation(requested(words...));
    }

    [[gnu::always_inline]] static bool record(Thread& thread, wire::Kind kind, Word block,
                                              Word size, const CallFrame* call) {
        local.last_block = ~block;
        if (!choose(thread, block, size)) return false;
        record_allocation(thread, kind, block, size, call);
        return true;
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
        record(thread, wire::Kind::allocate, reinterpret_cast<Word>(block), size, call);
        return result;
    }

    // The original runs outside the guard, which an exception would leave set.
    [[gnu::always_inline]] static Word allocate_new(const CallFrame* call, Words... words) {
        local.last_block = 0;
        const uint64_t bytes_to_sample = local.bytes_to_sample;
        const Word result = original(words...);
        const bool ended_in_malloc =
            local.last_block == ~result || local.bytes_to_sample != bytes_to_sample;
        if (Thread* thread = result == 0 || ended_in_malloc ? nullptr : enter(call)) {
            record(*thread, wire::Kind::allocate, result, requested(words...), call);
            leave();
        }
        return result;
    }

    [[gnu::always_inline]] static Word reallocate(Thread& thread, const CallFrame* call,
                                                  Words... words) {
        const Word old_block = first(words...);
        const bool is_held = old_block != 0 && may_be_recorded(old_block);
        if (is_held) {
            thread.ring.wait_while_reallocs_are_held();
            thread.ring.send(wire::Kind::hold, old_block);
        }
        const Word result = original(words...);
        const Word size = requested(words...);
        Word block = result;
        if constexpr (function.shape == Shape::resize) block = result >= size ? old_block : 0;
        const auto kind = is_held ? wire::Kind::reallocate : wire::Kind::allocate;
        const bool is_recorded = block != 0 && record(thread, kind, block, size, call);
        if (is_held && !is_recorded) {
            const bool has_failed = block == 0 && size != 0;
            thread.ring.send(has_failed ? wire::Kind::keep_held : wire::Kind::free_held, 0);
        }
        return result;
    }

    [[gnu::always_inline]] static Word release(const CallFrame* call, Words... words) {
        const Word block = first(words...);
        if (block == 0) {
            if (originals[index] == nullptr) ensure_started();
            return original(words...);
        }
        const bool is_by_loader = loader_range.contains(call->return_address);
        if (!may_be_recorded(block) && !is_by_loader) return original(words...);
        Thread* thread = enter(call);
        if (is_by_loader) [[unlikely]] {
            note_free_by_loader(as_block(block), thread != nullptr ? &thread->ring : nullptr);
        }
        if (thread == nullptr) return original(words...);
        thread->ring.send(wire::Kind::free, block);
        if constexpr (function.reach == Reach::replaced) {
            original(words...);  // It may call another of the allocator's functions.
            leave();
            return 0;
        }
        leave();
        return original(words...);
    }
};

template <size_t index, class... Arguments>
[[gnu::always_inline]] inline Word track(Arguments... arguments) {
    return Call<index, decltype(Word(arguments))...>::run(Word(arguments)...);
}

// Passes on as many registers as any of the functions uses.
template <size_t index>
Word wrapper(Word a, Word b, Word c, Word d, Word e) {
    return track<index>(a, b, c, d, e);
}

template <size_t... indices>
constexpr std::array<Function*, sizeof...(indices)> wrappers_for(
    std::index_sequence<indices...> /*all*/) {
    return {wrapper<indices>...};
}

constexpr auto wrappers = wrappers_for(std::make_index_sequence<allocator_functions.size()>());

}  // namespace

void* allocator_wrapper(size_t index) { return reinterpret_cast<void*>(wrappers[index]); }

void forward_allocator_function(size_t index, Definition original) {
    bind(originals[index], original);
}

void find_allocator() {
    for (size_t i = 0; i < originals.size() && allocator_functions[i].reach == Reach::exported;
         ++i) {
        bind(originals[i], find_next(allocator_functions[i].name));
    }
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
