#include "formats/import/builder.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/import/limits.h"

namespace sonde::formats {

using namespace profile;

namespace {

template <class Value>
void append_bytes(std::string& key, const Value& value) {
    key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

Builder::Builder(std::string_view format, Clock clock) {
    profile_.complete = true;
    profile_.import = {.format = std::string(format), .clock = clock};
}

ModuleId Builder::module(std::string_view path) {
    const auto [entry, is_new] = modules_.try_emplace(std::string(path));
    if (is_new) {
        entry->second =
            profile_.modules.add({.path = entry->first, .symbols = SymbolLevel::functions});
    }
    return entry->second;
}

FileId Builder::file(std::string_view path) {
    if (path.empty()) return FileId::unknown;
    const auto [entry, is_new] = files_.try_emplace(std::string(path));
    if (is_new) entry->second = profile_.files.add(entry->first);
    return entry->second;
}

FunctionId Builder::function(std::string_view symbol, ModuleId module, FileId file, uint32_t line) {
    key_ = symbol;
    append_bytes(key_, module);
    append_bytes(key_, file);
    const auto [entry, is_new] = functions_.try_emplace(key_);
    if (is_new) {
        entry->second = profile_.functions.add(
            {.symbol = std::string(symbol), .module = module, .file = file, .line = line});
    }
    return entry->second;
}

FrameId Builder::frame(std::span<const SourceLine> lines, uint64_t offset) {
    key_.clear();
    append_bytes(key_, offset);
    for (const SourceLine& line : lines) append_bytes(key_, line);
    const auto [entry, is_new] = frames_.try_emplace(key_);
    if (!is_new) return entry->second;
    const ModuleId module = profile_.functions[lines.back().function].module;
    if (lines.front().line != 0) profile_.modules[module].symbols = SymbolLevel::lines;
    entry->second =
        profile_.frames.add({module, offset, static_cast<uint32_t>(profile_.lines.size()),
                             static_cast<uint32_t>(lines.size())});
    profile_.lines.insert(profile_.lines.end(), lines.begin(), lines.end());
    return entry->second;
}

FrameId Builder::frame(std::string_view symbol, std::string_view module_path) {
    return frame(SourceLine{function(symbol, module(module_path))});
}

StackId Builder::stack(StackId caller, FrameId frame) {
    const auto [entry, is_new] = stacks_.try_emplace({caller, frame});
    if (is_new) entry->second = profile_.stacks.add({caller, frame});
    return entry->second;
}

ThreadId Builder::thread(uint32_t pid, uint32_t tid, std::string_view name) {
    const auto [entry, is_new] = threads_.try_emplace({pid, tid});
    if (!is_new) return entry->second;
    const auto [process, is_first] = processes_.try_emplace(pid);
    if (is_first) process->second = profile_.processes.add({.pid = pid});
    if (is_first || pid == tid) profile_.processes[process->second].name = name;
    return entry->second = profile_.threads.add({process->second, tid, std::string(name)});
}

MetricId Builder::add_metric(Metric metric) {
    if (profile_.metrics.size() >= most_metrics) {
        throw OverLimit(fmt::format("it has more than the limit of {} metrics",
                                    base::format_count(most_metrics)));
    }
    return profile_.metrics.add(std::move(metric));
}

MetricId Builder::metric(std::string_view name, std::string_view unit, bool is_sampled) {
    for (const MetricId id : profile_.metrics.ids()) {
        if (profile_.metrics[id].name == name) return id;
    }
    return add_metric(
        {.name = std::string(name), .unit = std::string(unit), .is_sampled = is_sampled});
}

void Builder::warn(std::string_view id, std::string text, std::string remedy) {
    if (std::ranges::find(profile_.warnings, id, &Warning::id) != profile_.warnings.end()) return;
    profile_.warnings.push_back({std::string(id), std::move(text), std::move(remedy)});
}

void Builder::mark_unfinished_source(const std::string& name) {
    profile_.complete = false;
    warn("cut-file", fmt::format("{} was made from an incomplete profile.", name));
}

void Builder::mark_cut(const std::string& name, std::string_view where) {
    profile_.complete = false;
    warn("cut-file", fmt::format("{} is cut short at {}. This is what it holds.", name, where));
}

}  // namespace sonde::formats
