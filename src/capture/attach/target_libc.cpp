#include "capture/attach/target_libc.h"

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "capture/clock.h"
#include "capture/process/glibc_files.h"
#include "capture/process/process_memory.h"
#include "capture/process/stop_effect.h"
#include "symbols/elf_image.h"
#include "unwind/cursor.h"
#include "wire/session.h"

namespace sonde::capture {
namespace {

using namespace std::string_view_literals;

constexpr profile::Time longest_search = 10 * second;
constexpr uint64_t stack_for_calls = 64 << 10;

constexpr std::array unsafe_functions = {
    "malloc",          "calloc",    "realloc", "free",        "memalign",     "posix_memalign",
    "aligned_alloc",   "valloc",    "pvalloc", "malloc_trim", "malloc_stats", "malloc_info",
    "mallinfo",        "mallinfo2", "mallopt", "fork",        "vfork",        "exit",
    "dl_iterate_phdr", "dlopen",    "dlclose", "dlsym",       "dlerror",      "pthread_create"};

// The allocator makes these with a lock held.
constexpr std::array memory_calls = {SYS_mmap, SYS_munmap,   SYS_mremap,
                                     SYS_brk,  SYS_mprotect, SYS_madvise};
// After these a thread is not itself.
constexpr std::array unsafe_system_calls = {SYS_clone, SYS_clone3, SYS_vfork, SYS_execve};
// A thread shows as running while a long write makes progress.
constexpr profile::Time rest_after_long_write = 200 * millisecond;

std::string_view text_of(unwind::Region region) {
    return {reinterpret_cast<const char*>(region.data), region.size};
}

// glibc's __restore_rt: mov $SYS_rt_sigreturn, %rax; syscall.
uint64_t find_signal_return(const LoadedModule& libc) {
    const symbols::ElfImage& image = libc.module->file->image();
    for (const Elf64_Phdr& segment : image.segments()) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
        const size_t offset =
            text_of(image.contents(segment)).find("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv);
        if (offset != std::string_view::npos) return libc.bias + segment.p_vaddr + offset;
    }
    return 0;
}

// __errno_location starts with mov OFFSET(%rip), %rax, which loads errno's place from the GOT.
int64_t find_errno_offset(pid_t pid, const LoadedModule& libc) {
    constexpr std::string_view load = "\x48\x8b\x05";
    const auto function = find_function(libc, "__errno_location");
    if (!function) return 0;
    const std::string_view code =
        text_of(libc.module->file->image().loaded_from(function->start - libc.bias))
            .substr(0, function->size);
    const size_t start = code.find(load);
    int32_t distance = 0;
    if (start == std::string_view::npos || start + load.size() + sizeof distance > code.size())
        return 0;
    std::memcpy(&distance, &code[start + load.size()], sizeof distance);
    return read_value<int64_t>(pid,
                               function->start + start + load.size() + sizeof distance + distance)
        .value_or(0);
}

}  // namespace

std::optional<symbols::Extent> find_function(const LoadedModule& module, std::string_view name) {
    auto extent = symbols::find_export(*module.module->file, name);
    if (extent) extent->start += module.bias;
    return extent;
}

TargetLibc::TargetLibc(pid_t pid, ModuleCatalog& catalog, bool hooks_pages)
    : pid_(pid),
      maps_(read_maps(live_thread(pid))),
      guards_(find_guard_regions(live_thread(pid), maps_)),
      modules_(find_loaded_modules(live_thread(pid), maps_, catalog)) {
    if (maps_.empty()) base::fail("it ended");
    for (const LoadedModule& module : modules_) {
        const std::string_view name = base::file_name(module.module->row.path);
        if (is_glibcs("libc", name)) {
            libc_ = module;
        } else if (name.starts_with("ld-") || module.module->is_agent ||
                   (name.starts_with("lib") && find_function(module, "malloc"))) {
            unsafe_modules_.push_back(module.module);
        }
    }
    if (libc_.module == nullptr) base::fail("it has no shared glibc");
    for (const std::string_view name : unsafe_functions) {
        if (const auto function = find_function(libc_, name)) unsafe_code_.push_back(*function);
    }
    for (const std::string_view name : {"mmap", "munmap", "mremap", "brk"}) {
        // The kernel restarts a system call two bytes back.
        if (const auto function = find_function(libc_, name))
            page_hooks_.push_back({function->start + 1, wire::page_hook_bytes + 1});
    }
    if (hooks_pages)
        unsafe_code_.insert(unsafe_code_.end(), page_hooks_.begin(), page_hooks_.end());
    const auto address = [&](std::string_view name) {
        return find_function(libc_, name).value_or(symbols::Extent()).start;
    };
    places_ = {
        .signal_return = find_signal_return(libc_),
        .system_call = address("syscall"),
        .open_library = address("dlopen") != 0 ? address("dlopen") : address("__libc_dlopen_mode"),
        .errno_offset = find_errno_offset(live_thread(pid), libc_)};
    if (places_.signal_return == 0 || places_.system_call == 0 || places_.open_library == 0 ||
        places_.errno_offset >= 0) {
        base::fail("its glibc is not built as Sonde expects");
    }
}

bool TargetLibc::is_in_page_hook(uint64_t pc) const {
    return std::ranges::any_of(page_hooks_,
                               [&](symbols::Extent code) { return code.contains(pc); });
}

Tracee TargetLibc::stop_at_safe_point() const {
    const int64_t start = read_clock(CLOCK_MONOTONIC);
    absl::flat_hash_map<pid_t, int64_t> busy_until;
    for (int round = 0; read_clock(CLOCK_MONOTONIC) - start < longest_search; ++round) {
        if (!is_running(pid_)) base::fail("it ended");
        for (const pid_t tid : read_threads(pid_)) {
            const std::optional<Wait> wait = read_wait(tid);
            const int64_t now = read_clock(CLOCK_MONOTONIC);
            if (wait)
                busy_until[tid] = could_be_cut_short(tid, *wait) ? now + rest_after_long_write : 0;
            if (now < busy_until[tid] || (!wait && round < 3)) continue;
            std::optional<Tracee> thread = Tracee::seize(tid);
            const Tracee::Stop stop =
                thread ? thread->wait(200 * millisecond) : Tracee::Stop::ended;
            if (stop == Tracee::Stop::job_control)
                base::fail("it is stopped, and needs SIGCONT first");
            if (stop == Tracee::Stop::timed_out)
                base::fail("its thread {} is in a wait that cannot be interrupted", tid);
            if (stop == Tracee::Stop::interrupt && is_safe(*thread)) return std::move(*thread);
        }
        std::this_thread::sleep_for(std::chrono::microseconds(100 + round % 16 * 50));
    }
    base::fail(
        "for {} s, each of its threads was in the allocator, the loader or a call that a stop "
        "would cut short",
        longest_search / second);
}

// A fiber's stack may be too small, and have no guard.
bool TargetLibc::has_room(uint64_t sp) const {
    const MapEntry* area = entry_at(maps_, sp);
    if (area == nullptr || area == maps_.data()) return false;
    if (area->path == "[stack]") return sp - area->start >= BorrowedThread::stack_needed;
    constexpr uint64_t needed = BorrowedThread::stack_needed + stack_for_calls;
    if (auto guard = guards_.upper_bound(sp);
        guard != guards_.begin() && (--guard)->first > area->start) {
        return sp - guard->first >= needed;
    }
    const bool has_guard = area[-1].end == area->start && !area[-1].is_readable;
    return has_guard && sp - area->start >= needed;
}

bool TargetLibc::is_safe(const Tracee& thread) const {
    const user_regs_struct registers = thread.registers();
    const auto call = static_cast<long>(registers.orig_rax);
    if (!has_room(registers.rsp) || std::ranges::count(unsafe_system_calls, call) != 0)
        return false;
    ProcessMemory memory(thread.tid());
    unwind::Cursor cursor(unwind_registers(registers));
    constexpr int most_frames = 256;
    for (int depth = 0; depth < most_frames; ++depth) {
        const uint64_t pc = cursor.pc();
        if (std::ranges::any_of(unsafe_code_,
                                [&](symbols::Extent code) { return code.contains(pc); }))
            return false;
        const LoadedModule* module = module_at(modules_, pc);
        if (module != nullptr && std::ranges::count(unsafe_modules_, module->module) != 0)
            return false;
        const unwind::FrameRow row =
            module != nullptr
                ? unwind::find_row(module->module->file->frame_table(), pc - module->bias)
                : unwind::FrameRow();
        if (row.is_signal_frame) return false;
        const unwind::Step step = cursor.step(row, memory);
        // glibc's inner functions have no names here. One without a frame of its own, called from
        // outside, is a string routine, or has not yet taken a lock.
        const bool is_leaf = cursor.sp() == registers.rsp + 8 && !libc_.contains(cursor.pc());
        const bool is_safe_call = call >= 0 && (std::ranges::count(memory_calls, call) == 0 ||
                                                !libc_.contains(cursor.pc()));
        if (depth == 0 && libc_.contains(pc) && !is_leaf && !is_safe_call) return false;
        if (step != unwind::Step::caller) break;
    }
    return true;
}

}  // namespace sonde::capture
