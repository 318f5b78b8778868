"""Files as people save them: compressed, piped, in other encodings, cut, or not profiles at all."""

import bz2
import gzip
import lzma
import subprocess

import harness
from stack_files import TestCase, chain, pprof, sampled, speedscope

LEAF = "bläd😀"
TEXTS = {
    "folded": f"main;{LEAF} 1\n",
    "perf-script": f"app 1 1.0: 1 cycles:\n{chain(LEAF, 'main')}",
    "gdb": f"#0  {LEAF} () at a.c:1\n#1  0x01 in main () at a.c:2\n",
    "instruments": f"Bytes Used\tCount\t\tSymbol Name\n1 Byte\t1\t \tmain\n1 Byte\t1\t \t {LEAF}\n",
    "speedscope": speedscope(sampled([[0, 1]], [1]), names=("main", "?"), indent=1).replace("?", LEAF),
}
FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 from PowerShell": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16 BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "no final newline": lambda text: text.rstrip("\n"),
    "prompts": lambda text: f"me@box:~/src$ cat {{a,b}}; head -n 20\n{text}\nme@box:~/src$ ",
    "warnings": lambda text: f"Warning: lost 3\nCheck IO/CPU overload!\n\n{text}",
}


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


COMPRESSORS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress, "zstd": zstd}


class SavedFiles(TestCase):
    def test_messy_text_reads_as_clean_text_does(self):
        for kind, text in TEXTS.items():
            for name, form in FORMS.items():
                with self.subTest(f"{kind}, {name}"):
                    report = self.save(form(text)).report()
                    totals = {row["name"]: row["total"] for row in report["functions"]}
                    self.assertEqual((totals, report["complete"]), ({"main": 1, LEAF: 1}, True))

    def test_characters_that_straddle_two_reads(self):
        text = f"main;{LEAF * 9} 1\n" * 10_000
        self.assertEqual(self.stacks(text.encode("utf-16")), {f"main;{LEAF * 9}": 10_000})

    def test_compressed_members_follow_one_another(self):
        for name, compress in COMPRESSORS.items():
            with self.subTest(name):
                self.assertEqual(self.stacks(compress(b"a;b 1\na;") + compress(b"c 2\n")), {"a;b": 1, "a;c": 2})

    def test_a_file_that_is_compressed_twice(self):
        data = gzip.compress(pprof([("space", "bytes")], [[(1, 1), (2, 5)]]))
        self.assertEqual(self.stacks(lzma.compress(data)), {"main": 5})

    def test_a_cut_stream_gives_no_part_of_a_line(self):
        for name, compress in COMPRESSORS.items():
            with self.subTest(name):
                self.assert_cut(compress(b"a;b 1\na;c 12") + compress(b"34\n")[:10], {"a;b": 1})

    def test_a_damaged_stream_is_placed(self):
        for name, compress in COMPRESSORS.items():
            with self.subTest(name):
                data = bytearray(compress("".join(f"a;f{n} {n}\n" for n in range(200)).encode()))
                data[len(data) // 2] ^= 0x55
                self.assert_refused(data, rf"{name} data is damaged .*offset \d+")

    def test_standard_input(self):
        self.save(gzip.compress(b"a;b 7\n"), "in.gz")
        result = self.execute("sh", "-c", 'cat in.gz | "$0" export - --format folded -o -', harness.SONDE)
        self.assertEqual(result.stdout, "a;b 7\n")

    def test_a_stack_of_100_000_frames(self):
        self.assertEqual(self.save(";".join(["even", "odd"] * 50_000) + " 3").cost(None, "odd", "total"), 3)

    def test_limits(self):
        self.assert_refused(zstd(b"a;b 1\n" + b"x" * 70_000_000), "line 2: .*limit of 64")
        self.assert_refused(zstd(b"a;b 1\n" + b"f;" * 1_000_001 + b"f 1\n"), "line 2: .*limit of 1,000,000")
        megabyte = zstd(b"# " + b"x" * 1_000_000 + b"\n")
        self.assert_refused(zstd(b"a;b 1\n") + megabyte * 1100, "expands past the limit")

    def test_what_is_no_profile(self):
        self.assert_refused("Chapter 1\nIt was late; he left.\n", "not a Sonde recording.*pprof")
        self.assert_refused('{"name": "package", "version": 1}', "not a Sonde recording")
        self.assert_refused(bytes(range(256)) * 4, "not a Sonde recording")
        header = b"\x7fELF\2\1\1".ljust(16, b"\0")
        self.assert_refused(header + b"\3\0", "a program.*sonde record")
        self.assert_refused(header + b"\4\0", "core dump.*sonde stacks")


if __name__ == "__main__":
    harness.main()
