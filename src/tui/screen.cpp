#include "tui/screen.h"

#include <langinfo.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "base/error.h"
#include "render/text.h"

// Last, since they make macros of common words.
#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>
#undef columns

namespace sonde::tui {
namespace {

constexpr short place_pair = 1;
constexpr short warning_pair = 2;
constexpr int escape_delay_ms = 100;

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

// Returns whether characters are in UTF-8. SSH passes on a locale that the server may lack.
bool choose_locale() {
    if (std::setlocale(LC_CTYPE, "") == nullptr) {
        std::string_view asked;
        for (const char* name : {"LANG", "LC_CTYPE", "LC_ALL"}) {
            if (!environment(name).empty()) asked = environment(name);
        }
        if (asked.find(".UTF-8") != asked.npos || asked.find(".utf8") != asked.npos ||
            asked == "UTF-8") {
            std::setlocale(LC_CTYPE, "C.UTF-8");
        }
    }
    return std::string_view(nl_langinfo(CODESET)) == "UTF-8";
}

void require_known_terminal() {
    constexpr std::string_view remedy = "Try TERM=xterm, or leave out --tui.";
    const std::string_view name = environment("TERM");
    if (name.empty())
        base::fail("--tui needs the terminal's type, but TERM is not set. {}", remedy);
    int found = 0;
    if (setupterm(nullptr, STDOUT_FILENO, &found) != OK) {
        base::fail("this machine's terminfo does not know the terminal type '{}' (TERM). {}", name,
                   remedy);
    }
    if (cursor_address == nullptr) {
        base::fail("the terminal type '{}' (TERM) cannot move its cursor, which --tui needs. {}",
                   name, remedy);
    }
}

// Terminals send either form, whatever terminfo says.
void define_usual_keys() {
    using Usual = std::pair<const char*, int>;
    for (const auto& [text, code] :
         {Usual("\x1b[A", KEY_UP), Usual("\x1b[B", KEY_DOWN), Usual("\x1b[C", KEY_RIGHT),
          Usual("\x1b[D", KEY_LEFT), Usual("\x1bOA", KEY_UP), Usual("\x1bOB", KEY_DOWN),
          Usual("\x1bOC", KEY_RIGHT), Usual("\x1bOD", KEY_LEFT), Usual("\x1b[H", KEY_HOME),
          Usual("\x1bOH", KEY_HOME), Usual("\x1b[1~", KEY_HOME), Usual("\x1b[F", KEY_END),
          Usual("\x1bOF", KEY_END), Usual("\x1b[4~", KEY_END), Usual("\x1b[5~", KEY_PPAGE),
          Usual("\x1b[6~", KEY_NPAGE), Usual("\x1b[Z", KEY_BTAB)}) {
        if (key_defined(text) == 0) define_key(text, code);
    }
}

std::optional<Key> translate(int code) {
    using Pair = std::pair<int, Key>;
    for (const auto& [theirs, ours] :
         {Pair(KEY_UP, key::up), Pair(KEY_DOWN, key::down), Pair(KEY_LEFT, key::left),
          Pair(KEY_RIGHT, key::right), Pair(KEY_PPAGE, key::page_up),
          Pair(KEY_NPAGE, key::page_down), Pair(KEY_HOME, key::home), Pair(KEY_END, key::end),
          Pair(KEY_BTAB, key::back_tabulator), Pair(KEY_BACKSPACE, key::backspace),
          Pair('\b', key::backspace), Pair(KEY_ENTER, key::enter), Pair('\r', key::enter),
          Pair(KEY_F(1), '?')}) {
        if (code == theirs) return ours;
    }
    return code <= UINT8_MAX ? std::optional(code) : std::nullopt;
}

attr_t attributes_of(const Span& span, bool is_reversed, bool has_colour) {
    attr_t attributes = is_reversed ? A_REVERSE : A_NORMAL;
    if (span.is_match) attributes |= A_UNDERLINE | A_BOLD;
    if (span.style == render::Style::heading || span.style == render::Style::own ||
        span.style == render::Style::warning || span.style == render::Style::error) {
        attributes |= A_BOLD;
    }
    // Reversed, these would make a patchwork of the bar.
    if (is_reversed || !has_colour) return attributes;
    if (span.is_match || span.style == render::Style::warning ||
        span.style == render::Style::error) {
        return attributes | COLOR_PAIR(warning_pair);
    }
    if (span.style == render::Style::place) return attributes | COLOR_PAIR(place_pair);
    return span.style == render::Style::faint ? attributes | A_DIM : attributes;
}

// As much of printable text as fits in `room`, which it takes from. What the locale cannot show
// becomes question marks.
std::wstring widen(std::string_view text, bool is_utf8, int& room) {
    std::wstring wide;
    while (!text.empty() && room > 0) {
        std::string_view letter = render::head_of(text, 1);
        if (letter.empty()) letter = render::head_of(text, 2);
        text.remove_prefix(letter.size());
        wchar_t code = static_cast<unsigned char>(letter.front());
        std::mbstate_t state{};
        const bool is_known =
            letter.size() == 1 ||
            (is_utf8 && std::mbrtowc(&code, letter.data(), letter.size(), &state) == letter.size());
        const int width = is_known ? wcwidth(code) : -1;
        const int taken = width >= 0 ? width : static_cast<int>(render::columns(letter));
        if (taken > room) {
            wide += L' ';
        } else {
            wide.append(width >= 0 ? 1 : taken, width >= 0 ? code : L'?');
        }
        room -= std::min(taken, room);
    }
    return wide;
}

}  // namespace

Screen::Screen() : own_keyboard_(nullptr, std::fclose) {
    if (isatty(STDOUT_FILENO) == 0) {
        base::fail(
            "--tui needs a terminal, and standard output is not one. Leave out --tui for a report "
            "as text, or give ssh its option -t.");
    }
    if (isatty(STDIN_FILENO) == 0) {
        own_keyboard_.reset(std::fopen("/dev/tty", "re"));
        if (!own_keyboard_) {
            base::fail("--tui cannot read keys: standard input is no terminal, and /dev/tty: {}",
                       base::describe_errno(errno));
        }
        keyboard_ = own_keyboard_.get();
    }
    require_known_terminal();
}

void Screen::open() {
    is_utf8_ = choose_locale();
    // A job in the background stops here, so that it saves the modes that the shell gives it.
    tcdrain(STDOUT_FILENO);
    guard_.emplace(STDOUT_FILENO);
    if (newterm(nullptr, stdout, keyboard_) == nullptr) base::fail("cannot set up the terminal");
    is_open_ = true;
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    typeahead(-1);
    if (environment("ESCDELAY").empty()) set_escdelay(escape_delay_ms);
    define_usual_keys();
    has_colour_ = environment("NO_COLOR").empty() && has_colors() && start_color() == OK;
    if (has_colour_) {
        const short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
        init_pair(place_pair, COLOR_CYAN, background);
        init_pair(warning_pair, COLOR_YELLOW, background);
    }
}

Screen::~Screen() {
    if (is_open_) endwin();
}

Size Screen::size() const {
    winsize window{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 && window.ws_row > 0) {
        constexpr size_t largest = 2000;
        return {std::min<size_t>(window.ws_col, largest), std::min<size_t>(window.ws_row, largest)};
    }
    // A serial line knows no size. ncurses takes it from LINES and COLUMNS, or from terminfo.
    return is_open_ ? Size{static_cast<size_t>(std::max(COLS, 1)),
                           static_cast<size_t>(std::max(LINES, 1))}
                    : Size();
}

void Screen::draw_line(int row, const Line& line) {
    wmove(stdscr, row, 0);
    int room = getmaxx(stdscr);
    for (const Span& span : line.spans) {
        wattrset(stdscr, static_cast<int>(attributes_of(span, line.is_reversed, has_colour_)));
        waddwstr(stdscr, widen(render::printable(span.text), is_utf8_, room).c_str());
    }
    wattrset(stdscr, line.is_reversed ? A_REVERSE : A_NORMAL);
    waddstr(stdscr, std::string(room, ' ').c_str());
}

void Screen::draw(const Picture& picture) {
    const int height = getmaxy(stdscr);
    for (int row = 0; row < height; ++row) {
        draw_line(row, std::cmp_less(row, picture.rows.size()) ? picture.rows[row] : Line());
    }
    // Even hidden, it tells a screen reader which row is chosen.
    wmove(stdscr, static_cast<int>(picture.caret_row), static_cast<int>(picture.caret_column));
    curs_set(picture.shows_caret ? 1 : 0);
    wrefresh(stdscr);
}

void Screen::draw_note(std::string_view text) {
    draw_line(getmaxy(stdscr) - 1, Line{.is_reversed = true}.add(text));
    wrefresh(stdscr);
}

// After an escape. The rest of an unknown key's sequence must not be taken for typed keys.
bool Screen::skip_sequence() {
    int code = wgetch(stdscr);
    if (code != '[' && code != 'O') {
        if (code != ERR) ungetch(code);
        return false;
    }
    do {
        code = wgetch(stdscr);
    } while (code >= ' ' && code < '@');
    return true;
}

std::optional<Key> Screen::take_key() {
    TerminalGuard::stop_if_asked(endwin);
    if (TerminalGuard::take_continued()) {
        // In the background, this stops the process again.
        reset_prog_mode();
        clearok(curscr, TRUE);
    }
    const Size now = size();
    const auto [width, height] = std::pair<int, int>(now.width, now.height);
    if (is_term_resized(height, width)) {
        resize_term(height, width);
        clearok(curscr, TRUE);
    }
    while (true) {
        errno = 0;
        const int code = wgetch(stdscr);
        if (code == ERR) {
            has_gone_ = errno == EIO;
            return std::nullopt;
        }
        if (code == key::control('L')) {
            clearok(curscr, TRUE);
        } else if (code != key::escape || !skip_sequence()) {
            if (const auto pressed = translate(code)) return pressed;
        }
    }
}

bool Screen::wait() {
    std::array<pollfd, 2> ends = {{{fileno(keyboard_), POLLIN, 0}, {STDOUT_FILENO, 0, 0}}};
    if (has_gone_) return false;
    if (ppoll(ends.data(), ends.size(), nullptr, &guard_->waiting_mask()) < 0)
        return errno == EINTR;
    return ((ends[0].revents | ends[1].revents) & (POLLHUP | POLLERR | POLLNVAL)) == 0;
}

}  // namespace sonde::tui
