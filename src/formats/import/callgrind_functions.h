// Which of the functions that a Callgrind file mentions are the same one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/import/builder.h"

namespace sonde::formats {

// A function's name without what Valgrind, the compiler and the linker added to it.
struct CallgrindName {
    std::string_view symbol;
    bool is_reentry = false;   // Such as f'2: a call of f while f is running.
    bool is_fragment = false;  // Such as f.cold: a piece of f, which f jumps to.
};
CallgrindName split_callgrind_name(std::string_view name, bool is_valgrinds);

// A name with the object and the file that were in force where it stood.
struct Mention {
    uint32_t symbol = 0;
    profile::ModuleId module{};
    profile::FileId file{};
    uint32_t line = 0;      // The first that a call leads to, or 0.
    bool has_body = false;  // It was in an `fn=` line, and not only in `cfn=`.
    double cost = 0;        // Of the first event.
};

// Adds the functions, and returns each mention's. With `joins_files`, a mention's file may be one
// whose code was inlined into the function, as in Valgrind's own files.
std::vector<profile::FunctionId> identify_functions(Builder& builder,
                                                    const std::vector<std::string>& symbols,
                                                    std::vector<Mention> mentions,
                                                    bool joins_files);

}  // namespace sonde::formats
