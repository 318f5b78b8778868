#include "fuzz/mutations.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <protozero/buffer_string.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/varint.hpp>
#include <vector>

#include "store/chunk.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace sonde::fuzz {
namespace {

bool one_in(unsigned count, Random& random) { return random() % count == 0; }

void mutate_blindly(std::string& bytes) {
    constexpr size_t most_growth = 256;
    const size_t size = bytes.size();
    bytes.resize(size + most_growth);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

// Near a power of two, or its negative.
uint64_t edge_number(Random& random) {
    constexpr std::array powers = {0, 1, 7, 8, 16, 31, 32, 40, 53, 60, 62, 63, 63};
    const uint64_t power = uint64_t{1} << powers[random() % powers.size()];
    const uint64_t number = power + random() % 3 - 1;
    return one_in(4, random) ? -number : number;
}

std::string edge_text(Random& random) {
    constexpr std::array oddities = {"1e308", "1e-320", "1e4000", "nan",         "inf",
                                     "-0",    "-1",     "0.5",    "0.000000001", "9e18"};
    if (one_in(4, random)) return oddities[random() % oddities.size()];
    const uint64_t number = edge_number(random);
    return one_in(4, random) ? fmt::format("{:x}", number) : std::to_string(number);
}

void replace_number(std::string& text, Random& random) {
    constexpr std::string_view digits = "0123456789";
    const size_t start = text.find_first_of(digits, random() % text.size());
    if (start == text.npos) return;
    const size_t first = text.find_last_not_of(digits, start) + 1;
    text.replace(first, text.find_first_not_of(digits, start) - first, edge_text(random));
}

size_t start_of_a_line(const std::string& text, Random& random) {
    return text.rfind('\n', random() % (text.size() + 1)) + 1;
}

void move_line(std::string& text, Random& random) {
    const size_t start = start_of_a_line(text, random);
    const std::string line = text.substr(start, text.find('\n', start) - start) + '\n';
    if (one_in(2, random)) text.erase(start, line.size());
    if (!one_in(3, random)) text.insert(start_of_a_line(text, random), line);
}

std::string as_varint(uint64_t number) {
    std::string bytes;
    protozero::add_varint_to_buffer(&bytes, number);
    return bytes;
}

// A column or a packed field keeps its count of values.
void replace_varint(std::string& bytes, Random& random) {
    const auto goes_on = [&](size_t at) { return (bytes[at] & 0x80) != 0; };
    size_t first = random() % bytes.size();
    size_t last = first;
    while (first > 0 && goes_on(first - 1)) --first;
    while (last + 1 < bytes.size() && goes_on(last)) ++last;
    const uint64_t number = one_in(2, random) ? edge_number(random) : random() % 8;
    bytes.replace(first, last + 1 - first, as_varint(number));
}

struct Field {
    uint32_t number = 0;
    bool is_varint = false;
    std::string value;
};

// None unless it is a message of varints and of fields with lengths.
std::vector<Field> split_fields(const std::string& message) {
    std::vector<Field> fields;
    try {
        for (protozero::pbf_reader reader(message); reader.next();) {
            if (reader.has_wire_type(protozero::pbf_wire_type::varint)) {
                fields.push_back({reader.tag(), true, as_varint(reader.get_uint64())});
            } else if (reader.has_wire_type(protozero::pbf_wire_type::length_delimited)) {
                fields.push_back({reader.tag(), false, reader.get_string()});
            } else {
                return {};
            }
        }
    } catch (const protozero::exception&) {
        return {};
    }
    return fields;
}

std::string join_fields(const std::vector<Field>& fields) {
    std::string message;
    for (const Field& field : fields) {
        message += as_varint(uint64_t{field.number} << 3 | (field.is_varint ? 0 : 2));
        if (!field.is_varint) message += as_varint(field.value.size());
        message += field.value;
    }
    return message;
}

// Repeats or drops one, now and then. Returns whether it did.
template <class Item>
bool rearrange(std::vector<Item>& items, Random& random) {
    if (!one_in(8, random)) return false;
    const auto chosen = items.begin() + random() % items.size();
    if (one_in(2, random)) {
        items.erase(chosen);
    } else {
        items.insert(items.begin() + random() % items.size(), Item(*chosen));
    }
    return true;
}

struct OpenChunk {
    store::ChunkKind kind{};
    std::string message;
};

// As far as they are sound.
std::vector<OpenChunk> open_chunks(std::string_view bytes) {
    static store::ChunkUnpacker unpacker;
    std::vector<OpenChunk> chunks;
    try {
        while (const auto chunk = store::parse_chunk(bytes)) {
            chunks.push_back({chunk->kind, std::string(unpacker.unpack(*chunk))});
            bytes.remove_prefix(chunk->size());
        }
    } catch (const store::Damage&) {
        return chunks;
    }
    return chunks;
}

}  // namespace

void mutate_binary(std::string& bytes, Random& random) {
    const size_t size = size_t{2} << random() % 3;
    if (bytes.size() < size || !one_in(4, random)) return mutate_blindly(bytes);
    const uint64_t number = edge_number(random);
    const size_t at = random() % (bytes.size() - size + 1);
    std::memcpy(&bytes[one_in(2, random) ? at : at - at % size], &number, size);
}

void mutate_text(std::string& text, Random& random) {
    if (text.empty() || one_in(2, random)) return mutate_blindly(text);
    one_in(2, random) ? replace_number(text, random) : move_line(text, random);
}

void mutate_message(std::string& message, Random& random) {
    std::vector<Field> fields = split_fields(message);
    if (fields.empty() || one_in(20, random)) {
        return message.empty() || one_in(3, random) ? mutate_blindly(message)
                                                    : replace_varint(message, random);
    }
    if (!rearrange(fields, random)) {
        Field& field = fields[random() % fields.size()];
        if (one_in(16, random)) {
            field.number = 1 + random() % 48;  // Writers leave out fields that have their default.
        } else {
            field.is_varint ? replace_varint(field.value, random)
                            : mutate_message(field.value, random);
        }
    }
    message = join_fields(fields);
}

void mutate_recording(std::string& file, Random& random) {
    static store::ChunkPacker packer;
    if (file.size() <= store::file_header_size || one_in(100, random)) return mutate_blindly(file);
    auto chunks = open_chunks(std::string_view(file).substr(store::file_header_size));
    if (chunks.empty()) return mutate_blindly(file);
    if (!rearrange(chunks, random)) {
        // The larger of two, since most of a recording's tables are in few of its chunks.
        std::string& one = chunks[random() % chunks.size()].message;
        std::string& other = chunks[random() % chunks.size()].message;
        mutate_message(one.size() > other.size() ? one : other, random);
    }
    file.resize(store::file_header_size);
    for (const OpenChunk& chunk : chunks) file += packer.pack(chunk.kind, chunk.message);
}

}  // namespace sonde::fuzz
