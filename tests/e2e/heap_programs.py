"""Seeded programs of scenarios that use the heap correctly, apart from one planted fault or none."""

import random
from dataclasses import dataclass

from checked_case import IS_PEER, Expected

TYPES = {1: "char", 2: "short", 4: "int", 8: "long", 16: "Vector"}
PREAMBLE = """#include "check/scenarios.h"
#include <malloc.h>
#ifdef __cplusplus
#include <new>
#endif
typedef long Vector __attribute__((vector_size(16), aligned(1)));
static volatile Vector vector_sink;
static char room[70000];"""
# By family, the expressions that make a block of {} bytes, and the statements that release {}.
ALLOCATIONS = {
    "malloc": ["malloc({})", "calloc({}, 1)", "realloc(HIDE((char*)0), {})", "memalign(64, {})"],
    "new": ["operator new({})", "operator new({}, std::nothrow)"],
    "new[]": ["new char[{}]", "new (std::nothrow) char[{}]()"],
}
RELEASES = {"malloc": "free({});", "new": "operator delete({});", "new[]": "delete[] {};"}
RED_ZONE = 16


@dataclass
class Block:
    name: str
    size: int
    family: str
    allocated: int
    freed: int = 0

    def place(self, offset):
        if offset < 0:
            distance = f"{-offset} bytes before"
        else:
            distance = f"{offset} bytes inside" if offset < self.size else f"{offset - self.size} bytes after"
        return f"{distance} a block of size {self.size} " + ("free'd" if self.freed else "alloc'd")


class HeapProgram:
    """`lines` is its source, and `errors` has the Expected errors of each scenario."""

    def __init__(self, seed, scenarios, is_cpp):
        self.chance = random.Random(seed)
        self.families = list(ALLOCATIONS) if is_cpp else ["malloc"]
        self.lines, self.errors = PREAMBLE.splitlines(), {}
        faults = [self.overrun, self.underrun, self.straddle, self.use_after_free, self.use_after_realloc]
        faults += [self.double_free, self.interior_free, self.routine_overrun, self.overlap, self.leak, None, None]
        faults += [self.mismatch] * 2 * is_cpp
        for number in range(scenarios):
            self.add_scenario(number, faults[number % len(faults)])

    def add_scenario(self, number, fault):
        name = f"{fault.__name__ if fault else 'clean'}_{number}"
        self.live, self.errors[name] = [], []
        self.add(f"SCENARIO({name}) {{", indent="")
        self.work()
        if fault:
            self.errors[name].append(fault())
        self.work()
        while self.live:
            self.release()
        self.add("}", indent="")

    def add(self, line, indent="    "):
        self.lines.append(indent + line)
        return len(self.lines)

    def work(self):
        for _ in range(self.chance.randint(2, 7)):
            steps = [self.allocate, self.allocate, self.use, self.use, self.copy, self.release, self.reallocate]
            self.chance.choice(steps if self.live else [self.allocate])()

    def some_size(self, least):
        return least + int(2 ** self.chance.uniform(0, self.chance.choice([5, 8, 16]))) - 1

    def declare(self, expression, size, family):
        name = f"b{len(self.lines) + 1}"
        self.live.append(Block(name, size, family, self.add(f"char* {name} = HIDE((char*){expression});")))
        return self.live[-1]

    def allocate(self, least=0, family=None):
        size, family = self.some_size(least), family or self.chance.choice(self.families)
        return self.declare(self.chance.choice(ALLOCATIONS[family]).format(size), size, family)

    def some_block(self, least=0, family=None):
        fitting = [block for block in self.live if block.size >= least and family in (None, block.family)]
        return self.chance.choice(fitting) if fitting else self.allocate(least, family)

    def release(self, block=None, family=None):
        block = block or self.some_block()
        self.live.remove(block)
        block.freed = self.add(RELEASES[family or block.family].format(block.name))

    def reallocate(self, block=None):
        block, size = block or self.some_block(family="malloc"), self.some_size(1)
        self.live.remove(block)
        block.freed = self.declare(f"realloc({block.name}, {size})", size, "malloc").allocated

    def access(self, block, offset, size):
        """Returns the error that it is if it is invalid."""
        # Memcheck reports the store of a vector as stores of words.
        verb = self.chance.choice(["read"] if IS_PEER and size == 16 else ["read", "write"])
        target = f"*(volatile {TYPES[size]}*)HIDE({block.name} + {offset})"
        variable = "vector_sink" if size == 16 else "sink"
        line = self.add(f"{variable} = {target};" if verb == "read" else f"{target} = {variable};")
        return self.error(line, f"Invalid {verb} of size {size}", block, offset)

    @staticmethod
    def error(line, headline, block, offset):
        return Expected(line, (headline, block.place(offset)), tuple(filter(None, [block.allocated, block.freed])))

    def some_width(self, least=1):
        return self.chance.choice([size for size in TYPES if size >= least])

    def use(self, block=None):
        block = block or self.some_block(1)
        size = self.chance.choice([size for size in TYPES if size <= block.size])
        last = block.size - size
        return self.access(block, self.chance.choice([0, last, self.chance.randint(0, last)]), size)

    def copy(self):
        to, source = self.some_block(), self.some_block()
        size = min(to.size, source.size)
        self.add(f"memmove({to.name} + {to.size - size}, {source.name} + {source.size - size}, {size});")

    def overrun(self):
        block, size = self.some_block(), self.some_width()
        return self.access(block, block.size + self.chance.choice([0, self.chance.randint(0, RED_ZONE - size)]), size)

    def underrun(self):
        size = self.some_width()
        return self.access(self.some_block(), -self.chance.randint(1, RED_ZONE), size)

    def straddle(self):
        size = self.some_width(4)
        block = self.some_block(size)
        offsets = [offset for offset in range(block.size - size + 1, block.size) if offset % size]
        return self.access(block, self.chance.choice(offsets), size)

    def use_after_free(self):
        block = self.some_block(1)
        self.release(block)
        self.work()
        return self.use(block)

    def use_after_realloc(self):
        block = self.some_block(1, "malloc")
        self.reallocate(block)
        return self.use(block)

    def double_free(self):
        block = self.some_block(1)
        self.release(block)
        self.work()
        return self.error(self.add(RELEASES[block.family].format(block.name)), "Invalid free()", block, 0)

    def interior_free(self):
        block = self.some_block(2)
        offset = self.chance.randrange(1, block.size)
        line = self.add(RELEASES[block.family].format(f"HIDE({block.name} + {offset})"))
        return self.error(line, "Invalid free()", block, offset)

    def mismatch(self):
        block = self.some_block(1)
        error = self.error(len(self.lines) + 1, "Mismatched free()", block, 0)
        self.release(block, self.chance.choice([family for family in self.families if family != block.family]))
        return error

    def routine_overrun(self):
        block = self.some_block()
        verb, call = self.chance.choice([("write", "memset({}, 0, {})"), ("read", "memmove(room, {}, {})")])
        line = self.add(call.format(block.name, block.size + 1) + ";")
        return Expected(line, (f"Invalid {verb}", f"a block of size {block.size} alloc'd"), (block.allocated,))

    def overlap(self):
        block = self.some_block(8)
        self.add(f"strcpy({block.name}, \"text\");")
        line = self.add(f"strcpy({block.name}, {block.name} + 1);")
        return Expected(line, ("Source and destination overlap in strcpy",))

    def leak(self):
        block = self.allocate(1)
        self.live.remove(block)
        return Expected(block.allocated, (f"{block.size} bytes in 1 blocks are definitely lost",))
