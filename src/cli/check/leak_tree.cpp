#include "cli/check/leak_tree.h"

#include <fmt/format.h>

#include <set>

#include "render/text.h"

namespace sonde::cli {
namespace {

using profile::LeakKind;

// Memcheck's names for them.
constexpr std::string_view leak_events =
    "event: RB : Reachable Bytes\nevent: PB : Possibly lost Bytes\n"
    "event: IB : Indirectly lost Bytes\nevent: DB : Definitely lost Bytes, direct plus indirect\n"
    "event: DIB : Definitely Indirectly lost Bytes, a subset of DB\n"
    "event: RBk : reachable Blocks\nevent: PBk : Possibly lost Blocks\n"
    "event: IBk : Indirectly lost Blocks\nevent: DBk : Definitely lost Blocks\n"
    "events: RB PB IB DB DIB RBk PBk IBk DBk\n";

using LeakCosts = std::array<uint64_t, 9>;

LeakCosts costs_of(const profile::LossRecord& record) {
    constexpr size_t held_column = 4;
    constexpr size_t first_block_column = 5;
    constexpr std::array kinds = {LeakKind::reachable, LeakKind::possible, LeakKind::indirect,
                                  LeakKind::definite};
    const size_t column = std::ranges::find(kinds, record.kind) - kinds.begin();
    LeakCosts costs{};
    costs[column] = record.bytes + record.indirect_bytes;
    costs[held_column] = record.indirect_bytes;
    costs[first_block_column + column] = record.blocks;
    return costs;
}

std::string file_of(const profile::NamedFrame& frame) {
    if (frame.file.empty()) return "???";
    return render::printable(frame.directory.empty() ? frame.file
                                                     : frame.directory + '/' + frame.file);
}

std::string function_of(const profile::NamedFrame& frame) {
    return frame.function.empty() ? fmt::format("{:#x}", frame.address)
                                  : render::printable(frame.function);
}

}  // namespace

std::string leak_tree_text(const profile::CheckStart& process, const profile::LeakCheck& leaks) {
    std::string text = fmt::format(
        "# callgrind format\nversion: 1\ncreator: sonde\npid: {}\ncmd: {}\n\npositions: line\n{}",
        process.pid, render::printable(render::format_command(process.command)), leak_events);
    LeakCosts totals{};
    for (const profile::LossRecord& record : leaks.records) {
        const LeakCosts costs = costs_of(record);
        for (size_t i = 0; i < costs.size(); ++i) totals[i] += costs[i];
        const profile::NamedStack stack =
            record.stack.empty() ? profile::NamedStack(1) : record.stack;
        std::set<std::string> entered;  // Recursion counts once.
        for (size_t i = stack.size(); i-- > 0;) {
            text += fmt::format("\nfl={}\nfn={}\n", file_of(stack[i]), function_of(stack[i]));
            entered.insert(function_of(stack[i]));
            if (i > 0) {
                text += fmt::format("cfi={}\ncfn={}\ncalls={} {}\n", file_of(stack[i - 1]),
                                    function_of(stack[i - 1]), record.blocks, stack[i - 1].line);
            }
            const bool is_again = i > 0 && entered.contains(function_of(stack[i - 1]));
            text += fmt::format("{} {}\n", stack[i].line,
                                fmt::join(is_again ? LeakCosts() : costs, " "));
        }
    }
    return text + fmt::format("\ntotals: {}\n", fmt::join(totals, " "));
}

}  // namespace sonde::cli
