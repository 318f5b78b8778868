// One program, built in every way that changes how it is described.
#include "unit/symbols/workshop.h"

namespace sonde::symbols {
namespace {

struct Toolchain {
    std::string name;
    std::string compiler;
    std::string then = "true";
    std::string needs = "true";
};

void PrintTo(const Toolchain& toolchain, std::ostream* out) { *out << toolchain.compiler; }

class Toolchains : public Workshop, public testing::WithParamInterface<Toolchain> {};

TEST_P(Toolchains, NameInlinedFramesAndLines) {
    if (!has(GetParam().needs)) GTEST_SKIP() << GetParam().needs << " is not installed";
    // Another unit comes first, so that the sample's tables do not start their sections.
    write("first.cpp", R"(extern volatile long sink;
        static inline void step(long x) { if (x) sink = x; sink = sink + 1; }
        [[gnu::used]] void first(long x) { for (long i = 0; i < x; ++i) step(sink); })");
    run(fmt::format("{0} -c first.cpp app.cpp && {0} first.o app.o -o app && {1}",
                    GetParam().compiler + " -O2 -g", GetParam().then));
    const auto file = open();
    std::vector<uint64_t> offsets = code_offsets(*file);
    const uint64_t work = *file->offset_of(address_of("_Z4workl"));
    if (GetParam().name.starts_with("static")) {
        std::erase_if(offsets, [&](uint64_t offset) { return offset - work + 1024 > 2048; });
    }
    const Survey found = survey(file, offsets);
    expect_full_answers(found);
    EXPECT_THAT(found.chains,
                Contains("(anonymous namespace)::local(long) app.cpp:13 < work(long) app.cpp:19"));
    EXPECT_THAT(found.chains, Contains("(anonymous namespace)::local(long) app.cpp:13"));
    EXPECT_THAT(found.symbols, Not(Contains(HasSubstr(".cold"))));

    Symbolizer symbolizer(file, search);
    const Symbol outermost = symbolizer.resolve(work).back();
    EXPECT_EQ(outermost.symbol, "_Z4workl");
    EXPECT_EQ(outermost.file, path("app.cpp"));
    EXPECT_EQ(outermost.function_file, path("app.cpp"));
    EXPECT_EQ(outermost.function_line, 17);
}

INSTANTIATE_TEST_SUITE_P(
    All, Toolchains,
    testing::ValuesIn(std::vector<Toolchain>{
        {"gcc", "g++"},
        {"gcc_dwarf2", "g++ -gdwarf-2"},
        {"gcc_dwarf4_gold", "g++ -gdwarf-4 -fuse-ld=gold", "true", "ld.gold"},
        {"gcc_dwarf64", "g++ -gdwarf64"},
        {"gcc_mold", "g++ -fuse-ld=mold", "true", "mold"},
        {"gcc_lto", "g++ -flto -flto-partition=max"},
        {"gcc_zlib", "g++ -gz"},
        {"gcc_zlib_gnu", "g++", "objcopy --compress-debug-sections=zlib-gnu app"},
        {"gcc_zstd", "g++", "objcopy --compress-debug-sections=zstd app"},
        {"gcc_type_units", "g++ -fdebug-types-section"},
        {"gcc_split", "g++ -gsplit-dwarf"},
        {"gcc_split_type_units", "g++ -gsplit-dwarf -fdebug-types-section"},
        {"gcc_split_dwarf4", "g++ -gsplit-dwarf -gdwarf-4"},
        {"gcc_package_dwarf4", "g++ -gsplit-dwarf -gdwarf-4", "dwp -e app && rm *.dwo", "dwp"},
        {"gcc_dwz", "g++", "cp app twin && dwz -m shared -M shared app twin", "dwz"},
        {"gcc_dwz_standard", "g++", "cp app twin && dwz -5 -m shared -M shared app twin", "dwz"},
        {"static_split", "g++ -static -gsplit-dwarf"},
        {"clang_lld", "clang++ -gdwarf-5 -fuse-ld=lld"},
        {"clang_dwarf4", "clang++ -gdwarf-4 -ffunction-sections"},
        {"clang_thin_lto", "clang++ -flto=thin -fuse-ld=lld"},
        {"clang_split", "clang++ -gsplit-dwarf -ffunction-sections"},
        {"clang_split_dwarf4", "clang++ -gsplit-dwarf -gdwarf-4 -ffunction-sections"},
        {"clang_package", "clang++ -gsplit-dwarf", "llvm-dwp -e app -o app.dwp && rm *.dwo",
         "llvm-dwp"},
    }),
    [](const auto& test) { return test.param.name; });

class Linkers : public Workshop, public testing::WithParamInterface<std::string> {};

TEST_P(Linkers, NameStubs) {
    const std::string plain = "g++ -O2 -c app.cpp && g++ app.o -o app -fuse-ld=" + GetParam();
    run(plain);
    EXPECT_THAT(survey().symbols, Contains("puts@plt"));
    run(plain + " -Wl,-z,now -no-pie");
    EXPECT_THAT(survey().symbols, Contains("puts@plt"));
}

// The discarded function is so long that, placed at 0, it covers all the real code.
TEST_P(Linkers, IgnoreDiscardedCode) {
    write("dead.cpp", R"(extern volatile long sink;
        [[gnu::always_inline]] inline void dead_inline() { sink = 1; asm(".skip 30000"); sink = 2; }
        void dead() { asm(".skip 2000"); dead_inline(); sink = 3; })");
    for (const char* compiler : {"g++ -gdwarf-4", "g++ -gdwarf-5", "clang++"}) {
        run(fmt::format(
            "{} -O2 -g -ffunction-sections -Wl,--gc-sections -fuse-ld={} dead.cpp app.cpp -o app",
            compiler, GetParam()));
        const Survey found = survey();
        expect_full_answers(found);
        EXPECT_THAT(found.chains, Not(Contains(HasSubstr("dead")))) << compiler;
    }
}

INSTANTIATE_TEST_SUITE_P(All, Linkers, testing::Values("bfd", "gold", "lld", "mold"),
                         [](const auto& test) { return test.param; });

TEST_F(Workshop, NamesTwoPartStubs) {
    run("g++ -O2 -fcf-protection -Wl,-z,ibtplt app.cpp -o app");
    const auto file = open();
    Symbolizer symbolizer(file, search);
    EXPECT_EQ(describe(symbolizer.resolve(file->image().find_section(".plt.sec")->sh_offset + 4)),
              "puts@plt");
    EXPECT_EQ(describe(symbolizer.resolve(file->image().find_section(".plt")->sh_offset + 20)),
              "puts@plt");
}

TEST_F(Workshop, NamesRust) {
    if (!has("rustc")) GTEST_SKIP() << "rustc is not installed";
    write("app.rs", R"(#![no_std]
        #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
        mod hashing { #[inline(always)] pub fn mix(x: u64) -> u64 { x ^ (x >> 31) } }
        #[no_mangle] pub fn work(x: u64) -> u64 { hashing::mix(x) })");
    for (const char* flags : {"", "-Csymbol-mangling-version=v0", "-Csplit-debuginfo=packed"}) {
        run(fmt::format("rustc -O -g -Cpanic=abort --crate-type=cdylib {} app.rs -o app", flags));
        EXPECT_THAT(survey().chains, Contains("app::hashing::mix app.rs:3 < work app.rs:4"))
            << flags;
    }
}

// llvm-symbolizer is the slow twin. The program has templates, clones and cold parts.
TEST_F(Workshop, AgreesWithLlvmOnEveryByte) {
    if (!has("llvm-symbolizer")) GTEST_SKIP() << "llvm-symbolizer is not installed";
    write("app.cpp", R"(#include <map>
        int main(int count, char** words) {
            std::map<int, std::map<char*, int>> seen;
            while (count-- > 0) ++seen[*words[count]][words[count]];
            return seen.size();
        })");
    for (const char* compiler : {"g++ -fno-partial-inlining", "clang++"}) {
        run(fmt::format("{} -O2 -g app.cpp -o app", compiler));
        const auto file = open();
        Symbolizer symbolizer(file, search);
        std::string addresses;
        std::string ours;
        for (const uint64_t offset : code_offsets(*file)) {
            addresses += fmt::format("{:#x}\n", *file->address_of(offset));
            for (const Symbol& frame : symbolizer.resolve(offset)) {
                if (frame.line != 0)
                    ours += fmt::format("{}:{}\n", base::file_name(frame.file), frame.line);
            }
        }
        write("addresses", addresses);
        const std::string theirs =
            run(R"(llvm-symbolizer -e app -s -f=none <addresses | grep -o '^[^:]*:[1-9][0-9]*')");
        EXPECT_GT(ours.size(), 10000);
        EXPECT_TRUE(ours == theirs) << compiler;
    }
}

}  // namespace
}  // namespace sonde::symbols
