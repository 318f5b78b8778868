// What the recorder knows of processes: their images, their code, and whose heaps it missed.
#include "capture/processes.h"

#include <gtest/gtest.h>
#include <link.h>
#include <unistd.h>

#include <random>

#include "capture/heap/unseen_heaps.h"

namespace sonde::capture {
namespace {

using profile::Ending;
using wire::Obstacle;

TEST(AddressSpace, AgreesWithATableOfEveryAddress) {
    std::mt19937_64 random(1);
    std::array<Module, 3> modules;
    AddressSpace space;
    std::array<Place, 64> expected{};
    for (int turn = 0; turn < 3000; ++turn) {
        const uint64_t start = random() % 48;
        const uint64_t end = start + random() % 16;
        const uint64_t offset = random() % 1000;
        const uint64_t action = random() % 3;
        Module* module = action == 0 ? nullptr : &modules[random() % modules.size()];
        bool was_mapped = false;
        for (uint64_t at = start; at < end; ++at) {
            was_mapped |= expected[at].module != nullptr;
            expected[at] = module != nullptr ? Place{module, offset + at - start} : Place{};
        }
        if (action == 0) {
            ASSERT_EQ(space.unmap(start, end), was_mapped) << turn;
        } else if (action == 1) {
            space.map(start, end, *module, offset);
        } else {
            space.load(start, end, *module, start - offset);
        }
        for (uint64_t at = 0; at < expected.size(); ++at) {
            const Place found = space.find(at).value_or(Place());
            ASSERT_TRUE(found.module == expected[at].module && found.offset == expected[at].offset)
                << turn << ", " << at;
        }
    }
}

TEST(AddressSpace, TheLoadersAddressesBecomeFileOffsets) {
    // Initialised data lies at another offset in the file than in memory.
    static uint64_t marker = 0x0123'4567'89ab'cdef;
    const auto address = reinterpret_cast<uint64_t>(&marker);
    const uint64_t bias = _r_debug.r_map->l_addr;
    const base::Descriptor file = base::open_for_reading("/proc/self/exe");
    Module module{.file = std::make_shared<symbols::ElfFile>(
                      base::open_for_reading("/proc/self/exe"), "self")};
    AddressSpace space;
    space.load(bias, address + (1 << 30), module, bias);
    uint64_t word = 0;
    ASSERT_EQ(pread(file.get(), &word, 8, static_cast<off_t>(space.find(address).value().offset)),
              8);
    EXPECT_EQ(word, marker);
    EXPECT_FALSE(space.find(address + (1 << 29)));
}

// Beyond any real process id, so /proc knows nothing of them.
constexpr pid_t parent = 5'000'000;
constexpr pid_t child = parent + 1;
constexpr pid_t worker = parent + 2;

class Processes : public testing::Test {
protected:
    Processes() { table_.on_exec(parent, "make", 10); }

    // The rows as a reader would have them.
    template <class Id, class Row>
    static std::vector<Row> latest(const store::Updates<Id, Row>& updates) {
        std::vector<Row> rows;
        for (const auto& [id, row] : updates) {
            if (static_cast<size_t>(id) == rows.size()) rows.emplace_back();
            rows.at(static_cast<size_t>(id)) = row;
        }
        return rows;
    }
    std::vector<profile::Process> rows() { return latest(journal_.batch().processes); }

