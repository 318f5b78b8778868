#include "render/stacks_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

constexpr size_t widest_column = 44;
constexpr size_t longest_run = 4;  // Of one call repeated.
constexpr size_t most_tallies = 10;

using Group = std::vector<const ThreadText*>;

Page open_page(const Terminal& terminal) { return Page({SIZE_MAX / 2, terminal.colour}); }

bool reads_same(const CallText& a, const CallText& b) {
    return a.function == b.function && a.place == b.place;
}

std::string key_of(std::span<const CallText> calls) {
    std::string key;
    for (const CallText& call : calls) key += call.function + '\0' + call.place + '\0';
    return key;
}

std::string name_of(const CallText& call) {
    return printable(shorten(call.function)) + (call.is_inlined ? " (inlined)" : "");
}

std::string label_of(const ThreadText& thread) {
    return thread.name.empty() ? std::to_string(thread.id)
                               : fmt::format("{} \"{}\"", thread.id, thread.name);
}

void put_call(Page& page, const CallText& call, size_t name_width, size_t place_width) {
    std::string arguments;
    for (const auto& [name, value] : call.arguments) {
        arguments += fmt::format("{}{}={}", arguments.empty() ? "" : ", ", name, value);
    }
    const auto padding = [](const std::string& text, size_t width, bool is_followed) {
        return Cell{std::string(is_followed ? 2 + width - std::min(width, columns(text)) : 0, ' ')};
    };
    const std::string name = name_of(call);
    const std::string place = printable(call.place);
    page.line({{"    "},
               {name, call.is_own ? Style::own : Style::faint},
               padding(name, name_width, !place.empty()),
               {place, call.is_own ? Style::place : Style::faint},
               padding(place, place_width, !arguments.empty()),
               {arguments, call.is_own ? Style::plain : Style::faint}});
}

void put_calls(Page& page, std::span<const CallText> calls) {
    if (calls.empty()) page.line({{"    [no stack: the thread could not be stopped]"}});
    size_t name_width = 0;
    size_t place_width = 0;
    for (const CallText& call : calls) {
        name_width = std::max(name_width, std::min(columns(name_of(call)), widest_column));
        place_width =
            std::max(place_width, std::min(columns(printable(call.place)), widest_column));
    }
    while (!calls.empty()) {
        size_t run = 1;
        while (run < calls.size() && reads_same(calls[0], calls[run])) ++run;
        put_call(page, calls[0], name_width, place_width);
        if (run > longest_run) {
            page.line({{fmt::format("    [{} more of the same]", run - 2), Style::faint}});
        }
        calls = calls.subspan(run > longest_run ? run - 1 : 1);
    }
}

// With "*" for each argument whose value differs between the threads.
std::vector<CallText> common_calls(const Group& group) {
    std::vector<CallText> calls = group.front()->calls;
    for (const ThreadText* thread : group) {
        for (size_t i = 0; i < calls.size(); ++i) {
            const auto& others = thread->calls[i].arguments;
            for (auto& argument : calls[i].arguments) {
                if (std::ranges::find(others, argument) == others.end()) argument.second = "*";
            }
        }
    }
    return calls;
}

// "12, 13, 15 "worker", 14 "logger"".
std::string list_threads(const Group& group) {
    std::string text;
    for (size_t i = 0; i < group.size(); ++i) {
        const bool shares_name = i + 1 < group.size() && group[i + 1]->name == group[i]->name;
        text += i == 0 ? "" : ", ";
        text += shares_name ? std::to_string(group[i]->id) : label_of(*group[i]);
    }
    return text;
}

void put_group(Page& page, const Group& group, const ProcessText& process, size_t width) {
    const ThreadText& first = *group.front();
    const std::string state = first.state.empty() ? "" : ", " + first.state;
    page.gap();
    if (group.size() == 1) {
        page.line({{"thread " + label_of(first), Style::heading}, {state}});
    } else {
        page.line({{fmt::format("{} threads", group.size()), Style::heading}, {state}});
        for (const std::string& line : wrap(printable(list_threads(group)), width - 2)) {
            page.line({{"  " + line}});
        }
    }
    if (first.id == process.faulting_thread)
        page.line({{"  got " + process.fault, Style::warning}});
    if (!first.awaited.empty()) {
        page.line({{group.size() == 1 ? "  waits for " : "  wait for "}, {first.awaited}});
    }
    put_calls(page, common_calls(group));
}

