// The files that the recorder writes and reads: its output, and /proc.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "base/mapping.h"
#include "capture/output_file.h"
#include "capture/process/proc.h"
#include "unit/scratch_folder.h"

namespace sonde::capture {
namespace {

TEST(OutputPath, ExpandsItsPatternButNotTheProgramsName) {
    EXPECT_EQ(output_path("", "/usr/bin/make", 42, 0), "make.42.sonde");
    EXPECT_EQ(output_path("out/%n-%p-100%%p", "./a%p", 7, 0), "out/a%p-7-100%p");
    tm local{.tm_sec = 5, .tm_min = 4, .tm_hour = 13, .tm_mday = 2, .tm_year = 131, .tm_isdst = -1};
    EXPECT_EQ(output_path("%t", "app", 7, mktime(&local)), "20310102-130405");
    EXPECT_THROW(output_path("%x", "app", 7, 0), base::Error);
    EXPECT_THROW(output_path("100%", "app", 7, 0), base::Error);
}

std::string refusal(const std::string& path) {
    try {
        return OutputFile(path).path();
    } catch (const base::Error& error) {
        EXPECT_EQ(error.status(), base::status_recording_failed);
        return error.what();
    }
}

TEST(OutputFile, ARunThatNeverStartsChangesNothing) {
    const ScratchFolder folder;
    const std::string old = folder.write("old", "recording");
    EXPECT_TRUE(OutputFile(old).is_regular());
    EXPECT_EQ(base::read_file(old), "recording");
    EXPECT_TRUE(OutputFile(folder / "new").is_regular());
    EXPECT_EQ(base::read_file(folder / "new"), std::nullopt);
}

TEST(OutputFile, ClaimingReplacesTheContents) {
    const ScratchFolder folder;
    for (const std::string& path : {folder.write("old", "a long recording"), folder / "new"}) {
        ASSERT_TRUE(base::write_all(OutputFile(path).claim().get(), "short"));
        EXPECT_EQ(base::read_file(path), "short");
    }
    struct stat status {};
    ASSERT_EQ(stat((folder / "new").c_str(), &status), 0);
    EXPECT_EQ(status.st_mode & 0777, 0600U);
}

TEST(OutputFile, TwoRecordingsCannotShareAFile) {
    const ScratchFolder folder;
    const std::string path = folder / "out";
    base::Descriptor first = OutputFile(path).claim();
    ASSERT_TRUE(base::write_all(first.get(), "first"));
    EXPECT_NE(refusal(path).find("another recording"), std::string::npos);
    EXPECT_EQ(base::read_file(path), "first");
    first.close();
    EXPECT_EQ(refusal(path), path);
}

TEST(OutputFile, ARefusalNamesTheFileAndTheCause) {
    const ScratchFolder folder;
    const std::string path = folder / "missing/out";
    EXPECT_TRUE(refusal(path).starts_with("cannot write " + path + ": No such file"));
    EXPECT_NE(refusal(folder.path()).find("Is a directory"), std::string::npos);
}

TEST(OutputFile, AStreamCannotBeReadBack) {
    for (const char* path : {"-", "/dev/null"}) {
        OutputFile file(path);
        EXPECT_FALSE(file.is_regular());
        EXPECT_GT(file.claim().get(), STDERR_FILENO);
    }
}

TEST(Proc, ParsesALineOfMaps) {
    const MapEntry file =
        parse_map_entry("7f00a000-7f00c000 r-xp 0001f000 fe:01 1234     /my libs/a b.so (deleted)")
            .value();
    EXPECT_EQ(file.start, 0x7f00a000U);
    EXPECT_EQ(file.end, 0x7f00c000U);
    EXPECT_EQ(file.offset, 0x1f000U);
    EXPECT_EQ(file.inode, 1234U);
    EXPECT_TRUE(file.is_readable && !file.is_writable && file.is_executable && !file.is_shared);
    EXPECT_EQ(file.path, "/my libs/a b.so");

    const MapEntry bare =
        parse_map_entry("ffffffffff600000-ffffffffff601000 -w-s 0 00:00 0 ").value();
    EXPECT_EQ(bare.start, 0xffffffffff600000U);
    EXPECT_TRUE(!bare.is_readable && bare.is_writable && !bare.is_executable && bare.is_shared);
    EXPECT_EQ(bare.path, "");

    for (const char* line :
         {"", "1000", "1000-2000 r-xp 0 00:00", "1000-2000 r 0 00:00 0", "x-2000 r-xp 0 00:00 0"}) {
        EXPECT_FALSE(parse_map_entry(line)) << line;
    }
}

TEST(Proc, AFieldIsFoundByItsWholeKey) {
    constexpr std::string_view file =
        "Name:\tVmHWM: 1\nmodel\t\t: 85\nmodel name\t: Chip: two\nVmHWMx: 2\nVmHWM:\t  3456 kB";
    EXPECT_EQ(field_text(file, "model name"), "Chip: two");
    EXPECT_EQ(field_number(file, "model"), 85U);
    EXPECT_EQ(field_number(file, "VmHWM"), 3456U);
    EXPECT_EQ(field_number(file, "Name"), std::nullopt);
    EXPECT_EQ(field_text(file, "Vm"), "");
}

TEST(Proc, OnlyNumberedEntriesAreListed) {
    const ScratchFolder folder;
    folder.write("12", "");
    folder.write("self", "");
    EXPECT_EQ(numbered_entries(folder.path()), std::vector{12});
    EXPECT_TRUE(numbered_entries(folder / "missing").empty());
}

TEST(Proc, FollowsAChildFromLifeThroughDeath) {
    constexpr const char* awkward_name = "a) Z 1 (\nb";
    const pid_t self = getpid();
    const std::vector<std::string> command = read_command(self);
    ASSERT_EQ(command.at(0), program_invocation_name);
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
        prctl(PR_SET_NAME, awkward_name);
        raise(SIGSTOP);
        _exit(0);
    }
    waitpid(child, nullptr, WUNTRACED);
    const TaskStat stat = read_task_stat(child, child).value_or(TaskStat());
    EXPECT_EQ(stat.name, awkward_name);
    EXPECT_EQ(stat.state, 'T');
    EXPECT_EQ(stat.parent, self);
    EXPECT_EQ(stat.threads, 1);
    EXPECT_TRUE(is_running(child));
    EXPECT_EQ(read_children(self), std::vector{child});
    EXPECT_EQ(read_threads(child), std::vector{child});
    EXPECT_EQ(read_command(child), command);

