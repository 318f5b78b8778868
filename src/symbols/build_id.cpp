#include "symbols/build_id.h"

#include <elf.h>

namespace sonde::symbols {

Region find_build_id(Region notes, uint64_t alignment) {
    constexpr size_t longest_id = 256;
    notes.address = 0;
    ByteReader reader(notes);
    const auto take_padded = [&](uint64_t size) {
        const Region bytes = reader.take(size);
        reader.take(-reader.address() % (alignment == 8 ? 8 : 4));
        return bytes;
    };
    while (!reader.at_end()) {
        const auto note = reader.read<Elf64_Nhdr>();
        const Region owner = take_padded(note.n_namesz);
        const Region value = take_padded(note.n_descsz);
        if (note.n_type == NT_GNU_BUILD_ID && string_at(owner, 0) == "GNU" && value.size != 0 &&
            value.size <= longest_id) {
            return value;
        }
    }
    return {};
}

}  // namespace sonde::symbols
