// Builds small programs in a temporary directory, and looks at them through a Symbolizer.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/elf_image.h"
#include "symbols/symbolizer.h"

namespace sonde::symbols {

using profile::SymbolLevel;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

// Stores to `sink` give lines 5 and 13 instructions of their own.
inline constexpr std::string_view sample_source = R"(#include <stdio.h>
volatile long sink;
namespace hashing {
[[gnu::always_inline]] inline void mix(long x) {
    sink = x * 31;
}
struct Digest { [[gnu::always_inline]] void add(long x) {
    mix(x); mix(sink);
} };
}
namespace {
[[gnu::always_inline]] inline void local(long x) {
    sink = x + 7;
}
}
[[gnu::noinline, gnu::cold]] void complain() { puts("rare"); }
[[gnu::noinline]] void work(long x) {
    hashing::Digest().add(x);
    local(x);
    if (sink == 3) { complain(); sink = 4; complain(); }
    sink = 5;
}
void (*volatile pointer)(long) = local;
int main(int count, char**) { work(count); pointer(count); }
)";

inline constexpr std::string_view sample_chain =
    "hashing::mix(long) app.cpp:5 < hashing::Digest::add(long) app.cpp:8 < work(long) app.cpp:18";

// "name file:line < caller file:line".
inline std::string describe(const std::vector<Symbol>& frames) {
    std::string text;
    for (const Symbol& frame : frames) {
        text += (text.empty() ? "" : " < ") + demangle(frame.symbol);
        if (frame.line != 0) text += fmt::format(" {}:{}", base::file_name(frame.file), frame.line);
    }
    return text;
}

// The file offset of every byte of code.
inline std::vector<uint64_t> code_offsets(const ElfFile& file) {
    std::vector<uint64_t> offsets;
    for (const Elf64_Shdr& section : file.image().sections()) {
        if ((section.sh_flags & SHF_EXECINSTR) == 0) continue;
        for (uint64_t at = 0; at < section.sh_size; ++at) offsets.push_back(section.sh_offset + at);
    }
    return offsets;
}

// Every answer that a module gives.
struct Survey {
    std::set<std::string> chains;
    std::set<std::string> symbols;
    SymbolLevel level{};
    std::string problem;
};

class Workshop : public testing::Test {
protected:
    Workshop() {
        ::unsetenv("DEBUGINFOD_URLS");
        std::string pattern = std::filesystem::temp_directory_path() / "sonde-symbols-XXXXXX";
        directory = std::filesystem::canonical(::mkdtemp(pattern.data()));
        search.directories = {path("debug")};
        write("app.cpp", sample_source);
    }
    ~Workshop() override { std::filesystem::remove_all(directory); }

    std::string path(std::string_view name) const { return directory / name; }
    std::string read(std::string_view name) const { return base::read_file(path(name)).value(); }
    void write(std::string_view name, std::string_view bytes) const {
        std::ofstream(path(name)) << bytes;
    }

    bool succeeds(const std::string& command) const {
        return std::system(
                   fmt::format("cd '{}' && ({}) >output 2>errors", path(""), command).c_str()) == 0;
    }
    bool has(const std::string& tool) const { return succeeds("command -v " + tool); }
    std::string run(const std::string& command) const {
        if (!succeeds(command)) base::fail("{} failed: {}", command, read("errors"));
        return read("output");
    }

    std::shared_ptr<ElfFile> open(std::string_view name = "app") const {
        return std::make_shared<ElfFile>(base::open_for_reading(path(name)), path(name));
    }

    uint64_t address_of(const std::string& symbol, const std::string& file = "app") const {
        return std::stoull(run(fmt::format("nm {} | grep ' {}$'", file, symbol)), nullptr, 16);
    }

    Survey survey(const std::shared_ptr<ElfFile>& file, const std::vector<uint64_t>& offsets) {
        Symbolizer symbolizer(file, search);
        Survey found;
        for (const uint64_t offset : offsets) {
            const std::vector<Symbol> frames = symbolizer.resolve(offset);
            EXPECT_FALSE(frames.empty());
            found.chains.insert(describe(frames));
            for (const Symbol& frame : frames) found.symbols.emplace(frame.symbol);
        }
        found.level = symbolizer.level();
        found.problem = symbolizer.problem();
        return found;
    }
    Survey survey(std::string_view name = "app") {
        return survey(open(name), code_offsets(*open(name)));
    }

    void expect_full_answers(const Survey& found) const {
        EXPECT_THAT(found.chains, Contains(sample_chain));
        EXPECT_EQ(found.level, SymbolLevel::lines);
        EXPECT_EQ(found.problem, "");
    }

    std::filesystem::path directory;
    DebugSearch search;
};

}  // namespace sonde::symbols
