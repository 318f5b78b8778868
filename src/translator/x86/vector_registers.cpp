#include "translator/x86/vector_registers.h"

#include <cpuid.h>

#include <algorithm>
#include <cstring>

// Each table has an entry of 16 bytes for each register, which moves it to or from [rdi].
asm(R"(
    .macro moves name, to_memory, from_memory, prefix, numbers:vararg
    .balign 16
store_\name:
    .irp n, \numbers
    \to_memory \prefix\n, (%rdi)
    ret
    .balign 16
    .endr
load_\name:
    .irp n, \numbers
    \from_memory (%rdi), \prefix\n
    ret
    .balign 16
    .endr
    .endm
    .text
    moves sse, movups, movups, %xmm, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    moves xmm, vmovups, vmovups, %xmm, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    moves ymm, vmovups, vmovups, %ymm, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    moves zmm, vmovups, vmovups, %zmm, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    moves short_mask, kmovw, kmovw, %k, 0,1,2,3,4,5,6,7
    moves mmx, movq, movq, %mm, 0,1,2,3,4,5,6,7
    moves mask, kmovq, kmovq, %k, 0,1,2,3,4,5,6,7
)");

extern "C" const char store_sse[], load_sse[], load_xmm[], store_ymm[], load_ymm[], store_zmm[],
    load_zmm[], store_short_mask[], load_short_mask[], store_mask[], load_mask[], store_mmx[],
    load_mmx[];

namespace sonde::translator {
namespace {

constexpr uint64_t avx_feature = 4;
constexpr uint64_t avx512_features = 0xe0;
constexpr uint32_t first_extended_offset = 576;

struct Part {
    uint32_t size;
    uint32_t offset;
    bool is_aligned;
};

std::array<Part, 32> parts;

void move(const char* table, size_t number, const void* memory) {
    reinterpret_cast<void (*)(const void*)>(const_cast<char*>(table) + 16 * number)(memory);
}

bool is_zero_from(const VectorBytes& bytes, size_t start) {
    uint64_t bits = 0;
    for (uint64_t word = 0; start < bytes.size(); start += 8, bits |= word) {
        std::memcpy(&word, &bytes[start], 8);
    }
    return bits == 0;
}

}  // namespace

void examine_processor() {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    if ((ecx & bit_OSXSAVE) != 0) {
        asm("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
        processor.saved_features = eax;
    }
    const uint64_t features = processor.saved_features;
    processor.vector_bytes = (features & avx512_features) != 0 ? 64
                             : (features & avx_feature) != 0   ? 32
                                                               : 16;
    if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0) {
        processor.has_bmi2 = (ebx & bit_BMI2) != 0;
        processor.has_wide_masks = (ebx & bit_AVX512BW) != 0;
    }
    for (unsigned part = 2; part < parts.size(); ++part) {
        if ((features >> part & 1) == 0) continue;
        __cpuid_count(13, part, eax, ebx, ecx, edx);
        parts[part] = {eax, ebx, (ecx & 2) != 0};
    }
}

// A store from a zmm register would slow some CPUs down for a while, so it is made only if the
// program itself has the upper parts in use.
VectorBytes read_vector(size_t number) {
    VectorBytes bytes{};
    uint32_t in_use = avx_feature;
    if (processor.vector_bytes == 64) asm volatile("xgetbv" : "=a"(in_use) : "c"(1) : "edx");
    constexpr uint32_t upper_halves = 0x40;
    const bool is_wide = number >= 16 || (in_use & upper_halves) != 0;
    move(is_wide                       ? store_zmm
         : processor.vector_bytes > 16 ? store_ymm
                                       : store_sse,
         number, bytes.data());
    return bytes;
}

void write_vector(size_t number, const VectorBytes& bytes) {
    const char* table = processor.vector_bytes == 16               ? load_sse
                        : number >= 16 || !is_zero_from(bytes, 32) ? load_zmm
                        : is_zero_from(bytes, 16)                  ? load_xmm
                                                                   : load_ymm;
    move(table, number, bytes.data());
}

uint64_t read_mask(size_t number) {
    uint64_t bits = 0;
    move(processor.has_wide_masks ? store_mask : store_short_mask, number, &bits);
    return bits;
}

void write_mask(size_t number, uint64_t bits) {
    move(processor.has_wide_masks ? load_mask : load_short_mask, number, &bits);
}

uint64_t read_mmx(size_t number) {
    uint64_t bits = 0;
    move(store_mmx, number, &bits);
    return bits;
}

void write_mmx(size_t number, uint64_t bits) { move(load_mmx, number, &bits); }

unsigned read_x87_top() {
    uint16_t status = 0;
    asm volatile("fnstsw %0" : "=a"(status));
    return status >> 11 & 7;
}

uint32_t offset_in_xsave(unsigned part, uint64_t features, bool is_compact) {
    uint32_t end = first_extended_offset;
    for (unsigned other = 2; other < parts.size(); ++other) {
        if ((features >> other & 1) == 0) continue;
        const Part& found = parts[other];
        const uint32_t start = !is_compact        ? found.offset
                               : found.is_aligned ? (end + 63) & ~63U
                                                  : end;
        if (other == part) return start;
        end = std::max(end, start + found.size);
    }
    return end;
}

}  // namespace sonde::translator
