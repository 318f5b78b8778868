"""The instructions whose rules of definedness are compared with the CPU, and code that runs them.

A row has a feature, operand sizes, a precision, the flags that it leaves meaningful, and texts with
"; " between them. In a text, " / " separates instructions, and `|` the choices for one word.

    A B C    general registers of the row's size, or with a number, of that many bits
    X Y Z W  vector registers, likewise. H is Y at half the size
    K L N    mask registers
    M O      memory
    S        at the end of a mnemonic, the size's suffix
    I        a random byte. J is a count below the size
    !        before an operand: precision is asked for only while that operand is defined

A register that is named, even in a comment, is an operand too.
"""

import itertools
import re
from typing import NamedTuple

# As in tests/programs/check/rules.c. A number from 1 is the size of a lane.
SOUND, EXACT, DECIDES = 0, -1, -2
VECTORS, MEMORY, REGISTERS, MASKS, CONDITIONS = 0, 256, 384, 432, 456
ALL = "cpzso"
CC = "o|b|ae|e|ne|be|a|s|p|l|ge|le|g"

INTEGER = [
    ("", "bwlq", EXACT, "", "movS|xchgS|andS|orS|xorS B|M, A; movS|andS|orS|xorS B|$I, M; notS A|M; andS|orS $I, A"),
    ("", "bwlq", EXACT, "", "andS|orS|shlS|shrS $J, A|M / cmp %rsp, %rsp; orS B, A|M / cmp %rsp, %rsp"),
    ("", "bwlq", EXACT, "", "xorS|subS A, A; andS|orS|movS A, A; andS $0, A; orS $-1, A; cmpS A, A / sete B8"),
    ("", "lq", EXACT, "", "addS|subS B|M|$I, A; addS|subS B, M; incS|decS|negS A"),
    ("", "bwlq", EXACT, "", "shlS|shrS|sarS|rolS|rorS $J|$1|!%cl, A; shlS|shrS|sarS $J, M"),
    ("", "bwlq", EXACT, "", "cmpS B|M|$I, A / sete|setne C8; testS B|$I|A, A / sete C8; cmpS $0, M / setne C8"),
    ("", "lq", EXACT, "", "andS|subS|xorS B, A / sete C8; testS A, A / sets C8; andS $I, A / setne C8"),
    ("", "lq", EXACT, "", "cmpS !B, !C / sbbS A, A; cmpS !B, !C / cmovb|cmove M, A; bswap A"),
    ("", "lq", EXACT, "", "btS $J, A / setc C8; btsS|btrS|btcS $J, A|M; shldS|shrdS $J, B, A"),
    ("", "lq", EXACT, "", "leaS I(B64)|(B64,C64)|(,B64,8)|(B64,C64,4), A"),
    ("", "l", EXACT, "", "movzbl|movsbl B8|M, A; movzwl|movswl B16|M, A; movzbl %ah, %ecx; movb %dh, %al; movb %cl, %ah"),
    ("", "q", EXACT, "", "movsbq B8, A; movswq B16, A; movslq B32|M, A; cltq|cwtl|cbtw # %rax; cqto|cltd # %rax %rdx"),
    ("", "q", EXACT, "", "push B / pop A; pushq M / popq O; movq B, -8(%rsp) / movl -6(%rsp), A32"),
    ("", "q", EXACT, "", "andb %ah, %cl; xorb %ah, %ah; testb $I, %ah / sete %cl; xchg %al, %ah"),
    ("", "q", EXACT, "", "lea M, %rsi / lea O, %rdi / movsb|movsq|stosl|lodsw / mov $0, %esi / mov $0, %edi # %rax"),
    ("", "q", EXACT, "", "lea M, %rsi / lea O, %rdi / mov $7, %ecx / rep movsb|stosb / mov $0, %esi / mov $0, %edi # %rax"),
    ("", "bwlq", SOUND, ALL, "addS|subS|cmpS|andS|orS|xorS|testS B|$I, A; addS|cmpS|testS B, M; negS A; xaddS B, A|M"),
    ("", "bwlq", SOUND, ALL, "addS|andS|orS|testS A, A; cmpS C, B / adcS|sbbS B|$0, A; cmpS C, B / sbbS A, A"),
    ("", "bwlq", SOUND, ALL, "incS|decS A|M; shlS|shrS|sarS $1, A; lock xaddS|addS|orS B, M"),
    ("", "bwlq", SOUND, "cpzs", "shlS|shrS|sarS $J, A"),
    ("", "lq", SOUND, "cpzs", "cmpS C, B / shlS|shrS|sarS %cl, A; shldS|shrdS %cl|$J, B, A"),
    ("", "bwlq", SOUND, "c", "rolS|rorS $J|%cl, A; cmpS C, B / rclS|rcrS $1|%cl, A"),
    ("", "bwlq", SOUND, "co", "mulS|imulS B|M # %rax %rdx"),
    ("", "wlq", SOUND, "co", "imulS B|M|A, A; imulS $I, B, A"),
    ("", "wlq", SOUND, "", "orS $1, B / xor %edx, %edx / divS B # %rax"),
    ("", "lq", SOUND, "", "andS $0x7ff0, B / orS $2, B / xor %edx, %edx / idivS B # %rax"),
    ("", "wlq", SOUND, "z", "bsfS|bsrS B|M, A"),
    ("", "wlq", SOUND, "c", "btS|btsS|btrS|btcS B, A"),
    ("", "l", SOUND, ALL, "cmpS B, A / cmc|stc|clc; cmpS B, A / lahf # %rax; sahf # %rax"),
    ("", "q", SOUND, ALL, "cmpS B, A / pushf / pop C; andS $0x8d5, A / push A / popf; cmpS C, B / incS|decS A"),
    ("", "l", SOUND, "", f"cmpS|testS|addS B, A / set{CC.replace('|', '|set')} C8"),
    ("", "bq", DECIDES, "", f"cmpS|testS B, A / j{CC.replace('|', '|j')} 1f / notq C64 / 1:"),
    ("", "l", DECIDES, "", "subS|addS|andS|shrS $1, A / jz|js|jc 1f / notS C / 1:; jrcxz 1f / notS A / 1: # %rcx"),
    ("", "wlq", DECIDES, "", "cmpS B, A / cmove|cmovb|cmovg|cmovs M, C"),
    ("", "blq", DECIDES, "z", "cmpxchgS B, A # %rax; lock cmpxchgS B, M # %rax"),
    ("", "q", DECIDES, "z", "lock cmpxchg8b|cmpxchg16b M # %rax %rdx %rcx %rbx"),
    ("", "q", DECIDES, "", "and $56, B / lea M, C / mov (C,B), A / mov $0, C; and $56, B / lea M, C / mov A, (C,B) / mov $0, C"),
    ("", "q", DECIDES, "", "and $7, %ecx / lea M, %rdi / rep stosb / mov $0, %edi # %rax"),
    ("", "q", DECIDES, "z", "mov $8, %ecx / lea M, %rdi / repne scasb / mov $0, %edi # %rax"),
    ("movbe", "wlq", EXACT, "", "movbeS M, A; movbeS A, M"),
    ("popcnt", "wlq", SOUND, "z", "popcntS B|M, A"),
    ("sse4_2", "l", SOUND, "", "crc32b B8, A; crc32l B|M, A; crc32q B64, A64"),
    ("abm", "wlq", SOUND, "cz", "lzcntS|tzcntS B|M, A"),
    ("adx", "lq", SOUND, "co", "addS C, B / adcx|adox B|M, A"),
    ("bmi2", "lq", EXACT, "", "andn C|M, B, A; shlx|shrx|sarx !C, B|M, A; rorx $J, B, A"),
    ("bmi2", "lq", SOUND, "czs", "andn C, B, A; blsi|blsr|blsmsk B|M, A; bzhi C, B|M, A"),
    ("bmi2", "lq", SOUND, "", "bextr C, B, A; pdep|pext C|M, B, A; mulx C, B, A # %rdx"),
]

