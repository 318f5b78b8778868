// Breakpoints and arguments, with gdb to stop the program and to say what it sees there.
#include "symbols/locations.h"

#include <regex>

#include "symbols/arguments.h"
#include "symbols/code_blocks.h"
#include "unwind/cursor.h"
#include "workshop.h"

namespace sonde::symbols {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr std::string_view calls_source = R"(volatile long sink;
enum Colour { red, green = -2 };
typedef const unsigned short Port;
struct Pair { long a, b, c; };
namespace app {
[[gnu::always_inline]] inline void step(long amount) {
    sink = amount;
}
[[gnu::noinline]] void leaf(int count, bool flag, char letter, Colour colour, Port port,
                            const char* text, long pushed, Pair pair) {
    sink = count + flag + letter + colour + port + text[sink & 1] + pushed + pair.a;
}
}
[[gnu::noinline]] void middle(long kept, double ratio) {
    static char text[] = "a \"b\"\n";
    app::leaf(-kept, kept > 1, 'x' + sink, Colour(sink - 2), 8080 + sink, text + sink, kept * 3, {sink});
    sink = kept;
}
[[gnu::noinline]] void spin(int times) {
    for (;;) { if (--times < 0) return; sink = 0; }
}
int main(int count, char**) {
    middle(count + 6, count * 1.5);
    app::step(count + 10);
    spin(count + 4);
    app::step(sink + 20);
}
)";

// The registers, stack and data of a program that gdb stopped.
struct Stop final : unwind::Memory {
    std::optional<uint64_t> read(uint64_t address) override {
        for (const auto& [start, bytes] : regions) {
            if (const auto word = read_at<uint64_t>(as_region(bytes), address - start)) return word;
        }
        return std::nullopt;
    }

    unwind::Registers registers;
    std::map<uint64_t, std::string> regions;
    std::string backtrace;
};

class Breakpoints : public Workshop, public testing::WithParamInterface<const char*> {
protected:
    void SetUp() override {
        if (!has("gdb") || !has("clang++")) GTEST_SKIP() << "needs gdb and clang++";
        write("app.cpp", calls_source);
        run(fmt::format("{} -no-pie app.cpp -o app", GetParam()));
        file = open();
        module.emplace(file, search);
    }

    std::string debug(const std::vector<uint64_t>& addresses, const std::string& commands) {
        std::string script = "set print entry-values no\nset width 0\n";
        for (const uint64_t address : addresses) script += fmt::format("break *{:#x}\n", address);
        write("script", script + commands);
        return run("gdb -nx -batch -x script ./app");
    }

    int count_hits(const std::vector<uint64_t>& addresses) {
        std::istringstream text(
            debug(addresses, "run\nwhile $_isvoid($_exitcode)\necho hit\\n\ncontinue\nend\n"));
        int hits = 0;
        for (std::string line; std::getline(text, line);) hits += line == "hit";
        return hits;
    }

    Stop stop_at(const std::vector<uint64_t>& addresses) {
        std::string commands = "run\necho registers\n";
        for (const char* name : {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9",
                                 "r10", "r11", "r12", "r13", "r14", "r15", "rip"}) {
            commands += fmt::format("printf \" %lu\", ${}\n", name);
        }
        const Elf64_Shdr& data = *file->image().find_section(".data");
        commands +=
            fmt::format("dump memory stack $rsp-128 $rsp+512\ndump memory data {} {}\nbacktrace\n",
                        data.sh_addr, data.sh_addr + data.sh_size + 8);
        Stop stop;
        stop.backtrace = debug(addresses, commands);
        std::istringstream numbers(stop.backtrace.substr(stop.backtrace.find("registers") + 9));
        for (unsigned number = 0; number < unwind::register_count; ++number) {
            uint64_t value = 0;
            numbers >> value;
            stop.registers.set(number, value);
        }
        stop.regions = {{stop.registers.sp() - 128, read("stack")}, {data.sh_addr, read("data")}};
        return stop;
    }

