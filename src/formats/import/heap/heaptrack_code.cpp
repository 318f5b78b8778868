#include "formats/import/heap/heaptrack_code.h"

#include "formats/import/gaps.h"
#include "formats/import/heap/names.h"
#include "symbols/elf_image.h"

namespace sonde::formats {

const std::string& InterpretedFrames::string(uint64_t number) const {
    if (number >= strings_.size()) throw HeaptrackFault{"it refers to a text that is not defined"};
    return strings_[number];
}

// An address is left out: without the module's own, it is no offset in its file.
void InterpretedFrames::add_frame(HeaptrackFields& fields) {
    fields.number();
    const profile::ModuleId module = builder_.module(string(fields.number()));
    lines_.clear();
    while (!fields.at_end()) {
        const std::string& name = string(fields.number());
        const auto file = builder_.file(string(fields.at_end() ? 0 : fields.number()));
        const auto line = static_cast<uint32_t>(fields.at_end() ? 0 : fields.number());
        lines_.push_back({name.empty() ? unnamed_function(builder_, module)
                                       : builder_.function(as_sonde_names_it(name), module, file),
                          file, line});
    }
    if (lines_.empty()) lines_.push_back({unnamed_function(builder_, module)});
    frames_.push_back(builder_.frame(lines_));
}

profile::FrameId InterpretedFrames::frame(uint64_t number) {
    if (number > frames_.size()) throw HeaptrackFault{"it refers to a frame that is not defined"};
    return number != 0 ? frames_[number - 1]
                       : builder_.frame(
                             profile::SourceLine{unnamed_function(builder_, builder_.module(""))});
}

RawFrames::RawFrames(Builder& builder, Binaries& binaries, int64_t written_unix_ns)
    : binaries_(binaries),
      written_unix_ns_(written_unix_ns),
      code_(builder, binaries),
      unknown_(code_.add_other("[anonymous]", profile::ModuleKind::anonymous)) {}

void RawFrames::add_module(HeaptrackFields& fields) {
    const std::string_view path = fields.word();
    if (path == "-") {
        places_ = {};
        loaded_.clear();
        return;
    }
    Loaded& loaded = loaded_.emplace_back(
        Loaded{.path = path == "x" ? executable_ : std::string(path), .bias = fields.number()});
    while (!fields.at_end()) {
        const uint64_t address = fields.number();
        const uint64_t size = fields.number();
        loaded.segments.emplace_back(address, size);
        places_.assign(loaded.bias + address, loaded.bias + address + size, &loaded);
    }
}

// There are no build ids, but another build rarely has segments of the same sizes.
profile::ModuleId RawFrames::open(const Loaded& loaded) {
    symbols::FoundModule found;
    for (const std::string& root : {binaries_.sysroot, std::string()}) {
        symbols::FoundModule candidate = symbols::open_module(root, loaded.path);
        if (!candidate.file) {
            if (found.problem.empty()) found = std::move(candidate);
            continue;
        }
        std::vector<std::pair<uint64_t, uint64_t>> segments;
        for (const Elf64_Phdr& segment : candidate.file->image().segments()) {
            if (segment.p_type == PT_LOAD) segments.emplace_back(segment.p_vaddr, segment.p_memsz);
        }
        found.problem = "the file there is from another build";
        if (segments != loaded.segments) continue;
        const bool is_newer = root.empty() && written_unix_ns_ != 0 &&
                              candidate.file->image().written_unix_ns() > written_unix_ns_;
        return code_.add_file(loaded.path, "", std::move(candidate), !is_newer);
    }
    return code_.add_file(loaded.path, "", std::move(found), false);
}

profile::FrameId RawFrames::frame(uint64_t address) {
    Loaded* const* place = places_.find(address);
    if (place == nullptr) return code_.frame(unknown_, address);
    Loaded& loaded = **place;
    if (!loaded.module) loaded.module = open(loaded);
    const uint64_t linked = address - loaded.bias;
    const symbols::ElfFile* file = code_.file_of(*loaded.module);
    return code_.frame(*loaded.module, file ? file->offset_of(linked).value_or(linked) : linked);
}

}  // namespace sonde::formats
