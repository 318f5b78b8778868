// Getting the agent into a program: the environment, and the look at the executable.
#include "wire/preload.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <random>
#include <vector>

#include "unit/scratch_folder.h"
#include "wire/executable.h"

namespace sonde::wire {
namespace {

using Strings = std::vector<std::string>;

Preload preload_for(const std::string& agent, const std::string& session = "/proc/9/fd/3") {
    Preload preload{.uid = geteuid(), .gid = getegid()};
    agent.copy(preload.agent_path.data(), preload.agent_path.size() - 1);
    ("SONDE_SESSION=" + session).copy(preload.session_variable.data(), 63);
    return preload;
}

std::vector<char*> pointers_to(Strings& variables) {
    std::vector<char*> pointers;
    for (std::string& variable : variables) pointers.push_back(variable.data());
    pointers.push_back(nullptr);
    return pointers;
}

Strings strings_of(char* const* environment) {
    Strings variables;
    while (*environment != nullptr) variables.emplace_back(*environment++);
    return variables;
}

Strings extended(char* const* environment) {
    const Preload preload = preload_for("/lib/agent.so");
    std::vector<char> memory(extended_environment_bytes(preload, environment));
    return strings_of(extend_environment(preload, environment, memory.data()));
}

Strings extended(Strings variables) { return extended(pointers_to(variables).data()); }

Strings restored(Strings variables) {
    std::vector<char*> environment = pointers_to(variables);
    restore_environment(environment.data(), "/lib/agent.so");
    return strings_of(environment.data());
}

constexpr const char* session = "SONDE_SESSION=/proc/9/fd/3";

TEST(Environment, TheAgentComesBeforeTheProgramsOwnPreloads) {
    EXPECT_EQ(extended(nullptr), (Strings{"LD_PRELOAD=/lib/agent.so", session}));
    EXPECT_EQ(extended(Strings{"LD_PRELOAD=old.so", "A=1", "LD_PRELOAD=a.so b.so"}),
              (Strings{"LD_PRELOAD=old.so", "A=1", "LD_PRELOAD=a.so b.so",
                       "LD_PRELOAD=/lib/agent.so:a.so b.so", session}));
}

TEST(Environment, RestoringGivesBackEveryVariableInItsPlace) {
    const Strings choices = {"A=1",
                             "",
                             "no equals sign",
                             "LD_PRELOAD=",
                             "LD_PRELOAD",
                             "LD_PRELOAD=a.so:b.so",
                             "LD_PRELOAD_X=1",
                             "SONDE_SESSIONS=2",
                             "B=LD_PRELOAD=/lib/agent.so"};
    std::mt19937 random(1);
    for (int trial = 0; trial < 500; ++trial) {
        Strings variables(random() % 6);
        for (std::string& variable : variables) variable = choices[random() % choices.size()];
        ASSERT_EQ(restored(extended(variables)), variables);
    }
}

TEST(Environment, RestoringCopesWithAShellsMergedVariables) {
    EXPECT_EQ(restored({session, "A=1", "LD_PRELOAD=/lib/agent.so", "B=2"}),
              (Strings{"A=1", "B=2"}));
    EXPECT_EQ(restored({"LD_PRELOAD=/lib/agent.so:a.so", session, "B=2"}),
              (Strings{"LD_PRELOAD=a.so", "B=2"}));
    EXPECT_EQ(restored({"LD_PRELOAD=/lib/agent.so:", session}), Strings{"LD_PRELOAD="});
}

TEST(Environment, TheSpareWordsReadAsAnIgnoredAuxiliaryEntry) {
    Strings variables = extended(Strings{"A=1"});
    std::vector<char*> environment = pointers_to(variables);
    restore_environment(environment.data(), "/lib/agent.so");
    ASSERT_EQ(environment.size(), 4U);
    EXPECT_EQ(environment[1], nullptr);
    EXPECT_EQ(reinterpret_cast<uint64_t>(environment[2]), uint64_t{AT_IGNORE});
}

TEST(Environment, SomeKeepTheAgentOut) {
    const ScratchFolder folder;
    const std::string agent = folder.write("agent.so", "");
    Preload preload = preload_for(agent, "/dev/null");
    const auto obstacle = [&](Strings variables) {
        return check_access(preload, pointers_to(variables).data());
    };
    EXPECT_EQ(obstacle({"LD_PRELOAD=libjemalloc.so"}), Obstacle::none);
    EXPECT_EQ(obstacle({"LD_PRELOAD=/lib/libasan.so.8"}), Obstacle::sanitizer);
    EXPECT_EQ(obstacle({"LD_TRACE_LOADED_OBJECTS=1"}), Obstacle::only_listing);
    EXPECT_EQ(obstacle({session}), Obstacle::other_recording);
    ++preload.uid;
    EXPECT_EQ(obstacle({}), Obstacle::no_access);
    preload = preload_for(agent, "/dev/null/gone");
    EXPECT_EQ(obstacle({}), Obstacle::no_access);
    preload = preload_for(folder / "gone.so", "/dev/null");
    EXPECT_EQ(obstacle({}), Obstacle::no_access);
}

// As much of an executable as the inspection reads. The segments that matter come last of many.
struct Elf {
    explicit Elf(const char* loader = "/lib64/ld-linux-x86-64.so.2",
                 const char* first_library = "libc.so.6") {
        constexpr uint64_t base = 0x400000;
        std::memcpy(header.e_ident, ELFMAG, SELFMAG);
        header.e_ident[EI_CLASS] = ELFCLASS64;
        header.e_machine = EM_X86_64;
        header.e_phoff = offsetof(Elf, segments);
        header.e_phnum = segments.size();
        segments[17] = {.p_type = PT_LOAD, .p_vaddr = base, .p_filesz = sizeof(Elf)};
        if (loader == nullptr) return;
        segments[18] = {.p_type = PT_INTERP, .p_offset = offsetof(Elf, interpreter)};
        segments[19] = {
            .p_type = PT_DYNAMIC, .p_offset = offsetof(Elf, dynamic), .p_filesz = sizeof dynamic};
        dynamic = {
            {{DT_NEEDED, {1}}, {DT_NEEDED, {0}}, {DT_STRTAB, {base + offsetof(Elf, names)}}}};
        std::string_view(loader).copy(interpreter.data(), interpreter.size() - 1);
        std::string_view(first_library).copy(&names[1], names.size() - 2);
    }

