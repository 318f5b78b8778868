// The list of functions, the top-down tree and the inverted tree.
#pragma once

#include "tui/outline.h"
#include "tui/pane.h"

namespace sonde::tui {

class TreePane : public Pane {
public:
    enum class Kind : uint8_t { functions, top_down, inverted };

    TreePane(Session& session, Kind kind);

    void refresh(size_t width) override;
    std::string title() const override;
    std::string hints() const override;
    bool shows_costs() const override { return true; }
    std::optional<Line> column_titles() const override;
    size_t size() const override { return outline_->rows().size(); }
    Line row(size_t index) const override;
    std::optional<profile::SourceLine> subject() const override;
    bool matches(size_t index, const Query& query) const override;
    bool uncover(const Query& query) override;
    bool can_uncover() const override { return kind_ != Kind::functions; }
    std::optional<Outcome> press(Key pressed) override;

    // Chooses a function's costliest row. Returns false if it has none.
    bool choose(profile::FunctionId function);
    // Of a list: opens a function into its callers or callees, as every row will from now on.
    Outcome open_function(profile::FunctionId function, analysis::Towards towards);

private:
    struct Figures {
        std::string self_share;
        std::string self;
        std::string total_share;
        std::string total;
        std::string calls;
    };

    Outline::Id chosen_id() const { return outline_->rows()[chosen()]; }
    void rebuild();
    bool is_match(profile::FunctionId function, const Query& query) const;
    bool choose_among(const std::function<bool(profile::FunctionId)>& is_wanted, size_t limit);
    Line start_row(const Figures& figures, bool is_title) const;
    size_t place_column(size_t name_column) const;
    Outcome open_chosen();
    void close_chosen();
    Outcome open_hot_path();

    Session& session_;
    Kind kind_;
    analysis::Towards towards_;
    bool is_by_total_ = false;
    std::optional<Outline> outline_;
    uint32_t version_ = 0;
    size_t width_ = 0;
};

}  // namespace sonde::tui
