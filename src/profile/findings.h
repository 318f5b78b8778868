// What `sonde check` finds, while the program runs. Unlike a profile's rows, each of these stands
// by itself, with its frames named, so it can be printed at once.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/checks.h"
#include "profile/leaks.h"
#include "profile/run.h"

namespace sonde::profile {

// One function of a stack. Those that were inlined at one address come before the one that holds
// them, and share the address. All but that can be unknown, and are then empty or 0.
struct NamedFrame {
    uint64_t address = 0;  // Of the instruction or, for a caller, of the call's last byte.
    std::string object;    // The module's path.
    std::string function;  // Demangled.
    std::string symbol;    // Mangled.
    std::string directory;
    std::string file;  // Without its directory.
    uint32_t line = 0;
    bool is_inlined = false;
    uint64_t offset = 0;  // In the module's file.
};

// Innermost first. It ends at `main`, if it has that.
using NamedStack = std::vector<NamedFrame>;

// Whom a finding is about.
struct Speaker {
    uint32_t pid = 0;
    uint32_t tid = 0;
    uint32_t thread_number = 1;  // As in "Thread 2:". A process's first thread is 1.
    std::string thread_name;     // Empty unless the program gave it one.
};

// The first time that a process makes an error which is not suppressed.
struct Finding {
    struct Related {
        std::string text;  // "Address 0x4a44068 is 0 bytes after a block of size 40 alloc'd"
        NamedStack stack;  // It can be empty.
    };

    Speaker speaker;
    uint32_t number = 0;            // From 1, and unique in the run, also among loss records.
    std::string kind;               // As in JSON: "invalid-write".
    std::string xml_kind;           // Memcheck's: "InvalidWrite".
    std::string suppression_kind;   // Without the tool: "Addr4".
    std::string suppression_extra;  // The line after that, such as "write(buf)", or empty.
    std::string text;               // "Invalid write of size 4"
    NamedStack stack;
    std::vector<Related> related;
    uint64_t count = 1;
};

// The blocks of one kind that one stack allocated.
struct LossRecord {
    struct Change {
        int64_t bytes = 0;
        int64_t indirect_bytes = 0;
        int64_t blocks = 0;
    };

    uint32_t number = 0;    // As a Finding's.
    uint32_t position = 0;  // "loss record 3 of 5": from 1, among all records by rising size.
    LeakKind kind = LeakKind::definite;
    uint64_t bytes = 0;           // Without the next.
    uint64_t indirect_bytes = 0;  // What these definitely lost blocks alone hold.
    uint64_t blocks = 0;
    std::optional<Change> change;  // Since the check before, if the program asked for changes.
    NamedStack stack;
};

struct LeakAmount {
    uint64_t bytes = 0;
    uint64_t blocks = 0;
};

// One search for leaks.
struct LeakCheck {
    bool is_full = true;              // False for a summary, which has no records.
    std::vector<LossRecord> records;  // Those to show, by position.
    uint32_t record_count = 0;        // With those that are not shown.
    std::array<LeakAmount, 4> kinds;  // By LeakKind, without what is suppressed.
    LeakAmount suppressed;
    bool shows_reachable = false;  // Records of that kind were asked for.
};

struct HeapSummary {
    LeakAmount in_use;
    uint64_t allocations = 0;
    uint64_t frees = 0;
    uint64_t allocated_bytes = 0;
};

struct LeftDescriptor {
    int32_t number = 0;
    std::string socket;  // For a socket, its family: "AF_UNIX". Otherwise empty.
    std::string name;    // Its path or its addresses, or empty.
    bool is_inherited = false;
    NamedStack stack;  // Where it was opened.
};

struct DescriptorSummary {
    uint32_t open = 0;                  // All of them.
    uint32_t standard = 0;              // How many of 0, 1 and 2 are among those.
    std::vector<LeftDescriptor> shown;  // In the order to list them.
};

// A crash whose text has these needs no other explanation.
inline constexpr const char* stack_overflow_words =
    "is beyond the end of the stack: a stack overflow";

struct FatalSignal {
    Speaker speaker;
    int signal = 0;
    int code = 0;  // The kernel's si_code. It is not above 0 if a process sent the signal.
    uint64_t address = 0;
    std::string cause;  // The recording's text for the crash: "SIGSEGV: address 0x0 is...".
    NamedStack stack;
};

// Loss records that count as errors are among the errors and their contexts.
struct ErrorSummary {
    uint64_t errors = 0;
    uint64_t contexts = 0;
    uint64_t suppressed_errors = 0;
    uint64_t suppressed_contexts = 0;
    uint64_t unlisted_errors = 0;   // Those of `errors` that came after too many different ones.
    std::vector<Finding> findings;  // All that were reported, with their final counts.
    std::vector<SuppressionUse> suppressions;
};

// An image that is checked begins: the command, a fork or an `exec`.
struct CheckStart {
    uint32_t pid = 0;
    uint32_t parent_pid = 0;
    std::vector<std::string> command;
    bool is_fork = false;
    Time time = 0;
};

// A process ends. An image that `exec` replaces has no end.
struct CheckEnd {
    uint32_t pid = 0;
    Time time = 0;
    std::optional<FatalSignal> signal;
    std::optional<DescriptorSummary> descriptors;  // With --track-fds.
    std::optional<HeapSummary> heap;               // Absent if the heap was not seen.
    std::optional<LeakCheck> leaks;                // Absent if there was no search.
    std::string why_not_scanned;                   // A clause, if one was wanted and failed.
    ErrorSummary errors;
};

// Where the recorder sends its findings. One thread calls it, and every call for a process comes
// after its `start`.
class FindingSink {
public:
    FindingSink() = default;
    FindingSink(const FindingSink&) = delete;
    FindingSink& operator=(const FindingSink&) = delete;
    virtual ~FindingSink() = default;

    virtual void start(const CheckStart& start) = 0;
    virtual void error(const Finding& finding) = 0;
    // The program asked for it.
    virtual void leak_check(const Speaker& speaker, const LeakCheck& check) = 0;
    // What the program printed with VALGRIND_PRINTF. The stack can be empty.
    virtual void message(const Speaker& speaker, const std::string& text,
                         const NamedStack& stack) = 0;
    // A sentence of Sonde's own about a process, such as how to attach a debugger to it.
    virtual void note(uint32_t pid, const std::string& text) = 0;
    virtual void end(const CheckEnd& end) = 0;
};

}  // namespace sonde::profile
