// What passes between the program and the kernel in one system call. A call is described once, and
// the description runs twice: before the call it checks, and after it, it marks what was written.
#pragma once

#include "translator/check/state.h"
#include "translator/kernel/system_calls.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {

// Names an argument, or a part of one, as Memcheck does. A '#' stands for the index.
struct Label {
    constexpr Label(const char* words = "", uint64_t number = 0) : text(words), index(number) {}
    const char* text;
    uint64_t index;
};

class Exchange {
public:
    Exchange(Thread& thread, const SystemCall& call, const char* name)
        : thread_(&thread), call_(&call), name_(name) {}
    Exchange(Thread& thread, const SystemCall& call, long result)
        : thread_(&thread), call_(&call), result_(result), is_over_(true) {}

    // These change how faults are named: "NAME(SCOPE" and then the label and ")".
    Exchange named(const char* name) const;
    Exchange within(Label scope) const;

    long number() const { return static_cast<int>(call_->number); }
    uint64_t operator[](size_t place) const { return call_->arguments[place]; }
    int32_t integer(size_t place) const { return static_cast<int32_t>((*this)[place]); }
    bool is_over() const { return is_over_; }
    bool has_succeeded() const { return is_over_ && !is_error(result_); }
    long result() const { return result_; }

    // These act before the call.
    void uses(size_t place, Label label, uint32_t bytes = 4) const;
    void reads(Label label, uint64_t address, uint64_t size) const;
    void reads_text(Label label, uint64_t address, uint64_t limit = UINT64_MAX) const;
    // The kernel copies these bytes, but some may be padding, or mean nothing to it.
    void copies(Label label, uint64_t address, uint64_t size) const;
    void may_write(Label label, uint64_t address, uint64_t size) const;
    // Whether `reads` would find nothing.
    bool is_sound(uint64_t address, uint64_t size) const;

    // These act after it, whether or not it failed.
    void wrote(uint64_t address, uint64_t size) const;
    // Where nothing is known, errs towards missing a fault: it defines what the word points to, and
    // what that points to.
    void wrote_somewhere(uint64_t word) const;

    // These do both, for a call that succeeds. The last two allow a null address.
    void writes(Label label, uint64_t address, uint64_t size) const;
    void writes_if_given(Label label, uint64_t address, uint64_t size) const;
    void reads_if_given(Label label, uint64_t address, uint64_t size) const;

    // For bytes that the kernel writes later, or in another process.
    void will_write(uint64_t address, uint64_t size) const;

private:
    void define_generously(uint64_t address) const;
    void complain(wire::Fault fault, Label label, uint64_t address, wire::Origin origin) const;

    Thread* thread_;
    const SystemCall* call_;
    const char* name_ = "";
    Label scope_;
    long result_ = 0;
    bool is_over_ = false;
};

// Zeros if it cannot be read.
template <class T>
T program_value(uint64_t address) {
    T value{};
    return read_program(address, value) ? value : T{};
}

}  // namespace sonde::translator
