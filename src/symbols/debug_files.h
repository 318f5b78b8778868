// Finds the files that hold a module's debug information. Each is checked to belong to the module.
#pragma once

#include <memory>
#include <string>

#include "symbols/elf_image.h"
#include "symbols/symbolizer.h"

namespace sonde::symbols {

struct DebugFile {
    std::shared_ptr<const ElfImage> image;  // Null if none was found.
    std::string path;
    std::string problem;  // Why a file that was found or wanted could not be used.
};

// Null unless the path is a readable ELF file.
std::shared_ptr<const ElfImage> open_image(const std::string& path);

bool has_dwarf(const ElfImage& image);

// A separate file: by build id, by .gnu_debuglink, in the user's directories, then from debuginfod.
DebugFile find_debug_file(const ElfFile& module, DebugSearch& search);
// The same for a module whose own file is not at hand.
DebugFile find_debug_file(const std::string& path, const std::string& build_id,
                          DebugSearch& search);

// The file into which dwz moved what `owner` shares with others, if there is one.
DebugFile find_supplement(const DebugFile& owner, DebugSearch& search);

// MiniDebugInfo: the compressed symbol table that Fedora leaves in stripped files. Null if none.
std::shared_ptr<const ElfImage> unpack_mini_debug_info(const ElfImage& module);

}  // namespace sonde::symbols