    kill(child, SIGKILL);
    siginfo_t zombie{};
    waitid(P_PID, child, &zombie, WEXITED | WNOWAIT);
    EXPECT_FALSE(is_running(child));

    waitpid(child, nullptr, 0);
    EXPECT_FALSE(read_task_stat(child, child));
    EXPECT_TRUE(read_command(child).empty());
    EXPECT_TRUE(read_maps(child).empty());
    EXPECT_TRUE(read_children(self).empty());
}

TEST(Proc, MemoryIsReadUpToWhereTheMapsSayItEnds) {
    const base::Mapping pages(8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
    const auto edge = reinterpret_cast<uint64_t>(pages.data()) + 4096;
    reinterpret_cast<char*>(edge)[-1] = 42;
    ASSERT_EQ(mprotect(reinterpret_cast<void*>(edge), 4096, PROT_NONE), 0);
    EXPECT_TRUE(std::ranges::any_of(read_maps(getpid()), [&](const MapEntry& entry) {
        return entry.end == edge && entry.is_readable && entry.path.empty();
    }));
    std::array<std::byte, 32> bytes{};
    EXPECT_EQ(read_memory(getpid(), edge - 8, bytes), 8U);
    EXPECT_EQ(bytes[7], std::byte{42});
    EXPECT_EQ(read_memory(getpid(), edge, bytes), 0U);
}

}  // namespace
}  // namespace sonde::capture
