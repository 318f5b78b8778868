#pragma once

#include <string>
#include <vector>

#include "symbols/dwarf_file.h"

namespace sonde::symbols {

// Joins `path` to `directory` unless it is absolute, and removes "." and ".." by their text alone.
std::string join_path(std::string_view directory, std::string_view path);

// A unit's source files, and the line of each of its addresses.
class LineTable {
public:
    struct Position {
        std::string_view file;
        uint32_t line = 0;
    };

    explicit LineTable(const Unit& unit);

    // Empty for a number that is not in the table. The view lasts as long as the table.
    std::string_view file(uint64_t number);
    // The first call runs the line program. Empty for code that has no line.
    Position find(uint64_t address);

private:
    struct File {
        std::string_view name;
        uint64_t directory = 0;
        std::string path;  // Once it is asked for.
    };
    struct Row {
        uint64_t address = 0;
        uint32_t file = 1;
        uint32_t line = 1;
    };
    struct Sequence {
        size_t first_row;
        size_t end_row;
    };

    void read_version_4_files(ByteReader& header);
    std::vector<File> read_version_5_list(ByteReader& header) const;
    void run_program();
    void run_standard(uint8_t opcode, ByteReader& program, Row& row) const;
    void add_row(const Row& row, size_t first_row);

    const Unit& unit_;
    Encoding encoding_;
    uint8_t instruction_size_ = 1;
    int8_t line_base_ = 0;
    uint8_t line_range_ = 1;
    uint8_t opcode_base_ = 1;
    Region operand_counts_;
    Region program_;  // Empty once it has run.
    std::vector<File> directories_;
    std::vector<File> files_;
    std::vector<Row> rows_;
    std::vector<Sequence> sequences_;
    RangeMap sequence_map_;
};

}  // namespace sonde::symbols
