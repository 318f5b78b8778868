#include <dlfcn.h>

#include "symbols/paths.h"
#include "symbols/symbol_table.h"
#include "unit/symbols/workshop.h"

namespace sonde::symbols {
namespace {

using testing::IsSupersetOf;
using Names = Workshop;

TEST_F(Names, ClonesAndColdPartsAreTheirSourceFunction) {
    write("app.c", R"(volatile long sink;
        __attribute__((noinline, cold)) void rare(void) { sink = 1; }
        static __attribute__((noinline)) void scale(long x, long by) {
            if (x == 9) { rare(); sink = 2; rare(); }
            sink = x * by;
        }
        int main(int count, char** words) { scale(count, 3); scale(sink, 3); })");
    for (const char* flags : {"", "-g"}) {
        run(fmt::format("gcc -O3 {} app.c -o app", flags));
        const auto file = open();
        Symbolizer symbolizer(file, search);
        for (const char* clone : {"scale.constprop.0", "scale.constprop.0.cold"}) {
            const auto frames = symbolizer.resolve(*file->offset_of(address_of(clone)));
            ASSERT_EQ(frames.size(), 1);
            EXPECT_EQ(frames[0].symbol, "scale");
        }
        EXPECT_EQ(symbolizer.level(), *flags != 0 ? SymbolLevel::lines : SymbolLevel::functions);
    }
}

TEST_F(Names, InlinedLocalFunctionsAreQualified) {
    write("app.cpp", R"(volatile long sink;
        namespace hashing { static void mix(long x) { sink = x * 3; } }
        namespace { struct Box { void put(long x); }; void Box::put(long x) { sink = x + 1; } }
        int main(int count, char**) {
            auto one = [](long x) { sink = x - 5; };
            auto two = [](long x) { sink = x ^ 9; };
            hashing::mix(count); Box().put(count); one(count); two(count);
        })");
    run("g++ -O2 -g app.cpp -o app");
    EXPECT_THAT(survey().symbols, IsSupersetOf({"hashing::mix", "(anonymous namespace)::Box::put",
                                                "main::{lambda at line 5}::operator()",
                                                "main::{lambda at line 6}::operator()"}));
}

TEST_F(Names, ThePublicAliasWins) {
    write("lib.c", R"(int __lib_take(int x) { return x * 3; }
        int take(int) __attribute__((weak, alias("__lib_take")));
        static int __GI_take(int) __attribute__((used, alias("__lib_take")));
        int old(int) __attribute__((alias("__lib_take")));
        __asm__(".symver old,old@V1,remove");)");
    write("versions", "V1 { global: *; };");
    for (const char* flags : {"-g", "", "-s"}) {
        run(fmt::format("gcc -O2 -shared -fPIC -Wl,--version-script=versions {} lib.c -o app",
                        flags));
        EXPECT_THAT(survey().symbols, Contains(HasSubstr("take")).Times(1)) << flags;
        EXPECT_THAT(survey().symbols, Contains("take")) << flags;
    }
}

TEST_F(Names, StrippedCodeIsNamedByItsUnwindRange) {
    write("lib.c", R"(volatile int sink;
        void exported(void) { sink = 1; }
        static __attribute__((used)) void hidden(void) { sink = 2; sink = 3; })");
    run("gcc -O1 -fno-toplevel-reorder -shared -fPIC lib.c -o full && strip full -o libfoo.so");
    const auto file = open("libfoo.so");
    Symbolizer symbolizer(file, search);
    const uint64_t hidden = address_of("hidden", "full");
    const Symbol found = symbolizer.resolve(*file->offset_of(hidden + 5)).at(0);
    EXPECT_EQ(found.symbol, fmt::format("libfoo.so+{:#x}", hidden));
    EXPECT_FALSE(found.is_named);
    EXPECT_EQ(describe(symbolizer.resolve(*file->offset_of(hidden - 1))), "exported");
    EXPECT_EQ(describe(symbolizer.resolve(0x12345678)), "libfoo.so+0x12345678");
    EXPECT_EQ(symbolizer.level(), SymbolLevel::exported);
}

TEST_F(Names, AssemblyNeedsNoSizeOrType) {
    write("spin.s",
          ".globl spin\nspin: nop\nagain: nop\njmp again\n.section .note.GNU-stack,\"\"\n");
    run("g++ app.cpp spin.s -o app");
    const auto file = open();
    EXPECT_EQ(describe(Symbolizer(file, search).resolve(*file->offset_of(address_of("again")))),
              "spin");
}

TEST_F(Names, TheSystemsLibcHasPublicNames) {
    void* const libc = ::dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    Dl_info info{};
    ASSERT_NE(::dladdr(::dlsym(libc, "malloc"), &info), 0);
    const auto file = open(info.dli_fname);
    DebugSearch system;
    Symbolizer symbolizer(file, system);
    for (const char* name : {"__libc_start_main", "malloc", "free", "calloc", "puts", "read",
                             "qsort", "fclose", "pthread_create", "pthread_mutex_lock"}) {
        const uint64_t address =
            static_cast<char*>(::dlsym(libc, name)) - static_cast<char*>(info.dli_fbase);
        EXPECT_EQ(symbolizer.resolve(*file->offset_of(address)).back().symbol, name);
    }
    EXPECT_EQ(symbolizer.problem(), "");
}

TEST_F(Names, PathsAreAbsoluteAndNormal) {
    for (const char* compiler : {"g++ -gdwarf-4", "g++", "clang++"}) {
        run(fmt::format("mkdir -p out && cd out && {} -g .././app.cpp -o ../app", compiler));
        const auto file = open();
        EXPECT_EQ(
            Symbolizer(file, search).resolve(*file->offset_of(address_of("main"))).back().file,
            path("app.cpp"));
    }
}

TEST(JoinPath, Normalises) {
    EXPECT_EQ(join_path("/a/b", "../c/./d.c"), "/a/c/d.c");
    EXPECT_EQ(join_path("/a", "/x//y"), "/x/y");
    EXPECT_EQ(join_path("/a", "../../y"), "/y");
    EXPECT_EQ(join_path("./malloc", "../../y"), "../y");
    EXPECT_EQ(join_path("/a", ".."), "/");
}

TEST(SourceName, DropsOnlyWhatToolsAdd) {
    EXPECT_EQ(source_name("parse.part.0.isra.12.cold"), "parse");
    EXPECT_EQ(source_name("_ZL1fv.llvm.123456"), "_ZL1fv");
    EXPECT_EQ(source_name("__GI___read@@GLIBC_2.2.5"), "__read");
    EXPECT_EQ(source_name("main.func1.2"), "main.func1.2");
    EXPECT_EQ(source_name("main._omp_fn.0"), "main._omp_fn.0");
}

}  // namespace
}  // namespace sonde::symbols
