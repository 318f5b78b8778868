// What the reading commands share.
#pragma once

#include <string>
#include <vector>

#include "analysis/filter.h"
#include "cli/allocator_options.h"
#include "cli/summing.h"
#include "formats/import/readers.h"
#include "profile/profile.h"

namespace sonde::cli {

struct InputOptions {
    std::vector<std::string> files;
    std::string metric;       // Empty for the default.
    analysis::Filter filter;  // Without suppressions, which need the profile.
    AllocatorOptions allocators;
    std::vector<std::string> suppression_files;
    std::vector<std::string> debug_directories;
    std::string sysroot;
    std::string executable;  // For gmon.out.
    bool pool = false;
    bool no_pool = false;
    bool skip_bad = false;
    // The command sets these, by what it is to show.
    std::string view_against_pooling;  // Such as "--view timeline".
    bool lists_code = false;
};

// The files that were named, or else the newest recording in the working directory.
std::vector<std::string> input_files(const InputOptions& options);

// The options with which to read for a view, which may need more than a pooled sum has.
InputOptions input_for_view(InputOptions options, std::string_view view, bool is_time_ordered);

// Throws base::Error if the options contradict each other.
Pooling pooling_of(const InputOptions& options);

// For people, an executable is also labelled with the name that started it. Mangled names
// are for when only warnings and crashes are shown, so a counted recording then has only its
// stacks.
enum class Names { mangled, demangled, labelled };

// Where stacks are needed and a source has only arcs, they are estimated.
enum class Needs { costs, stacks };

struct Input {
    profile::Profile profile;
    analysis::Filter filter;
    formats::Binaries binaries;
};

// Reads and sums the files, of which "-" is standard input. It applies the options, except that it
// leaves the stacks as they are: `filter.shape` is still to be applied. Throws base::Error.
Input read_unshaped(const std::vector<std::string>& files, const InputOptions& options,
                    Names names);

// The same, with all of the options applied.
Input read_input(const std::vector<std::string>& files, const InputOptions& options, Names names,
                 Needs needs = Needs::costs);

// Reads enough of the binaries to give instructions their addresses.
void find_addresses(Input& input);

}  // namespace sonde::cli