    // "name=text, ..." for each function, innermost first.
    std::vector<std::string> arguments_at(Stop& stop) {
        std::vector<std::string> lists;
        for (unwind::Cursor cursor(stop.registers);
             const auto offset = file->offset_of(cursor.pc());) {
            StoppedFrame frame{.registers = cursor.registers(), .is_caller = !lists.empty()};
            const auto row = unwind::find_row(file->frame_table(), cursor.pc());
            if (cursor.step(row, stop) != unwind::Step::caller) break;
            frame.cfa = cursor.sp();
            for (const auto& arguments : read_arguments(*module, *offset, frame, stop)) {
                std::string& list = lists.emplace_back();
                for (const auto& [name, text] : arguments) {
                    list += fmt::format("{}{}={}", list.empty() ? "" : ", ", name, text);
                }
            }
        }
        return lists;
    }

    std::shared_ptr<ElfFile> file;
    std::optional<Symbolizer> module;
};

TEST_P(Breakpoints, AreHitOnceForEachCall) {
    EXPECT_EQ(count_hits(find_function(*module, "step")), 2);
    EXPECT_EQ(count_hits(find_function(*module, "spin")), 1);
    EXPECT_EQ(count_hits(find_line(*module, "app.cpp", 7).addresses), 2);
    EXPECT_THAT(find_line(*module, "app.cpp", 11).addresses, SizeIs(1));
}

TEST_P(Breakpoints, ShowTheArgumentsThatGdbShows) {
    Stop stop = stop_at(find_function(*module, "app::leaf"));
    const std::vector<std::string> lists = arguments_at(stop);
    ASSERT_THAT(lists, SizeIs(3));
    std::smatch text;
    ASSERT_TRUE(std::regex_search(stop.backtrace, text, std::regex("text=(0x[0-9a-f]+)")));
    EXPECT_EQ(lists[0], fmt::format(R"(count=-7, flag=true, letter='x', colour=green, port=8080, )"
                                    R"(text={} "a \"b\"\n", pushed=21, pair=...)",
                                    text.str(1)));
    const bool is_optimised = std::string_view(GetParam()).find("-O2") != std::string_view::npos;
    EXPECT_EQ(lists[1], is_optimised ? "kept=7, ratio=<optimized out>" : "kept=7, ratio=1.5");
    if (!std::regex_search(GetParam(), std::regex("clang.*split"))) {  // gdb 13 loses those lists.
        EXPECT_THAT(stop.backtrace, HasSubstr("colour=green, port=8080"));
        EXPECT_THAT(stop.backtrace, HasSubstr("kept=7"));
    }

    stop = stop_at(find_function(*module, "step"));
    EXPECT_THAT(arguments_at(stop), ElementsAre("amount=11", testing::StartsWith("count=")));
}

TEST_P(Breakpoints, NeverShowWhatThePrologueHasYetToStore) {
    Stop stop = stop_at({address_of("_Z6middleld")});
    EXPECT_THAT(arguments_at(stop).at(0),
                testing::MatchesRegex("kept=(7|<optimized out>), ratio=<optimized out>"));
}

INSTANTIATE_TEST_SUITE_P(, Breakpoints,
                         testing::Values("g++ -g", "g++ -O2 -fno-ipa-ra -gdwarf-5",
                                         "g++ -O2 -fno-ipa-ra -gdwarf-4",
                                         "g++ -O2 -fno-ipa-ra -gdwarf-4 -gsplit-dwarf",
                                         "clang++ -g", "clang++ -O2 -gdwarf-5",
                                         "clang++ -O2 -gdwarf-5 -gsplit-dwarf"));

using Locations = Workshop;

TEST_F(Locations, TakeEveryFormOfAName) {
    run("g++ -O2 -g app.cpp -o app");
    Symbolizer module(open(), search);
    for (const char* name : {"work", "work(long)", "_Z4workl"}) {
        EXPECT_THAT(find_function(module, name), ElementsAre(address_of("_Z4workl"))) << name;
    }
    EXPECT_THAT(find_function(module, "hashing::mix"), SizeIs(2));
    EXPECT_THAT(find_function(module, "local"), SizeIs(2));
    EXPECT_THAT(find_function(module, "other::mix"), IsEmpty());
    EXPECT_THAT(list_function_names(module), testing::IsSupersetOf({"work", "mix"}));
}

