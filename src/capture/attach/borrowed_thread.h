// Makes a stopped thread of another process call functions, and then puts it back as it was.
//
// Sonde may be killed at any moment, so the thread must be able to find its own way back. Each call
// returns into glibc's signal trampoline, above a signal frame that holds the thread's whole state.
// Normally Sonde catches the trampoline's system call and restores the state itself, which also
// keeps the remaining time of an interrupted sleep.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "capture/process/tracing.h"

namespace sonde::capture {

// Run-time addresses in the process's C library.
struct LibcPlaces {
    uint64_t signal_return = 0;
    uint64_t system_call = 0;  // The function `syscall`.
    uint64_t open_library = 0;
    int64_t errno_offset = 0;  // From the thread pointer.
};

// Every method throws base::Error, with a clause that names the cause.
class BorrowedThread {
public:
    // Bytes of stack that it writes to, before any that the called functions use.
    static constexpr uint64_t stack_needed = 24 << 10;

    // The thread has stopped with `Stop::interrupt`.
    BorrowedThread(Tracee thread, const LibcPlaces& libc);
    BorrowedThread(const BorrowedThread&) = delete;
    BorrowedThread& operator=(const BorrowedThread&) = delete;
    ~BorrowedThread();

    pid_t tid() const { return thread_.tid(); }

    // Copies text into the process, in place of any earlier text, and returns its address.
    uint64_t place_text(const std::string& text);

    // A function's result cannot be had. A system call's failure is a negative errno value.
    void call(uint64_t function, std::initializer_list<uint64_t> arguments);
    long system_call(long number, uint64_t first, uint64_t next = 0);

private:
    void write(uint64_t address, std::string_view bytes) const;
    void write_signal_frame(uint64_t top);
    long run_to_trampoline();
    Tracee::Stop resume(int request);

    Tracee thread_;
    LibcPlaces libc_;
    user_regs_struct registers_;
    std::string extended_state_;
    uint64_t signal_mask_ = 0;
    std::optional<int> errno_;
    uint64_t text_ = 0;
    uint64_t frame_ = 0;
    long last_result_ = 0;
    bool is_lost_ = false;  // It is not stopped, and will come back by itself.
    bool was_told_to_stop_ = false;
};

}  // namespace sonde::capture
