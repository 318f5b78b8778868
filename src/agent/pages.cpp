#include "agent/pages.h"

#include "agent/allocation.h"
#include "agent/dynamic_symbols.h"
#include "agent/patch.h"
#include "agent/redirection.h"

namespace sonde::agent {
namespace {

uint64_t* current_break = nullptr;  // glibc's own record of it.

constexpr uint64_t whole_pages(uint64_t size) { return page_start(size + wire::page_size - 1); }

// Unlike its other calls, the allocator's mappings are wanted.
template <class Send>
[[gnu::always_inline]] inline void report(const CallFrame* call, Send send) {
    if (!session.settings.tracks_pages) return;
    if (local.call != nullptr && is_in_allocator(call->return_address)) {
        if (local.thread != nullptr && local.image == image.identity) send(*local.thread);
    } else if (Thread* thread = enter(call)) {
        send(*thread);
        leave();
    }
}

// As with blocks, a mapping is reported after it is made and before it is removed.
[[gnu::always_inline]] inline void report_map(const CallFrame* call, uint64_t start,
                                              uint64_t size) {
    report(call, [&](Thread& thread) {
        record_allocation(thread, wire::Kind::map, start, whole_pages(size), call);
    });
}

[[gnu::always_inline]] inline void report_unmap(const CallFrame* call, uint64_t start,
                                                uint64_t size) {
    if (start != page_start(start) || size == 0 || ((start | size) >> 47) != 0) return;
    report(call, [&](Thread& thread) {
        if (!thread.ring.begin(2)) return;
        thread.ring.put(wire::first_word(wire::Kind::unmap, 0, start));
        thread.ring.put(whole_pages(size));
        thread.ring.publish();
    });
}

long with_errno(long result) {
    if (result >= 0) return result;
    errno = static_cast<int>(-result);
    return -1;
}

// tcmalloc has functions of its own by these names, which call the kernel themselves.
struct {
    long (*mmap)(uint64_t, uint64_t, int, int, int, long);
    long (*munmap)(uint64_t, uint64_t);
    long (*mremap)(uint64_t, uint64_t, uint64_t, int, uint64_t);
} others;

enum class Instead : bool { of_glibc, of_other };

template <Instead instead>
long own_mmap(uint64_t hint, uint64_t size, int protection, int flags, int file, long offset) {
    const auto* call = static_cast<const CallFrame*>(__builtin_frame_address(0));
    const long start =
        instead == Instead::of_other
            ? others.mmap(hint, size, protection, flags, file, offset)
            : with_errno(wire::system_call(SYS_mmap, hint, size, protection, flags, file, offset));
    if (start >= 0) report_map(call, start, size);
    return start;
}

template <Instead instead>
long own_munmap(uint64_t start, uint64_t size) {
    report_unmap(static_cast<const CallFrame*>(__builtin_frame_address(0)), start, size);
    return instead == Instead::of_other ? others.munmap(start, size)
                                        : with_errno(wire::system_call(SYS_munmap, start, size));
}

// It may fail, so the old range is reported late. If another thread has mapped that meanwhile, the
// recorder finds it again in the kernel's list.
template <Instead instead>
long own_mremap(uint64_t old_start, uint64_t old_size, uint64_t size, int flags, uint64_t place) {
    const auto* call = static_cast<const CallFrame*>(__builtin_frame_address(0));
    constexpr int keep_old = 4;  // MREMAP_DONTUNMAP.
    if ((flags & (MREMAP_FIXED | keep_old)) == 0) place = 0;
    const long start =
        instead == Instead::of_other
            ? others.mremap(old_start, old_size, size, flags, place)
            : with_errno(wire::system_call(SYS_mremap, old_start, old_size, size, flags, place));
    if (start < 0) return start;
    if ((flags & keep_old) == 0) report_unmap(call, old_start, old_size);
    report_map(call, start, size);
    return start;
}

long own_brk(uint64_t wanted) {
    const auto* call = static_cast<const CallFrame*>(__builtin_frame_address(0));
    const uint64_t before = whole_pages(wire::system_call(SYS_brk, 0));
    *current_break = wire::system_call(SYS_brk, wanted);
    const uint64_t after = whole_pages(*current_break);
    if (after > before) report_map(call, before, after - before);
    if (after < before) report_unmap(call, after, before - after);
    return with_errno(*current_break < wanted ? -ENOMEM : 0);
}

// movabs $target, %rax; jmp *%rax. No argument is passed in rax.
struct [[gnu::packed]] FarJump {
    uint16_t move_to_rax = 0xb848;
    uint64_t target;
    uint16_t jump_to_rax = 0xe0ff;
};
static_assert(sizeof(FarJump) == wire::page_hook_bytes);

template <class Function>
bool hook(std::string_view name, Function* replacement) {
    const Definition definition = find_in_glibc(name);
    if (!definition || definition.symbol->st_size < sizeof(FarJump)) return false;
    auto* entry = static_cast<FarJump*>(definition.address());
    return edit(entry, [&] { *entry = {.target = reinterpret_cast<uint64_t>(replacement)}; });
}

template <class Function>
void wrap_other(std::string_view name, Function*& original, Function* wrapper) {
    const Definition first = find_first(name);
    if (!first || first.module == find_in_glibc(name).module) return;
    if (original == nullptr) bind(original, first);
    const Rebinding rebinding{name, first.address(), reinterpret_cast<void*>(wrapper)};
    redirect_lookups(first, rebinding.to);
    rebind_references({&rebinding, 1});
}

}  // namespace

void hook_pages() {
    if (session.has_page_hooks) return;
    current_break = static_cast<uint64_t*>(find_first("__curbrk").address());
    session.has_page_hooks = current_break != nullptr &&
                             hook("munmap", own_munmap<Instead::of_glibc>) &&
                             hook("mremap", own_mremap<Instead::of_glibc>) &&
                             hook("brk", own_brk) && hook("mmap", own_mmap<Instead::of_glibc>);
    if (!session.has_page_hooks) return;
    wrap_other("mmap", others.mmap, own_mmap<Instead::of_other>);
    wrap_other("mmap64", others.mmap, own_mmap<Instead::of_other>);
    wrap_other("munmap", others.munmap, own_munmap<Instead::of_other>);
    wrap_other("mremap", others.mremap, own_mremap<Instead::of_other>);
}

}  // namespace sonde::agent
