// What the recorder's thread hands to the namer's.
#pragma once

#include <vector>

#include "capture/modules.h"
#include "profile/checks.h"
#include "profile/cost.h"
#include "profile/heap.h"
#include "profile/leaks.h"

namespace sonde::capture {

// A frame that waits for its name.
struct UnnamedFrame {
    profile::FrameId frame{};
    const Module* module = nullptr;
    uint64_t offset = 0;
    std::string_view symbol;  // If it is not empty, the name to give. It lasts for ever.
};

// Code that waits for its spans.
struct UnnamedCode {
    const Module* module = nullptr;
    uint64_t offset = 0;
    uint32_t size = 0;
};

// Code that was counted, and about how many instructions it has cost since it was last noted.
struct HotCode {
    const Module* module = nullptr;
    uint64_t offset = 0;
    int64_t weight = 0;
};

// Copies of the rows that tell which code is hot.
struct CostRows {
    std::vector<profile::Stack> stacks;
    std::vector<profile::Sample> samples;
    std::vector<profile::Error> errors;
    std::vector<profile::UnclosedDescriptor> unclosed_descriptors;
    std::vector<profile::HeapSite> heap_sites;
    std::vector<profile::HeapRow> heap_rows;
    std::vector<profile::LeakRow> leak_rows;
    std::vector<profile::SiteId> spent_sites;
};

inline constexpr size_t cost_table_count = 8;

// Calls `visit(rows...)` for each of those tables. Each owner is a CostRows or a store::Batch.
void for_each_cost_table(auto&& visit, auto&... owners) {
    visit(owners.stacks...);
    visit(owners.samples...);
    visit(owners.errors...);
    visit(owners.unclosed_descriptors...);
    visit(owners.heap_sites...);
    visit(owners.heap_rows...);
    visit(owners.leak_rows...);
    visit(owners.spent_sites...);
}

struct NamingWork {
    std::vector<UnnamedFrame> frames;
    CostRows costs;                      // They refer only to these frames and earlier ones.
    std::vector<const Module*> modules;  // Much of each will need names.
    std::vector<UnnamedCode> code;
    std::vector<HotCode> hot_code;

    bool empty() const {
        size_t rows = frames.size() + modules.size() + code.size() + hot_code.size();
        for_each_cost_table([&](const auto& table) { rows += table.size(); }, costs);
        return rows == 0;
    }
};

}  // namespace sonde::capture
