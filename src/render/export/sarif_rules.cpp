#include "render/export/sarif_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "render/text.h"

namespace sonde::render {
namespace {

constexpr auto sarif_rules = std::to_array<SarifRule>({
    {"invalid-read", "Invalid read",
     "The program read memory that is outside any live block. Check the index or the length, and "
     "that the block was not freed before.",
     125},
    {"invalid-write", "Invalid write",
     "The program wrote to memory that is outside any live block. Check the index or the length, "
     "and that the block was not freed before.",
     787},
    {"invalid-jump", "Jump to an invalid address",
     "The program jumped to where there is no code. Look for a bad function pointer, or for an "
     "overwritten return address."},
    {"invalid-free", "Invalid free",
     "The program freed what is not the start of a live block. Free each block once, through the "
     "pointer that the allocator returned.",
     763},
    {"mismatched-free", "Mismatched free",
     "A block was released in another way than it was allocated. Pair malloc with free, new with "
     "delete and new[] with delete[], and give a base class a virtual destructor.",
     762},
    {"overlap", "Source and destination overlap",
     "A copy whose result is undefined for overlapping memory was given such memory. Use memmove.",
     475},
    {"uninitialised", "Use of an uninitialised value",
     "A value that was never set decided a branch, formed an address or went to the kernel. "
     "`sonde check --track-origins=yes` shows where it came from.",
     457},
    {"invalid-argument", "Invalid argument to an allocator",
     "An allocator was given a size or an alignment that cannot be meant. Look for an overflow "
     "where it is computed.",
     687},
    {"invalid-pool", "Invalid memory pool",
     "A client request named a memory pool that does not exist. Create the pool first."},
    {"bad-descriptor", "Invalid file descriptor",
     "The program used or closed a descriptor that is not open. Close each descriptor once.", 910},
    {"crash", "Crash",
     "A fault ended the program. An earlier error, if there is one, is the likely cause."},
    {"definitely-lost", "Memory is definitely lost",
     "At the end, nothing pointed to these blocks. Free them, or give them an owner that does.",
     401},
    {"possibly-lost", "Memory is possibly lost",
     "At the end, only pointers into their middles led to these blocks. Free them, unless such "
     "pointers are meant to own them.",
     401, "warning"},
    {"open-descriptor", "File descriptor left open",
     "The program opened a descriptor and never closed it.", 775, "warning"},
});

}  // namespace

SarifRule sarif_rule(std::string_view kind) {
    const auto found = std::ranges::find(sarif_rules, kind, &SarifRule::id);
    if (found != sarif_rules.end()) return *found;
    return {kind, kind, "The program made an error while it ran. The result's message says which."};
}

std::string SarifRule::json() const {
    const std::string tag =
        weakness == 0 ? "" : fmt::format(R"(, "external/cwe/cwe-{:03}")", weakness);
    return fmt::format(
        R"({{"id": {0}, "shortDescription": {{"text": {1}}}, "fullDescription": {{"text": {2}}}, )"
        R"("help": {{"text": {2}}}, "defaultConfiguration": {{"level": "{3}"}}, )"
        R"("properties": {{"tags": ["correctness"{4}]}}}})",
        json_string(id), json_string(title), json_string(help), level, tag);
}

}  // namespace sonde::render
