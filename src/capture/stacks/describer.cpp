#include "capture/stacks/describer.h"

#include <fmt/core.h>

#include "base/text.h"
#include "capture/stacks/waits.h"
#include "symbols/demangle.h"

namespace sonde::capture::stacks {
namespace {

constexpr size_t innermost_frames = 100;
constexpr size_t outermost_frames = 30;

Call describe_nameless(Place place) {
    const profile::Module& row = place.module->row;
    if (row.kind == profile::ModuleKind::file) {
        return {fmt::format("{}+{:#x}", base::file_name(row.path), place.offset), row.path};
    }
    if (row.kind != profile::ModuleKind::anonymous) return {row.path};
    return {fmt::format("{:#x}", place.offset), row.path};
}

}  // namespace

Describer::Describer(const Options& options) {
    search_.progress = [&options](std::string_view line) {
        options.say(line, true);
        return true;
    };
}

ProcessDump Describer::describe(const ProcessImage& process) {
    ProcessDump dump{process.pid, process.name, process.fault};
    for (const ThreadImage& thread : process.threads) {
        std::vector<Call> calls = describe(thread.frames, process.memory.get());
        std::optional<Wait> wait = find_wait(process, thread, calls);
        if (wait) wait->variable = variable_at(process.code, wait->address);
        dump.threads.push_back({thread.tid, thread.name, thread.state, wait, std::move(calls)});
    }
    dump.deadlocks = find_deadlocks(dump.threads);
    return dump;
}

std::vector<Call> Describer::describe(std::span<const Frame> frames, unwind::Memory* memory) {
    std::vector<Call> calls;
    if (frames.size() > innermost_frames + 2 * outermost_frames) {
        calls = describe(frames.first(innermost_frames), memory);
        const auto rest = static_cast<int64_t>(frames.size() - innermost_frames - outermost_frames);
        calls.push_back({fmt::format("[{} more frames]", base::format_count(rest))});
        frames = frames.last(outermost_frames);
    }
    for (const Frame& frame : frames) add_calls(frame, memory, calls);
    return calls;
}

void Describer::add_calls(const Frame& frame, unwind::Memory* memory, std::vector<Call>& calls) {
    const auto& [module, offset] = frame.place;
    if (!module->file) return calls.push_back(describe_nameless(frame.place));
    symbols::Symbolizer& symbolizer = symbolizer_of(*module);
    const std::vector<symbols::Symbol> found = symbolizer.resolve(offset);
    std::vector<std::vector<symbols::Argument>> arguments;
    // The C library's start-up code is beneath every main thread, and its arguments tell nothing.
    if (memory != nullptr && !found.back().symbol.starts_with("__libc_start_")) {
        arguments = read_arguments(symbolizer, offset, frame.state, *memory);
    }
    arguments.resize(found.size());
    for (size_t i = 0; i < found.size(); ++i) {
        calls.push_back({.function = symbols::demangle(found[i].symbol),
                         .module = module->row.path,
                         .file = std::string(found[i].file),
                         .line = found[i].line,
                         .is_inlined = i + 1 != found.size(),
                         .arguments = std::move(arguments[i])});
    }
}

symbols::Symbolizer& Describer::symbolizer_of(const Module& module) {
    return symbolizers_.try_emplace(&module, module.file, search_).first->second;
}

std::string Describer::variable_at(const Code& code, uint64_t address) {
    const LoadedModule* loaded = module_at(code.modules, address);
    if (loaded == nullptr) return {};
    const symbols::Variables& variables =
        variables_.try_emplace(loaded->module, loaded->module->file).first->second;
    address -= loaded->bias;
    const std::string_view name = variables.name_at(address);
    if (name.empty()) return {};
    // Finds how far back the same variable reaches, one bit at a time.
    uint64_t offset = 0;
    for (uint64_t bit = uint64_t{1} << 40; bit != 0; bit >>= 1) {
        if (variables.name_at(address - (offset | bit)).data() == name.data()) offset |= bit;
    }
    return symbols::demangle(name) + (offset != 0 ? fmt::format("+{}", offset) : "");
}

}  // namespace sonde::capture::stacks
