// The lines of the Callgrind and Cachegrind formats that say whose cost follows.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <string>

#include "render/export/grind_tables.h"

namespace sonde::render {

// Adds "POSITION COST COST...", and passes the text on when there is enough of it.
void write_cost_line(std::string_view position, std::span<const int64_t> costs, std::string& text,
                     const Sink& sink);
void write_cost_line(uint32_t line, std::span<const int64_t> costs, std::string& text,
                     const Sink& sink);

// Appends to a text. With `numbers_names`, each name is written once, and its number from then on.
class CallgrindNames {
public:
    CallgrindNames(const profile::Profile& profile, const GrindTables& tables, std::string& text,
                   bool numbers_names = true)
        : profile_(profile), tables_(tables), text_(text), numbers_names_(numbers_names) {}

    void move_to(const GrindPlace& place);
    // These two come before a "calls=" line, and before a jump's.
    void name_callee(profile::FunctionId callee);
    void name_jumps_file(profile::FileId target);

private:
    using Numbers = absl::flat_hash_map<uint32_t, size_t>;

    std::string alias(Numbers& numbers, auto id, auto name) const;
    std::string object(profile::ModuleId id);
    std::string file(profile::FileId id);
    std::string function(profile::FunctionId id);

    const profile::Profile& profile_;
    const GrindTables& tables_;
    std::string& text_;
    bool numbers_names_;
    Numbers objects_;
    Numbers files_;
    Numbers functions_;
    std::optional<profile::FunctionId> function_;
    profile::FileId file_{};
};

// A whole file of Cachegrind's, from places that are in order.
class CachegrindLines {
public:
    CachegrindLines(const GrindTables& tables, const Sink& sink,
                    std::span<const std::string> command = {});

    void write(const GrindPlace& place, std::span<const int64_t> costs);
    void finish(const std::string& summary_line) { sink_(text_ + summary_line); }

private:
    const GrindTables& tables_;
    const Sink& sink_;
    std::string text_;
    std::optional<GrindPlace> last_;
};

}  // namespace sonde::render
