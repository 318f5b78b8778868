// The program's vector, mask and x87 registers, which stay in the CPU while the translator runs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sonde::translator {

struct Processor {
    bool has_bmi2;
    bool has_wide_masks;   // Of 64 bits.
    uint8_t vector_bytes;  // 16, 32 or 64.
    uint64_t saved_features;
};

inline Processor processor;

void examine_processor();

using VectorBytes = std::array<uint8_t, 64>;

// Bytes beyond the CPU's width are 0.
VectorBytes read_vector(size_t number);
// It leaves the upper parts of the registers unused where it can, since using them slows SSE down.
void write_vector(size_t number, const VectorBytes& bytes);

uint64_t read_mask(size_t number);
void write_mask(size_t number, uint64_t bits);

// These put the x87 unit into the state of MMX.
uint64_t read_mmx(size_t number);
void write_mmx(size_t number, uint64_t bits);

unsigned read_x87_top();

// Where XSAVE puts a part of the state, given all that it saves. 64 for the part gives the size.
uint32_t offset_in_xsave(unsigned part, uint64_t features, bool is_compact);

}  // namespace sonde::translator
