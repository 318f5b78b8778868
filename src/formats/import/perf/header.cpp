#include "formats/import/perf/header.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace sonde::formats::perf {
namespace {

using symbols::ByteReader;
using symbols::Region;

enum Feature : uint64_t {
    build_id_feature = 2,
    host_feature = 3,
    release_feature = 4,
    architecture_feature = 6,
    cpu_feature = 8,
    command_feature = 11,
    event_names_feature = 12,
    directory_feature = 24,
};

struct FileSection {
    uint64_t offset;
    uint64_t size;

    bool is_within(Region file) const { return offset <= file.size && size <= file.size - offset; }
    Region of(Region file) const { return symbols::slice(file, offset, size); }
};

struct FileHeader {
    uint64_t magic;
    uint64_t size;
    uint64_t attributes_size;
    FileSection attributes;
    FileSection data;
    FileSection unused;
    std::array<uint64_t, 4> features;

    bool has(uint64_t feature) const { return (features[feature / 64] >> feature % 64 & 1) != 0; }
};

std::string take_header_text(ByteReader& reader) {
    return std::string(padded_text(reader.take(reader.read<uint32_t>())));
}

void add_event(Header& header, Region attributes, Region ids) {
    const auto index = static_cast<uint32_t>(header.events.size());
    Event& event = header.events.emplace_back();
    std::copy_n(attributes.data, std::min(attributes.size, sizeof event.attributes),
                reinterpret_cast<uint8_t*>(&event.attributes));
    for (ByteReader reader(ids); !reader.at_end();) {
        header.event_by_id[reader.read<uint64_t>()] = index;
    }
}

void add_build_id(Header& header, const perf_event_header& head, Region body) {
    constexpr uint16_t has_size = 1U << 15;
    constexpr size_t longest_id = 20;
    ByteReader reader(body);
    reader.read<uint32_t>();  // The process.
    std::string_view id = symbols::as_text(reader.take(longest_id));
    const size_t size = reader.read<uint32_t>() & 0xff;
    if ((head.misc & has_size) != 0) id = id.substr(0, size);
    // Before it gave a size, perf padded the shorter kinds of id with zeros.
    for (const size_t shorter : {16, 8}) {
        if ((head.misc & has_size) == 0 && id.find_first_not_of('\0', shorter) == id.npos) {
            id = id.substr(0, shorter);
        }
    }
    const unsigned mode = head.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) return;
    header.build_ids[std::string(padded_text(reader.rest()))] = base::to_hex(id);
}

void add_event_names(Header& header, ByteReader reader) {
    const auto count = reader.read<uint32_t>();
    const auto attributes_size = reader.read<uint32_t>();
    for (size_t i = 0; i < std::min<size_t>(count, header.events.size()); ++i) {
        reader.take(attributes_size);
        const auto id_count = reader.read<uint32_t>();
        header.events[i].name = take_header_text(reader);
        reader.take(id_count * sizeof(uint64_t));
    }
}

void add_feature(Header& header, uint64_t feature, Region bytes) {
    ByteReader reader(bytes);
    if (feature == host_feature) header.host = take_header_text(reader);
    if (feature == release_feature) header.kernel_release = take_header_text(reader);
    if (feature == architecture_feature) header.architecture = take_header_text(reader);
    if (feature == cpu_feature) header.cpu_model = take_header_text(reader);
    if (feature == event_names_feature) add_event_names(header, reader);
    if (feature == command_feature) {
        for (auto count = reader.read<uint32_t>(); count > 0 && !reader.at_end(); --count) {
            header.command.push_back(take_header_text(reader));
        }
    }
    while (feature == build_id_feature && !reader.at_end()) {
        const auto head = reader.read<perf_event_header>();
        const Region body = reader.take(head.size - sizeof head);
        if (!reader.failed()) add_build_id(header, head, body);
    }
}

// A table of sections follows the data, with a row for each feature. False if some are missing.
bool read_features(Region file, const FileHeader& start, uint64_t table, Header& header) {
    bool is_whole = true;
    for (uint64_t feature = 0; feature < 64 * start.features.size(); ++feature) {
        if (!start.has(feature)) continue;
        const auto section = symbols::read_at<FileSection>(file, table);
        table += sizeof(FileSection);
        if (section && section->is_within(file)) {
            add_feature(header, feature, section->of(file));
        } else {
            is_whole = false;
        }
    }
    return is_whole;
}

}  // namespace

void fail_at(const std::string& name, uint64_t offset, std::string_view cause) {
    base::fail("cannot read {}: at offset {}, {}", name, offset, cause);
}

void Header::add_record(const perf_event_header& head, Region body) {
    ByteReader reader(body);
    if (head.type == attributes_record) {
        const uint32_t size = symbols::read_at<uint32_t>(body, sizeof(uint32_t)).value_or(0);
        add_event(*this, symbols::slice(body, 0, size), symbols::slice(body, size));
    } else if (head.type == build_id_record) {
        add_build_id(*this, head, body);
    } else if (head.type == feature_record) {
        const auto feature = reader.read<uint64_t>();
        add_feature(*this, feature, reader.rest());
    } else if (head.type == event_update_record) {
        constexpr uint64_t new_name = 2;
        const auto kind = reader.read<uint64_t>();
        const auto event = event_by_id.find(reader.read<uint64_t>());
        if (kind == new_name && event != event_by_id.end()) {
            events[event->second].name = padded_text(reader.rest());
        }
    }
}

DataSection read_file_header(Region file, const std::string& name, Header& header) {
    const auto start = symbols::read_at<FileHeader>(file, 0);
    if (!start) fail_at(name, file.size, "it ends within its header");
    if (start->has(directory_feature)) {
        base::fail(
            "cannot read {}: `perf record --threads` keeps its samples in other files. Join them "
            "with: perf inject -i DIRECTORY -o - >joined.data",
            name);
    }
    if (start->attributes_size < PERF_ATTR_SIZE_VER0 + sizeof(FileSection) ||
        start->attributes_size > start->attributes.size) {
        fail_at(name, offsetof(FileHeader, attributes_size), "its header gives no valid events");
    }
    if (!start->attributes.is_within(file)) {
        fail_at(name, start->attributes.offset, "its events lie beyond the end of the file");
    }
    uint64_t id_bytes = 0;  // Lists that overlap could each ask for a pass over the file.
    for (ByteReader reader(start->attributes.of(file));
         reader.rest().size >= start->attributes_size;) {
        const Region attributes = reader.take(start->attributes_size - sizeof(FileSection));
        const Region ids = reader.read<FileSection>().of(file);
        id_bytes += ids.size;
        if (id_bytes > file.size) fail_at(name, attributes.address, "its events' ids overlap");
        add_event(header, attributes, ids);
    }
    const FileSection& data = start->data;
    if (data.offset < sizeof(FileHeader) || data.offset > file.size) {
        fail_at(name, offsetof(FileHeader, data), "its header places the data outside the file");
    }
    if (data.size == 0 || !data.is_within(file)) {
        return {.start = data.offset,
                .end = file.size,
                .is_unfinished = data.size == 0,
                .is_cut = true};
    }
    const uint64_t end = data.offset + data.size;
    return {.start = data.offset, .end = end, .is_cut = !read_features(file, *start, end, header)};
}

}  // namespace sonde::formats::perf
