// Decodes with Zydis. One thread at a time, inside a DecoderScope.
#pragma once

#include <span>

#include "translator/x86/instruction.h"

namespace sonde::translator {

void load_decoder(const char* library_path, bool can_write_segment_bases);

// Zydis uses vector registers, and fs for its stack protector. This keeps the program's.
class DecoderScope {
public:
    DecoderScope();
    DecoderScope(const DecoderScope&) = delete;
    DecoderScope& operator=(const DecoderScope&) = delete;
    ~DecoderScope();

private:
    alignas(16) std::array<uint8_t, 256> vectors_;
    uint64_t fs_base_ = 0;
};

// False if the instruction does not end by `limit`, or cannot be read.
bool decode(uint64_t address, uint64_t limit, Instruction& instruction);
void decode_operands(Instruction& instruction);
// All that Zydis knows of them, hidden ones too.
using Operands = std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT>;
std::span<const ZydisDecodedOperand> list_operands(const Instruction& instruction,
                                                   Operands& buffer);
// As if there were a return at that address.
void make_return(uint64_t address, Instruction& instruction);

const char* name_of(ZydisMnemonic mnemonic);
Reg general_register(ZydisRegister reg);  // Or `none`.

uint64_t read_fs_base();

}  // namespace sonde::translator
