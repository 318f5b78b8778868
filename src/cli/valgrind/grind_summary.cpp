#include "cli/valgrind/grind_summary.h"

#include <fmt/core.h>

#include "base/text.h"

namespace sonde::cli {
namespace {

// Reads and writes, or conditional and indirect branches.
struct EventPair {
    int64_t first = 0;
    int64_t second = 0;

    int64_t sum() const { return first + second; }
};

class SummaryLines {
public:
    explicit SummaryLines(const EventTotals& totals)
        : totals_(totals), width_(base::format_count(of("instructions")).size()) {}

    int64_t of(std::string_view event) const {
        const auto found = totals_.find(event);
        return found == totals_.end() ? 0 : found->second;
    }

    void gap() { text_ += '\n'; }
    void count(std::string_view label, int64_t value) {
        text_ += fmt::format("\n{:14} {:>{}}", label, base::format_count(value), width_);
    }
    void rate(std::string_view label, int64_t part, int64_t whole, int decimals) {
        text_ += fmt::format("\n{:14} {:{}.{}f}%", label, percent(part, whole), width_, decimals);
    }
    void counts(std::string_view label, EventPair pair, bool is_branch = false) {
        count(label, pair.sum());
        text_ += fmt::format("  ({:>{}} {} + {:>{}} {})", base::format_count(pair.first), width_,
                             is_branch ? "cond" : "rd  ", base::format_count(pair.second), width_,
                             is_branch ? "ind" : "wr");
    }
    void rates(std::string_view label, EventPair part, EventPair whole) {
        rate(label, part.sum(), whole.sum(), 1);
        text_ += fmt::format(" ({:{}.1f}%     + {:{}.1f}%  )", percent(part.first, whole.first),
                             width_, percent(part.second, whole.second), width_);
    }

    const std::string& text() const { return text_; }

private:
    static double percent(int64_t part, int64_t whole) {
        return whole == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole);
    }

    const EventTotals& totals_;
    size_t width_;
    std::string text_;
};

void add_cache_lines(SummaryLines& lines) {
    const int64_t fetches = lines.of("instructions");
    lines.count("I1  misses:", lines.of("I1mr"));
    lines.count("LLi misses:", lines.of("ILmr"));
    lines.rate("I1  miss rate:", lines.of("I1mr"), fetches, 2);
    lines.rate("LLi miss rate:", lines.of("ILmr"), fetches, 2);
    lines.gap();
    const EventPair data{lines.of("Dr"), lines.of("Dw")};
    const EventPair first{lines.of("D1mr"), lines.of("D1mw")};
    const EventPair last{lines.of("DLmr"), lines.of("DLmw")};
    lines.counts("D   refs:", data);
    lines.counts("D1  misses:", first);
    lines.counts("LLd misses:", last);
    lines.rates("D1  miss rate:", first, data);
    lines.rates("LLd miss rate:", last, data);
    lines.gap();
    const EventPair all_last{last.first + lines.of("ILmr"), last.second};
    lines.counts("LL refs:", {first.first + lines.of("I1mr"), first.second});
    lines.counts("LL misses:", all_last);
    lines.rates("LL miss rate:", all_last, {data.first + fetches, data.second});
}

void add_branch_lines(SummaryLines& lines) {
    const EventPair branches{lines.of("Bc"), lines.of("Bi")};
    const EventPair missed{lines.of("Bcm"), lines.of("Bim")};
    lines.gap();
    lines.counts("Branches:", branches, /*is_branch=*/true);
    lines.counts("Mispredicts:", missed, /*is_branch=*/true);
    lines.rates("Mispred rate:", missed, branches);
}

std::string collected_lines(const EventTotals& totals) {
    std::string events = "\nEvents    :";
    std::string collected = "\nCollected :";
    for (const std::string_view event : {"instructions", "Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr",
                                         "DLmr", "DLmw", "Bc", "Bcm", "Bi", "Bim"}) {
        const auto total = totals.find(event);
        if (total == totals.end()) continue;
        events += fmt::format(" {}", event == "instructions" ? "Ir" : event);
        collected += fmt::format(" {}", total->second);
    }
    return events + collected + '\n';
}

}  // namespace

std::string grind_summary(Tool tool, const EventTotals& totals) {
    SummaryLines lines(totals);
    lines.count("I   refs:", lines.of("instructions"));
    if (totals.contains("Dr")) add_cache_lines(lines);
    if (totals.contains("Bc")) add_branch_lines(lines);
    if (tool == Tool::callgrind) return collected_lines(totals) + lines.text();
    // Cachegrind has one space there, and Callgrind three.
    std::string text = lines.text();
    for (size_t at = 0; (at = text.find("   refs:", at)) != text.npos;)
        text.replace(at, 8, " refs:  ");
    return text;
}

}  // namespace sonde::cli
