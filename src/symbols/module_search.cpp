#include "symbols/module_search.h"

#include <sys/auxv.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "symbols/debug_files.h"
#include "symbols/named_file.h"

namespace sonde::symbols {
namespace {

FoundModule open_module_as(const std::string& location, const std::string& path) {
    base::Descriptor file = open_named_file(location);
    if (!file) {
        return {.problem = errno == ENOENT ? "it is missing" : base::describe_errno(errno)};
    }
    try {
        return {std::make_shared<const ElfFile>(std::move(file), path)};
    } catch (const base::Error& error) {
        return {.problem = error.what()};
    }
}

// Copies that are kept apart from the module's own folder, and so from its debug file.
std::vector<std::string> copies_of_module(const std::string& path, const std::string& id,
                                          const DebugSearch& search) {
    std::vector<std::string> roots = search.directories;
    roots.push_back(perf_cache_directory());
    std::vector<std::string> copies;
    for (const std::string& root : roots) {
        const std::string link =
            fmt::format("{}/.build-id/{}/{}", root, id.substr(0, 2), id.substr(2));
        copies.insert(copies.end(), {link + "/elf", link + "/vdso", link, root + path,
                                     fmt::format("{}/{}", root, base::file_name(path))});
    }
    return copies;
}

}  // namespace

FoundModule open_module(const std::string& root, const std::string& path) {
    return open_module_as(root + path, root + path);
}

FoundModule find_module(const std::string& path, const std::string& build_id,
                        const std::string& sysroot, DebugSearch& search) {
    if (build_id.size() <= 2) return {.problem = "it has no build id to be found by"};
    const auto is_wanted = [&](const FoundModule& found) {
        return found.file && found.file->build_id() == build_id &&
               !found.file->image().is_debug_only();
    };
    std::string problem;
    for (const std::string& root : {sysroot, std::string()}) {
        FoundModule found = open_module(root, path);
        if (is_wanted(found)) return found;
        if (found.file) found.problem = "the file there is from another build";
        if (found.file || problem.empty()) problem = found.problem;
        if (sysroot.empty()) break;
    }
    for (const std::string& copy : copies_of_module(path, build_id, search)) {
        if (FoundModule found = open_module_as(copy, path); is_wanted(found)) return found;
    }
    const DebugFile debug = find_debug_file(sysroot + path, build_id, search);
    if (!debug.image) return {.problem = debug.problem.empty() ? problem : debug.problem};
    return open_module_as(debug.path, path);
}

void search_sysroot(const std::string& sysroot, DebugSearch& search) {
    const std::string directory = sysroot + "/usr/lib/debug";
    if (!sysroot.empty() && std::ranges::count(search.directories, directory) == 0) {
        search.directories.push_back(directory);
    }
}

std::shared_ptr<const ElfFile> own_vdso() {
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
    if (header == nullptr) return nullptr;
    const size_t size = header->e_shoff + size_t{header->e_shnum} * header->e_shentsize;
    try {
        return std::make_shared<const ElfFile>(
            std::string(reinterpret_cast<const char*>(header), size), "[vdso]");
    } catch (const base::Error&) {
        return nullptr;
    }
}

std::string perf_cache_directory() {
    if (const char* chosen = std::getenv("PERF_BUILDID_DIR")) return chosen;
    const char* home = std::getenv("HOME");
    return fmt::format("{}/.debug", home != nullptr ? home : ".");
}

}  // namespace sonde::symbols
