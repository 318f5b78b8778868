// The translator's start. The kernel has run it in the place of the program, with the program's
// arguments, so it now does the rest of exec's work.
#include <fcntl.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>

#include "translator/check/check_tool.h"
#include "translator/check/shadow/layout.h"
#include "translator/core/dispatcher.h"
#include "translator/core/edges.h"
#include "translator/core/routines.h"
#include "translator/core/session.h"
#include "translator/count/count_tool.h"
#include "translator/kernel/exec.h"
#include "translator/kernel/identity.h"
#include "translator/kernel/memory_calls.h"
#include "translator/kernel/signal_actions.h"
#include "translator/kernel/signals.h"
#include "translator/start/initial_stack.h"
#include "translator/support/elf.h"
#include "translator/support/library.h"
#include "translator/support/limits.h"
#include "translator/x86/decoder.h"

asm(R"(
    .text
    .globl _start
_start:
    xor %ebp, %ebp
    mov %rsp, %rdi
    lea __ehdr_start(%rip), %rsi
    lea _DYNAMIC(%rip), %rdx
    call start_translator
)");

namespace sonde::translator {
namespace {

using wire::system_call;

constexpr int cannot_run_status = 126;
constexpr int not_found_status = 127;
constexpr size_t default_cache_bytes = size_t{512} << 20;
constexpr uint64_t has_segment_base_instructions = 2;  // HWCAP2_FSGSBASE
constexpr uint64_t first_flags = 0x202;

struct Order {
    std::string_view session;
    long descriptor = 0;
    const char* name;
};

Order parse_order(const char* variable) {
    if (variable == nullptr || !std::string_view(variable).starts_with(wire::translate_prefix)) {
        fail("this program is a part of Sonde. Run `sonde count -- COMMAND`.");
    }
    const char* next = variable + wire::translate_prefix.size();
    const auto take_word = [&] {
        const char* start = next;
        while (*next != '\0' && *next++ != ' ') {
        }
        return std::string_view(start, next - start - (next > start ? 1 : 0));
    };
    Order order{take_word()};
    const std::string_view number = take_word();
    for (const char digit : number) order.descriptor = 10 * order.descriptor + (digit - '0');
    if (number.starts_with('-')) order.descriptor = -1;
    order.name = next;
    return order;
}

[[noreturn]] void refuse(const Order& order, long error) {
    const char* reason = error == ENOENT   ? "it or its interpreter was not found"
                         : error == EACCES ? "permission denied"
                                           : "it is not a program that Sonde can translate";
    fail_with(Text("cannot run ", order.name, ": ", reason).view(),
              error == ENOENT ? not_found_status : cannot_run_status);
}

[[noreturn]] void run_natively(const Order& order, const InitialStack& stack) {
    if (order.descriptor < 0) {
        refuse(order, -system_call(SYS_execve, order.name, stack.arguments(), stack.environment()));
    }
    system_call(SYS_fcntl, order.descriptor, F_SETFD, FD_CLOEXEC);
    refuse(order, -system_call(SYS_execveat, order.descriptor, "", stack.arguments(),
                               stack.environment(), AT_EMPTY_PATH));
}

// A script's arguments change, and only another exec can make /proc show that.
long open_program(const Order& order, const InitialStack& stack) {
    if (order.descriptor >= 0) return order.descriptor;
    const long descriptor = system_call(SYS_open, order.name, O_RDONLY | O_CLOEXEC);
    if (ElfFile().read(descriptor)) return descriptor;
    system_call(SYS_close, descriptor);
    const Executable script(AT_FDCWD, order.name, 0);
    if (script.error() != 0 || script.obstacle() != wire::Obstacle::none)
        refuse(order, script.error());
    Pool pool;
    const auto [number, arguments] = script.plan_exec(order.name, address_of(stack.arguments()),
                                                      address_of(stack.environment()), pool);
    refuse(order, -system_call(number, arguments[0], arguments[1], arguments[2]));
}

void load(const Order& order, long descriptor, ElfFile& file) {
    if (!file.read(descriptor)) refuse(order, descriptor < 0 ? -descriptor : ENOEXEC);
    if (!file.map()) fail("cannot map ", order.name, " at its addresses");
    for (const Elf64_Phdr& segment : file.segments()) {
        if (segment.p_type != PT_LOAD || segment.p_filesz == 0) continue;
        const uint64_t start = file.bias() + segment.p_vaddr;
        note_file_mapping({.start = round_down(start, page_bytes),
                           .end = round_up(start + segment.p_filesz, page_bytes),
                           .protection = protection_of(segment),
                           .file_offset = round_down(segment.p_offset, page_bytes)},
                          descriptor);
    }
}

void note_vdso(uint64_t address) {
    if (address == 0) return;
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(address);
    const uint64_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    const Locked locked(translator_lock);
    note_mapping({address, address + round_up(size, page_bytes), PROT_READ | PROT_EXEC}, "[vdso]");
}

void make_stack_executable_if_asked(const ElfFile& program, uint64_t stack_pointer) {
    const Elf64_Phdr* wish = program.find_segment(PT_GNU_STACK);
    if (wish == nullptr || (wish->p_flags & PF_X) == 0) return;
    const uint64_t top = round_up(stack_pointer, page_bytes);
    const int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
    system_call(SYS_mprotect, top - page_bytes, page_bytes, protection | PROT_GROWSDOWN);
    const Locked locked(translator_lock);
    note_mapping({lowest_stack_address(top), top, protection});
}

// The variable's place is reused for the name, which the kernel also keeps on the stack.
void take_identity(InitialStack& stack, char* variable, const char* name, const ElfFile& program) {
    const size_t room = std::strlen(variable);
    const size_t size = std::strlen(name);
    std::memmove(variable, name, size + 1);
    std::memset(variable + size, 0, room - size);
    const std::string_view path = variable;
    system_call(SYS_prctl, PR_SET_NAME, variable + path.rfind('/') + 1);
    stack.set(AT_EXECFN, address_of(variable));
    stack.set(AT_PHDR, program.segments_address());
    stack.set(AT_PHNUM, program.segments().size());
    stack.set(AT_ENTRY, program.entry());
    const Region* code = find_region(program.entry());
    if (code != nullptr) stack.publish(variable, code->start, code->end);
}

// Returns the address of the first instruction.
uint64_t load_program(const Order& order, long descriptor, InitialStack& stack, char* variable) {
    ElfFile program;
    load(order, descriptor, program);
    set_executable(descriptor);
    set_program_entry(program.entry());
    uint64_t entry = program.entry();
    if (Path path; program.read_interpreter(path)) {
        const long loader_descriptor = system_call(SYS_open, path.data(), O_RDONLY | O_CLOEXEC);
        ElfFile loader;
        load(order, loader_descriptor, loader);
        system_call(SYS_close, loader_descriptor);
        stack.set(AT_BASE, loader.bias());
        entry = loader.entry();
    }
    system_call(SYS_close, descriptor);
    note_vdso(stack.get(AT_SYSINFO_EHDR));
    make_stack_executable_if_asked(program, stack.pointer());
    take_identity(stack, variable, order.name, program);
    return entry;
}

bool is_checking() { return control().check.mode != wire::CheckMode::off; }

// With no limit on the stack, the kernel maps libraries low, where the shadow must lie. So the
// translator starts again under a limit that only it would set, and then lifts that.
void keep_mappings_high(const InitialStack& stack, char* variable) {
    constexpr uint64_t marked_limit = (uint64_t{64} << 30) + 0x5d000;
    rlimit limit{};
    system_call(SYS_getrlimit, RLIMIT_STACK, &limit);
    if (limit.rlim_cur == marked_limit) {
        limit.rlim_cur = limit.rlim_max;
        system_call(SYS_setrlimit, RLIMIT_STACK, &limit);
    } else if (limit.rlim_cur > marked_limit && address_of(&chosen_tool) < lowest_high_address) {
        limit.rlim_cur = marked_limit;
        system_call(SYS_setrlimit, RLIMIT_STACK, &limit);
        size_t count = 0;
        while (stack.environment()[count] != nullptr) ++count;
        auto** variables = static_cast<char**>(reserve((count + 2) * sizeof(char*)));
        *std::copy_n(stack.environment(), count, variables) = variable;
        system_call(SYS_execve, control().translator_path.data(), stack.arguments(), variables);
    }
}

void start_core(const InitialStack& stack) {
    load_decoder(control().decoder_path.data(),
                 (stack.get(AT_HWCAP2) & has_segment_base_instructions) != 0);
    start_regions();
    start_cache(control().code_cache_bytes != 0 ? control().code_cache_bytes : default_cache_bytes);
    write_routines(cache.hot);
    tool().start();
    keep_routines();
}

}  // namespace

extern "C" [[noreturn, gnu::used]] void start_translator(uint64_t* stack_pointer, uint64_t bias,
                                                         const Elf64_Dyn* dynamic) {
    relocate_relative(bias, dynamic);
    InitialStack stack(stack_pointer);
    char* variable = stack.take_last_variable();
    const Order order = parse_order(variable);
    if (!open_session(order.session)) run_natively(order, stack);
    if (is_checking()) keep_mappings_high(stack, variable);
    const long descriptor = open_program(order, stack);
    inherit_limits();
    if (is_checking() && !can_afford_translator()) {
        fail(
            "cannot reserve the shadow memory: `ulimit -H -v` and `ulimit -H -d` must be "
            "unlimited.");
    }
    if (!can_afford_translator()) {
        fail(
            "the hard limit on memory leaves the translator no room. Raise `ulimit -H -v` and "
            "`ulimit -H -d` to 4 GB or more.");
    }
    chosen_tool =
        is_checking() ? &choose_checking(control().check) : &choose_counting(control().count);
    start_image();
    start_core(stack);
    Thread* thread = create_thread();
    if (thread == nullptr) fail("cannot reserve memory for the first thread. Raise `ulimit -v`.");
    adopt_thread(*thread);
    if (!is_checking()) use_huge_pages(*thread);
    start_signals(*thread);
    hide_blocked_faults(*thread);
    thread->pc = load_program(order, descriptor, stack, variable);
    thread->flags = first_flags;
    (*thread)[Reg::rsp] = stack.pointer();
    tool().begin_program(*thread);
    run_thread(*thread);
}

}  // namespace sonde::translator