// The thread that crashed, then those in a deadlock, and then the rest in their own order.
std::vector<Group> group_threads(const ProcessText& process) {
    const auto rank = [&](const ThreadText* thread) {
        if (thread->id == process.faulting_thread) return 0;
        const auto has_it = [&](const auto& ids) {
            return std::ranges::count(ids, thread->id) != 0;
        };
        return std::ranges::any_of(process.deadlocks, has_it) ? 1 : 2;
    };
    std::vector<Group> groups;
    std::map<std::string, size_t> indices;
    for (const ThreadText& thread : process.threads) {
        const std::string key = fmt::format("{} {} {} {}", rank(&thread), thread.state,
                                            thread.awaited, key_of(thread.calls));
        const auto [entry, is_new] = indices.try_emplace(key, groups.size());
        if (is_new) groups.emplace_back();
        groups[entry->second].push_back(&thread);
    }
    std::ranges::stable_sort(groups, {}, [&](const Group& group) { return rank(group.front()); });
    return groups;
}

void put_deadlock(Page& page, const ProcessText& process, std::span<const int> cycle) {
    page.gap();
    page.line({{"Deadlock", Style::warning},
               {fmt::format(" in {} (pid {}): {}", process.name, process.id,
                            cycle.size() == 1
                                ? "a thread waits for itself"
                                : fmt::format("{} threads wait for each other", cycle.size()))}});
    for (const int id : cycle) {
        const ThreadText& thread = *std::ranges::find(process.threads, id, &ThreadText::id);
        page.line({{fmt::format("  thread {} waits for {}", label_of(thread), thread.awaited)}});
        // In a static program, the C library is in the user's module too, but has no lines.
        auto own = std::ranges::find_if(thread.calls, [](const CallText& call) {
            return call.is_own && call.place.find(':') != std::string::npos;
        });
        if (own == thread.calls.end()) own = std::ranges::find_if(thread.calls, &CallText::is_own);
        if (own == thread.calls.end()) continue;
        page.line({{"      in "},
                   {shorten(own->function), Style::own},
                   {own->place.empty() ? "" : " at "},
                   {own->place, Style::place}});
    }
}

}  // namespace

std::string stacks_view(std::span<const ProcessText> processes, std::string_view title,
                        const Terminal& terminal) {
    Page page = open_page(terminal);
    if (!title.empty()) page.line({{fmt::format("== {} ==", title), Style::heading}});
    for (const ProcessText& process : processes) {
        for (const auto& cycle : process.deadlocks) put_deadlock(page, process, cycle);
    }
    for (const ProcessText& process : processes) {
        page.gap();
        page.line({{fmt::format("{} (pid {})", process.name, process.id), Style::heading},
                   {", " + format_plural(std::ssize(process.threads), "thread")},
                   {process.fault.empty() ? "" : ", got " + process.fault, Style::warning}});
        for (const Group& group : group_threads(process)) {
            put_group(page, group, process, terminal.width);
        }
    }
    if (!title.empty()) page.gap();
    return page.text();
}

std::string first_hit_view(std::string_view place, const ProcessText& process,
                           const Terminal& terminal) {
    Page page = open_page(terminal);
    const ThreadText& thread = process.threads.at(0);
    page.line({{fmt::format("First hit of {}", place), Style::heading},
               {fmt::format(", in thread {} of {} (pid {})", label_of(thread), process.name,
                            process.id)}});
    put_calls(page, thread.calls);
    page.gap();
    return page.text();
}

std::string tallies_view(std::string_view place, std::span<const TallyText> tallies,
                         const Terminal& terminal) {
    std::vector<TallyText> joined;
    std::map<std::string, size_t> indices;
    int64_t total = 0;
    for (const TallyText& tally : tallies) {
        const auto [entry, is_new] = indices.try_emplace(key_of(tally.calls), joined.size());
        if (is_new) joined.push_back({0, tally.calls});
        joined[entry->second].hits += tally.hits;
        total += tally.hits;
    }
    std::ranges::stable_sort(joined, std::greater(), &TallyText::hits);

    Page page = open_page(terminal);
    page.line({{fmt::format("{} of {}", format_plural(total, "hit"), place), Style::heading},
               {total == 0 ? "" : ", from " + format_plural(std::ssize(joined), "stack")}});
    int64_t rest = total;
    for (const TallyText& tally : std::span(joined).first(std::min(joined.size(), most_tallies))) {
        page.gap();
        page.line({{format_plural(tally.hits, "hit"), Style::heading},
                   {fmt::format(" ({})", format_share(tally.hits, total))}});
        put_calls(page, tally.calls);
        rest -= tally.hits;
    }
    if (rest != 0) {
        page.gap();
        const auto others = static_cast<int64_t>(joined.size() - most_tallies);
        page.line({{fmt::format("{} from {}, which the recording has", format_plural(rest, "hit"),
                                format_plural(others, "other stack"))}});
    }
    return page.text();
}

}  // namespace sonde::render
