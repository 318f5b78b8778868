// The program's exec becomes one of the translator, which then loads the new program.
#pragma once

#include "translator/kernel/system_calls.h"

namespace sonde::translator {

// What exec would run, after following "#!" lines.
class Executable {
public:
    // The arguments are as for execveat.
    Executable(int directory, const char* path, int flags);
    Executable(const Executable&) = delete;
    Executable& operator=(const Executable&) = delete;
    ~Executable();

    // Not 0 if exec is sure to fail.
    int error() const { return error_; }
    // Why it can only run natively.
    wire::Obstacle obstacle() const { return obstacle_; }

    // The call that starts the translator on it. `name` is what the program knows its file as.
    // Lists and texts are put in `pool`. Its number is -EFAULT if a list cannot be read.
    SystemCall plan_exec(const char* name, uint64_t arguments, uint64_t environment,
                         Pool& pool) const;

private:
    static constexpr size_t most_scripts = 5;  // The kernel's limits.
    using Line = std::array<char, 257>;

    struct Interpreter {
        const char* path;
        const char* argument;
    };

    bool open(int directory, const char* path, int flags);
    bool read_interpreter(Line& line);
    void inspect_program();

    long descriptor_ = -1;
    int error_ = 0;
    wire::Obstacle obstacle_ = wire::Obstacle::none;
    size_t script_count_ = 0;
    std::array<Line, most_scripts + 1> lines_{};
    std::array<Interpreter, most_scripts> interpreters_{};
};

long execute(Thread& thread, SystemCall call);

}  // namespace sonde::translator
