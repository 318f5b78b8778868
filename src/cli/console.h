// The standard streams. Colour, the window's width and a pager are for terminals only.
#pragma once

#include <chrono>
#include <string_view>

#include "render/terminal.h"

namespace sonde::cli {

render::Terminal terminal_of(int descriptor);

// To standard output. Throws base::Error if it cannot be written.
void print(std::string_view text);
// The same, but through the user's pager if it is taller than their terminal.
void print_paged(std::string_view text);

// To standard error, where a failure has nowhere to be told.
void print_note(std::string_view text);
void print_error(std::string_view message);
// Errors start with "sonde: " until this is called. The name must last.
void name_errors_after(std::string_view program);

// A line on standard error that says how a long wait is going, and is wiped at its end.
class ProgressLine {
public:
    ProgressLine() = default;
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();

    // Shows nothing at first, and then at most a few times a second.
    void show(std::string_view text);

private:
    static constexpr std::chrono::milliseconds period{250};
    std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now() + period;
    bool is_shown_ = false;
};

}  // namespace sonde::cli