    Journal journal_;
    std::vector<std::string> ended_;
    ProcessTable table_{journal_, [this](const Process& each) { ended_.push_back(each.row.name); }};
};

TEST_F(Processes, AForkThatOnlyCallsExecIsOneRow) {
    table_.on_fork(parent, parent, child, child, 20);
    table_.on_exec(child, "cc", 30);
    table_.on_hello(child, parent, false, 40);
    table_.on_exit(child, child, 50);
    ASSERT_EQ(rows().size(), 2U);
    EXPECT_EQ(rows()[1], (profile::Process{.pid = child,
                                           .parent = profile::ProcessId{0},
                                           .name = "cc",
                                           .start = 20,
                                           .end = 50,
                                           .ending = Ending::exit,
                                           .heap_seen = true}));
    EXPECT_EQ(ended_, std::vector<std::string>{"cc"});
    EXPECT_EQ(table_.find(child), nullptr);
}

TEST_F(Processes, AForkThatAllocatesFirstIsTwo) {
    table_.on_fork(parent, parent, child, child, 20);
    table_.on_hello(child, parent, true, 25);
    table_.on_exec(child, "cc", 30);
    ASSERT_EQ(rows().size(), 3U);
    EXPECT_EQ(rows()[1].name, "make");
    EXPECT_EQ(rows()[1].ending, Ending::exec);
    EXPECT_EQ(rows()[2].parent, profile::ProcessId{1});
    EXPECT_FALSE(rows()[2].heap_seen);
}

TEST_F(Processes, ForkCopiesTheCodeAndExecDropsIt) {
    Module module;
    table_.find(parent)->code.map(100, 200, module, 0);
    table_.on_fork(parent, parent, child, child, 20);
    table_.find(parent)->code.unmap(100, 200);
    EXPECT_TRUE(table_.find(child)->code.find(150));
    EXPECT_FALSE(table_.on_exec(child, "cc", 30)->code.find(150));
}

TEST_F(Processes, WithoutTheKernelEachHelloStartsAnImage) {
    table_.on_hello(child, parent, true, 20);
    table_.on_hello(child, parent, false, 30);
    table_.on_hello(child, parent, false, 40);
    table_.on_hello(child, parent, true, 50);  // The id has been used again.
    const std::vector<profile::Process> all = rows();
    ASSERT_EQ(all.size(), 5U);
    EXPECT_EQ(all[1].ending, Ending::exec);
    EXPECT_EQ(all[2].ending, Ending::exec);
    EXPECT_EQ(all[3].ending, Ending::exit);
    EXPECT_EQ(all[3].parent, profile::ProcessId{2});
    EXPECT_EQ(all[4].parent, profile::ProcessId{0});
}

TEST_F(Processes, AProcessEndsWithItsLastThread) {
    table_.on_fork(parent, parent, parent, worker, 20);
    table_.on_exit(parent, parent, 30);
    EXPECT_EQ(rows()[0].ending, Ending::none);
    table_.on_exit(parent, worker, 40);
    EXPECT_EQ(rows()[0].ending, Ending::exit);
    EXPECT_EQ(rows()[0].end, 40);
}

TEST_F(Processes, AnExecThatSendsNoNewsIsStillAnExec) {
    table_.find(parent)->execs_begun = 1;
    table_.on_exit(parent, parent, 30);
    EXPECT_EQ(rows()[0].ending, Ending::exec);
}

TEST_F(Processes, AThreadKeepsItsRowWhenItsIdIsUsedAgain) {
    Process& process = *table_.find(parent);
    table_.on_fork(parent, parent, parent, worker, 20);
    const profile::ThreadId first = table_.thread_id(process, worker);
    table_.on_rename(parent, worker, "reader");
    EXPECT_EQ(table_.thread_id(process, worker), first);
    table_.on_exit(parent, worker, 30);
    table_.on_fork(parent, parent, parent, worker, 40);
    EXPECT_NE(table_.thread_id(process, worker), first);
    EXPECT_EQ(latest(journal_.batch().threads),
              (std::vector<profile::Thread>{{{}, worker, "reader"}, {{}, worker, "make"}}));
}

TEST_F(Processes, PollingEndsOnlyThoseThatAreGone) {
    const ProcessPointer self = table_.find_or_add(getpid(), 20);
    table_.poll(30);
    EXPECT_EQ(ended_, std::vector<std::string>{"make"});
    EXPECT_EQ(table_.running(), std::vector{self});
    EXPECT_EQ(self->row.name, "capture_tests");
}

std::string text_of(const UnseenHeaps& unseen) {
    std::string text;
    for (const profile::Warning& warning : unseen.warnings()) {
        EXPECT_EQ(warning.id, "heap-not-visible");
        EXPECT_FALSE(warning.remedy.empty());
        text += warning.text + '\n';
    }
    return text;
}

TEST(UnseenHeaps, OneWarningForEachCauseNamesAFewPrograms) {
    UnseenHeaps unseen;
    for (const char* name : {"e", "a", "a", "b", "c", "d"}) {
        unseen.add(Obstacle::static_program, 0, name);
    }
    unseen.add(Obstacle::own_allocator, 0, "server");
    EXPECT_EQ(text_of(unseen),
              "the heap of a, b, c and 2 more is not in this recording: it is statically linked.\n"
              "the heap of server is not in this recording: it has an allocator built in.\n");
}

TEST(ProcessTable, ForgetsWhatHasEndedOnceNothingCanReferToIt) {
    Journal journal;
    ProcessTable processes(journal, [](const Process&) {});
    const ProcessPointer own = processes.find_or_add(getpid(), 0);
    const profile::ThreadId living = processes.thread_id(*own, getpid());
    for (pid_t tid = 5'000'000; tid < 5'001'000; ++tid) processes.thread_id(*own, tid);
    ProcessPointer ended = processes.find_or_add(6'000'000, 0);
    processes.end(6'000'000, Ending::exit, 1);
    const profile::ProcessId id = processes.id_of(*ended);
    const store::Batch& batch = journal.batch();

    processes.forget_ended(2'000'000'000);
    EXPECT_TRUE(batch.spent_threads.empty() && batch.spent_processes.empty());
    ended.reset();
    processes.forget_ended(4'000'000'000);
    EXPECT_EQ(batch.spent_processes, std::vector{id});
    EXPECT_EQ(batch.spent_threads.size(), 1000U);
    EXPECT_EQ(own->threads.size(), 1U);
    EXPECT_EQ(processes.thread_id(*own, getpid()), living);
}

TEST(UnseenHeaps, AFailedExecIsTakenBackInEitherOrder) {
    for (const int first : {1, -1}) {
        UnseenHeaps unseen;
        unseen.add(Obstacle::privileged, child, "su", first);
        unseen.add(Obstacle::privileged, child, "su", -first);
        EXPECT_EQ(text_of(unseen), "");
        unseen.add_silent(child, "other");
        EXPECT_TRUE(text_of(unseen).starts_with("the heap of other is not"));
    }
}

TEST(UnseenHeaps, ASilentProgramWithAKnownCauseIsNamedOnce) {
    UnseenHeaps unseen;
    unseen.add_silent(child, "tool");
    unseen.add(Obstacle::static_program, child, "tool");
    unseen.add_silent(worker, "listed");
    unseen.add(Obstacle::only_listing, worker, "listed");
    EXPECT_EQ(text_of(unseen),
              "the heap of tool is not in this recording: it is statically linked.\n");
}

TEST(UnseenHeaps, ACauseThatTheProgramOverwroteIsUnknown) {
    UnseenHeaps unseen;
    unseen.add(static_cast<Obstacle>(12345), 0, "a");
    unseen.add(Obstacle::unknown, 0, "b");
    EXPECT_TRUE(text_of(unseen).starts_with("the heap of a, b is not"));
}

}  // namespace
}  // namespace sonde::capture
