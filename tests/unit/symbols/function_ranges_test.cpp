#include "symbols/function_ranges.h"

#include "unit/symbols/workshop.h"

namespace sonde::symbols {
namespace {

using testing::ElementsAre;

class Ranges : public Workshop {
protected:
    uint64_t offset_of(const std::string& symbol) const {
        return open()->offset_of(address_of(symbol)).value();
    }
};

TEST_F(Ranges, AColdPieceBelongsToItsFunctionWithOrWithoutSymbols) {
    write("app.cpp", std::string(sample_source) + R"(
        [[gnu::noinline]] long framed(long x) {
            work(x);
            if (sink == 9) { complain(); sink = x; complain(); }
            return sink + x;
        })");
    run("g++ -O2 app.cpp -o app && strip app -o stripped");
    for (const char* name : {"app", "stripped"}) {
        const FunctionRanges ranges(open(name));
        const FunctionRange* cold = ranges.find(offset_of("_Z6framedl.cold"));
        ASSERT_NE(cold, nullptr) << name;
        EXPECT_EQ(cold->entry, offset_of("_Z6framedl")) << name;
        EXPECT_EQ(ranges.find(offset_of("main") + 1)->entry, offset_of("main")) << name;
    }
}

TEST_F(Ranges, HaveTheBordersOfTheNames) {
    run("g++ -O2 -g app.cpp -o app");
    const auto file = open();
    const FunctionRanges ranges(file);
    Symbolizer symbolizer(file, search);
    int stubs = 0;
    for (const FunctionRange& range : ranges.all()) {
        const std::string_view name = symbolizer.resolve(range.entry).back().symbol;
        EXPECT_EQ(range.is_stub, name.ends_with("plt")) << name;
        stubs += range.is_stub ? 1 : 0;
        for (uint64_t at = range.start; at < range.end; ++at) {
            ASSERT_EQ(symbolizer.resolve(at).back().symbol, name) << at;
            if (symbolizer.same_for(at) == 1 || at + 1 == range.end) continue;
            ASSERT_EQ(describe(symbolizer.resolve(at)), describe(symbolizer.resolve(at + 1))) << at;
        }
    }
    EXPECT_GT(stubs, 0);
}

TEST_F(Ranges, EndWhereAStubSectionReachesTheTopOfMemory) {
    run("g++ -O2 app.cpp -o app");
    const auto file = open();
    const Elf64_Shdr* stubs = file->image().find_section(".plt");
    const uint64_t address = UINT64_MAX - stubs->sh_size + 8;
    const uint64_t header =
        file->image().header().e_shoff + (stubs - file->image().sections().data()) * sizeof *stubs;
    const uint64_t size = stubs->sh_size - 8;
    std::string bytes = read("app");
    std::memcpy(&bytes[header + offsetof(Elf64_Shdr, sh_addr)], &address, sizeof address);
    std::memcpy(&bytes[header + offsetof(Elf64_Shdr, sh_size)], &size, sizeof size);
    write("damaged", bytes);
    EXPECT_EQ(FunctionRanges(open("damaged")).find(offset_of("main"))->entry, offset_of("main"));
}

TEST_F(Ranges, AreFoundByTheNamesThatPeopleType) {
    run("g++ -O2 app.cpp -o app && strip app -o stripped");
    const FunctionRanges ranges(open());
    const uint64_t work = offset_of("_Z4workl");
    for (const char* name : {"work", "work(long)", "_Z4workl", "wo?k", "wor*"}) {
        EXPECT_THAT(ranges.find_named(name), testing::AllOf(Contains(work), testing::Each(work)))
            << name;
    }
    EXPECT_THAT(ranges.find_named("wor"), ElementsAre());
    const std::string stripped = fmt::format("stripped+{:#x}", address_of("_Z4workl"));
    EXPECT_THAT(FunctionRanges(open("stripped")).find_named(stripped), ElementsAre(work));
}

}  // namespace
}  // namespace sonde::symbols
