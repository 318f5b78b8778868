"""Other tools' files lead to the user's lines, although they know less than a recording."""

from harness import TestCase, main

MASSIF = """\
desc: (none)
cmd: app
time_unit: i
snapshot=0
time=1
mem_heap_B=100
mem_heap_extra_B=0
mem_stacks_B=0
heap_tree=peak
n1: 100 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 n1: 100 0x10: allocate (new_allocator.h:137)
  n1: 100 0x10: operator[] (stl_map.h:511)
   n1: 100 0x10: fill (table.h:18)
    n0: 100 0x20: main (app.cpp:5)
me@host:~$ 
"""
CALLGRIND = """\
events: Ir
ob=/home/me/app
fl=/home/me/app.cpp
fn=fill
17 10
18 20
cob=/usr/lib/libc.so.6
cfl=malloc.c
cfn=malloc
calls=1 1
18 500
fi=/usr/include/c++/12/bits/stl_tree.h
1950 70
ob=/usr/lib/libc.so.6
fl=malloc.c
fn=malloc
1 500
"""


class OwnLines(TestCase):
    def report(self, text, *options):
        (self.folder / "profile").write_text(text)
        return self.sonde("report", "profile", *options).stdout

    def test_massif_gives_no_folders(self):
        self.assertRegex(self.report(MASSIF), r"100.0% +100 B +fill +table.h:18 +via operator\[\]")

    def test_callgrind_has_no_stacks(self):
        summary = self.report(CALLGRIND)
        self.assertRegex(summary, r"100.0% +fill +app.cpp:18")
        self.assertRegex(summary, r"Your lines.*\n +86.7% +520 +fill +app.cpp:18")

    def test_a_limit_applies_or_is_refused(self):
        self.assertNotIn("fill", self.report(CALLGRIND, "--view", "flat", "--limit", "1"))
        table = self.sonde("export", "profile", "--format", "csv", "--limit", "1", "-o", "-").stdout
        self.assertEqual(len(table.splitlines()), 2)
        refusal = self.sonde("report", "profile", "--view", "tree", "--limit", "1", status=2)
        self.assertIn("--threshold", refusal.stderr)


if __name__ == "__main__":
    main()
