#include "symbols/debug_files.h"

#include <libdeflate.h>
#include <lzma.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "symbols/debug_section.h"
#include "symbols/debuginfod.h"
#include "symbols/dynamic_tables.h"
#include "symbols/named_file.h"

namespace sonde::symbols {
namespace {

std::string directory_of(const std::string& path) {
    const size_t slash = path.rfind('/');
    return slash == std::string::npos ? "." : path.substr(0, slash);
}

std::string without_links(const std::string& path) {
    std::array<char, PATH_MAX> real{};
    return ::realpath(path.c_str(), real.data()) != nullptr ? real.data() : path;
}

std::vector<std::string> paths_by_id(const std::string& id, const DebugSearch& search) {
    std::vector<std::string> paths;
    if (id.size() <= 2) return paths;
    for (const std::string& root : search.directories) {
        paths.push_back(
            fmt::format("{}/.build-id/{}/{}.debug", root, id.substr(0, 2), id.substr(2)));
    }
    return paths;
}

void add_paths_by_link(const std::string& module, std::string_view name, const DebugSearch& search,
                       std::vector<std::string>& paths) {
    const std::string directory = directory_of(module);
    if (name != base::file_name(module)) paths.push_back(fmt::format("{}/{}", directory, name));
    paths.push_back(fmt::format("{}/.debug/{}", directory, name));
    for (const std::string& root : search.directories) {
        paths.push_back(fmt::format("{}/{}/{}", root, directory, name));
        paths.push_back(fmt::format("{}/{}", root, name));
    }
}

// In a directory that the user gave, a debug file can have any name. The system's has too many.
void add_paths_in_users_directories(const std::string& id, const DebugSearch& search,
                                    std::vector<std::string>& paths) {
    for (const std::string& root : search.directories) {
        if (id.empty() || root.ends_with("/usr/lib/debug")) continue;
        std::error_code error;
        for (std::filesystem::directory_iterator entry(root, error), end; entry != end;
             entry.increment(error)) {
            const auto image = entry->is_regular_file(error) ? open_image(entry->path()) : nullptr;
            if (image && image->build_id() == id) paths.push_back(entry->path());
        }
    }
}

// Takes the first file with DWARF that `belongs`, else the first with a symbol table.
template <class Test>
DebugFile choose(const std::vector<std::string>& paths, const std::string& id,
                 std::string_view subject, DebugSearch& search, Test belongs) {
    DebugFile best;
    const auto settles_it = [&](const std::string& path) {
        auto image = open_image(path);
        if (!image || image->sections().empty()) {
            if (::access(path.c_str(), F_OK) == 0) {
                best.problem = fmt::format("its debug file {} is damaged or unreadable", path);
            }
        } else if (!belongs(*image)) {
            best.problem = fmt::format("its debug file {} is from another build", path);
        } else if (has_dwarf(*image) || image->find_section(".debug_str") != nullptr) {
            best = {std::move(image), path};
            return true;
        } else if (!best.image && find_symbol_section(*image, SHT_SYMTAB).symbols.size != 0) {
            best = {std::move(image), path};
        }
        return false;
    };
    for (const std::string& path : paths) {
        if (settles_it(path)) return best;
    }
    const Download download = download_debug_file(id, subject, search);
    if (!download.path.empty()) settles_it(download.path);
    if (best.problem.empty()) best.problem = download.problem;
    return best;
}

struct SupplementLink {
    std::string path;
    std::string id;
};

// DWARF 5's .debug_sup, which both ends of the link have.
SupplementLink read_standard_link(const ElfImage& image) {
    DebugSection section(image, ".debug_sup");
    ByteReader reader(section.read());
    reader.take(3);  // The version, and which end this is.
    return {std::string(read_string(reader)), base::to_hex(as_text(reader.take(reader.uleb())))};
}

SupplementLink read_supplement_link(const ElfImage& image) {
    ByteReader reader(image.section_contents(".gnu_debugaltlink"));
    if (reader.at_end()) return read_standard_link(image);
    return {std::string(read_string(reader)), base::to_hex(as_text(reader.rest()))};
}

}  // namespace

std::shared_ptr<const ElfImage> open_image(const std::string& path) {
    base::Descriptor file = open_named_file(path);
    if (!file) return nullptr;
    try {
        return std::make_shared<ElfImage>(std::move(file));
    } catch (const base::Error&) {
        return nullptr;
    }
}

bool has_dwarf(const ElfImage& image) {
    return image.find_section(".debug_info") != nullptr ||
           image.find_section(".zdebug_info") != nullptr;
}

DebugFile find_debug_file(const ElfFile& module, DebugSearch& search) {
    const std::string& id = module.build_id();
    std::vector<std::string> paths = paths_by_id(id, search);
    const Region link = module.image().section_contents(".gnu_debuglink");
    const std::string_view name = string_at(link, 0);
    const auto checksum = read_at<uint32_t>(link, (name.size() + 4) / 4 * 4);
    if (!name.empty()) add_paths_by_link(module.path(), name, search, paths);
    add_paths_in_users_directories(id, search, paths);
    return choose(paths, id, base::file_name(module.path()), search, [&](const ElfImage& image) {
        if (!id.empty() && !image.build_id().empty()) return image.build_id() == id;
        return checksum == libdeflate_crc32(0, image.bytes().data, image.bytes().size);
    });
}

DebugFile find_debug_file(const std::string& path, const std::string& build_id,
                          DebugSearch& search) {
    const std::string_view name = base::file_name(path);
    std::vector<std::string> paths = paths_by_id(build_id, search);
    add_paths_by_link(path, fmt::format("{}.debug", name), search, paths);
    add_paths_in_users_directories(build_id, search, paths);
    return choose(paths, build_id, name, search,
                  [&](const ElfImage& image) { return image.build_id() == build_id; });
}

DebugFile find_supplement(const DebugFile& owner, DebugSearch& search) {
    const SupplementLink link = read_supplement_link(*owner.image);
    if (link.path.empty()) return {};
    std::vector<std::string> paths = paths_by_id(link.id, search);
    const std::string directory = directory_of(without_links(owner.path));
    paths.push_back(link.path.starts_with('/') ? link.path : directory + "/" + link.path);
    paths.push_back(fmt::format("{}/{}", directory, base::file_name(link.path)));
    if (const size_t tail = link.path.find("/.dwz/"); tail != std::string::npos) {
        for (const std::string& root : search.directories)
            paths.push_back(root + link.path.substr(tail));
    }
    DebugFile found =
        choose(paths, link.id, base::file_name(link.path), search, [&](const ElfImage& image) {
            return !link.id.empty() &&
                   (image.build_id() == link.id || read_standard_link(image).id == link.id);
        });
    if (!found.image && found.problem.empty()) {
        found.problem = fmt::format("its shared debug file {} is missing", link.path);
    }
    return found;
}

std::shared_ptr<const ElfImage> unpack_mini_debug_info(const ElfImage& module) {
    const Region packed = module.section_contents(".gnu_debugdata");
    constexpr uint64_t memory_limit = 256 << 20;
    lzma_stream stream{};
    if (packed.size == 0 || lzma_stream_decoder(&stream, memory_limit, 0) != LZMA_OK)
        return nullptr;
    const std::unique_ptr<lzma_stream, decltype(&lzma_end)> ender(&stream, lzma_end);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    std::string bytes;
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && bytes.size() < memory_limit) {
        bytes.resize(2 * bytes.size() + packed.size);
        stream.next_out = reinterpret_cast<uint8_t*>(bytes.data()) + stream.total_out;
        stream.avail_out = bytes.size() - stream.total_out;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    if (status != LZMA_STREAM_END) return nullptr;
    bytes.resize(stream.total_out);
    try {
        return std::make_shared<ElfImage>(std::move(bytes));
    } catch (const base::Error&) {
        return nullptr;
    }
}

}  // namespace sonde::symbols
