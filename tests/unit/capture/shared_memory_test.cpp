#include "capture/shared_memory.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/agents/session.h"
#include "capture/agents/slot_watch.h"
#include "capture/process/proc.h"
#include "unit/scratch_folder.h"

namespace sonde::capture {
namespace {

TEST(SharedMemory, OnlyAFileThatCanBeSealedIsResized) {
    const ScratchFolder folder;
    const std::string path = folder.write("precious", "text");
    EXPECT_THROW(size_and_seal(base::Descriptor(open(path.c_str(), O_RDWR)), 4096), base::Error);
    EXPECT_EQ(base::read_file(path), "text");
    EXPECT_THROW(size_and_seal(base::Descriptor(memfd_create("closed", 0)), 4096), base::Error);

    const base::Descriptor file(memfd_create("open", MFD_ALLOW_SEALING));
    size_and_seal(file, 4096);
    EXPECT_NE(ftruncate(file.get(), 0), 0);
}

TEST(SharedMemory, AProcessDescendsFromItsParentAndNotFromItself) {
    EXPECT_TRUE(is_descendant(getpid(), getppid()));
    EXPECT_FALSE(is_descendant(getpid(), getpid()));
    EXPECT_FALSE(is_descendant(getppid(), getpid()));
}

TEST(SharedDamage, IsFatalOnceItKeepsComing) {
    SharedDamage damage;
    EXPECT_EQ(damage.warning("events"), std::nullopt);
    damage.note("the first part");
    damage.note("another", 99);
    EXPECT_FALSE(damage.is_fatal());
    EXPECT_THAT(damage.warning("events").value().text, testing::HasSubstr("the first part. Some"));
    damage.note("another");
    EXPECT_TRUE(damage.is_fatal());
    damage.give_up(1'500'000'000);
    EXPECT_THAT(damage.warning("events").value().text,
                testing::HasSubstr("after 1.50 s, so later events are missing"));
}

TEST(SlotWatch, TellsAThreadThatIsStuckFromOneThatIsServed) {
    Session session({});
    session.open(base::Descriptor(memfd_create(session_name, MFD_ALLOW_SEALING)));
    wire::Slot& slot = session.control().slots[0];
    SlotWatch watch;
    SharedDamage damage;
    const auto look = [&](bool waits, uint64_t progress) {
        for (int i = 0; i < 10; ++i) {
            slot.is_waiting |= waits ? 1 : 0;
            slot.tail += progress;
            watch.look(session.control(), damage);
        }
        return damage.is_fatal();
    };
    EXPECT_FALSE(look(true, 1));
    slot.is_waiting = 1;  // Left by a thread that has since been stopped or killed.
    EXPECT_FALSE(look(false, 0));
    EXPECT_TRUE(look(true, 0));
}

}  // namespace
}  // namespace sonde::capture
