"""Seeded random x86-64 code, for tests/programs/translator/generated/runner.s.

A sequence is a function that ends, stays within `data` and its stack, and never depends on a flag
that the manuals leave undefined. It may change every register but rsp, and the 16 bytes that rsp
points to.
"""

import random
import re
from pathlib import Path

CPU_FEATURES = set(re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.M)[1].split())
FLAG_BITS = {"c": 0x1, "p": 0x4, "a": 0x10, "z": 0x40, "s": 0x80, "o": 0x800}
ALL = "cpazso"
CONDITIONS = {"o": "o", "b": "c", "e": "z", "be": "cz", "s": "s", "p": "p", "l": "so", "le": "zso"}
REGISTERS = [
    *({"q": f"%r{r}x", "l": f"%e{r}x", "w": f"%{r}x", "b": f"%{r}l"} for r in "acdb"),
    *({"q": f"%r{r}", "l": f"%e{r}", "w": f"%{r}", "b": f"%{r}l"} for r in ("bp", "si", "di")),
    *({"q": f"%r{n}", "l": f"%r{n}d", "w": f"%r{n}w", "b": f"%r{n}b"} for n in range(8, 16)),
]
SEGMENT_BASES = {"fs": 64, "gs": 128}  # Within `data`.
LIBRARY = """
    .globl imported
    .type imported, @function
imported: lea 1(%rdi), %rax; ret
    .size imported, . - imported
"""

