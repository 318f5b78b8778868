#include "profile/validate.h"

#include <gtest/gtest.h>

#include <utility>

namespace sonde::profile {
namespace {

// One row in each table, besides the reserved ones.
Profile sound_profile() {
    Profile profile;
    profile.modules.add({});
    profile.functions.add({});
    profile.lines.resize(1);
    profile.frames.add({.line_count = 1});
    profile.stacks.add({});
    profile.code_blocks.push_back({.bytes = "\xc3", .positions = {{}}, .spans = {{1, 0}}});
    profile.source_texts.resize(1);
    profile.processes.add({});
    profile.threads.add({});
    profile.usage.resize(1);
    profile.marks.resize(1);
    profile.metrics.add({});
    profile.samples.resize(1);
    profile.arcs.resize(1);
    profile.errors.push_back({.related = {{}}});
    profile.heap_sites.add({.size_class = 3});
    profile.heap_steps.push_back({.row_count = 1, .lifetime_count = 1});
    profile.heap_rows.resize(1);
    profile.lifetime_rows.resize(1);
    profile.memory_splits.resize(1);
    profile.roots.add({});
    profile.leak_scans.push_back({.row_count = 1});
    profile.leak_rows.push_back({.root = RootId{0}, .holder = SiteId{0}});
    return profile;
}

class Validate : public testing::Test {
protected:
    // The fault of `p` while one of its fields has another value.
    template <class Field>
    std::string fault_with(Field& field, uint32_t value) {
        const Field before = std::exchange(field, static_cast<Field>(value));
        std::string fault = find_fault(p).value_or("none");
        field = before;
        return fault;
    }

