// gmon.out: a histogram of sampled addresses, and a count of calls for each call site.
//
// Both round addresses down, so one can stand for the end of a function and the start of the next.
// The program's instructions tell which. As in gprof, inlined code is part of the function it is
// in.
#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "formats/import/builder.h"
#include "formats/import/gmon_program.h"
#include "formats/import/gmon_records.h"
#include "formats/import/readers.h"
#include "formats/import/source_dates.h"
#include "symbols/elf_image.h"
#include "symbols/instructions.h"
#include "symbols/module_tables.h"

namespace sonde::formats {
namespace {

// mcount keeps one list of callees for this many bytes of callers.
constexpr uint64_t gmon_caller_grain = 16;

// Opcode E8, or FF with 2 in the middle of the next byte, after any prefixes.
bool is_call_instruction(std::string_view bytes) {
    const auto is_prefix = [](uint8_t byte) {
        return (byte & 0xf0) == 0x40 || byte == 0x3e || byte == 0x66 || byte == 0x67 ||
               byte == 0xf2;
    };
    while (!bytes.empty() && is_prefix(bytes[0])) bytes.remove_prefix(1);
    return bytes.size() >= 2 &&
           (bytes[0] == '\xe8' || (bytes[0] == '\xff' && (bytes[1] & 0x38) == 0x10));
}

class GmonNamer {
public:
    GmonNamer(std::shared_ptr<const symbols::ElfFile> file, Binaries& binaries, Builder& builder)
        : file_(std::move(file)),
          symbolizer_(file_, binaries.debug),
          builder_(builder),
          module_(builder.module(file_->path())) {}

    profile::FrameId frame(uint64_t address) {
        const auto [known, is_new] = frames_.try_emplace(address);
        if (!is_new) return known->second;
        const auto offset = file_->offset_of(address);
        if (!offset) return known->second = builder_.frame("[shared library]");
        const symbols::Symbol symbol = symbolizer_.resolve(*offset).back();
        const profile::FunctionId id = builder_.function(
            symbol.symbol, module_, builder_.file(symbol.function_file), symbol.function_line);
        builder_.profile().functions[id].is_named = symbol.is_named;
        builder_.profile().functions[id].is_unoptimised = symbol.is_unoptimised;
        return known->second = builder_.frame(
                   profile::SourceLine{id, builder_.file(symbol.file), symbol.line}, *offset);
    }

    // The instructions that start in a range.
    std::vector<symbols::Decoded> instructions(uint64_t start, uint64_t end) {
        std::vector<symbols::Decoded> found;
        for (uint64_t at = start; at < end;) {
            const symbols::Region code = symbolizer_.tables().code_around(at);
            if (code.size == 0) {
                ++at;
                continue;
            }
            const auto [known, is_new] = decoded_.try_emplace(code.address);
            if (is_new) known->second = symbols::decode(code);
            auto next = std::ranges::lower_bound(known->second, at, {}, &symbols::Decoded::address);
            for (; next != known->second.end() && next->address < end; ++next) {
                found.push_back(*next);
            }
            at = code.address + code.size;
        }
        return found;
    }

    // The callee's first instruction.
    uint64_t entry(const GmonRecords::Call& call) {
        const symbols::Region code = symbolizer_.tables().code_around(call.to);
        return code.size != 0 ? code.address : call.to;
    }

    // The last byte of the call. A direct call of the callee is certain. Any other may have reached
    // it through a pointer or a tail call.
    uint64_t call_site(const GmonRecords::Call& call) {
        constexpr uint64_t longest_call = 8;
        const uint64_t callee = entry(call);
        if (callee == call.to) return call.from;  // From `gprof -s`, which keeps no sites.
        uint64_t site = call.from;
        int best = 0;
        for (const symbols::Decoded& each : instructions(
                 call.from - std::min(call.from, longest_call), call.from + gmon_caller_grain)) {
            const symbols::Region bytes = file_->image().loaded_from(each.address);
            if (each.end() < call.from || each.end() >= call.from + gmon_caller_grain ||
                !is_call_instruction(symbols::as_text(symbols::slice(bytes, 0, each.size)))) {
                continue;
            }
            const int likelihood = each.target == callee  ? 4
                                   : !each.target         ? 3
                                   : each.is_through_slot ? 1
                                                          : 2;
            if (likelihood > best) site = each.end() - 1;
            best = std::max(best, likelihood);
        }
        return site;
    }

