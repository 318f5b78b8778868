#pragma once

#include <ftw.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace sonde {

// A temporary directory that goes with all that it holds.
class ScratchFolder {
public:
    ScratchFolder() { EXPECT_NE(mkdtemp(path_.data()), nullptr); }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        const auto erase = [](const char* path, const struct stat*, int, FTW*) {
            return std::remove(path);
        };
        nftw(path_.c_str(), erase, 8, FTW_DEPTH | FTW_PHYS);
    }

    const std::string& path() const { return path_; }
    std::string operator/(const std::string& name) const { return path_ + '/' + name; }

    // Returns the file's path.
    std::string write(const std::string& name, const std::string& bytes, mode_t mode = 0755) const {
        std::string path = *this / name;
        if (FILE* file = std::fopen(path.c_str(), "w")) {
            std::fwrite(bytes.data(), 1, bytes.size(), file);
            std::fclose(file);
        }
        EXPECT_EQ(chmod(path.c_str(), mode), 0) << path;
        return path;
    }

private:
    std::string path_ = testing::TempDir() + "sonde-XXXXXX";
};

}  // namespace sonde