    Profile p = sound_profile();
};

TEST_F(Validate, AcceptsSoundProfiles) {
    EXPECT_EQ(find_fault(Profile()), std::nullopt);
    EXPECT_EQ(find_fault(p), std::nullopt);
}

TEST_F(Validate, ChecksWithinCodeBlocks) {
    CodeBlock& block = p.code_blocks[0];
    EXPECT_EQ(fault_with(block.module, 1), "code block 0 has an invalid module");
    EXPECT_EQ(fault_with(block.positions[0].caller, 1), "code block 0 has an invalid position");
    EXPECT_EQ(fault_with(block.positions[0].line.file, 1), "code block 0 has an invalid position");
    EXPECT_EQ(fault_with(block.spans[0].position, 1), "code block 0 has an invalid span");
    EXPECT_EQ(fault_with(block.spans[0].size, 2), "code block 0 has an invalid size");
    EXPECT_EQ(fault_with(p.source_texts[0].file, 1), "source text 0 has an invalid file");
    EXPECT_EQ(fault_with(p.source_texts[0].check, 6), "source text 0 has an invalid check");
}

TEST_F(Validate, FindsEveryIdThatIsOutOfRange) {
    EXPECT_EQ(fault_with(p.functions.back().module, 1), "function 0 has an invalid module");
    EXPECT_EQ(fault_with(p.functions.back().file, 1), "function 0 has an invalid file");
    EXPECT_EQ(fault_with(p.lines[0].function, 1), "source line 0 has an invalid function");
    EXPECT_EQ(fault_with(p.lines[0].file, 1), "source line 0 has an invalid file");
    EXPECT_EQ(fault_with(p.frames.back().module, 1), "frame 0 has an invalid module");
    EXPECT_EQ(fault_with(p.stacks.back().frame, 1), "stack 1 has an invalid frame");
    EXPECT_EQ(fault_with(p.threads.back().process, 1), "thread 0 has an invalid process");
    EXPECT_EQ(fault_with(p.usage[0].process, 1), "usage row 0 has an invalid process");
    EXPECT_EQ(fault_with(p.marks[0].thread, 1), "mark 0 has an invalid thread");
    EXPECT_EQ(fault_with(p.samples[0].thread, 1), "sample 0 has an invalid thread");
    EXPECT_EQ(fault_with(p.samples[0].stack, 2), "sample 0 has an invalid stack");
    EXPECT_EQ(fault_with(p.samples[0].metric, 1), "sample 0 has an invalid metric");
    EXPECT_EQ(fault_with(p.arcs[0].caller, 1), "arc 0 has an invalid frame");
    EXPECT_EQ(fault_with(p.arcs[0].callee, 1), "arc 0 has an invalid frame");
    EXPECT_EQ(fault_with(p.arcs[0].metric, 1), "arc 0 has an invalid metric");
    EXPECT_EQ(fault_with(p.errors[0].thread, 1), "error 0 has an invalid thread");
    EXPECT_EQ(fault_with(p.errors[0].stack, 2), "error 0 has an invalid stack");
    EXPECT_EQ(fault_with(p.errors[0].related[0].stack, 2), "error 0 has an invalid related stack");
    EXPECT_EQ(fault_with(p.heap_sites.back().thread, 1), "heap site 0 has an invalid thread");
    EXPECT_EQ(fault_with(p.heap_sites.back().stack, 2), "heap site 0 has an invalid stack");
    EXPECT_EQ(fault_with(p.heap_steps[0].process, 1), "heap step 0 has an invalid process");
    EXPECT_EQ(fault_with(p.heap_rows[0].site, 1), "heap row 0 has an invalid site");
    EXPECT_EQ(fault_with(p.lifetime_rows[0].site, 1), "lifetime row 0 has an invalid site");
    EXPECT_EQ(fault_with(p.memory_splits[0].process, 1), "memory split 0 has an invalid process");
    EXPECT_EQ(fault_with(p.leak_scans[0].process, 1), "leak scan 0 has an invalid process");
    EXPECT_EQ(fault_with(p.leak_rows[0].site, 1), "leak row 0 has an invalid site");
    EXPECT_EQ(fault_with(*p.leak_rows[0].root, 1), "leak row 0 has an invalid root");
    EXPECT_EQ(fault_with(*p.leak_rows[0].holder, 1), "leak row 0 has an invalid site");
}

TEST_F(Validate, FindsClassesAndEnumeratorsThatAreOutOfRange) {
    EXPECT_EQ(fault_with(p.modules.back().kind, 5), "module 0 has an invalid kind");
    EXPECT_EQ(fault_with(p.heap_sites.back().pool, 2), "heap site 0 has an invalid pool");
    EXPECT_EQ(fault_with(p.heap_steps[0].pool, 2), "heap step 0 has an invalid pool");
    EXPECT_EQ(fault_with(p.roots.back().kind, 5), "root 0 has an invalid kind");
    EXPECT_EQ(fault_with(p.leak_scans[0].cause, 3), "leak scan 0 has an invalid cause");
    EXPECT_EQ(fault_with(p.leak_rows[0].kind, 4), "leak row 0 has an invalid kind");
    EXPECT_EQ(fault_with(p.modules.back().symbols, 5), "module 0 has an invalid symbol level");
    EXPECT_EQ(fault_with(p.processes.back().ending, 3), "process 0 has an invalid ending");
    EXPECT_EQ(fault_with(p.metrics.back().decimals, 19), "metric 0 has an invalid scale");
    uint8_t& size = p.heap_sites.back().size_class;
    EXPECT_EQ(fault_with(size, 2), "heap site 0 has an invalid size class");
    EXPECT_EQ(fault_with(size, 64), "none");
    EXPECT_EQ(fault_with(size, 65), "heap site 0 has an invalid size class");
    EXPECT_EQ(fault_with(p.lifetime_rows[0].lifetime_class, lifetime_classes),
              "lifetime row 0 has an invalid lifetime class");
}

TEST_F(Validate, FindsCycles) {
    EXPECT_EQ(fault_with(p.stacks.back().caller, 1), "stack 1 has an invalid caller");
    p.processes.back().parent = ProcessId{0};
    EXPECT_EQ(find_fault(p), "process 0 has an invalid parent");
}

TEST_F(Validate, FindsRangesThatDoNotAddUp) {
    EXPECT_EQ(fault_with(p.frames.back().first_line, UINT32_MAX),
              "frame 0 has an invalid line range");
    EXPECT_EQ(fault_with(p.heap_steps[0].row_count, 2), "the heap's steps take 2 rows of 1");
    EXPECT_EQ(fault_with(p.leak_scans[0].row_count, 2), "the leak scans take 2 rows of 1");
    EXPECT_EQ(fault_with(p.heap_steps[0].lifetime_count, 0),
              "the heap's steps take 0 lifetime rows of 1");
}

TEST_F(Validate, NeedsTheReservedRows) {
    p.stacks.clear();
    EXPECT_EQ(find_fault(p), "the empty stack is missing");
    p.files.clear();
    EXPECT_EQ(find_fault(p), "the unknown file is missing");
}

TEST_F(Validate, FollowsAGrowingProfile) {
    CheckedRows checked;
    ASSERT_EQ(find_fault(p, checked), std::nullopt);
    p.heap_steps.push_back({.row_count = 1});
    p.heap_rows.resize(2);
    ASSERT_EQ(find_fault(p, checked), std::nullopt);
    EXPECT_EQ(checked.heap_rows, 2U);
    p.samples.push_back({.thread = ThreadId{1}});
    EXPECT_EQ(find_fault(p, checked), "sample 1 has an invalid thread");
}

}  // namespace
}  // namespace sonde::profile