# Each of these is tried as "NAME Y|M, X", with a "v" as "NAME Y|M, Z, X", and with AVX-512's mask.
LANES = [
    ("", 1, "paddb psubb paddsb paddusb psubsb psubusb pavgb pminub pmaxub pcmpeqb pcmpgtb"),
    ("", 2, "paddw psubw paddsw psubusw pavgw pminsw pmaxsw pmullw pmulhw pmulhuw pcmpeqw pcmpgtw"),
    ("", 4, "paddd psubd pcmpeqd pcmpgtd addps subps mulps divps minps maxps cmpltps cmpeqps"),
    ("", 8, "paddq psubq pmuludq psadbw addpd subpd mulpd divpd minpd maxpd cmplepd cmpunordpd"),
    ("", EXACT, "pand por pxor pandn andps orps xorps andnps andpd andnpd orpd xorpd unpcklps unpckhps unpcklpd unpckhpd"),
    ("", EXACT, "punpcklbw punpckhbw punpcklwd punpckhwd punpckldq punpckhdq punpcklqdq punpckhqdq"),
    ("", SOUND, "pmaddwd packsswb packuswb packssdw"),
    ("sse4_2", 1, "pminsb pmaxsb psignb"),
    ("sse4_2", 2, "pminuw pmaxuw pmulhrsw pmaddubsw psignw"),
    ("sse4_2", 4, "pminsd pmaxsd pminud pmaxud pmulld addsubps psignd"),
    ("sse4_2", 8, "pcmpeqq pcmpgtq pmuldq addsubpd"),
    ("sse4_2", SOUND, "packusdw phaddw phaddd phsubsw haddps hsubpd"),
]
NO_EVEX = re.compile(r"pcmp|cmp|psign|addsub|ph|h|psadbw|p(and|or|xor|andn)$")
SCALARS = "addss|subss|mulss|divss|minss|maxss|sqrtss|cmpltss|addsd|mulsd|divsd|minsd|maxsd|sqrtsd|cmpeqsd"


