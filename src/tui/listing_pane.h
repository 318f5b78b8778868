// A function's source or assembly, which opens at the hottest line.
#pragma once

#include "tui/listing.h"
#include "tui/pane.h"

namespace sonde::tui {

class ListingPane : public Pane {
public:
    enum class Kind : bool { source, assembly };

    // It opens at the hottest row of `start`'s line or, where that has no row, of its function.
    ListingPane(Session& session, Kind kind, const profile::SourceLine& start)
        : session_(session), kind_(kind), start_(start) {}

    void refresh(size_t width) override;
    std::string title() const override;
    std::string hints() const override;
    bool shows_costs() const override { return true; }
    std::string warning() const override { return listing_.warning; }
    std::optional<Line> column_titles() const override { return listing_.column_titles; }
    size_t size() const override { return listing_.rows.size(); }
    Line row(size_t index) const override;
    std::optional<profile::SourceLine> subject() const override;
    bool matches(size_t index, const Query& query) const override;
    std::optional<Outcome> press(Key pressed) override;

private:
    size_t first_row() const;
    Outcome go_to_rank(size_t rank);
    Outcome go_to_nearest(bool is_down);
    Outcome follow();
    Outcome open_twin();

    Session& session_;
    Kind kind_;
    profile::SourceLine start_;
    Listing listing_;
    std::vector<size_t> ranking_;  // The rows that have a cost, the hottest first.
    uint32_t version_ = 0;
};

}  // namespace sonde::tui
