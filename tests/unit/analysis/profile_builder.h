// Makes small profiles from stacks that are written as names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace sonde::testing {

// A position in a function. Functions with the same name, file and module are the same.
struct Call {
    Call(const char* function) : name(function) {}
    Call(std::string function, uint32_t at = 1, std::string source = "/src/app.c",
         std::string binary = "/src/app")
        : name(std::move(function)), line(at), file(std::move(source)), module(std::move(binary)) {}

    std::string name;
    uint32_t line = 1;
    std::string file = "/src/app.c";
    std::string module = "/src/app";
    bool is_inlined = false;
};

inline Call inlined(Call call) {
    call.is_inlined = true;
    return call;
}

inline Call in_library(std::string name, std::string module = "/usr/lib/libc.so.6") {
    return {std::move(name), 0, "", std::move(module)};
}

// Outermost first.
using Calls = std::vector<Call>;

class ProfileBuilder {
public:
    ProfileBuilder() {
        profile.complete = true;
        profile.run.command = {"./app"};
        start_process(100, "app");
    }

    // Later costs belong to the new process or thread.
    profile::ProcessId start_process(uint32_t pid, const std::string& name) {
        process = profile.processes.add({.pid = pid, .name = name, .command = {name}});
        start_thread(pid, name);
        return process;
    }
    profile::ThreadId start_thread(uint32_t tid, const std::string& name) {
        return thread = profile.threads.add({process, tid, name});
    }

    profile::Module& module(const std::string& path) { return profile.modules[module_id(path)]; }

    profile::StackId stack(const Calls& calls) {
        profile::StackId id = profile::StackId::empty;
        for (size_t first = 0, end = 0; first < calls.size(); first = end) {
            for (++end; end < calls.size() && calls[end].is_inlined;) ++end;
            const auto key = std::pair(id, frame({&calls[first], end - first}));
            if (!stacks_.contains(key)) stacks_[key] = profile.stacks.add({id, key.second});
            id = stacks_[key];
        }
        return id;
    }

    void sample(const Calls& calls, int64_t value, uint32_t count = 1) {
        if (profile.metrics.empty()) profile.metrics.add({"cpu", "ns"});
        profile.samples.push_back({profile.run.duration, thread, stack(calls), {}, count, value});
    }

    // Each of these is a step of its own, 1 ns after the last.
    profile::SiteId allocate(const Calls& calls, uint64_t bytes, uint32_t blocks = 1) {
        const profile::SiteId site =
            profile.heap_sites.add({thread, stack(calls), profile::size_class(bytes / blocks)});
        step({.site = site, .allocations = blocks, .allocated = bytes});
        return site;
    }
    profile::SiteId map_pages(const Calls& calls, uint64_t bytes) {
        profile.run.tracks_pages = true;
        const profile::SiteId site = profile.heap_sites.add(
            {thread, stack(calls), profile::size_class(bytes), profile::Pool::pages});
        step({.site = site, .allocations = 1, .allocated = bytes});
        return site;
    }
    void release(profile::SiteId site, uint64_t bytes, uint32_t temporaries = 0,
                 uint8_t lifetime_class = 0) {
        step({.site = site, .frees = 1, .temporaries = temporaries, .freed = bytes});
        profile.lifetime_rows.push_back({site, 1, lifetime_class});
        profile.heap_steps.back().lifetime_count = 1;
    }

    void wait(profile::Time time) { profile.run.duration += time; }
    void mark(const std::string& name) {
        profile.marks.push_back({profile.run.duration, thread, name});
    }
    void scan(const std::vector<profile::LeakRow>& rows) {
        profile.leak_scans.push_back({.time = profile.run.duration,
                                      .process = process,
                                      .row_count = static_cast<uint32_t>(rows.size())});
        profile.leak_rows.insert(profile.leak_rows.end(), rows.begin(), rows.end());
    }
    void end_process(profile::Ending ending = profile::Ending::exit) {
        profile.processes[process].ending = ending;
        profile.processes[process].end = profile.run.duration;
    }

    profile::Profile profile;
    profile::ProcessId process{};
    profile::ThreadId thread{};

private:
    void step(const profile::HeapRow& row) {
        const auto owner = profile.threads[profile.heap_sites[row.site].thread].process;
        profile.processes[owner].heap_seen = true;
        profile.heap_rows.push_back(row);
        profile.heap_steps.push_back({.time = ++profile.run.duration,
                                      .process = owner,
                                      .row_count = 1,
                                      .pool = profile.heap_sites[row.site].pool});
    }

    profile::ModuleId module_id(const std::string& path) {
        for (const auto id : profile.modules.ids()) {
            if (profile.modules[id].path == path) return id;
        }
        return profile.modules.add({.path = path, .symbols = profile::SymbolLevel::lines});
    }

    profile::SourceLine line(const Call& call) {
        if (!files_.contains(call.file)) files_[call.file] = profile.files.add(call.file);
        const std::string key = call.name + '\n' + call.file + '\n' + call.module;
        if (!functions_.contains(key)) {
            functions_[key] = profile.functions.add({call.name, call.name, module_id(call.module),
                                                     files_[call.file], call.file.empty() ? 0U : 1U,
                                                     call.name.find("+0x") == std::string::npos});
        }
        return {functions_[key], files_[call.file], call.line};
    }

    profile::FrameId frame(std::span<const Call> calls) {
        std::vector<profile::SourceLine> lines;
        std::vector<std::pair<profile::FunctionId, uint32_t>> key;
        for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
            lines.push_back(line(*call));
            key.emplace_back(lines.back().function, call->line);
        }
        if (!frames_.contains(key)) {
            frames_[key] = profile.frames.add(
                {module_id(calls.front().module), profile.frames.size(),
                 static_cast<uint32_t>(profile.lines.size()), static_cast<uint32_t>(lines.size())});
            profile.lines.insert(profile.lines.end(), lines.begin(), lines.end());
        }
        return frames_[key];
    }

    std::map<std::string, profile::FileId> files_ = {{"", profile::FileId::unknown}};
    std::map<std::string, profile::FunctionId> functions_;
    std::map<std::vector<std::pair<profile::FunctionId, uint32_t>>, profile::FrameId> frames_;
    std::map<std::pair<profile::StackId, profile::FrameId>, profile::StackId> stacks_;
};

// A stack's function names, outermost first: the slow, obvious walk.
inline std::vector<std::string> names_of(const profile::Profile& profile, profile::StackId id) {
    std::vector<std::string> names;
    for (; id != profile::StackId::empty; id = profile.stacks[id].caller) {
        for (const auto& line : profile.lines_of(profile.stacks[id].frame)) {
            names.push_back(profile.functions[line.function].symbol);
        }
    }
    return {names.rbegin(), names.rend()};
}

}  // namespace sonde::testing
