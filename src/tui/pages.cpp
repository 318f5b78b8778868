#include "tui/pages.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "render/listing_views.h"

namespace sonde::tui {
namespace {

class PagePane : public Pane {
public:
    using Write = std::function<std::string(const render::Terminal&)>;

    PagePane(Session& session, std::string title, std::optional<profile::FunctionId> about,
             Write write)
        : session_(session), title_(std::move(title)), about_(about), write_(std::move(write)) {}

    void refresh(size_t width) override {
        if (version_ == session_.version() && width_ == width) return;
        version_ = session_.version();
        width_ = width;
        lines_.clear();
        lines_ = lines_of_page(write_({width, /*colour=*/true}));
    }

    std::string title() const override { return title_; }
    std::string hints() const override {
        return about_ ? "s source  a assembly  c callers  e callees  / search  m metric"
                      : "Space next page  / search  v views  1 functions  m metric  t thread";
    }
    bool has_cursor() const override { return false; }
    size_t size() const override { return lines_.size(); }

    Line row(size_t index) const override {
        Line line = lines_[index];
        line.shift(sideways());
        return line;
    }

    bool matches(size_t index, const Query& query) const override {
        return query.is_in(lines_[index].text());
    }

    std::optional<profile::SourceLine> subject() const override {
        if (!about_) return std::nullopt;
        const profile::Function& function = session_.profile().functions[*about_];
        return profile::SourceLine{*about_, function.file, function.line};
    }

private:
    Session& session_;
    std::string title_;
    std::optional<profile::FunctionId> about_;
    Write write_;
    std::vector<Line> lines_;
    uint32_t version_ = 0;
    size_t width_ = 0;
};

// A page of paragraphs. Where the window is too narrow for them, it scrolls sideways.
std::unique_ptr<Pane> plain_page(Session& session, std::string title,
                                 std::optional<profile::FunctionId> about,
                                 const std::function<void(render::Page&)>& fill) {
    return std::make_unique<PagePane>(session, std::move(title), about,
                                      [fill](render::Terminal terminal) {
                                          terminal.width = std::max<size_t>(terminal.width, 40);
                                          render::Page page(terminal);
                                          fill(page);
                                          return page.text();
                                      });
}

std::string write_view(Session& session, const TextView& view, render::ViewOptions options) {
    constexpr size_t narrowest_view = 60;
    options.terminal.width = std::max(options.terminal.width, narrowest_view);
    options.metric = session.asked_metric();
    session.expect_wait();
    if (view.name == "lines") {
        session.fetch(view.name, render::lines_options(options, render::Medium::terminal));
    } else if (view.name == "asm") {
        session.fetch(view.name, render::asm_options(options, render::Medium::terminal));
    }
    try {
        return view.render(session.selection(), options);
    } catch (const base::Error&) {
        // The heap's views have metrics of their own, and say which they show.
        if (options.metric.empty()) throw;
        options.metric.clear();
        return view.render(session.selection(), options);
    }
}

struct HelpEntry {
    std::string_view keys;  // Empty for a heading.
    std::string_view text;
};

constexpr auto help_entries = std::to_array<HelpEntry>({
    {"", "Screens"},
    {"1  2  3", "The list of functions, the top-down tree, the inverted tree"},
    {"v", "Other views: summary, advice, heap, timeline, leaks..."},
    {"m  t", "Choose the metric; a process or thread"},
    {"w", "All the warnings"},
    {"q  Esc", "Go back. From the first screen, q quits"},
    {"Q  Ctrl-C", "Quit"},
    {"", "The chosen function"},
    {"c  e", "Its callers; its callees"},
    {"s  a", "Its source; its assembly"},
    {"d", "Its details: callers, callees and hottest lines"},
    {"i", "Its whole name, symbol, file and module"},
    {"", "Lists and trees"},
    {"Enter", "Open or close the row"},
    {"Right  Left", "Open it, or go down; close it, or go to its parent"},
    {"H", "Open the hot path: the costliest child, again and again"},
    {"C", "Close every row"},
    {"o", "Order the list by self or by total"},
    {"+  -  .",
     "These mark a row that is closed, is open, or has nothing to open. A row without a "
     "mark is the only child of the row above it"},
    {"", "Source and assembly"},
    {"H", "The hottest line"},
    {"Tab  Shift-Tab", "The next hottest line; the one before"},
    {"]  [", "The nearest line with a cost below; above"},
    {"s  a", "The same line in source; in assembly"},
    {"Enter", "Follow a jump or a call"},
    {"", "Moving and searching"},
    {"Down  Up", "One row. Also j and k"},
    {"PgDn  PgUp", "One page. Also Space and b"},
    {"Home  End", "The first row; the last. Also g and G"},
    {"Right  Left", "Scroll text sideways. Also l and h"},
    {"/",
     "Search as you type. Case matters once there is a capital. In a tree, Enter also looks "
     "in closed rows"},
    {"n  N", "The next match; the one before"},
    {"Ctrl-L", "Draw the screen again"},
    {"", "Figures"},
    {"self", "The cost in the function itself"},
    {"total", "With all that it calls. For a caller, the part that came through it"},
    {"%", "Every share is of the whole, which the top line gives"},
});

}  // namespace

std::unique_ptr<Pane> view_page(Session& session, std::string_view view,
                                const std::string& function,
                                std::optional<profile::FunctionId> about) {
    const std::vector<TextView>& views = session.subject().views;
    const auto found = std::ranges::find(views, view, &TextView::name);
    if (found == views.end()) base::fail("--tui cannot show the view '{}'", view);
    return std::make_unique<PagePane>(
        session,
        about && view == "function" ? "Details of " + session.short_name(*about)
                                    : fmt::format("{}: {}", view, found->purpose),
        about, [&session, found, function](const render::Terminal& terminal) {
            render::ViewOptions options = session.subject().options;
            options.terminal = terminal;
            options.function = function;
            return write_view(session, *found, std::move(options));
        });
}

std::unique_ptr<Pane> name_page(Session& session, profile::FunctionId function) {
    return plain_page(session, "Name", function, [&session, function](render::Page& page) {
        const profile::Profile& profile = session.profile();
        const profile::Function& row = profile.functions[function];
        const auto add = [&](std::string_view label, const std::string& text) {
            page.paragraph({fmt::format("{:<10}", label), render::Style::faint}, text);
        };
        add("Function", row.name);
        if (row.symbol != row.name) add("Symbol", row.symbol);
        add("Source",
            profile.files[row.file] + (row.line == 0 ? "" : fmt::format(":{}", row.line)));
        add("Module", profile.modules[row.module].path);
        add("Build id", profile.modules[row.module].build_id);
    });
}

std::unique_ptr<Pane> warnings_page(Session& session) {
    return plain_page(session, "Warnings", std::nullopt, [&session](render::Page& page) {
        if (session.warnings().empty()) page.line({{"There are no warnings."}});
        for (const profile::Warning& warning : session.warnings()) {
            page.gap();
            page.warnings({&warning, 1});
        }
    });
}

std::unique_ptr<Pane> help_page(Session& session) {
    return plain_page(session, "Help", std::nullopt, [](render::Page& page) {
        for (const auto& [keys, text] : help_entries) {
            if (keys.empty()) {
                page.gap();
                page.line({{std::string(text), render::Style::heading}});
            } else {
                page.paragraph({fmt::format("  {:<16}", keys), render::Style::place}, text);
            }
        }
    });
}

}  // namespace sonde::tui