def with_v(choices):
    return "v" + choices.replace("|", "|v")


WIDENINGS = "pmovzxbw|pmovsxbw|pmovzxwd|pmovsxwd|pmovzxdq|pmovsxdq"
SHIFTS = "psllw|pslld|psllq|psrlw|psrld|psrlq|psraw|psrad"
SSE = [
    ("", "x", EXACT, "", "movaps|movdqa|movups|movdqu|movss|movsd|movq Y|M, X; movaps|movdqu|movss|movsd|movq|movd|movntdq X, M"),
    ("", "x", EXACT, "", "movd A32|M, X; movq A64, X; movd X, A32; movq X, A64; movhlps|movlhps Y, X; movlps|movhps M, X; movhpd X, M"),
    ("", "x", EXACT, "", "pxor|xorps|xorpd|psubb|psubd|psubq|pcmpeqb|pcmpeqd|pandn X, X"),
    ("", "x", EXACT, "", "pshufd|pshuflw|pshufhw|shufps|shufpd $I, Y|M, X; pinsrw $I, A32|M, X; pextrw $I, X, A32"),
    ("", "x", EXACT, "", f"{SHIFTS}|pslldq|psrldq $J, X; pmovmskb|movmskps|movmskpd X, A32"),
    ("", "x", SOUND, "", f"{SHIFTS} Y, X; {SCALARS} Y|M, X; rcpss|rsqrtss Y, X"),
    ("", "x", 4, "", "sqrtps|rcpps|rsqrtps|cvtdq2ps|cvtps2dq|cvttps2dq Y|M, X"),
    ("", "x", 8, "", "sqrtpd Y, X; addss|mulsd|minsd|cvtss2sd|cvtsd2ss Y, X"),
    ("", "x", SOUND, "", "cvtps2pd|cvtpd2ps|cvtdq2pd|cvtpd2dq|cvttpd2dq Y|M, X; cvtsi2ss|cvtsi2sd A32|A64, X"),
    ("", "x", SOUND, "", "cvtss2si|cvttss2si|cvtsd2si|cvttsd2si X|M, A32|A64"),
    ("", "x", SOUND, "cpz", "ucomiss|comiss|ucomisd|comisd Y|M, X"),
    ("", "x", DECIDES, "", "ucomisd Y, X / ja|jp|je 1f / not A64 / 1:"),
    ("", "x", SOUND, "z", "pcmpeqb Y, X / pmovmskb X, A32 / bsf A32, B32"),
    ("", "x", EXACT, "", "movq A64, %mm0 / movq B64, %mm1 / pand|punpcklbw|pxor %mm1, %mm0 / movq %mm0, A64 / emms"),
    ("", "x", SOUND, "", "movq A64, %mm0 / paddw|pmullw|packsswb|pcmpeqb M, %mm0 / movq2dq %mm0, X / emms"),
    ("sse4_2", "x", EXACT, "", "pshufb !Y|!M, X; palignr $J, Y|M, X; pblendw|blendps|blendpd|insertps $I, Y|M, X"),
    ("sse4_2", "x", EXACT, "", "pblendvb|blendvps|blendvpd !%xmm0, Y|M, X; movddup|movshdup|movsldup Y|M, X; lddqu M, X"),
    ("sse4_2", "x", EXACT, "", f"{WIDENINGS}|pmovzxbd|pmovsxbq|pmovzxwq Y|M, X"),
    ("sse4_2", "x", EXACT, "", "pinsrb|pinsrd $I, A32|M, X; pinsrq $I, A64, X; pextrb|pextrd|extractps $I, X, A32|M; pextrq $I, X, A64"),
    ("sse4_2", "x", 4, "", "pabsb|pabsw|pabsd Y, X; roundps $1, Y, X"),
    ("sse4_2", "x", SOUND, "", "roundss|roundsd|roundpd $2, Y, X; dpps|dppd|mpsadbw $I, Y, X; phminposuw Y, X"),
    ("sse4_2", "x", SOUND, "cz", "ptest Y|M|X, X"),
    ("sse4_2", "x", SOUND, "czso", "pcmpistri $0x02|$0x0c|$0x1a|$0x3a, Y, X # %rcx; pcmpistrm $0x40, Y, X # %xmm0"),
    ("sse4_2", "x", SOUND, "czso", "pcmpestri $0x0c, Y, X # %rax %rdx %rcx"),
    ("aes", "x", SOUND, "", "aesenc|aesdec|aesenclast|aesimc Y, X; aeskeygenassist|pclmulqdq $I, Y, X"),
    ("sha_ni", "x", SOUND, "", "sha1msg1|sha1nexte|sha256msg2 Y, X; sha256rnds2 %xmm0, Y, X"),
]
AVX = [
    ("avx2", "xy", EXACT, "", "vmovaps|vmovdqu Y|M, X; vmovdqa|vmovups X, M; vpxor|vxorps|vpsubd|vpcmpeqb|vpcmpeqq Y, Y, X"),
    ("avx2", "xy", EXACT, "", "vpshufd|vpshuflw|vpermilps|vpermilpd $I, Y|M, X; vpshufb|vpermilps !Z, Y, X; vpalignr $J, Z, Y, X"),
    ("avx2", "xy", EXACT, "", "vshufps|vshufpd|vpblendd|vpblendw|vblendps|vblendpd $I, Z|M, Y, X; vpblendvb|vblendvps|vblendvpd !W, Z, Y, X"),
    ("avx2", "xy", EXACT, "", f"{with_v(SHIFTS)}|vpslldq|vpsrldq $J, Y, X; vpmovmskb|vmovmskps|vmovmskpd X, A32"),
    ("avx2", "xy", EXACT, "", f"vpbroadcastb|vpbroadcastw|vpbroadcastd|vpbroadcastq|vbroadcastss|{with_v(WIDENINGS)} Y128|M, X"),
    ("avx2", "xy", EXACT, "", "vmovddup|vmovshdup Y, X; vpsllvd|vpsrlvq|vpsravd !Z, Y, X"),
    ("avx2", "x", EXACT, "", "vmovss|vmovsd|vmovlhps|vmovhlps Z, Y, X; vmovss|vmovsd|vmovq|vmovd M, X; vmovq A64|Y, X; vmovd X, A32"),
    ("avx2", "x", EXACT, "", "vpinsrb|vpinsrw|vpinsrd $I, A32, Y, X; vpextrb|vpextrd $I, X, A32; vinsertps $I, Z, Y, X; vmovhps M, Y, X"),
    ("avx2", "y", EXACT, "", "vpermq|vpermpd $I, Y|M, X; vpermd|vpermps Z, !Y, X; vperm2i128|vperm2f128 $I, Z, Y, X; vzeroupper|vzeroall # X"),
    ("avx2", "y", EXACT, "", "vinserti128|vinsertf128 $0|$1, Z128|M, Y, X; vextracti128 $0|$1, Y, X128|M; vbroadcasti128|vbroadcastsd M, X"),
    ("avx2", "xy", 4, "", "vsqrtps|vcvtdq2ps|vcvttps2dq|vpabsd Y, X; vroundps $1, Y, X"),
    ("avx2", "xy", SOUND, "", "vcvtps2pd|vcvtdq2pd H, X; vcvtpd2ps|vcvttpd2dq Y, X128; vpsllw|vpsrad Z128, Y, X"),
    ("avx2", "x", SOUND, "", f"{with_v(SCALARS)}|vcvtss2sd|vcvtsd2ss Z, Y, X; vcvtsi2sd A64, Y, X; vcvttsd2si X, A64"),
    ("avx2", "xy", SOUND, "cz", "vptest|vtestps|vtestpd Y, X; vucomisd Y128, X128"),
    ("avx2", "xy", DECIDES, "", "vpmaskmovd|vmaskmovpd M, Y, X; vpmaskmovq|vmaskmovps X, Y, M"),
    ("avx2", "y", DECIDES, "", "vpsrld $29, Z, Z / lea M, A64 / vpgatherdd Y, (A64,Z,4), X / mov $0, A64"),
    ("fma", "xy", 4, "", "vfmadd132ps|vfmsub213ps|vfnmadd231ps Z|M, Y, X"),
    ("fma", "x", 8, "", "vfmadd231sd|vfnmsub132ss|vfmadd213pd|vfmaddsub231pd Z, Y, X"),
    ("f16c", "xy", SOUND, "", "vcvtph2ps H, X; vcvtps2ph $0, Y, X128"),
]
AVX512 = [
    ("avx512bw", "q", EXACT, "", "kmovq A|L|M, K; kmovq K, A|M; kmovb|kmovw|kmovd A32|L, K; kmovb|kmovw|kmovd K, A32|M"),
    ("avx512bw", "q", EXACT, "", "kandq|korq|kxorq|kandnq|kxnord|kandw|korb|kunpckdq|kunpckbw N, L, K; kxorq|kxnorw L, L, K; knotq|knotw L, K"),
    ("avx512bw", "q", EXACT, "", "kshiftlq|kshiftrq|kshiftrd|kshiftlw $J, L, K; kortestq|kortestd|ktestq|ktestw L, K / sete A8"),
    ("avx512bw", "q", SOUND, "cz", "kortestq|kortestb|ktestd L, K; kaddq|kaddw N, L, K"),
    ("avx512bw", "xyz", EXACT, "", "vmovdqu8|vmovdqu16|vmovdqa32|vmovups|vmovdqu64 Y|M, X{!K}|X{!K}{z}; vmovdqu8|vmovdqu32 X, M{!K}"),
    ("avx512bw", "yz", EXACT, "", "vmovdqu64 Y|M, X; vmovdqu64 X, M; vpxord|vpxorq|vpsubb Y, Y, X; vpandd|vporq|vpxord|vpandnq Z|M, Y, X|X{!K}"),
    ("avx512bw", "yz", EXACT, "", "vpternlogd $0xca|$0x96|$0xfe|$0xff|$0x80|$0xf0, Z, Y, X; vpternlogd $0xff, X, X, X; vpandd M{1toD}, Y, X"),
    ("avx512bw", "yz", EXACT, "", "vpblendmb|vpblendmd|vblendmpd Z, Y, X{!K}; vpmovm2b|vpmovm2d K, X; vpmovb2m|vpmovq2m X, K"),
    ("avx512bw", "yz", EXACT, "", "vpbroadcastb|vpbroadcastd A32|Y128|M, X|X{!K}{z}; vpbroadcastq A64, X; vbroadcasti32x4 M, X"),
    ("avx512bw", "yz", EXACT, "", "vpermd|vpermq|vpermw Z, !Y, X; vpermt2d|vpermt2w Z, !Y, X; vpermi2q Z, Y, !X; vpshufb !Z, Y, X|X{!K}"),
    ("avx512bw", "yz", EXACT, "", "valignd|valignq|vshufi32x4|vshuff64x2|vshufps $I, Z, Y, X; vpshufd $I, Y, X; vpalignr $J, Z, Y, X"),
    ("avx512bw", "yz", EXACT, "", "vinserti32x4|vinserti64x2 $I, Z128, Y, X; vextracti32x4 $I, Y, X128|M; vpmovzxbw|vpmovsxdq H|M, X"),
    ("avx512bw", "z", EXACT, "", "vinserti64x4 $1, H, Z, X; vextracti64x4 $1, X, H; vpmovwb|vpmovdw|vpmovqd X, H|M; vpmovdb|vpmovqb Y, X128"),
    ("avx512bw", "yz", EXACT, "", "vpslld|vpsraq|vpsrlw|vprold|vprorq $J, Y, X; vpsllvw|vpsravq !Z, Y, X; vpcompressd|vpexpandq Y, X{!K}"),
    ("avx512bw", "xz", SOUND, "", "vpminub|vpaddd|vpmuludq|vpmuldq Z, Y, X{K}|X{K}{z}; vmovdqu32 Y, X{K}; vpcmpnlew Y, X, K{L}"),
    ("avx512bw", "xyz", SOUND, "", "vpcmpeqb|vpcmpgtd|vpcmpled|vpcmpltub|vpcmpneqq|vptestmb|vptestnmb|vcmpltps Y|M, X, K|K{!L}"),
    ("avx512bw", "yz", SOUND, "z", "vpcmpeqb Y, X, K / kmovq K, A64 / tzcnt A64, B64; vptestnmb X, X, K / kortestd K, K"),
    ("avx512bw", "yz", 8, "", "vpminuq|vpmaxsq|vpmullq|vfmadd231pd|vscalefpd Z, Y, X; vpabsq|vcvtqq2pd|vcvttpd2uqq|vplzcntq|vrcp14pd Y, X"),
    ("avx512bw", "yz", SOUND, "", "vpconflictd|vgetexpps|vcvtudq2ps Y, X; vrndscaleps $1, Y, X; vfpclassps $I, X, K; vpmovuswb|vpmovsdb Y, M"),
    ("avx512bw", "x", SOUND, "", "vaddss|vmulsd|vmovss Z, Y, X{K}; vcvtusi2sd A64, Y, X; vcvttsd2usi X, A64"),
    ("avx512bw", "z", DECIDES, "", "vpsrld $28, Z, Z / lea M, A64 / vpgatherdd (A64,Z,4), X{K} / mov $0, A64"),
    ("avx512bw", "z", DECIDES, "", "vpsrld $28, Z, Z / lea M, A64 / vpscatterdd X, (A64,Z,4){K} / mov $0, A64; vpcompressd X, M{K}"),
    ("avx512_vbmi2", "yz", EXACT, "", "vpermb|vpermt2b Z, !Y, X; vpshldd $J, Z, Y, X; vpcompressb Y, X{!K}{z}"),
    ("avx512_vnni", "z", SOUND, "", "vpdpbusd|vpmadd52luq|vpmultishiftqb|vgf2p8mulb|vaesenc Z, Y, X; vpopcntb|vpopcntq Y, X"),
]
X87 = [
    ("", "x", SOUND, "", "flds|fldl|filds|fildl|fildq M / fstps|fstpl|fistpl|fistpq O; fldl M / fistps|fisttpl|fstpt O"),
    ("", "x", SOUND, "", "fldl M / faddl|fsubl|fmull|fdivl|fsubrs|fiaddl O / fstpl O; fldl M / fchs|fabs|fsqrt|frndint|fsin / fstpl O"),
    ("", "x", SOUND, "", "fldl M / fldl O / faddp|fmulp|fdivrp|fyl2x|fpatan / fstpl O; fldl M / fldl O / fprem|fscale / fstpl O / fstpl M"),
    ("", "x", SOUND, "cpz", "fldl M / fldl O / fcomip|fucomip / fstp %st; fldl M / fcompl O / fnstsw %ax / and $0x4500, %eax / sahf"),
    ("", "x", SOUND, "", "fldl M / fxam / fnstsw %ax / and $0x4500, %eax / fstp %st; fldl M / fldl O / fxch / fstpl O / fstpl M"),
    ("", "x", DECIDES, "", "fldl M / fldl O / cmp A64, B64 / fcmovb|fcmove %st(1), %st / fstpl O / fstp %st"),
    ("", "x", EXACT, "", "fldl M / fld1 / fstpl O / fstp %st; fldl M / fldz / fxch / fstp %st / fistpl O; fldl M / fninit / fldpi / fstps O"),
]


