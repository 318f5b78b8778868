"""`cmake --install` makes a tree that works wherever it is put."""

import os
import re
import shlex
import shutil

from harness import PROGRAMS, ROOT, SONDE, TestCase, build, main

BUILD = next(folder for folder in (SONDE.parents[1], ROOT / "build") if (folder / "cmake_install.cmake").exists())


class Installed(TestCase):
    def install(self, name):
        """Installs under a prefix that never exists, and moves the tree to that name."""
        self.execute("cmake", "--install", BUILD, "--prefix", "/no/such prefix", env={"DESTDIR": str(self.folder / "stage")})
        return (self.folder / "stage/no/such prefix").rename(self.folder / name)

    def test_files(self):
        tree = self.install("tree")
        for name in (
            "share/man/man1/sonde.1",
            "share/man/man1/sonde-record.1",
            "share/bash-completion/completions/sonde",
            "share/zsh/site-functions/_sonde",
            "share/fish/vendor_completions.d/sonde.fish",
            "share/doc/sonde/LICENSE",
            "share/doc/sonde/NOTICES.md",
            "share/doc/sonde/docs/install.md",
        ):
            self.assertIn("sonde", (tree / name).read_text().lower(), name)
        self.assertIn("Permission is hereby granted", (tree / "share/doc/sonde/licences/viewer.txt").read_text())
        self.assertCountEqual(os.listdir(tree / "lib/sonde"), os.listdir(BUILD / "lib/sonde"))

    def test_runs_through_links_from_a_path_that_the_loader_would_split(self):
        tree = self.install("my tools: $1")
        sonde, checker = self.folder / "sonde", self.folder / "checker"
        sonde.symlink_to(tree / "bin/sonde")
        checker.symlink_to(tree / "bin/sonde-valgrind")
        program = build("every-mode.c")

        recording = self.record([*program, "child"], "--heap", sonde=sonde)
        self.assertEqual(recording.cost("allocations", "churn"), 1000)
        self.assertEqual(recording.leaks("lose"), {"definite": 1000})
        server = self.start_program(*program, "serve")
        self.assertGreater(self.attach(server.pid, "--heap", duration="0.5s", sonde=sonde).cost("allocations", "lose"), 0)
        self.assertIn("Invalid write of size 1", self.execute(checker, *program, "overrun").stderr)
        self.assertIn("http://127.0.0.1:", self.next_line(self.start(sonde, "view", "--no-open", recording.path)))

    def assert_reports_its_pool(self, program):
        self.assertEqual(self.record([program, "mmap"], "--heap").through("allocated", "give_back", "carve"), 640)

    def test_cmake_finds_the_header(self):
        tree = self.install("two words")
        shutil.copy(PROGRAMS / "pools.c", self.folder)
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\n"
            "project(user C)\n"
            "find_package(sonde 0.1 REQUIRED)\n"
            "add_executable(pools pools.c)\n"
            "target_link_libraries(pools PRIVATE sonde::sonde)\n"
        )
        self.execute("cmake", "-G", "Ninja", "-B", "out", f"-DCMAKE_PREFIX_PATH={tree}", "-DCMAKE_C_FLAGS=-O2 -g")
        self.assertIn(str(tree / "include"), self.execute("cmake", "--build", "out", "--verbose").stdout)
        self.assert_reports_its_pool("out/pools")

    def test_pkg_config_finds_the_header(self):
        tree = self.install("two words")
        search = {"PKG_CONFIG_PATH": str(tree / "share/pkgconfig")}
        (flag,) = shlex.split(self.execute("pkg-config", "--cflags", "sonde", env=search).stdout)
        self.assertEqual(os.path.normpath(flag[2:]), str(tree / "include"))
        self.assert_reports_its_pool(*build("pools.c", flag))
        version = re.search(r"\d+\.\d+\.\d+", self.sonde("--version").stdout)[0]
        self.execute("pkg-config", f"--exact-version={version}", "sonde", env=search)


if __name__ == "__main__":
    main()
