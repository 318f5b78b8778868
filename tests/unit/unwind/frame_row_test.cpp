// Unwind tables: this program's own, whole and damaged.
#include "unwind/frame_row.h"

#include <execinfo.h>
#include <gtest/gtest.h>
#include <link.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "unwind/cursor.h"
#include "unwind/expression.h"
#include "unwind/rule.h"

// Code that is never run, with a known row at each one-byte instruction.
extern "C" const char described_code[];
asm(R"(
    .pushsection .text
described_code:
    .cfi_startproc
    nop
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    nop
    .cfi_def_cfa_register rbp
    nop
    .cfi_remember_state
    .cfi_def_cfa rsp, 8
    .cfi_restore rbp
    nop
    .cfi_restore_state
    .skip 300, 0x90
    .cfi_register rip, rdi
    nop
    .cfi_undefined rip
    nop
    .cfi_endproc
    .skip 16, 0x90
    .cfi_startproc
    nop
    .cfi_endproc
    .popsection
)");

namespace sonde::unwind {
namespace {

using Addresses = std::vector<uint64_t>;  // Innermost first.

uint64_t known_address(uint64_t offset) {
    return reinterpret_cast<uint64_t>(described_code) + offset;
}

Region rest_of_segment(const dl_phdr_info& module, uint64_t address) {
    for (const Elf64_Phdr& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
        const uint64_t offset = address - module.dlpi_addr - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && offset < segment.p_filesz) {
            return {reinterpret_cast<const uint8_t*>(address), segment.p_filesz - offset, address};
        }
    }
    return {};
}

FrameTable table_for(uint64_t pc) {
    std::pair<uint64_t, FrameTable> search{pc, {}};
    const auto visit = [](dl_phdr_info* module, size_t /*size*/, void* data) {
        auto& [wanted, table] = *static_cast<decltype(search)*>(data);
        if (rest_of_segment(*module, wanted).size == 0) return 0;
        for (const Elf64_Phdr& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
            if (segment.p_type != PT_GNU_EH_FRAME) continue;
            const Region header = rest_of_segment(*module, module->dlpi_addr + segment.p_vaddr);
            table.records = rest_of_segment(*module, read_frame_header(header, table).value());
        }
        return 1;
    };
    dl_iterate_phdr(visit, &search);
    return search.second;
}

IndexEntry index_entry(const FrameTable& table, size_t row) {
    IndexEntry entry{};
    std::memcpy(&entry, table.index + row * sizeof entry, sizeof entry);
    return entry;
}

struct OwnMemory final : Memory {
    [[gnu::no_sanitize_address]] std::optional<uint64_t> read(uint64_t address) override {
        return *reinterpret_cast<const uint64_t*>(address);
    }
};

// Every word holds its own address plus one.
struct CountingMemory final : Memory {
    std::optional<uint64_t> read(uint64_t address) override { return address + 1; }
};

int comparisons = 0;

[[gnu::noinline]] void compare_with_backtrace() {
    ucontext_t context{};
    getcontext(&context);
    Registers registers;
    registers.set(3, context.uc_mcontext.gregs[REG_RBX]);
    registers.set(bp_register, context.uc_mcontext.gregs[REG_RBP]);
    registers.set(sp_register, context.uc_mcontext.gregs[REG_RSP]);
    registers.set(pc_register, context.uc_mcontext.gregs[REG_RIP]);
    Cursor cursor(registers);
    OwnMemory memory;
    Addresses found;
    Step step{};
    while ((step = cursor.step(find_row(table_for(cursor.pc()), cursor.pc()), memory)) ==
           Step::caller) {
        found.push_back(cursor.registers().pc());
    }

    Addresses expected(256);
    expected.resize(backtrace(reinterpret_cast<void**>(expected.data()), 256));
    const auto caller = reinterpret_cast<uint64_t>(__builtin_return_address(0));
    expected.erase(expected.begin(), std::ranges::find(expected, caller));
    EXPECT_EQ(step, Step::end);
    EXPECT_GE(found.size(), 3U);
    EXPECT_EQ(found, expected);
    ++comparisons;
}

[[gnu::noinline]] void call_from_realigned_frame(size_t size) {
    alignas(128) std::array<char, 128> aligned{};
    void* variable = __builtin_alloca(size);
    compare_with_backtrace();
    asm volatile("" : : "r"(aligned.data()), "r"(variable));
}

TEST(Cursor, WalksThisProgramAsBacktraceDoes) {
    comparisons = 0;
    call_from_realigned_frame(1000);
    std::thread(compare_with_backtrace).join();

    // Through libc, which is optimised and keeps no frame pointer.
    const auto visit = [](dl_phdr_info* /*module*/, size_t /*size*/, void* /*data*/) {
        compare_with_backtrace();
        return 1;
    };
    dl_iterate_phdr(visit, nullptr);

    const auto previous = std::signal(SIGUSR1, [](int) { compare_with_backtrace(); });
    std::raise(SIGUSR1);
    std::signal(SIGUSR1, previous);
    EXPECT_EQ(comparisons, 4);
}

TEST(FrameRow, ChangesAtExactlyTheInstructionsThatTheTableNames) {
    using Kind = Rule::Kind;
    const std::vector<std::pair<uint64_t, Rule>> expected = {
        {0, Rule(Kind::from_sp, 8)},
        {1, Rule(Kind::from_sp, 16, 16)},
        {2, Rule(Kind::from_bp, 16, 16)},
        {3, Rule(Kind::from_sp, 8)},
        {4, Rule(Kind::from_bp, 16, 16)},
        {303, Rule(Kind::from_bp, 16, 16)},
        {304, Rule(Kind::general)},
        {305, Rule(Kind::first)},
        {306, Rule(Kind::frame_pointer, 16, 16)},
        {321, Rule(Kind::planted)},
        {322, Rule(Kind::from_sp, 8)},
    };
    const FrameTable table = table_for(known_address(0));
    for (const auto& [offset, rule] : expected) {
        EXPECT_EQ(reduce(find_row(table, known_address(offset))).bits(), rule.bits()) << offset;
    }
}

TEST(FrameRow, AnEntryPointWithoutARecordEndsTheStack) {
    FrameTable table = table_for(known_address(0));
    table.entry_point = known_address(308);
    EXPECT_EQ(find_row(table, known_address(307)).kind, FrameRow::Kind::undescribed);
    EXPECT_EQ(find_row(table, known_address(312)).kind, FrameRow::Kind::first);
}

TEST(FrameTable, TheIndexFindsWhatReadingEveryRecordDoes) {
    const FrameTable table = table_for(known_address(0));
    size_t count = 0;
    for (std::optional<uint64_t> at = table.records.address; at;
         at = next_record(table.records, *at)) {
        const auto record = read_record(table.records, *at);
        if (!record) continue;
        ++count;
        for (const uint64_t pc : {record->start, record->end - 1}) {
            const auto found = find_record(table, pc);
            ASSERT_TRUE(found) << pc;
            ASSERT_EQ(found->instructions.data, record->instructions.data);
            ASSERT_NE(find_row(table, pc).kind, FrameRow::Kind::undescribed) << pc;
        }
    }
    EXPECT_EQ(count, table.index_size);
    EXPECT_GT(count, 100U);
    EXPECT_FALSE(find_record(table, 0));
    EXPECT_FALSE(find_record(table, table.records.address));
    EXPECT_FALSE(find_record(FrameTable(), known_address(0)));
}

TEST(FrameTable, ACutTableGivesTheTrueRowOrNone) {
    const FrameTable whole = table_for(known_address(0));
    const Region instructions = find_record(whole, known_address(0)).value().instructions;
    const size_t needed = instructions.address + instructions.size - whole.records.address;
    for (size_t size = needed - std::min<size_t>(needed, 100); size <= needed; ++size) {
        const std::vector<uint8_t> bytes(whole.records.data, whole.records.data + size);
        FrameTable table = whole;
        table.records = {bytes.data(), size, whole.records.address};
        EXPECT_EQ(reduce(find_row(table, known_address(4))).kind(),
                  size == needed ? Rule::Kind::from_bp : Rule::Kind::frame_pointer);
    }
}

TEST(FrameTable, AHeaderThatPromisesTooMuchHasNoIndex) {
    // Version, encodings, the distance to .eh_frame, the count, and one row.
    std::vector<uint8_t> bytes = {1, 0x1b, 0x03, 0x3b, 0x40, 0, 0, 0, 1, 0, 0, 0};
    bytes.resize(bytes.size() + sizeof(IndexEntry));
    const auto rows = [&](size_t size) -> std::optional<size_t> {
        FrameTable table;
        const auto records = read_frame_header({bytes.data(), size, 0x1000}, table);
        return records == 0x1044U ? std::optional(table.index_size) : std::nullopt;
    };
    EXPECT_EQ(rows(bytes.size()), 1U);
    EXPECT_EQ(rows(bytes.size() - 1), 0U);
    EXPECT_EQ(rows(7), std::nullopt);
    bytes[0] = 2;
    EXPECT_EQ(rows(bytes.size()), std::nullopt);
}

// The sanitizers judge the reads and the arithmetic.
TEST(FrameRow, ADamagedTableNeverLeadsOutsideItselfOrDownTheStack) {
    FrameTable table = table_for(known_address(0));
    std::vector<uint8_t> bytes(table.records.data, table.records.data + table.records.size);
    const uint8_t* original = std::exchange(table.records.data, bytes.data());
    std::mt19937_64 random(1);
    CountingMemory memory;
    size_t described = 0;
    constexpr size_t trials = 20'000;
    for (size_t trial = 0; trial < trials; ++trial) {
        const IndexEntry entry = index_entry(table, random() % table.index_size);
        const uint64_t record = table.index_base + entry.record;
        const FunctionRecord function = read_record(table.records, record).value();
        const uint64_t near = trial % 3 != 0 ? record : function.common_instructions.address - 16;
        std::array<size_t, 3> places{};
        for (size_t& place : places) {
            place = (near - table.records.address + random() % 48) % bytes.size();
            bytes[place] = random() % 2 == 0 ? random() % 24 : random();
        }

        const FrameRow row = find_row(table, function.end - 1);
        described += row.kind == FrameRow::Kind::described ? 1 : 0;
        ASSERT_NE(reduce(row).kind(), Rule::Kind::none);
        Registers registers;
        for (unsigned number = 0; number < register_count; ++number) registers.set(number, 0x8000);
        Cursor cursor(registers);
        if (cursor.step(row, memory) == Step::caller) {
            ASSERT_TRUE(is_code_address(cursor.registers().pc())) << trial;
            ASSERT_TRUE(cursor.sp() >= 0x8000 || row.is_signal_frame) << trial;
        }
        for (const size_t place : places) bytes[place] = original[place];
    }
    EXPECT_GT(described, trials / 20);
    EXPECT_LT(described, trials / 20 * 19);
}

std::optional<uint64_t> value_of(const std::vector<uint8_t>& code, uint64_t pc = 0,
                                 std::optional<uint64_t> initial = std::nullopt) {
    Registers registers;
    registers.set(sp_register, 0x8000);
    registers.set(pc_register, pc);
    CountingMemory memory;
    return evaluate({code.data(), code.size()}, initial, registers, memory);
}

TEST(Expression, APltStubHasPushedAWordFromItsEleventhByte) {
    // rsp + 8 + (((rip & 15) >= 11) << 3)
    const std::vector<uint8_t> cfa = {0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22};
    EXPECT_EQ(value_of(cfa, 0x103a), 0x8008U);
    EXPECT_EQ(value_of(cfa, 0x103b), 0x8010U);
}

TEST(Expression, LoadsAndSubtractsInOrder) {
    EXPECT_EQ(value_of({0x77, 0x78, 0x06, 0x23, 0x80, 0x01}), 0x8000U - 8 + 1 + 128);
    EXPECT_EQ(value_of({0x38, 0x1c}, 0, 100), 92U);
}

TEST(Expression, AnyMisuseGivesNoValue) {
    EXPECT_EQ(value_of({}), std::nullopt);
    EXPECT_EQ(value_of({0x31, 0x22}), std::nullopt);        // One operand for a sum.
    EXPECT_EQ(value_of({0x73, 0}), std::nullopt);           // An unknown register.
    EXPECT_EQ(value_of({0x0c, 1, 2}), std::nullopt);        // Half a constant.
    EXPECT_EQ(value_of({0x31, 0x2f, 0, 0}), std::nullopt);  // A jump.
    EXPECT_EQ(value_of(std::vector<uint8_t>(100, 0x31)), std::nullopt);
}

}  // namespace
}  // namespace sonde::unwind
