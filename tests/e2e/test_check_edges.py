"""Each kind of instruction is checked to the byte, at both ends of a block and at any alignment."""

import collections
import itertools
import random
import re

from checked_case import CHECK_MODES, IS_PEER, SEED, CheckedCase, errors_in, lines_in
from harness import PROGRAMS, main
from sequences import CPU_FEATURES

READ, WRITE, BOTH = {"read"}, {"write"}, {"read", "write"}
# A feature, what they do to memory, and instructions by the bytes that they touch. M is the memory,
# and A is memory that must be aligned. `|` separates the choices for one word.
WHOLE = [
    ("", READ, 1, "movb|addb|cmpb|testb M, %al; movzbl|movsbl M, %eax; cmpb $3, M; mulb M"),
    ("", READ, 2, "movw|adcw|imulw M, %ax; movzwl|movswl M, %eax; pinsrw $1, M, %xmm0"),
    ("", READ, 4, "movl|sbbl|andl|cmovcl|bsfl M, %eax; movslq M, %rax; btl $3, M / setc %al; imull $7, M, %eax"),
    ("", READ, 8, "movq|xorq|cmpq|cmovzq M, %rax; pushq M / pop %rax; mulq M; movq M, %mm0 / movq %mm0, %rax / emms"),
    ("", WRITE, 1, "movb $1|%al, M; setz|setl M"),
    ("", WRITE, 2, "movw $1|%ax, M; fnstcw|fnstsw M"),
    ("", WRITE, 4, "movl $1|%eax, M; movnti %eax, M; stmxcsr M"),
    ("", WRITE, 8, "movq $1|%rax, M; push %rax / popq M; movnti %rax, M"),
    ("", BOTH, 1, "incb|notb M; xchgb %al, M; orb $1, M; lock xaddb|cmpxchgb %al, M"),
    ("", BOTH, 2, "addw %ax, M; rolw M; lock subw $1, A"),
    ("", BOTH, 4, "adcl %eax, M; shll $3, M; btsl $5, M; lock cmpxchgl|xaddl|andl %eax, A; xchgl %eax, A"),
    ("", BOTH, 8, "negq|decq M; shldq $4, %rax, M; lock cmpxchgq|xaddq %rax, A; lock btrq $1, A; lock cmpxchg8b A"),
    ("rare", READ, 2, "pushw M / popw %ax"),
    ("rare", WRITE, 2, "pushw %ax / popw M"),
    ("cx16", BOTH, 16, "lock cmpxchg16b A"),
    ("", READ, 2, "filds M / fstpl out(%rip); fld1 / fiadds M / fstpl out(%rip)"),
    ("", READ, 4, "flds|fildl M / fstpl out(%rip); fld1 / fmuls M / fstpl out(%rip)"),
    ("", READ, 8, "fldl|fildq M / fstpl out(%rip)"),
    ("", READ, 10, "fldt M / fstpl out(%rip)"),
    ("", WRITE, 2, "fld1 / fistps M"),
    ("", WRITE, 4, "fld1 / fstps|fistpl M"),
    ("", WRITE, 8, "fld1 / fstpl|fistpq M"),
    ("", WRITE, 10, "fld1 / fstpt M"),
    ("", READ, 4, "movd|movss|addss|cvtss2sd|cvtsi2sdl M, %xmm0; ucomiss M, %xmm0 / setc %al"),
    ("", READ, 8, "movq|movsd|movlps|movhps|mulsd|cvtps2pd|cvtdq2pd M, %xmm0"),
    ("", READ, 16, "movups|movdqu M, %xmm0; movaps|paddb|pcmpeqb|mulpd A, %xmm0"),
    ("", WRITE, 4, "movd|movss %xmm0, M"),
    ("", WRITE, 8, "movq|movsd|movhps %xmm0, M"),
    ("", WRITE, 16, "movups|movdqu %xmm0, M; movaps|movntdq %xmm0, A"),
    ("sse4_2", READ, 1, "pinsrb $1, M, %xmm0; crc32b M, %eax"),
    ("sse4_2", READ, 2, "pmovzxbq M, %xmm0"),
    ("sse4_2", READ, 8, "pmovsxbw|movddup M, %xmm0; popcnt M, %rax"),
    ("sse4_2", READ, 16, "lddqu M, %xmm0"),
    ("sse4_2", WRITE, 1, "pextrb $1, %xmm0, M"),
    ("sse4_2", WRITE, 4, "pextrd|extractps $1, %xmm0, M"),
    ("movbe", WRITE, 4, "movbe %eax, M"),
    ("bmi2", READ, 8, "andn|mulx|pdep M, %rax, %rax; shlx|bzhi %rax, M, %rax"),
    ("avx2", READ, 1, "vpbroadcastb M, %ymm0"),
    ("avx2", READ, 4, "vbroadcastss M, %ymm0; vfmadd231ss M, %xmm1, %xmm0"),
    ("avx2", READ, 8, "vpmovzxbd|vpbroadcastq M, %ymm0"),
    ("avx2", READ, 16, "vpaddd M, %xmm1, %xmm0; vinserti128 $1, M, %ymm1, %ymm0; vcvtps2pd|vbroadcasti128 M, %ymm0"),
    ("avx2", READ, 32, "vmovdqu|vmovups M, %ymm0; vpcmpeqb|vpminub|vfmadd231pd M, %ymm1, %ymm0; vmovdqa A, %ymm0"),
    ("avx2", WRITE, 16, "vmovdqu %xmm0, M; vextracti128|vcvtps2ph $1, %ymm0, M"),
    ("avx2", WRITE, 32, "vmovdqu|vmovups %ymm0, M; vmovdqa|vmovntdq %ymm0, A"),
    ("avx512bw", READ, 2, "kmovw M, %k1"),
    ("avx512bw", READ, 4, "vpaddd M{1to16}, %zmm1, %zmm0"),
    ("avx512bw", READ, 8, "vmulpd M{1to8}, %zmm1, %zmm0; kmovq M, %k2"),
    ("avx512bw", READ, 16, "vpmovzxbd|vbroadcasti32x4 M, %zmm0; vmovdqu8 M, %xmm20"),
    ("avx512bw", READ, 64, "vmovdqu64|vmovups M, %zmm0|%zmm31; vpcmpeqb M, %zmm1, %k1; vmovdqa64 A, %zmm0"),
    ("avx512bw", WRITE, 8, "kmovq %k1, M; vpmovqb %zmm0, M"),
    ("avx512bw", WRITE, 32, "vextracti64x4 $1, %zmm0, M; vpmovwb %zmm0, M; vmovdqu32 %ymm17, M"),
    ("avx512bw", WRITE, 64, "vmovdqu64 %zmm0|%zmm16, M; vmovntdq %zmm0, A"),
]
# The same, with the size of a lane. The mask is in k1 and ymm2. D and Q are the memory through lanes
# of 32-bit and 64-bit indices, which are negative, in vector register 3.
MASKED = [
    ("avx2", READ, 16, 4, "vmaskmovps|vpmaskmovd M, %xmm2, %xmm0; vpgatherdd %xmm2, xD, %xmm0"),
    ("avx2", READ, 16, 4, "vgatherqps %xmm2, yQ, %xmm0"),
    ("avx2", READ, 32, 4, "vmaskmovps M, %ymm2, %ymm0; vpgatherdd|vgatherdps %ymm2, yD, %ymm0"),
    ("avx2", READ, 32, 8, "vpmaskmovq M, %ymm2, %ymm0; vpgatherqq %ymm2, yQ, %ymm0; vgatherdpd %ymm2, xD, %ymm0"),
    ("avx2", WRITE, 16, 8, "vmaskmovpd %xmm0, %xmm2, M"),
    ("avx2", WRITE, 32, 4, "vpmaskmovd %ymm0, %ymm2, M"),
    ("rare", WRITE, 16, 1, "lea M, %rdi / maskmovdqu %xmm2, %xmm0"),
    ("avx512bw", READ, 16, 1, "vmovdqu8 M, %xmm0{%k1}; vpmovzxbd M, %zmm0{%k1}{z}"),
    ("avx512bw", READ, 32, 1, "vmovdqu8 M, %ymm16{%k1}{z}; vpcmpeqb M, %ymm1, %k2{%k1}"),
    ("avx512bw", READ, 64, 1, "vmovdqu8 M, %zmm0{%k1}{z}"),
    ("avx512bw", READ, 64, 2, "vmovdqu16 M, %zmm0{%k1}"),
    ("avx512bw", READ, 64, 4, "vpaddd M, %zmm1, %zmm0{%k1}; vpgatherdd zD, %zmm0{%k1}"),
    ("avx512bw", READ, 64, 8, "vmulpd M, %zmm1, %zmm0{%k1}{z}; vpgatherqq zQ, %zmm0{%k1}"),
    ("avx512bw", READ, 4, 4, "vmovss M, %xmm0{%k1}"),
    ("avx512bw", WRITE, 8, 1, "vpmovqb %zmm0, M{%k1}"),
    ("avx512bw", WRITE, 32, 1, "vmovdqu8 %ymm0, M{%k1}"),
    ("avx512bw", WRITE, 64, 1, "vmovdqu8 %zmm0, M{%k1}"),
    ("avx512bw", WRITE, 64, 4, "vmovups %zmm0, M{%k1}; vpscatterdd %zmm0, zD{%k1}"),
    ("avx512bw", WRITE, 64, 8, "vmovdqu64 %zmm0, M{%k1}; vscatterqpd %zmm0, zQ{%k1}"),
]
# Valgrind lacks AVX-512 and the "rare" ones.
FEATURES = CPU_FEATURES - {"avx512bw"} | {""} if IS_PEER else CPU_FEATURES | {"", "rare"}
KEEPS_FLAGS = re.compile(r"v?p?mov|cmov|set|push|xchg|not|v|f|k|lea")
SAVED = "%rbx", "%rbp", "%r12", "%r13", "%r14", "%r15"
ADDRESS_REGISTERS = *SAVED, "%rdi", "%r8", "%r9", "%r10", "%r11"
FLAGS_KEPT, ONLY_LOADS = 1, 2

