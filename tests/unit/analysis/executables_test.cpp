#include "analysis/executables.h"

#include <gtest/gtest.h>

#include "unit/analysis/profile_builder.h"

namespace sonde::analysis {
namespace {

// The name of stripped code in /usr/bin/real, once processes with these names and commands ran it.
std::string labelled(const std::vector<std::pair<std::string, std::string>>& processes) {
    testing::ProfileBuilder builder;
    for (const auto& [name, command] : processes) {
        builder.start_process(200 + builder.profile.processes.size(), name);
        builder.profile.processes[builder.process].command = {command};
        builder.sample({testing::in_library("real+0x10", "/usr/bin/real")}, 1);
    }
    label_executables(builder.profile);
    return builder.profile.functions.front().name;
}

TEST(Executables, TakeTheNameOfTheirLink) {
    EXPECT_EQ(labelled({{"link", "/bin/link"}}), "link+0x10");
    EXPECT_EQ(labelled({{"link", "link 127.0.0.1:80"}}), "link+0x10");
    EXPECT_EQ(labelled({{"a-very-long-lin", "./a-very-long-link"}}), "a-very-long-link+0x10");
}

TEST(Executables, KeepTheirNameUnderAScriptOrSeveralLinks) {
    EXPECT_EQ(labelled({{"script.py", "/usr/bin/real"}}), "real+0x10");
    EXPECT_EQ(labelled({{"ls", "ls"}, {"cat", "cat"}, {"ls", "ls"}}), "real+0x10");
}

}  // namespace
}  // namespace sonde::analysis