    std::string bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }

    Elf64_Ehdr header{};
    std::array<Elf64_Phdr, 20> segments{};
    std::array<Elf64_Dyn, 4> dynamic{};
    std::array<char, 64> interpreter{};
    std::array<char, 64> names{};
};

class Executable : public testing::Test {
protected:
    Obstacle inspect(const std::string& bytes) const {
        return inspect_executable(AT_FDCWD, folder_.write("program", bytes).c_str());
    }

    ScratchFolder folder_;
};

TEST_F(Executable, OnlyDynamicGlibcProgramsTakeTheAgent) {
    EXPECT_EQ(inspect(Elf().bytes()), Obstacle::none);
    EXPECT_EQ(inspect(Elf("/opt/brew/lib/ld.so").bytes()), Obstacle::none);
    EXPECT_EQ(inspect(Elf(nullptr).bytes()), Obstacle::static_program);
    EXPECT_EQ(inspect(Elf("/lib/ld-musl-x86_64.so.1").bytes()), Obstacle::other_libc);
    EXPECT_EQ(inspect(Elf("/lib/ld-2.31.so", "libasan.so.8").bytes()), Obstacle::sanitizer);
    Elf narrow;
    narrow.header.e_ident[EI_CLASS] = ELFCLASS32;
    EXPECT_EQ(inspect(narrow.bytes()), Obstacle::foreign_program);
    Elf arm;
    arm.header.e_machine = EM_AARCH64;
    EXPECT_EQ(inspect(arm.bytes()), Obstacle::foreign_program);
}

TEST_F(Executable, TheLoaderItselfIsNotTakenForAStaticProgram) {
    const std::string loader = folder_.write("ld-linux-x86-64.so.2", Elf(nullptr).bytes());
    EXPECT_EQ(inspect_executable(AT_FDCWD, loader.c_str()), Obstacle::none);
}

TEST_F(Executable, AScriptIsJudgedByItsInterpreter) {
    const std::string fixed = folder_.write("static", Elf(nullptr).bytes());
    EXPECT_EQ(inspect("#!" + fixed), Obstacle::static_program);
    EXPECT_EQ(inspect("#! \t" + fixed + " -e\necho\n"), Obstacle::static_program);
    EXPECT_EQ(inspect("#!" + folder_.write("script", "#!" + fixed + "\n") + "\n"),
              Obstacle::static_program);
    EXPECT_EQ(inspect("#!" + folder_ / "program"), Obstacle::none);
}

TEST_F(Executable, APathMayBeRelativeToADirectory) {
    folder_.write("static", Elf(nullptr).bytes());
    const int directory = open(folder_.path().c_str(), O_PATH);
    EXPECT_EQ(inspect_executable(directory, "static"), Obstacle::static_program);
    close(directory);
}

TEST_F(Executable, SetuidMattersOnlyIfItChangesTheUser) {
    const std::string path = folder_.write("program", Elf().bytes(), 04755);
    EXPECT_EQ(inspect_executable(AT_FDCWD, path.c_str()), Obstacle::none);
    if (chown(path.c_str(), geteuid() + 1, -1) != 0) GTEST_SKIP() << "the rest needs root";
    chmod(path.c_str(), 04755);
    EXPECT_EQ(inspect_executable(AT_FDCWD, path.c_str()), Obstacle::privileged);
}

TEST_F(Executable, WhatCannotBeReadGetsTheBenefitOfTheDoubt) {
    for (const std::string& bytes :
         Strings{"", "#!", "echo hello\n", ELFMAG, "#!" + std::string(1000, 'x')}) {
        EXPECT_EQ(inspect(bytes), Obstacle::none) << bytes;
    }
    ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0700), 0);
    for (const char* name : {"pipe", "missing", "."}) {
        EXPECT_EQ(inspect_executable(AT_FDCWD, (folder_ / name).c_str()), Obstacle::none) << name;
    }
}