Form = collections.namedtuple("Form", "verbs size lane_size text")


def expand(texts):
    for text in texts.split("; "):
        words = [word.split("|") for word in re.split(r"(,? )", text)]
        yield from map("".join, itertools.product(*words))


def all_forms():
    rows = [(feature, verbs, size, 0, texts) for feature, verbs, size, texts in WHOLE] + MASKED
    return [Form(*row, text) for feature, *row, texts in rows if feature in FEATURES for text in expand(texts)]


def some_operand(form, chance):
    """Instructions that move the address from rdi into other registers, and the operand for it."""
    base, index = chance.sample(ADDRESS_REGISTERS, 2)
    shift, scale = chance.choice([0, 1, -64, 128, 0x12345]), chance.choice([1, 2, 4, 8])
    if found := re.search(r"([xyz])([DQ])", form.text):
        vector, start = f"%{found[1]}mm3", 16 * form.lane_size
        load = f"{'vmovdqu64' if found[1] == 'z' else 'vmovdqu'} indices_{found[2]}(%rip), {vector}"
        return [load, f"lea {start - shift}(%rdi), {base}"], f"{shift}({base},{vector},{form.lane_size})"
    if chance.random() < 0.5:
        return [f"lea {-shift}(%rdi), {base}"], f"{shift}({base})"
    return [f"lea {3 * scale - shift}(%rdi), {base}", f"mov $-3, {index}"], f"{shift}({base},{index},{scale})"


