#include "symbols/elf_file.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "symbols/elf_image.h"

namespace sonde::symbols {
namespace {

// What .eh_frame_hdr would hold, relative to the start of the records.
std::vector<unwind::IndexEntry> index_records(Region records) {
    std::vector<unwind::IndexEntry> index;
    for (std::optional<uint64_t> at = records.address; at; at = unwind::next_record(records, *at)) {
        const auto record = unwind::read_record(records, *at);
        if (!record || record->start == 0 || record->end <= record->start) continue;
        const auto function = static_cast<int64_t>(record->start - records.address);
        const uint64_t offset = *at - records.address;
        if (std::in_range<int32_t>(function) && std::in_range<int32_t>(offset)) {
            index.push_back({static_cast<int32_t>(function), static_cast<int32_t>(offset)});
        }
    }
    std::ranges::sort(index, {}, &unwind::IndexEntry::function);
    return index;
}

}  // namespace

struct ElfFile::State {
    template <class Source>
    State(Source source, std::string file_path)
        : image(std::move(source)), path(std::move(file_path)) {
        if (image.header().e_type != ET_EXEC && image.header().e_type != ET_DYN) {
            base::fail("it is neither an executable nor a shared library");
        }
        if (image.find_segment(PT_LOAD) == nullptr) {
            base::fail("its program headers are missing or damaged");
        }
    }

    void read_frame_table() {
        table.entry_point = image.header().e_entry;
        if (const Elf64_Phdr* header = image.find_segment(PT_GNU_EH_FRAME)) {
            const auto records = unwind::read_frame_header(image.contents(*header), table);
            if (records) table.records = image.loaded_from(*records);
        }
        if (table.index_size != 0 && table.records.size != 0) return;
        if (const Region section = image.section_contents(".eh_frame"); section.size != 0) {
            table.records = section;
        }
        own_index = index_records(table.records);
        table.index = reinterpret_cast<const uint8_t*>(own_index.data());
        table.index_size = own_index.size();
        table.index_base = table.records.address;
    }

    ElfImage image;
    std::string path;
    std::once_flag table_read;
    unwind::FrameTable table;
    std::vector<unwind::IndexEntry> own_index;
};

ElfFile::ElfFile(base::Descriptor file, std::string path)
    : state_(std::make_unique<State>(std::move(file), std::move(path))) {}

ElfFile::ElfFile(std::string image, std::string path)
    : state_(std::make_unique<State>(std::move(image), std::move(path))) {}

ElfFile::~ElfFile() = default;

const std::string& ElfFile::path() const { return state_->path; }
const std::string& ElfFile::build_id() const { return state_->image.build_id(); }
const ElfImage& ElfFile::image() const { return state_->image; }
bool ElfFile::has_changed() const { return state_->image.has_changed(); }

std::optional<uint64_t> ElfFile::address_of(uint64_t file_offset) const {
    for (const Elf64_Phdr& segment : image().segments()) {
        const uint64_t distance = file_offset - segment.p_offset;
        if (segment.p_type == PT_LOAD && distance < segment.p_filesz) {
            return segment.p_vaddr + distance;
        }
    }
    return std::nullopt;
}

std::optional<uint64_t> ElfFile::offset_of(uint64_t address) const {
    for (const Elf64_Phdr& segment : image().segments()) {
        const uint64_t distance = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && distance < segment.p_filesz) {
            return segment.p_offset + distance;
        }
    }
    return std::nullopt;
}

const unwind::FrameTable& ElfFile::frame_table() const {
    std::call_once(state_->table_read, [this] { state_->read_frame_table(); });
    return state_->table;
}

}  // namespace sonde::symbols