TEST_F(Locations, NeedOnlyExportsForFunctions) {
    run("g++ -O2 -shared -fPIC app.cpp -o whole && strip whole -o app");
    Symbolizer module(open(), search);
    EXPECT_THAT(find_function(module, "work"), ElementsAre(address_of("_Z4workl", "whole")));
    EXPECT_FALSE(find_line(module, "app.cpp", 5).has_file);
}

TEST_F(Locations, OfferTheNearestLinesWithCode) {
    run("g++ -O2 -g app.cpp -o app");
    Symbolizer module(open(), search);
    const LineLocations found = find_line(module, path("app.cpp"), 15);
    EXPECT_TRUE(found.has_file);
    EXPECT_THAT(found.addresses, IsEmpty());
    EXPECT_THAT(found.nearest_lines, ElementsAre(testing::AnyOf(13, 14), 16));
    EXPECT_FALSE(find_line(module, "pp.cpp", 5).has_file);
    EXPECT_THAT(list_file_names(module), Contains("app.cpp"));
}

TEST_F(Locations, InGlibcFollowAliasesAndIndirectFunctions) {
    std::string libc = run("g++ -print-file-name=libc.so.6");
    libc.pop_back();
    DebugSearch installed;
    Symbolizer module(open(libc), installed);
    if (module.level() != SymbolLevel::lines) GTEST_SKIP() << "needs glibc's debug symbols";
    const auto exported = [&](const std::string& name) {
        return address_of(name + "@@.*", "-D " + libc);
    };
    EXPECT_THAT(find_function(module, "malloc"), Contains(exported("malloc")));
    EXPECT_THAT(find_function(module, "strlen"), Not(Contains(exported("strlen"))));
    EXPECT_THAT(find_function(module, "strlen"), Not(IsEmpty()));
    EXPECT_TRUE(find_line(module, "malloc/malloc.c", 1).has_file);
}

TEST_F(Locations, AJumpToAColdPieceIsNotNamedAsRecursion) {
    run("g++ -O2 -g app.cpp -o app");
    const auto file = open();
    Symbolizer module(file, search);
    const CodePiece piece = find_piece(module, *file->offset_of(address_of("_Z4workl"))).value();
    auto block =
        read_block(module, piece, [](const Symbol&) { return profile::SourceLine(); }).value();
    disassemble(block);
    EXPECT_THAT(
        block.instructions,
        Contains(testing::Field(&profile::CodeBlock::Instruction::callee, "work(long).cold")));
}

TEST_F(Locations, BlocksOfALongFunctionHoldTheInstructionsThatObjdumpFinds) {
    std::string source = "volatile long sink; void other() {} int main() {\n";
    for (int i = 0; i < 300; ++i) source += fmt::format("sink = sink * {} + 1; other();\n", i * i);
    write("app.cpp", source + "}");
    run("g++ -g app.cpp -o app");
    const auto file = open();
    Symbolizer module(file, search);
    std::set<uint64_t> starts;
    std::set<std::string> callees;
    const AddressRange stretch = find_piece(module, *file->offset_of(address_of("main")))->stretch;
    size_t blocks = 0;
    for (uint64_t address = stretch.start; address < stretch.end; ++blocks) {
        const CodePiece piece = find_piece(module, *file->offset_of(address)).value();
        auto block = read_block(module, piece, [](const Symbol& symbol) {
                         return profile::SourceLine{.line = symbol.line};
                     }).value();
        disassemble(block);
        for (const auto& instruction : block.instructions) {
            starts.insert(block.address + instruction.start);
            callees.insert(instruction.callee);
        }
        address = piece.window.end;
    }
    std::istringstream listing(
        run("objdump --disassemble=main --no-show-raw-insn app | grep -o '^ *[0-9a-f]*:'"));
    std::set<uint64_t> expected;
    for (std::string line; std::getline(listing, line);)
        expected.insert(std::stoull(line, nullptr, 16));
    EXPECT_GT(blocks, 10);
    EXPECT_EQ(starts, expected);
    EXPECT_THAT(callees, ElementsAre("", "other()"));
}

}  // namespace
}  // namespace sonde::symbols