# The feature that it needs, its operand sizes, the flags that it reads, defines and leaves undefined,
# and its text. A flag in none of the three is kept.
#   a|b      either                      S    the size's suffix
#   R Q L B  a register: of that size, of 64, 32, 8 bits
#   M A      memory; aligned to 64       E    R or M
#   I N      an immediate; a shift count X Y Z K  a vector or mask register
FORMS = [
    ("", "bwlq", "", ALL, "", "addS|subS|cmpS R|I, E"),
    ("", "bwlq", "", ALL, "", "addS|subS|cmpS M, R"),
    ("", "bwlq", "c", ALL, "", "adcS|sbbS R|I, E"),
    ("", "bwlq", "c", ALL, "", "adcS|sbbS M, R"),
    ("", "bwlq", "", "cpzso", "a", "andS|orS|xorS|testS R|I, E"),
    ("", "bwlq", "", "pazso", "", "incS|decS E"),
    ("", "bwlq", "", ALL, "", "negS E"),
    ("", "bwlq", "", "", "", "notS E"),
    ("", "bwlq", "", "", "", "movS R|I, E"),
    ("", "bwlq", "", "", "", "movS|xchgS E, R"),
    ("", "bwlq", "", ALL, "", "xaddS|cmpxchgS R, E"),
    ("", "bwlq", "", ALL, "", "lock xaddS|cmpxchgS|addS R, A"),
    ("", "bwlq", "", "cpzso", "a", "shlS|shrS|sarS E"),
    ("", "bwlq", "", "cpzs", "ao", "shlS|shrS|sarS N, E"),
    ("", "bwlq", "", "", "", "shlS|sarS|rolS $0|$64, E"),
    ("", "lq", "", "", "ao", "shlS|shrS|sarS %cl, E"),
    ("", "lq", "", "", "", "mov $0|$64, %cl; shlS|shrS|rorS %cl, R|data+8(%rip)"),
    ("", "lq", "", "", "ao", "shldS|shrdS %cl|N, R, E"),
    ("", "bwlq", "", "c", "o", "rolS|rorS N, E"),
    ("", "bwlq", "c", "", "o", "rclS|rcrS|rolS %cl|N, E"),
    ("", "bwlq", "", "co", "pazs", "mulS|imulS E"),
    ("", "wlq", "", "co", "pazs", "imulS E, R"),
    ("", "wlq", "", "co", "pazs", "imulS I, E, R"),
    ("", "wlq", "", "", ALL, "or $1, %bl; xor %edx, %edx; push %rbx; divS (%rsp); pop Q"),
    ("", "wlq", "", "c", "paso", "btS|btsS|btrS|btcS N, E"),
    ("", "wlq", "", "z", "cpaso", "bsfS|bsrS E, R"),
    ("", "wlq", "", "", "", "leaS M, R"),
    ("", "q", "", "", "", "movzbq|movsbq|movzwq|movslq M, Q"),
    ("", "q", "", "", "", "movabs $0x8877665544332211, Q; bswap Q"),
    ("", "q", "", "", "", "cltq|cqto|cltd|cbtw|nop|pause|lfence|endbr64"),
    ("", "q", "", "", "", "xchg %ah|%ch|%dh|%bh, %al|%bl|%ah"),
    ("", "q", "", "", "", "nopl|prefetcht0|clflush M"),
    ("", "q", "", "c", "", "stc|clc"),
    ("", "q", "c", "c", "", "cmc"),
    ("", "q", "cpazs", "", "", "lahf"),
    ("", "q", "", "cpazs", "", "sahf"),
    ("", "q", "", ALL, "", "push Q; andq $0x8d5, (%rsp); popf"),
    ("", "wq", "", "", "", "pushS E|I; popS R"),
    ("", "wq", "", "", "", "pushS R; popS data+24(%rip)|8(%rsp)"),
    ("", "q", "", "", "", "enter $0|$40, $0; movq Q, -8(%rbp); leave"),
    ("", "q", "", "", "", "lea data(%rip), %rbx; xlat"),
    ("", "q", "", "z", "", "lock cmpxchg8b|cmpxchg16b A"),
    ("", "q", "", "", "", "mov $186|$110, %eax; syscall; mov %ecx, %eax; mov %rax, %r11"),
    ("", "q", "", "", "", "fildl M; fiaddl|fimull M; fsqrt|fchs|frndint; fstpt|fstpl|fistpl M"),
    ("", "q", "", ALL, "", "filds M; fldpi; fcomip; fstp %st"),
    ("", "q", "c", "", "", "fld1; fldz; fcmovb %st(1), %st; fstps M; fstp %st"),
    ("", "q", "", "", "", "movq M, %mm3; paddb M, %mm3; movq %mm3, Q; emms"),
    ("", "q", "", "", "", "paddq|pxor|pmullw|mulps|addpd|movaps|punpcklbw X|A, X"),
    ("", "q", "", "", "", "movups|movdqu|movss|movsd|movhps X, M"),
    ("", "q", "", "", "", "movntdq X, A"),
    ("", "q", "", "", "", "pshufd|shufps|cmpps N, X|A, X"),
    ("", "q", "", "", "", "cvtsi2sdq E, X; cvttsd2si X|M, Q"),
    ("", "q", "", ALL, "", "ucomisd|comiss X|M, X"),
    ("", "q", "", "", "", "stmxcsr M"),
    ("", "q", "", "", "", "lea data+100(%rip), %rdi; maskmovdqu X, X"),
    ("sse4_2", "q", "", "", "", "pshufb|pmulld|pblendvb X|A, X"),
    ("sse4_2", "q", "", "", "", "pinsrq N, E, X; pextrb N, X, M"),
    ("sse4_2", "q", "", ALL, "", "pcmpistri|pcmpestri|pcmpistrm N, X|M, X"),
    ("sse4_2", "q", "", ALL, "", "ptest X|A, X"),
    ("sse4_2", "bwl", "", "", "", "crc32S E, L"),
    ("popcnt", "wlq", "", ALL, "", "popcntS E, R"),
    ("movbe", "wlq", "", "", "", "movbeS M, R"),
    ("aes", "q", "", "", "", "aesenc X|A, X"),
    ("bmi1", "lq", "", "cz", "paso", "tzcntS E, R"),
    ("bmi1", "lq", "", "czso", "pa", "andnS E, R, R"),
    ("bmi1", "lq", "", "czso", "pa", "blsrS|blsiS E, R"),
    ("bmi1", "lq", "", "czo", "pas", "bextrS R, E, R"),
    ("bmi2", "lq", "", "", "", "mulxS|pdepS|pextS E, R, R"),
    ("bmi2", "lq", "", "", "", "shlxS|sarxS R, E, R"),
    ("bmi2", "lq", "", "", "", "rorxS N, E, R"),
    ("adx", "lq", "c", "c", "", "adcxS E, R"),
    ("adx", "lq", "o", "o", "", "adoxS E, R"),
    ("avx2", "q", "", "", "", "vpaddq|vpxor|vpshufb|vmulpd|vpermd Y|M, Y, Y"),
    ("avx2", "q", "", "", "", "vpmaskmovd M, Y, Y; vmaskmovps Y, Y, M"),
    ("avx2", "q", "", "", "", "vmovdqu|vpbroadcastb|vbroadcastsd M, Y; vmovdqu Y, M"),
    ("avx2", "q", "", "", "", "vpalignr|vperm2i128 N, Y|M, Y, Y"),
    ("avx2", "q", "", "", "", "vpblendvb Y, Y|M, Y, Y; vpmovmskb Y, L"),
    ("avx2", "q", "", ALL, "", "vptest Y|M, Y"),
    ("avx2", "q", "", "", "", "vpsrld $24, Y, %ymm9; lea data(%rip), %r13; vpgatherdd %ymm2, (%r13,%ymm9,4), %ymm3"),
    ("avx2", "q", "", "", "", "vzeroupper"),
    ("fma", "q", "", "", "", "vfmadd231pd Y|M, Y, Y"),
    ("avx512bw", "q", "", "", "", "vpaddb|vpxorq|vpermw|vmulps Z|M, Z, Z{K}|Z{K}{z}|Z"),
    ("avx512bw", "q", "", "", "", "vpternlogd N, M{1to16}|M, Z, Z"),
    ("avx512bw", "q", "", "", "", "vmovdqu8|vpcompressd|vpmovqb Z, M{K}"),
    ("avx512bw", "q", "", "", "", "vaddpd {rz-sae}, Z, Z, Z; vpcmpub N, Z|M, Z, K"),
    ("avx512bw", "q", "", "", "", "kmovq Q|M, K; kmovq K, Q|M"),
    ("avx512bw", "q", "", ALL, "", "kortestq|ktestd K, K"),
    ("avx512bw", "q", "", "", "", "vpsrld $24, Z, %zmm20; lea data(%rip), %rax; vpscatterdd Z, (%rax,%zmm20,4){K}"),
]
AVAILABLE_FORMS = [form[1:] for form in FORMS if not form[0] or form[0] in CPU_FEATURES]


