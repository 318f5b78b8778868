#include "capture/stacks/core_image.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "wire/session.h"

namespace sonde::capture::stacks {
namespace {

using File = std::shared_ptr<const symbols::ElfFile>;

// Code and constants are not in a core, but in the files.
class CoreMemory final : public unwind::Memory {
public:
    CoreMemory(CoreFile& core, std::vector<LoadedModule> modules)
        : core_(core), modules_(std::move(modules)) {}

    std::optional<uint64_t> read(uint64_t address) override {
        if (const auto word = core_.read(address)) return word;
        const LoadedModule* loaded = module_at(modules_, address);
        if (loaded == nullptr) return std::nullopt;
        const symbols::ElfImage& image = loaded->module->file->image();
        for (const Elf64_Phdr& segment : image.segments()) {
            if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
            // To the end of the file, since a word may reach beyond the segment.
            const uint64_t offset = address - loaded->bias - segment.p_vaddr;
            if (offset >= segment.p_filesz) continue;
            return symbols::read_at<uint64_t>(image.bytes(), segment.p_offset + offset);
        }
        return std::nullopt;
    }

private:
    CoreFile& core_;
    std::vector<LoadedModule> modules_;
};

std::string build_id_in(std::string_view first_page) {
    try {
        return symbols::ElfImage(std::string(first_page)).build_id();
    } catch (const base::Error&) {
        return {};
    }
}

// Throws base::Error with a clause that says why this is not the file.
File open_if_same(const std::string& path, std::string_view first_page, const CoreFile& core) {
    namespace fs = std::filesystem;
    std::error_code error;
    if (!fs::is_regular_file(path, error)) base::fail("there is no such file");
    base::Descriptor descriptor = base::open_for_reading(path);
    if (!descriptor) throw base::Error(base::describe_errno(errno));
    auto file = std::make_shared<const symbols::ElfFile>(std::move(descriptor), path);
    if (const std::string id = build_id_in(first_page); !id.empty()) {
        if (id == file->build_id()) return file;
        base::fail("it is not the file that ran, which had the build id {}", id);
    }
    if (!symbols::as_text(file->image().bytes()).starts_with(first_page)) {
        base::fail("it is not the file that ran: its headers differ");
    }
    if (fs::last_write_time(path, error) > fs::last_write_time(core.path(), error)) {
        base::fail("it has no build id, and is newer than the core");
    }
    return file;
}

Module open_module(const std::string& path, std::string_view first_page, const CoreFile& core,
                   const Request& request) {
    Module module{{.path = path, .build_id = build_id_in(first_page)}};
    std::vector<std::string> candidates = {request.sysroot + path};
    for (const std::string& file : request.files) {
        const bool can_be_checked = !first_page.empty();
        if (can_be_checked || base::file_name(file) == base::file_name(path)) {
            candidates.push_back(file);
        }
    }
    for (const std::string& candidate : candidates) {
        try {
            const File file = open_if_same(candidate, first_page, core);
            // A copy that the user gives may have the debug information that the original lacked.
            module = {{.path = path, .build_id = file->build_id()}, file};
        } catch (const base::Error& error) {
            if (module.file || !module.row.problem.empty()) continue;
            module.row.symbols = profile::SymbolLevel::unreadable;
            module.row.problem = error.what();
        }
    }
    return module;
}

LoadedModule place(Module& module, uint64_t start) {
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (const Elf64_Phdr& segment : module.file->image().segments()) {
        if (segment.p_type != PT_LOAD) continue;
        lowest = std::min(lowest, segment.p_vaddr - segment.p_vaddr % wire::page_size);
        highest = std::max(highest, segment.p_vaddr + segment.p_memsz);
    }
    return {&module, start - lowest, start, start - lowest + highest};
}

void add_vdso(const CoreFile& core, std::deque<Module>& modules, Code& code) {
    const std::string bytes(symbols::as_text(core.bytes_at(core.vdso())));
    try {
        const auto file = std::make_shared<const symbols::ElfFile>(bytes, "[vdso]");
        modules.push_back({{.path = "[vdso]", .build_id = file->build_id()}, file});
        code.places.map(core.vdso(), core.vdso() + bytes.size(), modules.back(), 0);
    } catch (const base::Error&) {
        return;  // Its frames are then shown as addresses.
    }
}

Code read_files(const CoreFile& core, const Request& request, std::deque<Module>& modules) {
    Code code;
    absl::flat_hash_map<std::string, Module*> by_path;
    for (const CoreFile::FileRange& range : core.files()) {
        Module*& module = by_path[range.path];
        // lld starts several segments in a small file's first page.
        if (range.offset == 0 && module_at(code.modules, range.start) == nullptr) {
            const auto page =
                symbols::as_text(core.bytes_at(range.start)).substr(0, wire::page_size);
            if (module == nullptr && (page.empty() || page.starts_with(ELFMAG))) {
                module = &modules.emplace_back(open_module(range.path, page, core, request));
            }
            if (module != nullptr && module->file)
                code.modules.push_back(place(*module, range.start));
        }
        if (module == nullptr) continue;
        code.places.map(range.start, range.end, *module, range.offset);
    }
    add_vdso(core, modules, code);
    return code;
}

}  // namespace

ProcessImage read_core_image(CoreFile& core, const Request& request, std::deque<Module>& modules,
                             ModuleCatalog& catalog) {
    ProcessImage image = core.process();
    image.code = read_files(core, request, modules);
    if (const auto entry = image.code.places.find(core.entry()); entry && !entry->module->file) {
        core.check_is_whole();
        base::fail(
            "cannot use {}{} for the core file {}: {}.\n"
            "Name the right one after the core (sonde stacks CORE PROGRAM), or give --sysroot.",
            request.sysroot, entry->module->row.path, core.path(), entry->module->row.problem);
    }
    image.memory = std::make_shared<CoreMemory>(core, image.code.modules);
    for (ThreadImage& thread : image.threads) {
        thread.frames = walk_frames(thread.registers.value(), core, image.code, catalog);
    }
    for (const Module& module : modules) {
        const auto passes_through = [&](const ThreadImage& thread) {
            return std::ranges::any_of(
                thread.frames, [&](const Frame& frame) { return frame.place.module == &module; });
        };
        if (module.file || std::ranges::none_of(image.threads, passes_through)) continue;
        image.notes.push_back(
            fmt::format("cannot use {}{}: {}.\nStacks through it lack names and may be cut. Name "
                        "the right one after the core, or give --sysroot.",
                        request.sysroot, module.row.path, module.row.problem));
    }
    return image;
}

}  // namespace sonde::capture::stacks
