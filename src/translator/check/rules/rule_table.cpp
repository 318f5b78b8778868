#include "translator/check/rules/rule_table.h"

#include <optional>
#include <string_view>

#include "translator/x86/decoder.h"

namespace sonde::translator {
namespace {

using enum RuleKind;

struct Row {
    Rule rule;
    std::string_view names;  // Mnemonics without the "v" of AVX. `*` is any text, and `?` a letter.
};

// The first row that matches counts.
constexpr Row rows[] = {
    {{defining},
     "nop cpuid rdtsc rdtscp rdpid rdrand rdseed rdpkru wrpkru rdpmc xgetbv rd?sbase wr?sbase "
     "rdssp? incssp? ldmxcsr stmxcsr fldcw fnstcw fnstenv fldenv fnclex fwait fnop ffree enter "
     "prefetch* clflush* clwb cld std stc clc xtest xend xabort lsl lar sgdt sidt sldt str smsw "
     "syscall"},
    {{saved_state}, "xsave* xrstor* fxsave* fxrstor*"},

    {{move}, "mov movzx movnti push pop leave xlat"},
    {{sign_extension}, "movsx movsxd cbw cwde cdqe"},
    {{exchange}, "xchg"},
    {{address}, "lea"},
    {{bit_and}, "and test andn"},
    {{bit_or}, "or"},
    {{bit_xor}, "xor"},
    {{sum}, "add adc adcx adox inc xadd"},
    {{difference}, "sub sbb cmp dec neg"},
    {{product}, "mul imul mulx"},
    {{whole}, "div idiv crc32 kadd? phminposuw pconflict?"},
    {{shift_left}, "shl shlx"},
    {{shift_right}, "shr shrx"},
    {{shift_signed}, "sar sarx"},
    {{bit_test}, "bt btc btr bts"},
    {{first_bit}, "bsf tzcnt"},
    {{last_bit}, "bsr lzcnt"},
    {{population}, "popcnt"},
    {{lowest_bit}, "blsi blsr blsmsk"},
    {{low_bits_only}, "bzhi"},
    {{conditional_move}, "cmov*"},
    {{conditional_set}, "set? set?? set???"},
    {{compare_exchange}, "cmpxchg*"},
    {{push_flags}, "pushf*"},
    {{pop_flags}, "popf*"},

    {{vector_move}, "movap? movup? movdqa* movdqu* lddqu movntdq* movntp? movntq"},
    // The commonest bitwise ones, which need no trial.
    {{lane_and, plain, 8}, "pand"},
    {{lane_and, cancels | is_negated, 8}, "pandn"},
    {{lane_or, plain, 8}, "por"},
    {{lane_xor, cancels, 8}, "pxor"},
    {{sign_masked}, "maskmov* pmaskmov?"},
    {{gather}, "gather?p? pgather?? scatter?p? pscatter??"},
    {{compress}, "compressp? expandp? pcompress? pexpand?"},
    {{zero_upper}, "zeroupper zeroall"},
    {{bitwise, last_controls, 1}, "rol ror rcl rcr shld shrd"},
    {{bitwise, last_controls, 2}, "bextr"},
    {{bitwise, last_controls, 8}, "pdep pext psll? psrl? psra?"},
    {{bitwise, last_controls | by_element},
     "pshufb permilp? psllv? psrlv? psrav? prolv? prorv? pshldv? pshrdv?"},
    {{bitwise, second_controls | by_element}, "perm? permp? permt2*"},
    {{bitwise, first_controls | by_element}, "permi2*"},
    {{bitwise},
     "not bswap movbe rorx cwd cdq cqo lahf sahf cmc movd movq movw movs? movdq2q movq2dq mov?p? "
     "movhlps movlhps mov*dup *movmsk* pand* por* pxor* andp? andnp? orp? xorp? pternlog? *unpck* "
     "pshuf? pshuf?w shufp? shuf?32x4 shuf?64x2 palignr align? *blend* insert* extract* pinsr? "
     "pextr? *broadcast* pmovzx* pmovsx* pmovm2? pmov?2m pmovwb pmovd? pmovq? perm2?128 ps?ldq "
     "prol? pror? pshld? pshrd? kmov? kand* kor? kxor? kxnor? knot? kshift*"},

    {{lane_sum}, "padd?"},
    {{lane_difference, cancels}, "psub?"},
    {{lane_product}, "pmull?"},
    {{lane_equality, cancels}, "pcmpeq?"},
    {{lane_order, cancels}, "pcmpgt?"},
    {{lane_predicate, cancels, 4}, "pcmpd"},  // Its ending is not that of packed doubles.
    {{lane_predicate, cancels}, "pcmp?"},
    {{lane_predicate, cancels | is_unsigned}, "pcmpu?"},
    {{lane_test}, "ptestm?"},
    {{lane_test, is_negated}, "ptestnm?"},
    {{lane_minimum}, "pmins?"},
    {{lane_minimum, is_unsigned}, "pminu?"},
    {{lane_maximum}, "pmaxs?"},
    {{lane_maximum, is_unsigned}, "pmaxu?"},
    {{vector_test}, "ptest"},
    {{vector_test, only_signs}, "testp?"},
    {{mask_test}, "kortest?"},
    {{vector_test}, "ktest?"},
    {{string_comparison}, "pcmp?str?"},
    {{pairs, narrows, 1}, "packsswb"},
    {{pairs, narrows | is_unsigned, 1}, "packuswb"},
    {{pairs, narrows, 2}, "packssdw"},
    {{pairs, narrows | is_unsigned, 2}, "packusdw"},
    {{pairs, plain, 2}, "phaddw phaddsw phsubw phsubsw"},
    {{pairs, plain, 4}, "phaddd phsubd haddps hsubps"},
    {{pairs, plain, 8}, "haddpd hsubpd"},
    {{lanes, cancels}, "psubs? psubus?"},
    {{lanes, plain, 2}, "pmaddubsw"},
    {{lanes, plain, 4}, "pmaddwd"},
    {{lanes, plain, 8}, "psadbw pmultishiftqb gf2p8affine*"},
    {{lane_product, low_halves, 8}, "pmuldq"},
    {{lane_product, low_halves | is_unsigned, 8}, "pmuludq"},
    {{chosen_product, plain, 4}, "dpps"},
    {{chosen_product, plain, 8}, "dppd"},
    {{chosen_product, is_unsigned, 8}, "pclmulqdq"},
    {{lanes, accumulates, 4}, "pdp*"},
    {{lanes, accumulates, 8}, "pmadd52*"},
    {{lanes, plain, 16}, "aes* sha* mpsadbw dbpsadbw"},
    {{conservative}, "cvtne2ps2bf16 fixupimms?"},
    {{lanes, accumulates}, "fm*p? fnm*p? fixupimmp?"},
    {{scalar, accumulates}, "fmadd*s? fmsub*s? fnmadd*s? fnmsub*s?"},
    {{scalar, is_unary},
     "cvt*2s? cvt*2usi sqrts? rcp*s? rsqrt*s? rounds? rndscales? getexps? getmants? reduces? "
     "fpclasss?"},
    {{scalar}, "adds? subs? muls? divs? mins? maxs? cmps? comis? ucomis? scalefs? ranges?"},
    {{conversion}, "cvt* pmovs?? pmovus??"},
    {{lanes},
     "addp? subp? mulp? divp? minp? maxp? cmpp? sqrtp? rcp*p? rsqrt*p? roundp? addsubp? "
     "rndscalep? getexpp? getmantp? reducep? scalefp? rangep? fpclassp? padds? paddus? pavg? "
     "pmulh* pabs? psign? popcnt? plzcnt? gf2p8mulb"},

    {{x87_reset}, "fninit emms femms fnsave frstor"},
    {{x87_exchange}, "fxch"},
    {{x87, pushes}, "fld* fild fbld"},
    {{x87, pushes | accumulates}, "fptan fsincos fxtract"},
    {{x87, pops_twice | sets_status}, "fcompp fucompp"},
    {{x87, pops | sets_status}, "fcomp fucomp ficomp"},
    {{x87, sets_status}, "fcom fucom ficom ftst fxam fprem fprem1"},
    {{x87, pops},
     "fstp fistp fisttp fbstp faddp fsubp fsubrp fmulp fdivp fdivrp fcomip fucomip fyl2x fyl2xp1 "
     "fpatan ffreep"},
    {{x87}, "f*"},
};

std::array<std::optional<Rule>, ZYDIS_MNEMONIC_MAX_VALUE + 1> known_rules;

bool matches(std::string_view pattern, std::string_view name) {
    for (; !pattern.empty() && pattern[0] != '*'; pattern.remove_prefix(1), name.remove_prefix(1)) {
        if (name.empty() || (pattern[0] != '?' && pattern[0] != name[0])) return false;
    }
    if (pattern.empty()) return name.empty();
    for (pattern.remove_prefix(1); !matches(pattern, name); name.remove_prefix(1)) {
        if (name.empty()) return false;
    }
    return true;
}

bool is_listed(std::string_view names, std::string_view name) {
    while (!names.empty()) {
        const size_t size = std::min(names.find(' '), names.size());
        if (matches({names.data(), size}, name)) return true;
        names.remove_prefix(std::min(size + 1, names.size()));
    }
    return false;
}

// Zydis gives wrong sizes for the elements of many SSE instructions on integers.
Rule with_element_size(Rule rule, std::string_view name) {
    const bool has_lanes = rule.kind >= lanes && rule.kind <= lane_maximum && name.starts_with('p');
    if (rule.bytes != 0 || (!has_lanes && (rule.kind != bitwise || !rule.has(by_element))))
        return rule;
    const size_t power = std::string_view("bwdq").find(name.back());
    rule.bytes = name.ends_with("ps") ? 4 : name.ends_with("pd") ? 8 : 1 << power;
    return rule;
}

Rule look_up(const ZydisDecodedInstruction& decoded) {
    std::string_view name = name_of(decoded.mnemonic);
    if (name.starts_with('v')) name.remove_prefix(1);
    const bool is_x87 =
        decoded.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (decoded.opcode & 0xf8) == 0xd8;
    for (const Row& row : rows) {
        // Both x87 and fused multiplications start with "f".
        const bool fits =
            row.rule.kind == defining || row.rule.kind > x87 || is_x87 == (row.rule.kind == x87);
        if (fits && is_listed(row.names, name)) return with_element_size(row.rule, name);
    }
    return {conservative};
}

}  // namespace

Rule rule_of(const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    switch (instruction.flow) {
        case Flow::plain:
            break;
        case Flow::branch:
            return {branch};
        case Flow::counted_branch:
            return {counted_branch};
        case Flow::transaction:
            return {defining};
        default:
            return {transfer};  // The tool hears of system calls and requests in another way.
    }
    if (instruction.is_unknown) return {conservative};
    // These share their mnemonics with instructions on vectors.
    if (decoded.meta.category == ZYDIS_CATEGORY_STRINGOP) {
        return {(decoded.opcode & 0xf6) == 0xa6 ? difference : move};
    }
    std::optional<Rule>& known = known_rules[decoded.mnemonic];
    if (!known) known = look_up(decoded);
    return *known;
}

}  // namespace sonde::translator