class Sequence:
    """`lines` is the function and those that it calls. `flag_mask` has the flags defined at its end."""

    def __init__(self, name, seed, is_low, has_library):
        self.name, self.is_low, self.has_library = name, is_low, has_library
        self.random = random.Random(seed)
        self.undefined = set()
        self.labels = 0
        self.lines, self.callees = [], []
        self.function(name, depth=0, ending="ret")
        self.lines = self.callees
        self.flag_mask = self.defined_bits()

    def emit(self, text):
        self.lines += [line.strip() for line in text.split(";")]

    def label(self, prefix=".L"):
        self.labels += 1
        return f"{prefix}{self.name}_{self.labels}"

    def register(self):
        # Translators borrow the first few most often.
        return self.random.choice(REGISTERS[: self.random.choice([3, 15])])

    def defined_bits(self):
        return sum(bit for flag, bit in FLAG_BITS.items() if flag not in self.undefined)

    def define_flags(self):
        size = self.random.choice("bq")
        self.emit(f"cmp {self.register()[size]}, {self.register()[size]}")
        self.undefined = set()

    def condition(self):
        usable = [name for name, flags in CONDITIONS.items() if self.undefined.isdisjoint(flags)]
        if not usable:
            self.define_flags()
        return self.random.choice(["", "n"]) + self.random.choice(usable or list(CONDITIONS))

    def memory(self, alignment, allows_gs):
        """An operand with room for 64 bytes. The registers in it are set up first, without flags."""
        offset = self.random.randrange(128, 896) // alignment * alignment
        base, index = self.random.sample(REGISTERS, 2)
        kinds = ["relative"] * 3 + ["base", "index", "segment", "stack"] + ["absolute", "short"] * self.is_low
        kind = self.random.choice(kinds)
        if kind in ("base", "short"):
            distance = self.random.choice([0, 64, -128, 4096])
            self.emit(f"lea data+{offset - distance}(%rip), {base['q']}")
            return f"{distance}({base['l' if kind == 'short' else 'q']})"
        if kind == "index" and alignment == 1:
            self.emit(f"lea data(%rip), {base['q']}; movzbl {index['b']}, {index['l']}")
            return f"{offset}({base['q']},{index['q']},{self.random.choice([1, 2, 4])})"
        if kind == "segment":
            segment = self.random.choice(list(SEGMENT_BASES)) if allows_gs else "fs"
            self.emit(f"mov ${offset - 128}, {base['l']}")
            return f"%{segment}:" + self.random.choice([f"{offset}", f"64({base['q']})"])
        if kind == "stack" and alignment == 1:
            return f"{-self.random.randrange(64, 129)}(%rsp)"
        return f"data+{offset}" if kind == "absolute" else f"data+{offset}(%rip)"

    def operand(self, letter, size, allows_gs):
        if letter == "E":
            letter = self.random.choice("RM")
        if letter in "MA":
            return self.memory(64 if letter == "A" else 1, allows_gs)
        if letter in "RQLB":
            return self.register()[size if letter == "R" else letter.lower()]
        if letter == "I":
            limit = 1 << self.random.choice({"b": [7], "w": [7, 15]}.get(size, [1, 7, 31]))
            return f"${self.random.randrange(-limit, limit)}"
        if letter == "N":
            return f"${self.random.randrange(2, 8)}"
        if letter == "K":
            return f"%k{self.random.randrange(1, 8)}"
        return size if letter == "S" else f"%{letter.lower()}mm{self.random.randrange(32 if letter == 'Z' else 16)}"

    def fill(self, text, size):
        allows_gs = "Z" not in text  # The translator refuses gs with AVX-512.
        for part in text.split(";"):
            part = re.sub(r"[^ ,]+", lambda word: self.random.choice(word[0].split("|")), part)
            line = re.sub(r"[A-Z]", lambda letter: self.operand(letter[0], size, allows_gs), part)
            self.emit(re.sub(r"%.s:", "", line) if line.strip().startswith("lea") else line)

    def plain(self, _):
        sizes, read, defined, undefined, text = self.random.choice(AVAILABLE_FORMS)
        if not self.undefined.isdisjoint(read):
            self.define_flags()
        self.fill(text, self.random.choice(sizes))
        self.undefined = self.undefined - set(defined) | set(undefined)

    def use_flags(self, _):
        if self.random.random() < 0.25:
            self.emit(f"pushf; andq ${self.defined_bits()}, (%rsp); pop {self.register()['q']}")
            self.undefined = {"a"}
        else:
            self.fill(self.random.choice(["set{} E", "cmov{} M|Q, Q"]).format(self.condition()), "b")

    def string(self, _):
        name = self.random.choice(["movs", "stos", "lods", "cmps", "scas"])
        prefix = self.random.choice(["", "repe", "repne"] if name in ("cmps", "scas") else ["", "rep", "rep"])
        source, target = self.random.choice([(600, 600), (600, 603), (700, 1200)])
        self.emit(f"lea data+{source}(%rip), %rsi; lea data+{target}(%rip), %rdi")
        self.emit(f"mov ${self.random.choice([0, 0, 1, 2, 9])}, %ecx")
        text = f"{prefix} {name}{self.random.choice('bwlq')}"
        self.emit(f"std; {text}; cld" if self.random.random() < 0.2 else text)

    def block(self, depth, least=0):
        kinds = [self.plain] * 10 + [self.use_flags] * 3 + [self.string]
        if depth < 3:
            kinds += [self.branch] * 2 + [self.jump, self.call, self.call, self.loop, self.switch]
        for _ in range(self.random.randint(least, least + 4)):
            self.random.choice(kinds)(depth + 1)

    def alternatives(self, labels, depth):
        """A block at each label. They meet afterwards."""
        before, after, end = self.undefined, set(), self.label()
        for label in labels:
            self.undefined = before
            self.emit(f"{label}:")
            self.block(depth)
            after |= self.undefined
            if label != labels[-1]:
                self.emit(f"jmp {end}")
        self.emit(f"{end}:")
        self.undefined = after

    def branch(self, depth):
        near, far = self.label(), self.label()
        if self.random.random() < 0.2:
            # These reach only 127 bytes.
            skip = self.label()
            self.emit(f"mov ${self.random.randrange(3)}, %ecx")
            names = ["jrcxz", "jecxz", "loop"] + ["loope", "loopne"] * ("z" not in self.undefined)
            self.emit(f"{self.random.choice(names)} {skip}; jmp {near}; {skip}: jmp {far}")
        elif self.random.random() < 0.5:
            self.emit(f"j{self.condition()} {far}")
            before = self.undefined
            self.block(depth)
            self.emit(f"{far}:")
            self.undefined = self.undefined | before
            return
        else:
            self.emit(f"j{self.condition()} {far}")
        self.alternatives([near, far], depth)

    def switch(self, depth):
        table, labels = self.label(), [self.label() for _ in range(2)]
        base, index = self.random.sample(REGISTERS, 2)
        self.emit(f"set{self.condition()} {index['b']}; movzbl {index['b']}, {index['l']}")
        self.emit(f"lea {table}(%rip), {base['q']}; jmp *({base['q']},{index['q']},8)")
        self.emit(f".pushsection .data; {table}: .quad {', '.join(labels)}; .popsection")
        self.alternatives(labels, depth)

    def loop(self, depth):
        start, end, before = self.label(), self.label(), self.undefined
        self.emit(f"push ${self.random.randint(1, 4)}; lea -16(%rsp), %rsp; {start}:")
        self.block(depth)
        if self.random.random() < 0.5:
            self.emit(f"decq 16(%rsp); jz {end}")
            self.undefined = self.undefined & {"c"}
        else:
            self.emit(f"mov 16(%rsp), %rcx; lea -1(%rcx), %rcx; mov %rcx, 16(%rsp); jrcxz {end}")
        at_end = self.undefined
        if not self.undefined <= before:
            self.define_flags()
        self.emit(f"jmp {start}; {end}: lea 24(%rsp), %rsp")
        self.undefined = at_end

    def transfer(self, mnemonic, target):
        """Directly, through a register, or through memory."""
        kind, register = self.random.randrange(4), self.register()["q"]
        if kind < 2:
            self.emit(f"{mnemonic} {target}")
        elif kind == 2:
            self.emit(f"lea {target}(%rip), {register}; {mnemonic} *{register}")
        else:
            self.emit(f"lea {target}(%rip), {register}; mov {register}, data+1024(%rip)")
            operands = ["data+1024(%rip)", *(f"%{name}:{1024 - base}" for name, base in SEGMENT_BASES.items())]
            self.emit(f"{mnemonic} *{self.random.choice(operands)}")

    def jump(self, _):
        target = self.label()
        self.transfer("jmp", target)
        self.emit(f"ud2; {target}:")

    def call(self, depth):
        if self.has_library and self.random.random() < 0.3:
            self.emit(self.random.choice(["call imported@PLT", "call *imported@GOTPCREL(%rip)"]))
            return
        callee, pops = self.label(""), self.random.random() < 0.2
        if pops:
            self.fill("push Q; push Q", "q")
        self.transfer("call", callee)
        self.function(callee, depth, "ret $16" if pops else "ret")

    def function(self, name, depth, ending):
        outer, self.lines = self.lines, [f".type {name}, @function", f"{name}:", "lea -16(%rsp), %rsp"]
        self.block(depth, least=0 if depth else 8)
        self.emit("lea 16(%rsp), %rsp")
        choice = self.random.random()
        if choice < 0.2:
            callee = self.label("")
            self.transfer("jmp", callee)
            self.function(callee, depth + 1, ending)
        else:
            self.emit("jmp imported@PLT" if choice < 0.3 and self.has_library and ending == "ret" else ending)
        self.callees += [*self.lines, f".size {name}, . - {name}"]
        self.lines = outer
