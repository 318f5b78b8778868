#include "translator/check/system_calls/system_call_exchange.h"

#include <algorithm>

#include "translator/check/errors.h"
#include "translator/check/shadow/layout.h"
#include "translator/check/shadow/shadow.h"
#include "translator/check/shadow/values.h"

namespace sonde::translator {
namespace {

using wire::Fault;

constexpr std::array argument_registers{Reg::rdi, Reg::rsi, Reg::rdx, Reg::r10, Reg::r8, Reg::r9};

void add_label(Text& text, Label label) {
    for (const char* letter = label.text; *letter != '\0'; ++letter) {
        if (*letter == '#') {
            text.add(static_cast<int64_t>(label.index));
        } else {
            text.add({letter, 1});
        }
    }
}

// With the terminator, or with the first byte that cannot be read.
uint64_t size_of_text(uint64_t address, uint64_t limit) {
    uint64_t size = 0;
    for (uint64_t word = 0; size < limit && read_program(round_down(address + size, 8), word);) {
        for (uint64_t byte = (address + size) % 8; byte < 8; ++byte) {
            if (++size == limit || static_cast<uint8_t>(word >> 8 * byte) == 0) return size;
        }
    }
    return std::min(size + 1, limit);
}

bool could_be_pointer(uint64_t word) { return word >= 16 * page_bytes && word < addresses_end; }

}  // namespace

Exchange Exchange::named(const char* name) const {
    Exchange other = *this;
    other.name_ = name;
    return other;
}

Exchange Exchange::within(Label scope) const {
    Exchange other = *this;
    other.scope_ = scope;
    return other;
}

[[gnu::cold, gnu::noinline]] void Exchange::complain(Fault fault, Label label, uint64_t address,
                                                     wire::Origin origin) const {
    Text text(name_, "(");
    add_label(text, scope_);
    add_label(text, label);
    text.add(")");
    report(*thread_, {.fault = fault, .address = address, .text = text.view(), .origin = origin});
}

void Exchange::uses(size_t place, Label label, uint32_t bytes) const {
    const Reg reg = argument_registers[place];
    if (is_over_ || !tracks_definedness() || is_defined(*thread_, reg, bytes)) return;
    complain(Fault::undefined_argument, label, 0, origin_of(*thread_, reg));
}

bool Exchange::is_sound(uint64_t address, uint64_t size) const {
    return count_touchable(*thread_, address, size) == size &&
           (!tracks_definedness() || first_undefined(*thread_, address, size) == address + size);
}

void Exchange::reads(Label label, uint64_t address, uint64_t size) const {
    if (is_over_ || size == 0) return;
    const uint64_t good = count_touchable(*thread_, address, size);
    const uint64_t undefined =
        tracks_definedness() ? first_undefined(*thread_, address, good) : address + good;
    if (undefined != address + good) {
        complain(Fault::undefined_input, label, undefined, origin_at(undefined));
    }
    if (good != size) complain(Fault::unaddressable_input, label, address + good, {});
}

void Exchange::reads_text(Label label, uint64_t address, uint64_t limit) const {
    if (!is_over_) reads(label, address, size_of_text(address, limit));
}

void Exchange::copies(Label label, uint64_t address, uint64_t size) const {
    const uint64_t good = is_over_ ? size : count_touchable(*thread_, address, size);
    if (good != size) complain(Fault::unaddressable_input, label, address + good, {});
}

void Exchange::may_write(Label label, uint64_t address, uint64_t size) const {
    const uint64_t good = is_over_ ? size : count_touchable(*thread_, address, size);
    if (good != size) complain(Fault::unaddressable_output, label, address + good, {});
}

void Exchange::wrote(uint64_t address, uint64_t size) const {
    if (is_over_ && address != 0 && size != 0) reset_values(address, size);
}

void Exchange::will_write(uint64_t address, uint64_t size) const {
    if (!is_over_ && address != 0) reset_values(address, count_touchable(*thread_, address, size));
}

void Exchange::writes(Label label, uint64_t address, uint64_t size) const {
    may_write(label, address, size);
    if (has_succeeded()) wrote(address, size);
}

void Exchange::writes_if_given(Label label, uint64_t address, uint64_t size) const {
    if (address != 0) writes(label, address, size);
}

void Exchange::reads_if_given(Label label, uint64_t address, uint64_t size) const {
    if (address != 0) reads(label, address, size);
}

// Goes on to the end of the block, or to a long run of bytes that are defined already.
void Exchange::define_generously(uint64_t address) const {
    constexpr uint64_t step = 512;
    constexpr uint64_t most = 64 << 20;
    for (uint64_t at = address; at < address + most; at += step) {
        const uint64_t size = count_touchable(*thread_, at, step);
        if (first_undefined(*thread_, at, size) == at + size) return;
        reset_values(at, size);
        if (size < step) return;
    }
}

void Exchange::wrote_somewhere(uint64_t word) const {
    constexpr uint64_t most_inner_bytes = 256;
    if (!is_over_ || !could_be_pointer(word)) return;
    const uint64_t end = word + count_touchable(*thread_, word, most_inner_bytes);
    for (uint64_t at = round_up(word, 8); at + 8 <= end; at += 8) {
        const auto inner = program_value<uint64_t>(at);
        if (could_be_pointer(inner) && is_sound(at, 8)) define_generously(inner);
    }
    define_generously(word);
}

}  // namespace sonde::translator
