#include "cli/output_file.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "cli/input_files.h"

namespace sonde::cli {
namespace {

namespace fs = std::filesystem;

class Files : public ::testing::Test {
protected:
    void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
    void TearDown() override { fs::remove_all(folder_); }

    std::string make(const std::string& name) const {
        std::ofstream(folder_ + '/' + name) << "old";
        return folder_ + '/' + name;
    }

    std::string folder_ = ::testing::TempDir() + "sonde-XXXXXX";
};

TEST_F(Files, AnUnfinishedOutputLeavesNoTrace) {
    const std::string path = make("out");
    OutputFile(path).write("new");
    EXPECT_EQ(base::read_file(path), "old");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
}

TEST_F(Files, OutputKeepsLinksAndModes) {
    const std::string path = make("out");
    fs::permissions(path, fs::perms{0640});
    fs::create_symlink(path, folder_ + "/link");
    OutputFile file(folder_ + "/link");
    file.write("new");
    file.commit();
    EXPECT_EQ(base::read_file(path), "new");
    EXPECT_EQ(fs::status(path).permissions(), fs::perms{0640});
}

TEST_F(Files, TheNewestRecordingIsChosen) {
    EXPECT_THROW(newest_recording(folder_), base::Error);
    const std::string newest = make("a.sonde");
    fs::last_write_time(make("b.sonde"), fs::last_write_time(newest) - std::chrono::hours(1));
    make("later.txt");
    EXPECT_EQ(fs::path(newest_recording(folder_)).filename(), "a.sonde");
}

}  // namespace
}  // namespace sonde::cli