TEST_F(Executable, DamageChangesNeitherErrnoNorTheOpenDescriptors) {
    const auto lowest_free_descriptor = [] {
        const int number = open("/dev/null", O_RDONLY);
        close(number);
        return number;
    };
    const int lowest = lowest_free_descriptor();
    std::mt19937 random(1);
    for (int trial = 0; trial < 300; ++trial) {
        std::string bytes = Elf().bytes();
        for (int i = 0; i < 40; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
        if (trial % 4 == 0) bytes.resize(random() % bytes.size());
        const std::string path = folder_.write(std::to_string(trial), bytes);
        errno = EDOM;
        inspect_executable(AT_FDCWD, path.c_str());
        ASSERT_EQ(errno, EDOM);
    }
    EXPECT_EQ(lowest_free_descriptor(), lowest);
}

TEST_F(Executable, TheSearchSkipsWhatCannotBeRun) {
    for (const char* name : {"a", "a/tool", "b", "c", "d"}) mkdir((folder_ / name).c_str(), 0700);
    folder_.write("b/tool", "", 0644);
    const std::string wanted = folder_.write("c/tool", "");
    folder_.write("d/tool", "");
    std::string path = std::string(5000, 'x');
    for (const char* name : {"missing", "a", "b", "c", "d"}) path += ':' + folder_ / name;

    std::vector<char> buffer(wanted.size() + 1);
    EXPECT_STREQ(find_executable("tool", path.c_str(), buffer), wanted.c_str());
    EXPECT_EQ(find_executable("none", path.c_str(), buffer), nullptr);
    EXPECT_STREQ(find_executable("./tool", path.c_str(), buffer), "./tool");
    EXPECT_STREQ(find_executable("sh", nullptr, buffer), "/bin/sh");
    EXPECT_EQ(find_executable("tool", path.c_str(), std::span(buffer).subspan(1)), nullptr);
}

}  // namespace
}  // namespace sonde::wire
