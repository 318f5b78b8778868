#include "symbols/named_file.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/inotify.h>

#include <array>

#include "symbols/debug_files.h"
#include "symbols/module_search.h"
#include "symbols/source_files.h"
#include "unit/scratch_folder.h"

namespace sonde::symbols {
namespace {

TEST(NamedFile, OpensRegularFiles) {
    const ScratchFolder folder;
    EXPECT_EQ(base::read_all(open_named_file(folder.write("file", "text")).get()), "text");
    EXPECT_FALSE(open_named_file(folder / "none"));
    EXPECT_EQ(errno, ENOENT);
}

TEST(NamedFile, NoReaderOpensAPipe) {
    const ScratchFolder folder;
    const std::string pipe = folder / "pipe";
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    const base::Descriptor events(inotify_init1(IN_NONBLOCK));
    ASSERT_GE(inotify_add_watch(events.get(), pipe.c_str(), IN_OPEN), 0);
    const auto was_opened = [&] {
        std::array<char, 256> buffer{};
        return ::read(events.get(), buffer.data(), buffer.size()) > 0;
    };

    profile::SourceText source;
    EXPECT_EQ(open_module("", pipe).problem, "it is not a regular file");
    EXPECT_EQ(open_image(pipe), nullptr);
    EXPECT_EQ(read_source(pipe, Origin::compiler, source), "");
    EXPECT_FALSE(was_opened());

    const base::Descriptor reader(::open(pipe.c_str(), O_RDONLY | O_NONBLOCK));
    EXPECT_TRUE(was_opened());
}

}  // namespace
}  // namespace sonde::symbols