    void describe_module() {
        profile::Module& module = builder_.profile().modules[module_];
        module.build_id = file_->build_id();
        module.symbols = symbolizer_.level();
        module.problem = symbolizer_.problem();
    }

private:
    std::shared_ptr<const symbols::ElfFile> file_;
    symbols::Symbolizer symbolizer_;
    Builder& builder_;
    profile::ModuleId module_;
    absl::flat_hash_map<uint64_t, profile::FrameId> frames_;
    std::map<uint64_t, std::vector<symbols::Decoded>> decoded_;  // By function.
};

// A bin's samples are shared evenly among the instructions that start in it.
void add_gmon_samples(const GmonRecords& records, profile::Sample sample, double period,
                      GmonNamer& namer, Builder& builder) {
    constexpr uint64_t widest_bin = 64;
    for (const GmonRecords::Bin& bin : records.bins) {
        std::vector<symbols::Decoded> starts =
            namer.instructions(bin.start, std::min(bin.end, bin.start + widest_bin));
        if (starts.empty()) starts.push_back({.address = bin.start});
        int64_t value = std::llround(bin.count * period);
        uint32_t count = bin.count;
        for (; !starts.empty(); starts.pop_back()) {
            sample.stack =
                builder.stack(profile::StackId::empty, namer.frame(starts.back().address));
            value -= sample.value = value / static_cast<int64_t>(starts.size());
            count -= sample.count = count / static_cast<uint32_t>(starts.size());
            builder.profile().samples.push_back(sample);
        }
    }
}

}  // namespace

bool is_gmon(std::string_view head) {
    // The version follows, and no text has a zero byte there.
    return head.starts_with("gmon") && head.substr(4, 4).find('\0') != head.npos;
}

profile::Profile read_gmon(Input& input, Binaries& binaries) {
    const GmonRecords records = read_gmon_records(input);
    Builder builder("gmon", profile::Clock::none);
    profile::Profile& profile = builder.profile();
    profile.import.callers = profile::Callers::arcs;
    profile.import.shares_by_calls = true;
    if (records.cut_at) builder.mark_cut(input.name(), fmt::format("offset {}", *records.cut_at));
    const auto program = find_gmon_program(input.name(), records, binaries.executable, builder);
    profile.run.command = {program->path()};
    const profile::ThreadId thread = builder.thread(0, 0, base::file_name(program->path()));

    const bool is_time = records.dimension.empty() || records.dimension == "seconds";
    const profile::MetricId cost = is_time ? builder.metric("cpu", "ns", true)
                                           : builder.metric(records.dimension, "count", true);
    const profile::MetricId calls = builder.metric("calls", "count");
    GmonNamer namer(program, binaries, builder);
    add_gmon_samples(records, {.thread = thread, .metric = cost},
                     is_time ? 1e9 / std::max(records.frequency, 1U) : 1, namer, builder);
    std::map<profile::FrameId, int64_t> counts;
    for (const GmonRecords::Call& call : records.calls) {
        const profile::FrameId callee = namer.frame(namer.entry(call));
        profile.arcs.push_back({namer.frame(namer.call_site(call)), callee, cost, call.count});
        counts[callee] += call.count;
    }
    for (const auto& [callee, count] : counts) {
        profile.samples.push_back(
            {0, thread, builder.stack(profile::StackId::empty, callee), calls, 1, count});
    }
    date_sources(profile, input.name());
    namer.describe_module();
    if (program->image().find_segment(PT_INTERP) != nullptr) {
        builder.warn("executable-only",
                     "a gmon.out leaves out the time in shared libraries and in the kernel.",
                     "`sonde record` sees all of it, and needs no -pg.");
    }
    return std::move(builder).finish();
}

}  // namespace sonde::formats