def lane_rows():
    for feature, precision, names in LANES:
        for name in names.split():
            yield feature, "x", precision, "", f"{name} Y|M, X"
            yield "avx2", "y", precision, "", f"v{name} Z, Y, X"
            if not NO_EVEX.match(name):
                yield "avx512bw", "z", precision, "", f"v{name} M, Y, X{{!K}}"


GROUPS = {"integer": INTEGER, "lanes": list(lane_rows()), "sse": SSE, "avx": AVX, "avx512": AVX512, "x87": X87}

SIZES = {"b": 1, "w": 2, "l": 4, "q": 8, "x": 16, "y": 32, "z": 64}
GENERAL = [
    *({8: f"r{r}x", 4: f"e{r}x", 2: f"{r}x", 1: f"{r}l", "high": f"{r}h"} for r in "acdb"),
    *({8: f"r{r}", 4: f"e{r}", 2: r, 1: f"{r}l"} for r in ("bp", "si", "di")),
    *({8: f"r{n}", 4: f"r{n}d", 2: f"r{n}w", 1: f"r{n}b"} for n in range(8, 16)),
]
VECTOR_PREFIXES = {8: "xmm", 16: "xmm", 32: "ymm", 64: "zmm"}
# In the order of their bytes in the state, with the flags that each reads.
TESTS = {"o": "o", "b": "c", "e": "z", "be": "cz", "s": "s", "p": "p", "l": "so", "le": "zso"}
SAVED = "rbx", "rbp", "r12", "r13", "r14", "r15"
OPERAND = re.compile(r"(!?)(?:\b([ABCXYZWHKLNMOIJ])(\d*)\b|%(\w+))")


