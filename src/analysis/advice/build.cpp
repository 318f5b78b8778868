// Code that was compiled without optimisation. The debug information of C and C++ says so.
// Otherwise the shape of the machine code does, or calls of functions that any optimiser would have
// inlined.
#include <fmt/core.h>

#include "analysis/advice/rules.h"
#include "analysis/counts/physical_frames.h"
#include "analysis/own_code.h"

namespace sonde::analysis::advice {
namespace {

using profile::FunctionId;
using profile::ModuleId;

constexpr double least_unoptimised_share = 0.25;

// Such code keeps every variable on the stack, so that about every third instruction loads or
// stores one. GCC and Clang set up rbp for that. Rust uses rsp, and saves no register first:
// optimised code goes to the stack so often only when it has used them all.
bool looks_unoptimised(std::string_view code) {
    constexpr std::string_view branch_target = "\xf3\x0f\x1e\xfa";  // endbr64
    constexpr std::string_view opcodes = "\x8b\x89\xc7\x83\x81\x3b\x39\x01\x03\x63\x10\x11";
    constexpr size_t most_bytes_between = 14;
    if (code.starts_with(branch_target)) code.remove_prefix(branch_target.size());
    const bool uses_rbp = code.starts_with("\x55\x48\x89\xe5");  // push rbp; mov rbp, rsp
    const bool uses_rsp =
        code.starts_with("\x48\x83\xec") || code.starts_with("\x48\x81\xec");  // sub rsp, N
    if (!uses_rbp && !uses_rsp) return false;
    size_t accesses = 0;
    for (size_t i = 0; i + 2 < code.size(); ++i) {
        const auto operands = static_cast<uint8_t>(code[i + 1]);  // ModRM
        const auto next = static_cast<uint8_t>(code[i + 2]);
        const bool is_among_first_registers = (operands & 0x38) <= 0x10;
        const bool is_local =
            uses_rbp ? (operands & 0xc7) == 0x45 && next >= 0x80                   // [rbp - N]
                     : (operands & 0x07) == 4 && operands < 0xc0 && next == 0x24;  // [rsp + N]
        if (is_among_first_registers && is_local && opcodes.find(code[i]) != opcodes.npos)
            ++accesses;
    }
    return accesses >= 3 && accesses * most_bytes_between >= code.size();
}

base::Table<profile::FrameId, int64_t> time_by_frame(const Facts& facts) {
    base::Table<profile::FrameId, int64_t> times(facts.profile.frames.size());
    for (const Charge& charge : facts.time_costs.charges) {
        if (charge.stack == profile::StackId::empty) continue;
        add(times[facts.profile.stacks[charge.stack].frame], charge.value);
    }
    return times;
}

base::Table<profile::FrameId, bool> unoptimised_frames(const Facts& facts) {
    const profile::Profile& profile = facts.profile;
    const auto times = time_by_frame(facts);
    base::Table<ModuleId, bool> own;
    for (const profile::Module& module : profile.modules) own.add(is_own_module(module));
    base::Table<ModuleId, int64_t> in_trivial(profile.modules.size());
    for (const profile::FrameId id : profile.frames.ids()) {
        // Another tool's file may give an inlined function a frame of its own.
        if (times[id] > 0 && profile.import.format.empty() &&
            (facts.activities.traits_of(host_of(profile, id)) & trait::trivial) != 0) {
            add(in_trivial[profile.frames[id].module], times[id]);
        }
    }
    std::vector<const profile::CodeBlock*> blocks;
    for (const profile::CodeBlock& block : profile.code_blocks) {
        if (own[block.module] && looks_unoptimised(block.bytes)) blocks.push_back(&block);
    }

    base::Table<profile::FrameId, bool> result(profile.frames.size());
    for (const profile::FrameId id : profile.frames.ids()) {
        const profile::Frame& frame = profile.frames[id];
        if (times[id] <= 0 || !own[frame.module]) continue;
        const profile::Function& function = profile.functions[host_of(profile, id)];
        const auto holds_frame = [&](const profile::CodeBlock* block) {
            return block->module == frame.module &&
                   frame.offset - block->offset < block->stretch_size;
        };
        const bool is_untold = function.file == profile::FileId::unknown ||
                               profile.files[function.file].ends_with(".rs");
        result[id] =
            function.is_unoptimised || (is_untold && (facts.matters(in_trivial[frame.module]) ||
                                                      std::ranges::any_of(blocks, holds_frame)));
    }
    return result;
}

// Gives some of a counted recording's charges the instructions of their functions.
void add_instructions(const Facts& facts, Costs& costs) {
    base::Table<FunctionId, bool> is_charged(facts.profile.functions.size());
    for (const Charge& charge : costs.charges) {
        is_charged[host_of(facts.profile, facts.profile.stacks[charge.stack].frame)] = true;
    }
    costs.placement = facts.time_costs.placement;
    for (const CodeCharge& charge : facts.time_costs.instructions) {
        if (is_charged[host_of(facts.profile, charge.frame)]) costs.instructions.push_back(charge);
    }
}

}  // namespace

Verdict judge_build(const Facts& facts, Earlier) {
    if (facts.lack_of_time) return unjudged(*facts.lack_of_time);
    const auto frames = unoptimised_frames(facts);
    Costs costs;
    Tally tally;
    for (const Charge& charge : facts.time_costs.charges) {
        if (charge.stack == profile::StackId::empty) continue;
        if (!frames[facts.profile.stacks[charge.stack].frame]) continue;
        costs.charges.push_back(charge);
        add(tally.value, charge.value);
    }
    if (!facts.matters(tally.value, least_unoptimised_share)) {
        return facts.profile.import.format.empty() ? Verdict() : unjudged(Lack::build_facts);
    }
    add_instructions(facts, costs);
    constexpr size_t enough = 3;
    tally.places = top_origins(facts.origins, costs, enough);
    Finding finding = facts.costing_time(std::move(tally));
    const bool is_rust = facts.language_of(finding) == Language::rust;
    finding.title = "The build is not optimised";
    finding.evidence = fmt::format(
        "{} is in code that was compiled without optimisation. That is often several times "
        "slower, and its hot spots are not those of an optimised build.",
        facts.describe_time(finding.cost));
    finding.remedy = is_rust ? "Build with `cargo build --release` and debug = true in "
                               "[profile.release], or `rustc -O -g`, and measure again."
                             : "Build with -O2 -g (in CMake, -DCMAKE_BUILD_TYPE=RelWithDebInfo), "
                               "and measure again.";
    finding.hint = is_rust ? "build with --release" : "build with -O2 -g";
    return {std::move(finding)};
}

}  // namespace sonde::analysis::advice
