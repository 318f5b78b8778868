#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/mapping.h"
#include "capture/stacks/instruction.h"
#include "capture/stacks/paged_memory.h"
#include "capture/stacks/waits.h"

namespace sonde::capture::stacks {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

ThreadDump waiting(pid_t tid, pid_t owner, bool has_timeout = false) {
    return {.tid = tid, .wait = Wait{.owner = owner, .has_timeout = has_timeout}};
}

TEST(Deadlocks, LeaveOutThreadsThatOnlyWaitForACycle) {
    const std::vector threads = {waiting(1, 4), waiting(2, 3), waiting(3, 4), waiting(4, 2),
                                 waiting(5, 2), waiting(6, 6), waiting(7, 99)};
    EXPECT_THAT(find_deadlocks(threads), ElementsAre(ElementsAre(2, 3, 4), ElementsAre(6)));
}

TEST(Deadlocks, AreBrokenByATimeoutOrARunningOwner) {
    EXPECT_THAT(find_deadlocks(std::vector{waiting(1, 2), waiting(2, 1, true)}), IsEmpty());
    EXPECT_THAT(find_deadlocks(std::vector{waiting(1, 2), ThreadDump{.tid = 2}}), IsEmpty());
}

TEST(MovedInstruction, TakesABaseRegisterThatIsFree) {
    const auto expect = [](CodeBytes original, CodeBytes copy, int base, int length) {
        const MovedInstruction moved = move_instruction(original).value();
        EXPECT_EQ(moved.bytes, copy);
        EXPECT_EQ(moved.base_register, base);
        EXPECT_EQ(moved.length, length);
    };
    // mov rdi, [rip + 1]
    expect({0x48, 0x8b, 0x3d, 1}, {0x48, 0x8b, 0xbe, 1}, 6, 7);
    // mov dword [rip + 1], 9, with a REX.B that had no effect
    expect({0x41, 0xc7, 0x05, 1, 0, 0, 0, 9}, {0x41, 0xc7, 0x87, 1, 0, 0, 0, 9}, 15, 11);
    // andn rdi, rsi, [rip + 1]
    expect({0xc4, 0xe2, 0xc8, 0xf2, 0x3d, 1}, {0xc4, 0xe2, 0xc8, 0xf2, 0xbd, 1}, 5, 9);
    // vmovdqa xmm0, [rip + 1]
    expect({0xc5, 0xf9, 0x6f, 0x05, 1}, {0xc5, 0xf9, 0x6f, 0x87, 1}, 7, 8);
    // vmovups zmm0, [rip + 1]
    expect({0x62, 0xf1, 0x7c, 0x48, 0x10, 0x05, 1}, {0x62, 0xf1, 0x7c, 0x48, 0x10, 0x87, 1}, 7, 10);
}

TEST(MovedInstruction, BranchesToJustBeyondItself) {
    const MovedInstruction call = move_instruction({0xe8, 0xf0, 0xff, 0xff, 0xff}).value();
    EXPECT_EQ(call.bytes, (CodeBytes{0xe8, 1}));
    EXPECT_EQ(call.branch, -16);
    EXPECT_TRUE(call.is_call && !call.is_absolute);
    EXPECT_EQ(move_instruction({0x74, 0xfe}).value().branch, -2);     // jz
    EXPECT_TRUE(move_instruction({0xc3}).value().is_absolute);        // ret
    EXPECT_TRUE(move_instruction({0xff, 0xe0}).value().is_absolute);  // jmp rax
    EXPECT_FALSE(move_instruction({0x0f, 0x05}));                     // syscall
}

TEST(PagedMemory, KeepsWhatItHasCopiedAndNothingElse) {
    const base::Mapping pages(3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
    const auto start = reinterpret_cast<uint64_t>(pages.data());
    pages.data()[4095] = pages.data()[4096] = std::byte{1};
    PagedMemory memory(getpid());
    memory.keep(start + 4000, start + 4200);
    memory.forget_rest_of(start, start + pages.size());
    pages.data()[4096] = std::byte{2};
    EXPECT_EQ(memory.read(start + 4095), 0x0101U);
    EXPECT_EQ(memory.read(start + 2 * 4096), std::nullopt);
    EXPECT_EQ(memory.read(8), std::nullopt);
}

}  // namespace
}  // namespace sonde::capture::stacks
