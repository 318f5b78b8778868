#include "translator/check/code/checkpoint.h"

#include <algorithm>
#include <bitset>

#include "translator/check/code/step.h"
#include "translator/core/routines.h"
#include "translator/core/translate.h"
#include "translator/x86/vector_registers.h"

namespace sonde::translator {
namespace {

Map<uint8_t> faults;
std::bitset<1 << 16> may_have_faulted;  // By the address's low bits. It spares most lookups.

}  // namespace

Daring daring_at(uint64_t address) {
    return Daring{may_have_faulted[address % may_have_faulted.size()] ? faults.get(address)
                                                                      : uint8_t{0}};
}

void lower_daring(uint64_t address) {
    may_have_faulted[address % may_have_faulted.size()] = true;
    uint8_t& count = faults.at(address);
    count = std::min<uint8_t>(count + 1, static_cast<uint8_t>(Daring::none));
}

Checkpoint::Checkpoint(const Draft& draft, uint32_t index, Flags live)
    : draft_(draft),
      index_(index),
      daring_(daring_at(draft.instructions[index].address)),
      are_live_(live != 0) {}

bool Checkpoint::spares_flags() {
    if (are_live_ && !is_saved_ && processor.has_bmi2 && daring_ == Daring::assumes_alignment)
        return true;
    free_flags();
    return false;
}

void Checkpoint::free_flags() {
    if (!are_live_ || is_saved_) return;
    save_flags(code(), spare());
    is_saved_ = was_saved_ = true;
}

void Checkpoint::restore_flags() {
    if (is_saved_) translator::restore_flags(code(), spare());
    is_saved_ = false;
}

void Checkpoint::fail_if(Assembler& code, Condition condition) {
    last_failure_ = code.jump_if(condition, last_failure_).place();
}

void Checkpoint::fail() { last_failure_ = code().jmp(last_failure_).place(); }

void Checkpoint::end_tests(Code step_routine) {
    const bool was_saved = is_saved_;
    restore_flags();
    if (last_failure_ == nullptr) return;
    const Step* step = draft_.variant == careful_variant ? &add_step(draft_, index_) : nullptr;
    Assembler& cold = cache.cold;
    while (last_failure_ != nullptr) {
        const Jump jump(last_failure_);
        last_failure_ = jump.target() == jump.place() + 4 ? nullptr : jump.target();
        cold.bind(jump);
    }
    if (was_saved) translator::restore_flags(cold, spare());
    if (step == nullptr) return write_detour(cold, draft_, index_, careful_variant);
    write_service_call(cold, draft_, step_routine, address_of(step));
    cold.jmp(code().here());
}

}  // namespace sonde::translator
