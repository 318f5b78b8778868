#pragma once

#include <string>
#include <vector>

#include "symbols/dwarf_file.h"

namespace sonde::symbols {

// A unit's source files, and the line of each of its addresses.
class LineTable {
public:
    struct Position {
        std::string_view file;
        uint32_t line = 0;
    };

    // A place where the compiler recommends a breakpoint.
    struct Statement {
        uint64_t address = 0;
        uint32_t file = 0;
        uint32_t line = 0;
        bool ends_prologue = false;
    };

    explicit LineTable(const Unit& unit);

    // Empty for a number that is not in the table. The view lasts as long as the table.
    std::string_view file(uint64_t number);
    size_t file_count() const { return files_.size(); }
    // The end of its path, as the table has it.
    std::string_view file_name(uint64_t number) const { return files_[number].name; }
    // The 16 bytes of the MD5 that the compiler gave for a path, or none.
    std::string_view checksum_of(std::string_view path);

    // The first call of each runs the line program.
    Position find(uint64_t address);             // Empty for code that has no line.
    uint64_t same_until(uint64_t address);       // Where `find` can next give another answer.
    const std::vector<Statement>& statements();  // By address.

private:
    struct File {
        std::string_view name;
        uint64_t directory = 0;
        std::string path;  // Once it is asked for.
        std::string_view checksum;
    };
    struct Row {
        uint64_t address = 0;
        uint32_t file = 1;
        uint32_t line = 1;
    };
    struct State : Row {
        bool is_statement = false;
        bool ends_prologue = false;
    };
    struct Sequence {
        size_t first_row;
        size_t end_row;
    };

    void read_version_4_files(ByteReader& header);
    std::vector<File> read_version_5_list(ByteReader& header) const;
    template <class AddRow, class EndSequence>
    void run_program(AddRow add, EndSequence end) const;
    void run_standard(uint8_t opcode, ByteReader& program, State& row) const;
    void read_rows();
    void add_row(const Row& row, size_t first_row);

    const Unit& unit_;
    Encoding encoding_;
    uint8_t instruction_size_ = 1;
    bool starts_as_statement_ = true;
    int8_t line_base_ = 0;
    uint8_t line_range_ = 1;
    uint8_t opcode_base_ = 1;
    Region operand_counts_;
    Region program_;
    std::vector<File> directories_;
    std::vector<File> files_;
    std::vector<Row> rows_;
    std::vector<Sequence> sequences_;
    std::optional<RangeMap> sequence_map_;
    std::optional<std::vector<Statement>> statements_;
};

}  // namespace sonde::symbols
