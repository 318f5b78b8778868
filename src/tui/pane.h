// A pane is a list of rows with a place in it. The browser shows one at a time.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "profile/code.h"
#include "tui/key.h"
#include "tui/picture.h"
#include "tui/query.h"

namespace sonde::tui {

class Pane;

// What comes of a key.
struct Outcome {
    std::string message;
    bool closes = false;
    std::unique_ptr<Pane> opens;
};

class Pane {
public:
    Pane() = default;
    Pane(const Pane&) = delete;
    Pane& operator=(const Pane&) = delete;
    virtual ~Pane() = default;

    // Catches up with the session and the window. It comes before any other call.
    virtual void refresh(size_t width) = 0;

    virtual std::string title() const = 0;
    virtual std::string hints() const = 0;
    // If not, it is a page, which scrolls as a whole.
    virtual bool has_cursor() const { return true; }
    // Whether its numbers are of the chosen metric, which then stands above it with the warnings.
    virtual bool shows_costs() const { return false; }
    virtual bool is_menu() const { return false; }
    // Of its own, beside the session's.
    virtual std::string warning() const { return ""; }
    virtual std::optional<Line> column_titles() const { return std::nullopt; }
    virtual size_t size() const = 0;
    virtual Line row(size_t index) const = 0;
    // What the chosen row is about.
    virtual std::optional<profile::SourceLine> subject() const { return std::nullopt; }

    virtual bool matches(size_t index, const Query& query) const {
        return query.is_in(row(index).text());
    }
    // Brings matches that are in no row yet into view, and chooses one. Returns whether it did.
    virtual bool uncover(const Query&) { return false; }
    virtual bool can_uncover() const { return false; }

    // Empty for a key that is not the pane's. Throws base::Error.
    virtual std::optional<Outcome> press(Key) { return std::nullopt; }

    size_t chosen() const { return chosen_; }
    size_t top() const { return top_; }
    // Keeps the chosen row among those that are shown.
    void fit(Size shown);
    // Returns whether the key is one that moves.
    bool move(Key pressed);
    // A row that is out of sight comes to the middle.
    void jump_to(size_t index);
    void return_to(size_t index, size_t first_shown);
    // The first match from a row on, going round at the end.
    std::optional<size_t> find(const Query& query, size_t from, bool backwards) const;

protected:
    // The columns that have scrolled out at the left.
    size_t sideways() const { return sideways_; }
    // Scrolls down to a row, as far as the chosen one stays in sight.
    void show_down_to(size_t index);

private:
    size_t chosen_ = 0;
    size_t top_ = 0;
    size_t sideways_ = 0;
    size_t shown_width_ = 0;
    size_t height_ = 0;  // 0 until it is first shown.
};

}  // namespace sonde::tui