class Form(NamedTuple):
    size: str
    precision: int
    flags: str
    text: str
    is_evex: bool


def forms_of(group, features):
    for feature, sizes, precision, flags, texts in GROUPS[group]:
        for text in texts.split("; ") if feature in features else []:
            choices = itertools.product(*(word.split("|") for word in re.split(r"(,? )", text)))
            for words, size in itertools.product(choices, sizes):
                yield Form(size, precision, flags, "".join(words), feature.startswith("avx512"))


class Instance:
    """A form with registers chosen for it. All of them are loaded from the state, and stored back."""

    def __init__(self, form, chance, widest_vector):
        self.form, self.chance, self.widest_vector = form, chance, widest_vector
        self.size, self.operands = SIZES[form.size], {}
        named = [r for r in GENERAL if any(re.search(rf"%{name}\b", form.text) for name in r.values())]
        *others, self.base = chance.sample([r for r in GENERAL if r not in named], 7 - len(named))
        self.general = others + named
        self.vectors = chance.sample(range("%xmm0" in form.text, 32 if form.is_evex else 16), 4)
        self.vectors[3] *= "%xmm0" not in form.text
        self.masks = chance.sample(range(1, 8), 3)
        is_aligned = self.size > 8 or "16b" in form.text or "lock" in form.text
        self.misalignment = 0 if is_aligned else chance.choice([0, 0, 1, 3, 6])
        text = re.sub(r"(?<=[a-z])S\b", form.size, form.text).replace("1toD", f"1to{self.size // 4}")
        self.text = OPERAND.sub(self.fill, text)

    def fill(self, found):
        is_control, letter, bits, named = found.groups()
        size = int(bits) // 8 if bits else self.size
        if letter in ("I", "J"):
            return str(self.chance.randrange(128) if letter == "I" else self.chance.randrange(1, min(8 * size, 16 if size > 8 else 64)))
        text, offset, size = self.name_operand(named) if named else self.letter_operand(letter, size)
        if offset is not None:
            self.operands[offset] = max(size, self.operands.get(offset, (0,))[0]), bool(is_control)
        return text

    def name_operand(self, name):
        slots = [slot for slot, register in enumerate(self.general) if name in register.values()]
        if name == "xmm0":
            return "%xmm0", VECTORS + 3 * 64, 16
        return f"%{name}", REGISTERS + 8 * slots[0] if slots else None, 1 if name == "cl" else 8

    def letter_operand(self, letter, size):
        if letter in "ABC":
            return f"%{self.general['ABC'.index(letter)][size]}", REGISTERS + 8 * "ABC".index(letter), size
        if letter in "KLN":
            return f"%k{self.masks['KLN'.index(letter)]}", MASKS + 8 * "KLN".index(letter), 8
        if letter in "MO":
            offset = MEMORY + 64 * (letter == "O") + self.misalignment
            size = 8 if self.form.text.startswith("f") else size
            return self.chance.choice([f"{offset}(%{self.base[8]})"] * 3 + [f"state+{offset}(%rip)"]), offset, size
        slot, size = (1, size // 2) if letter == "H" else ("XYZW".index(letter), size)
        return f"%{VECTOR_PREFIXES[size]}{self.vectors[slot]}", VECTORS + 64 * slot, size

    def moves(self):
        """A mnemonic, a register and its place in the state, for each register."""
        moves = [("mov", register[8], REGISTERS + 8 * slot) for slot, register in enumerate(self.general)]
        if "mm" in self.text:
            mnemonic = {16: "movdqu", 32: "vmovdqu", 64: "vmovdqu64"}[self.widest_vector]
            moves += [(mnemonic, f"{VECTOR_PREFIXES[self.widest_vector]}{n}", 64 * s) for s, n in enumerate(self.vectors)]
        if "%k" in self.text:
            moves += [("kmovq", f"k{n}", MASKS + 8 * slot) for slot, n in enumerate(self.masks)]
        return [(mnemonic, f"%{register}", f"{offset}(%{self.base[8]})") for mnemonic, register, offset in moves]

    def function(self, name, between):
        tests = [(at, test) for at, (test, read) in enumerate(TESTS.items()) if set(read) <= set(self.form.flags)]
        return [
            f"{name}: call save; lea state(%rip), %{self.base[8]}; cmp %rsp, %rsp",
            *(f"{mnemonic} {place}, {register}" for mnemonic, register, place in self.moves()),
            *(line for instruction in self.text.split(" / ") for line in (between, instruction)),
            between,
            *(f"set{test} {CONDITIONS + at}(%{self.base[8]})" for at, test in tests),
            *(f"{mnemonic} {register}, {place}" for mnemonic, register, place in self.moves()),
            "jmp restore",
        ]

    def row(self, name):
        operands = [f"{offset}, {size}, {int(is_control)}" for offset, (size, is_control) in self.operands.items()]
        may_report = self.form.precision == DECIDES or ("{!" in self.form.text and "M" in self.form.text)
        numbers = [f"{self.form.precision}, {len(operands)}, {may_report:d}", *operands, *["0, 0, 0"] * (8 - len(operands))]
        return f".balign 8; .quad {name}, {name}_split, {name}_text; .short {', '.join(numbers)}"

    def description(self):
        registers = " ".join(register[8] for register in self.general)
        return f"{self.form.text} [{self.form.size}]  as  {self.text}  (registers: {registers})"


def source_for(forms, chance, widest_vector):
    """Assembly that defines the table of rules.c."""
    # A form must leave nothing undefined in registers, where a later one would find it.
    cleaning = "vzeroall" if widest_vector > 16 else ""
    code = [
        "boundary: ret",
        "save:",
        *(f"mov %{register}, saved+{8 * at}(%rip)" for at, register in enumerate(SAVED)),
        "ret",
        "restore:",
        *(f"mov saved+{8 * at}(%rip), %{register}" for at, register in enumerate(SAVED)),
        f"{cleaning}; ret",
    ]
    rows, texts = [], []
    for number, form in enumerate(forms):
        instance, name = Instance(form, chance, widest_vector), f"form_{number}"
        # A call would overwrite the red zone.
        between = "" if "(%rsp)" in form.text else "call boundary"
        code += instance.function(name, "") + instance.function(f"{name}_split", between)
        rows.append(instance.row(name))
        texts.append(f'{name}_text: .asciz "{instance.description()}"')
    data = [".data", "saved: .skip 48", ".globl forms, forms_end", "forms:", *rows, ".balign 8", "forms_end:", *texts]
    return "\n".join([".text", *code, *data, ""])
