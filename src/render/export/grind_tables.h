// What the Callgrind and Cachegrind formats have in common: every metric's cost by source line.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// A line of a function. The function `no_stack` stands for cost that has no place.
struct GrindPlace {
    static constexpr auto no_stack = static_cast<profile::FunctionId>(UINT32_MAX);

    profile::FunctionId function = no_stack;
    profile::FileId file{};
    uint32_t line = 0;

    auto operator<=>(const GrindPlace&) const = default;
};

class GrindTables {
public:
    // The chosen metric comes first. Those `left_out` are omitted, unless chosen. Throws
    // base::Error if there is no such metric, or none at all.
    GrindTables(const analysis::Selection& selection, const std::string& chosen,
                std::initializer_list<std::string_view> left_out = {});

    const std::vector<analysis::Measure>& measures() const { return measures_; }
    // One number for each measure.
    using OwnCosts = std::map<GrindPlace, std::vector<int64_t>>;
    OwnCosts own_costs() const;

    // The formats know a function by its object, file and name. This is the first that has them.
    profile::FunctionId as_written(profile::FunctionId function) const { return firsts_[function]; }
    GrindPlace place(const profile::SourceLine& line) const {
        return {firsts_[line.function], line.file, line.line};
    }

    // Text that is safe on a line of its own, with "???" for what is not known.
    std::string function_name(profile::FunctionId function) const;
    std::string file_name(profile::FileId file) const;

    // Lines of the header. Each of the definitions starts with `key`.
    std::string cache_lines() const;
    std::string command_line(std::span<const std::string> command = {}) const;  // Or the run's.
    std::string definition_lines(std::string_view key) const;
    std::string events_line() const;
    std::string totals_line(std::string_view key) const;

private:
    void add_own_costs(const analysis::Costs& costs, size_t column, OwnCosts& rows) const;

    const analysis::Selection& selection_;
    const profile::Profile& profile_;
    std::vector<analysis::Measure> measures_;
    std::vector<std::string> events_;
    base::Table<profile::FunctionId, profile::FunctionId> firsts_;
};

}  // namespace sonde::render