def function_for(form, name, chance):
    """Its lines. The instruction under test is on one line, which ends in a comment."""
    setup, operand = some_operand(form, chance)
    text = re.sub(r"\b([MA]|[xyz][DQ])\b", operand, form.text).replace(" / ", "; ")
    if form.lane_size:
        setup.append("kmovq %rdx, %k1" if "%k1" in text else "movdqu (%rcx), %xmm2" if "maskmovdqu" in text else "vmovdqu (%rcx), %ymm2")
    return [
        f".type {name}, @function; {name}:",
        *(f"push {register}" for register in SAVED),
        *setup,
        "push %rsi; popf",
        f"{text}  # tested",
        "mov %rax, out(%rip); movups %xmm0, out(%rip); pushf; pop %rax",
        *(["vmovups %ymm0, out(%rip); vzeroupper"] if text.startswith("v") else []),
        *(f"pop {register}" for register in reversed(SAVED)),
        f"ret; .size {name}, . - {name}",
    ]


def table_row(form, name):
    alignment = form.size if re.search(r"\bA\b", form.text) else 1
    traits = FLAGS_KEPT * bool(KEEPS_FLAGS.match(form.text)) + ONLY_LOADS * (form.verbs == READ)
    return f".quad {name}, {name}_text; .long {form.size}, {alignment}, {form.lane_size}, {traits}"


class Edges(CheckedCase):
    def generate(self, forms):
        """Builds ./program, and returns the forms by their lines in forms.s."""
        chance, lines, rows, texts = random.Random(SEED), [".text"], [], []
        for number, form in enumerate(forms):
            lines += function_for(form, f"form_{number}", chance)
            rows.append(table_row(form, f"form_{number}"))
            texts.append(f'form_{number}_text: .asciz "{form.text}"')
        indices = ", ".join(map(str, range(-16, 0)))
        lines += [".data", "out: .skip 64", f"indices_D: .long {indices}", f"indices_Q: .quad {indices}"]
        lines += [".globl forms, forms_end", "forms:", *rows, "forms_end:", *texts]
        (self.folder / "forms.s").write_text("\n".join(lines) + "\n")
        self.execute("gcc", "-O1", "-g", "-Wl,-z,noexecstack", PROGRAMS / "check/edges.c", "forms.s", "-o", "program")
        return dict(zip((n for n, line in enumerate(lines, 1) if line.endswith("# tested")), forms))

    def test_instructions(self):
        forms = self.generate(all_forms())
        for mode in CHECK_MODES:
            with self.subTest(mode):
                self.assert_all_right(forms, self.check(["./program"], mode, "--num-callers=1", status=1).result)

    def assert_all_right(self, forms, result):
        self.assertTrue(result.stdout.endswith("ok\n"))
        said = collections.defaultdict(set)
        for error in errors_in(result.stderr):
            line, *_ = lines_in(error, "forms.s") or [0]
            self.assertIn(line, forms, error)
            said[line].add(re.search(r"Invalid (\w+) of size (\d+)", error).groups())
        wrong = result.stdout.splitlines()[:-1]
        for line, form in forms.items():
            allowed = {(verb, str(size)) for verb in form.verbs for size in (form.size, form.lane_size)}
            if not said[line] or not said[line] <= allowed:
                wrong.append(f"`{form.text}`: {sorted(said[line])}")
        if wrong:
            self.fail("\n".join(["", *wrong]))


if __name__ == "__main__":
    main()
