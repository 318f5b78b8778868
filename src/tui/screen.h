// The terminal, through ncurses. It draws on standard output.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>

#include "tui/key.h"
#include "tui/picture.h"
#include "tui/terminal_guard.h"

namespace sonde::tui {

class Screen {
public:
    // Changes nothing yet. Throws base::Error if there is no terminal that could do.
    Screen();
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    // Takes the terminal over, until the screen is destroyed.
    void open();
    // At least one column and one row.
    Size size() const;

    void draw(const Picture& picture);
    // Replaces the last line only.
    void draw_note(std::string_view text);

    // The next key that has been typed already.
    std::optional<Key> take_key();
    // Until there may be a key or a new size. Returns false if the terminal has gone.
    bool wait();

private:
    void draw_line(int row, const Line& line);
    bool skip_sequence();

    std::unique_ptr<FILE, int (*)(FILE*)> own_keyboard_;
    FILE* keyboard_ = stdin;
    std::optional<TerminalGuard> guard_;
    bool is_open_ = false;
    bool is_utf8_ = false;
    bool has_colour_ = false;
    bool has_gone_ = false;
};

}  // namespace sonde::tui
