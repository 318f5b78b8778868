#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <csignal>
#include <random>

#include "symbols/range_map.h"
#include "unit/symbols/workshop.h"

namespace sonde::symbols {
namespace {

using Elf = Workshop;

std::string refusal(const std::string& bytes) {
    try {
        const ElfFile file(bytes, "app");
        return "";
    } catch (const base::Error& error) {
        return error.what();
    }
}

TEST_F(Elf, ReadsHeaders) {
    run("g++ app.cpp -fuse-ld=lld -Wl,--build-id=0x0123abcd -o app");
    const auto file = open();
    const uint64_t main = address_of("main");
    EXPECT_EQ(file->build_id(), "0123abcd");
    EXPECT_NE(file->offset_of(main), main);
    EXPECT_EQ(file->address_of(*file->offset_of(main)), main);
    EXPECT_FALSE(file->address_of(1 << 30));
    EXPECT_EQ(file->frame_table().entry_point, address_of("_start"));
    EXPECT_EQ(unwind::find_record(file->frame_table(), main + 3).value().start, main);
}

TEST_F(Elf, IndexesAnUnwindTableThatHasNoHeader) {
    run("g++ app.cpp -static -Wl,--no-eh-frame-hdr -o app");
    const auto file = open();
    ASSERT_EQ(file->image().find_segment(PT_GNU_EH_FRAME), nullptr);
    for (const uint64_t start : {address_of("main"), address_of("puts")}) {
        EXPECT_EQ(unwind::find_record(file->frame_table(), start + 3).value().start, start);
    }
}

TEST_F(Elf, SaysWhyItRefuses) {
    run("g++ -c app.cpp && g++ app.o -o app");
    std::string bytes = read("app");
    EXPECT_EQ(refusal("#!/bin/sh"), "it is not an ELF file");
    EXPECT_EQ(refusal(bytes.substr(0, 20)), "its ELF header is cut short");
    EXPECT_EQ(refusal(bytes.substr(0, 100)), "its program headers are missing or damaged");
    EXPECT_EQ(refusal(read("app.o")), "it is neither an executable nor a shared library");
    bytes[EI_CLASS] = ELFCLASS32;
    EXPECT_EQ(refusal(bytes), "it is not 64-bit x86 code");
    EXPECT_THROW(open("."), base::Error);
}

TEST_F(Elf, NamesTheVdso) {
    const auto* start = reinterpret_cast<const char*>(::getauxval(AT_SYSINFO_EHDR));
    if (start == nullptr) GTEST_SKIP() << "there is no vDSO";
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(start);
    const auto file = std::make_shared<ElfFile>(
        std::string(start, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)), "[vdso]");
    EXPECT_THAT(survey(file, code_offsets(*file)).symbols, Contains("clock_gettime"));
}

TEST_F(Elf, NamesALibraryReadFromMemory) {
    for (const std::string style : {"gnu", "sysv"}) {
        run(fmt::format("g++ -O2 -shared -fPIC -Wl,--hash-style={0} app.cpp -o {0}.so", style));
        const auto on_disk = open(style + ".so");
        void* const handle = ::dlopen(on_disk->path().c_str(), RTLD_NOW);
        link_map* loaded = nullptr;
        ASSERT_EQ(::dlinfo(handle, RTLD_DI_LINKMAP, &loaded), 0);
        std::string bytes;
        for (const Elf64_Phdr& segment : on_disk->image().segments()) {
            if (segment.p_type != PT_LOAD) continue;
            bytes.resize(segment.p_offset);
            bytes.append(reinterpret_cast<const char*>(loaded->l_addr + segment.p_vaddr),
                         segment.p_filesz);
        }
        ::dlclose(handle);
        const auto file = std::make_shared<ElfFile>(bytes, "gone.so");
        EXPECT_EQ(file->build_id(), on_disk->build_id());
        const Survey found = survey(file, code_offsets(*on_disk));
        EXPECT_THAT(found.symbols,
                    testing::IsSupersetOf({"_Z4workl", "_Z8complainv", "main", "puts@plt"}));
        EXPECT_EQ(found.problem, "");
    }
}

TEST_F(Elf, SurvivesBeingCutOrRewritten) {
    run("g++ -O2 -g app.cpp -o good && g++ -g app.cpp -o other");
    const uint64_t main = address_of("main", "good");
    for (const char* change : {"truncate -s 0 app", "truncate -s 5000 app", "cat other >app"}) {
        run("cp good app");
        const auto file = open();
        Symbolizer symbolizer(file, search);
        const Symbol before = symbolizer.resolve(main).back();
        run(change);
        EXPECT_EQ(describe(symbolizer.resolve(main + 1)), fmt::format("app+{:#x}", main + 1));
        EXPECT_TRUE(file->has_changed());
        EXPECT_EQ(symbolizer.level(), SymbolLevel::unreadable);
        EXPECT_THAT(symbolizer.problem(), HasSubstr("overwritten"));
        EXPECT_EQ(describe({before}), "main app.cpp:24");
    }
}

TEST_F(Elf, DeletionChangesNothing) {
    run("g++ -O2 -g app.cpp -o app");
    const auto file = open();
    run("rm app");
    expect_full_answers(survey(file, code_offsets(*file)));
}

TEST_F(Elf, OtherBusErrorsStillKill) {
    run("g++ app.cpp -o app");
    const auto file = open();
    EXPECT_DEATH(::raise(SIGBUS), "");
}

TEST_F(Elf, ReportsDamage) {
    run("g++ -O2 -g -gz app.cpp -o app");
    const auto good = open();
    std::string bytes = read("app");
    write("cut", bytes.substr(0, bytes.size() - 100));
    EXPECT_THAT(survey(open("cut"), code_offsets(*good)).problem, HasSubstr("section headers"));
    bytes[good->image().find_section(".debug_info")->sh_offset + 100] ^= 0x55;
    write("bad", bytes);
    const Survey found = survey("bad");
    EXPECT_EQ(found.problem, "its debug information is damaged");
    EXPECT_THAT(found.chains, Contains("work(long)"));
}

// Damages the headers or one section, so that small tables get as much attention as large ones.
std::string corrupt(const ElfImage& image, std::mt19937& random) {
    std::string bytes(as_text(image.bytes()));
    if (random() % 16 == 0) return bytes.substr(0, random() % bytes.size());
    const Elf64_Shdr& section = image.sections()[random() % image.sections().size()];
    AddressRange part{section.sh_offset, section.sh_offset + image.contents(section).size};
    if (random() % 8 == 0) part = {image.header().e_shoff, bytes.size()};
    if (part.start == part.end) part = {0, 700};
    for (int edits = 1 + random() % 6; edits > 0; --edits) {
        const size_t at = part.start + random() % (part.end - part.start);
        const size_t count = std::min<size_t>(random() % 4 == 0 ? 8 : 1, bytes.size() - at);
        bytes.replace(at, count, count, static_cast<char>(random() % 3 == 0 ? 0xff : random()));
    }
    return bytes;
}

// --gtest_shuffle --gtest_repeat=N tries further seeds.
TEST_F(Elf, SurvivesCorruption) {
    std::mt19937 random(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
    const std::vector<std::pair<std::string, std::string>> builds = {
        {"g++", "app"},
        {"g++ -gdwarf-4 -gz", "app"},
        {"clang++", "app"},
        {"g++ -gsplit-dwarf", "app.dwo"}};
    for (const auto& [compiler, victim] : builds) {
        run(compiler + " -O2 -g -c app.cpp && " + compiler + " app.o -o app");
        std::vector<uint64_t> offsets = code_offsets(*open());
        std::erase_if(offsets, [](uint64_t offset) { return offset % 5 != 0; });
        const ElfImage good(read(victim));
        const std::string module = read("app");
        int opened = 0;
        for (int round = 0; round < 500; ++round) {
            const std::string bad = corrupt(good, random);
            if (victim != "app") write(victim, bad);
            const std::string& bytes = victim == "app" ? bad : module;
            if (!refusal(bytes).empty()) continue;
            ++opened;
            EXPECT_THAT(survey(std::make_shared<ElfFile>(bytes, path("app")), offsets).symbols,
                        Not(Contains("")));
        }
        EXPECT_GT(opened, 400);
    }
}

}  // namespace
}  // namespace sonde::symbols
