#include "translator/support/library.h"

#include <fcntl.h>

#include <cstring>
#include <span>

#include "translator/support/elf.h"
#include "translator/support/failure.h"
#include "translator/support/memory.h"
#include "wire/system_call.h"

namespace sonde::translator {
namespace {

constexpr int64_t packed_size_tag = 35;  // DT_RELRSZ
constexpr int64_t packed_tag = 36;       // DT_RELR

uint64_t value_of(const Elf64_Dyn* dynamic, int64_t tag) {
    for (; dynamic->d_tag != DT_NULL; ++dynamic) {
        if (dynamic->d_tag == tag) return dynamic->d_un.d_val;
    }
    return 0;
}

template <class T>
T* pointer_to(uint64_t address) {
    return reinterpret_cast<T*>(address);
}

[[noreturn]] void on_missing_import() { fail("the instruction decoder failed an internal check"); }

uint64_t find_import(std::string_view name) {
    if (name == "memcpy" || name == "__memcpy_chk") return address_of(memcpy);
    if (name == "memmove") return address_of(memmove);
    if (name == "memset" || name == "__memset_chk") return address_of(memset);
    if (name == "strlen") return address_of(strlen);
    return address_of(on_missing_import);
}

}  // namespace

void relocate_relative(uint64_t bias, const Elf64_Dyn* dynamic) {
    for (const Elf64_Rela& relocation :
         std::span(pointer_to<Elf64_Rela>(bias + value_of(dynamic, DT_RELA)),
                   value_of(dynamic, DT_RELASZ) / sizeof(Elf64_Rela))) {
        if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE) {
            *pointer_to<uint64_t>(bias + relocation.r_offset) = bias + relocation.r_addend;
        }
    }
    // An even word is an address. An odd one is a bitmap of the 63 words that come next.
    uint64_t next = 0;
    for (const uint64_t word : std::span(pointer_to<uint64_t>(bias + value_of(dynamic, packed_tag)),
                                         value_of(dynamic, packed_size_tag) / 8)) {
        const bool is_bitmap = word % 2 != 0;
        if (!is_bitmap) next = bias + word;
        const uint64_t bits = is_bitmap ? word >> 1 : 1;
        for (unsigned i = 0; i < (is_bitmap ? 63 : 1); ++i, next += 8) {
            if ((bits >> i & 1) != 0) *pointer_to<uint64_t>(next) += bias;
        }
    }
}

Library::Library(const char* path) : path_(path) {
    const long descriptor = wire::system_call(SYS_open, path, O_RDONLY | O_CLOEXEC);
    ElfFile file;
    if (!file.read(descriptor) || file.find_segment(PT_DYNAMIC) == nullptr || !file.map()) {
        fail("cannot load the instruction decoder ", path);
    }
    wire::system_call(SYS_close, descriptor);
    bias_ = file.bias();
    const auto* dynamic = pointer_to<Elf64_Dyn>(bias_ + file.find_segment(PT_DYNAMIC)->p_vaddr);
    if (value_of(dynamic, DT_GNU_HASH) == 0) fail(path, " has no GNU hash table");
    symbols_ = pointer_to<Elf64_Sym>(bias_ + value_of(dynamic, DT_SYMTAB));
    names_ = pointer_to<char>(bias_ + value_of(dynamic, DT_STRTAB));
    hashes_ = pointer_to<uint32_t>(bias_ + value_of(dynamic, DT_GNU_HASH));
    relocate_relative(bias_, dynamic);
    relocate(pointer_to<Elf64_Rela>(bias_ + value_of(dynamic, DT_RELA)),
             value_of(dynamic, DT_RELASZ));
    relocate(pointer_to<Elf64_Rela>(bias_ + value_of(dynamic, DT_JMPREL)),
             value_of(dynamic, DT_PLTRELSZ));
}

void Library::relocate(const Elf64_Rela* relocations, size_t bytes) const {
    for (const Elf64_Rela& relocation : std::span(relocations, bytes / sizeof(Elf64_Rela))) {
        const auto type = ELF64_R_TYPE(relocation.r_info);
        if (type == R_X86_64_RELATIVE) continue;
        if (type != R_X86_64_64 && type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT) {
            fail(path_, " has a relocation of the unknown type ", type);
        }
        const Elf64_Sym& symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
        *pointer_to<uint64_t>(bias_ + relocation.r_offset) =
            relocation.r_addend + (symbol.st_shndx != SHN_UNDEF
                                       ? bias_ + symbol.st_value
                                       : find_import(names_ + symbol.st_name));
    }
}

uint64_t Library::address_of_symbol(std::string_view name) const {
    uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + letter;
    const uint32_t bucket_count = hashes_[0];
    const uint32_t* buckets = hashes_ + 4 + 2 * hashes_[2];
    const uint32_t* chains = buckets + bucket_count - hashes_[1];
    for (uint32_t index = buckets[hash % bucket_count]; index != 0; ++index) {
        if (names_ + symbols_[index].st_name == name) return bias_ + symbols_[index].st_value;
        if (chains[index] % 2 != 0) break;
    }
    fail(path_, " lacks ", name);
}

}  // namespace sonde::translator
