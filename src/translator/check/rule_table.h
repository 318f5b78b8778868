#pragma once
#include "translator/x86/instruction.h"
namespace sonde::translator {
enum class RuleKind : uint8_t { conservative, compress };
struct Rule { RuleKind kind; };
inline Rule rule_of(const ZydisDecodedInstruction& d) { return {d.meta.category == ZYDIS_CATEGORY_COMPRESS || d.meta.category == ZYDIS_CATEGORY_EXPAND ? RuleKind::compress : RuleKind::conservative}; }
inline Rule rule_of(const Instruction& i) { return rule_of(i.decoded); }
}
