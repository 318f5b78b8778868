#include "translator/core/dispatcher.h"

#include "translator/core/call_stack.h"
#include "translator/core/routines.h"
#include "translator/core/session.h"
#include "translator/core/tool.h"
#include "translator/core/translate.h"
#include "translator/kernel/signals.h"
#include "translator/kernel/system_calls.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

// What the exit says, copied while the thread still keeps the cache from being flushed.
struct Departure {
    int32_t exit;
    uint32_t flush_count;
    Link link;
    Transfer transfer;
    uint16_t note;  // Of the instruction for which the tool's code has faulted.
    uint32_t faulty_block;

    bool is_current() const { return flush_count == cache.flush_count; }
    bool can_lead_to(const Block& block) const {
        return exit >= 0 && is_current() && link.variant == block.variant &&
               link.target == block.address &&
               (link.kind == LinkKind::direct || link.kind == LinkKind::from_frames);
    }
};

Departure leave_cache(Thread& thread) {
    Departure departure{thread.exit, cache.flush_count};
    if (thread.exit >= 0) {
        const Link& link = departure.link = link_at(thread.exit);
        if (link.kind != LinkKind::unknown_target) thread.pc = link.target;
        if (link.kind == LinkKind::unknown_target || link.kind == LinkKind::leap) {
            departure.transfer = site_at(link.detail).transfer;
        }
    } else if (thread.exit == exit_for_signal) {
        tool().cut_block(thread, *thread.cut_block, thread.cut_instruction);
    } else if (thread.exit == exit_for_tool_fault) {
        departure.note = places_of(*thread.cut_block)[thread.cut_instruction].note;
        departure.faulty_block = index_of(*thread.cut_block);
    }
    thread.is_in_cache.store(false, std::memory_order_release);
    return departure;
}

void serve_request(Thread& thread, bool is_from_sonde_header) {
    using enum Reg;
    Request request{
        Request::Source::sonde_header, thread[rdi] & UINT32_MAX, {thread[rsi], thread[rdx]}};
    const Reg result = is_from_sonde_header ? rax : rdx;
    if (!is_from_sonde_header) {
        request.source = Request::Source::valgrind_header;
        if (!read_program(thread[rax], request.code) ||
            !read_program(thread[rax] + 8, request.arguments)) {
            return;
        }
    }
    request.result = thread[result];
    request.result_register = result;
    tool().serve(thread, request);
    thread[result] = request.result;
}

[[noreturn]] void refuse_instruction(uint64_t address, uint32_t size) {
    Text text("the translator cannot run the instruction at ", Hex{address}, ":");
    for (uint8_t byte = 0; size-- > 0 && read_program(address++, byte);) {
        text.add(" ");
        text.add_digits(byte, 16, 2);
    }
    text.add(". This is a limit of Sonde, not a fault of the program.");
    fail_with(text.view());
}

void follow_indirect(Thread& thread, const Departure& departure) {
    const Locked locked(translator_lock);
    const Edge edge = classify(departure.transfer, thread.pc);
    const Region* region = find_region(thread.pc);
    if (departure.is_current() && region != nullptr && region->is_executable()) {
        add_target(site_at(departure.link.detail), edge);
    }
    take_edge(thread, edge);
}

void act_on(Thread& thread, const Departure& departure) {
    const Link& link = departure.link;
    if (departure.exit == exit_for_odd_return || link.kind == LinkKind::leap) {
        const Locked locked(translator_lock);
        follow_leap(thread, departure.transfer.site);
    } else if (departure.exit == exit_for_tool_fault) {
        const Locked locked(translator_lock);
        tool().give_up_speculation(thread, departure.note);
        if (departure.is_current()) drop_block(block_at(departure.faulty_block));
    } else if (link.kind == LinkKind::system_call) {
        perform_system_call(thread);
    } else if (link.kind == LinkKind::unknown_target) {
        follow_indirect(thread, departure);
    } else if (link.kind == LinkKind::request) {
        serve_request(thread, link.detail == ZYDIS_MNEMONIC_NOP);
    } else if (link.kind == LinkKind::stale_block) {
        const Locked locked(translator_lock);
        if (departure.is_current()) drop_block(block_at(link.detail));
    } else if (link.kind == LinkKind::unsupported) {
        refuse_instruction(link.target, link.detail);
    }
}

// Null if the program's pc is at no code.
Code enter_cache(Thread& thread, const Departure& departure) {
    const Locked locked(translator_lock);
    const Variant variant =
        tool().variant_for(thread, departure.link.target == thread.pc ? departure.link.variant : 0);
    Block* block = find_block(thread.pc, variant);
    if (block == nullptr) block = translate(thread.pc, variant);
    if (block == nullptr) return nullptr;
    if (departure.can_lead_to(*block)) connect(departure.exit, *block);
    if (thread.epoch != cache.epoch) {
        thread.epoch = cache.epoch;
        forget_continuations(thread);
    }
    thread.is_in_cache.store(true, std::memory_order_relaxed);
    return code_of(*block);
}

}  // namespace

Code dispatch(Thread& thread) {
    tool().pause(thread);
    const Departure departure = leave_cache(thread);
    act_on(thread, departure);
    for (;;) {
        while (thread.has_signal) deliver_held_signal(thread);
        if (const Code code = enter_cache(thread, departure)) {
            tool().resume(thread, false);
            return code;
        }
        raise_fetch_fault(thread);
    }
}

void open_thread_area(Thread& thread) {
    thread.area_index = map_thread_area(thread.area());
    tool().start_thread(thread);
    publish_thread_area(thread.area_index, thread.area());
}

void run_thread(Thread& thread) {
    open_thread_area(thread);
    {
        const Locked locked(translator_lock);
        start_stack(thread);
    }
    leave_service(thread);
}

}  // namespace sonde::translator
