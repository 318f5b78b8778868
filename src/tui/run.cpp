#include "tui/run.h"

#include "tui/browser.h"

namespace sonde::tui {

bool run(Screen& screen, Subject subject, std::string_view view) {
    Session session(std::move(subject));
    Browser browser(session, view, screen.size());
    screen.open();
    session.on_wait([&] { screen.draw_note(" Working... Ctrl-C quits."); });
    do {
        // Keys that came meanwhile are all taken first, so a slow line never falls behind.
        while (const auto pressed = screen.take_key()) {
            browser.resize(screen.size());
            browser.press(*pressed);
            if (browser.has_quit()) return true;
        }
        browser.resize(screen.size());
        screen.draw(browser.draw());
    } while (screen.wait());
    return false;
}

}  // namespace sonde::tui
