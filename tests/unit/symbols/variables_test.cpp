#include "symbols/variables.h"

#include <map>
#include <random>

#include "unit/symbols/workshop.h"

namespace sonde::symbols {
namespace {

// A library of variables of every storage and size. Those with even numbers are exported.
class RandomVariables : public Workshop {
protected:
    RandomVariables() {
        std::mt19937_64 random(1);
        std::string source = "int function(void) { return 1; }\n__thread char per_thread[99999];\n";
        for (int i = 0; i < 200; ++i) {
            source += fmt::format("__attribute__((used)) {} {} char v{}[{}]{};\n",
                                  i % 2 == 0 ? "" : "static", random() % 4 == 0 ? "const" : "", i,
                                  1 + random() % 90, random() % 2 == 0 ? " = {1}" : "");
        }
        write("lib.c", source);
        run("gcc -shared -fPIC -nostdlib lib.c -o lib.so");
        std::istringstream lines(run("nm -S lib.so | grep -E ' (v[0-9]+|function)$'"));
        std::string kind;
        std::string name;
        for (Extent extent; lines >> std::hex >> extent.start >> extent.size >> kind >> name;)
            listed[name] = extent;
    }

    void expect_names(bool only_exported) {
        const Variables variables(open("lib.so"));
        std::map<uint64_t, std::string> wanted;
        for (const auto& [name, extent] : listed) {
            if (name == "function" || (only_exported && name.back() % 2 != 0)) continue;
            for (uint64_t at = 0; at < extent.size; ++at) wanted[extent.start + at] = name;
        }
        ASSERT_GT(wanted.size(), 1000U);
        const uint64_t end = wanted.rbegin()->first + 100;
        for (uint64_t address = 0; address < end; ++address) {
            // The linker's own objects, such as _DYNAMIC, have no size.
            ASSERT_EQ(variables.name_at(address), wanted[address]) << address;
        }
    }

    std::map<std::string, Extent> listed;
};

TEST_F(RandomVariables, AgreeWithNm) { expect_names(false); }

TEST_F(RandomVariables, StrippedLibraryNamesItsExports) {
    run("strip lib.so");
    expect_names(true);
}

TEST_F(RandomVariables, DebugFileNamesTheRest) {
    run("gcc -g -shared -fPIC -nostdlib lib.c -o lib.so && "
        "objcopy --only-keep-debug lib.so lib.debug && strip lib.so && "
        "objcopy --add-gnu-debuglink=lib.debug lib.so");
    expect_names(false);
}

TEST_F(RandomVariables, ExportsAreFoundByName) {
    const auto library = open("lib.so");
    for (const std::string name : {"function", "v0", "v198"}) {
        EXPECT_EQ(find_export(*library, name).value().start, listed.at(name).start);
        EXPECT_EQ(find_export(*library, name).value().size, listed.at(name).size);
    }
    EXPECT_FALSE(find_export(*library, "v1"));
}

}  // namespace
}  // namespace sonde::symbols
