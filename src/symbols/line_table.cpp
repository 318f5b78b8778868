#include "symbols/line_table.h"

#include <algorithm>
#include <span>

#include "symbols/paths.h"

namespace sonde::symbols {

LineTable::LineTable(const Unit& unit) : unit_(unit) {
    if (!unit.line_table) return;
    ByteReader table(unit.file->read_sized(unit.file->line, unit.line_table.number));
    read_length(table, encoding_);
    encoding_.version = table.read<uint16_t>();
    if (encoding_.version >= 5) table.take(2);  // The sizes of addresses and segments.
    ByteReader header(table.take(read_number(table, encoding_.offset_size)));
    instruction_size_ = header.read<uint8_t>();
    if (encoding_.version >= 4) header.take(1);  // Operations per instruction.
    starts_as_statement_ = header.read<uint8_t>() != 0;
    line_base_ = header.read<int8_t>();
    line_range_ = header.read<uint8_t>();
    opcode_base_ = header.read<uint8_t>();
    operand_counts_ = header.take(opcode_base_ - 1);
    if (encoding_.version >= 5) {
        directories_ = read_version_5_list(header);
        files_ = read_version_5_list(header);
    } else {
        read_version_4_files(header);
    }
    if (header.failed() || line_range_ == 0 || encoding_.version < 2 || encoding_.version > 5) {
        unit.file->has_bad_data = true;
        files_.clear();
        return;
    }
    program_ = table.rest();
}

void LineTable::read_version_4_files(ByteReader& header) {
    // Both lists count from 1.
    directories_.emplace_back();
    files_.emplace_back();
    for (std::string_view name; !(name = read_string(header)).empty();)
        directories_.push_back({name});
    for (std::string_view name; !(name = read_string(header)).empty();) {
        files_.push_back({name, header.uleb()});
        header.uleb();  // Time.
        header.uleb();  // Size.
    }
}

std::vector<LineTable::File> LineTable::read_version_5_list(ByteReader& header) const {
    std::vector<std::pair<uint64_t, uint32_t>> columns(header.read<uint8_t>());
    for (auto& [content, form] : columns) {
        content = header.uleb();
        form = header.uleb();
    }
    const uint64_t count = header.uleb();
    if (count > header.rest().size) header.fail();
    std::vector<File> list(header.failed() ? 0 : count);
    for (File& file : list) {
        for (const auto& [content, form] : columns) {
            const Region in_place = header.rest();
            const Value value = read_value(header, form, encoding_);
            if (content == DW_LNCT_path) {
                file.name = form == DW_FORM_string ? string_at(in_place, 0) : unit_.string(value);
            } else if (content == DW_LNCT_directory_index) {
                file.directory = value.number;
            } else if (content == DW_LNCT_MD5 && form == DW_FORM_data16) {
                file.checksum = as_text(slice(in_place, 0, 16));
            }
        }
    }
    return list;
}

std::string_view LineTable::file(uint64_t number) {
    if (number >= files_.size()) return {};
    File& file = files_[number];
    if (file.path.empty() && !file.name.empty() && file.directory < directories_.size()) {
        // Directory 0 is the compilation directory, and the others are relative to it.
        std::string_view root = unit_.string(unit_.directory);
        const std::string_view first = directories_[0].name;
        if (root.empty() || first.starts_with('/')) root = first;
        const std::string_view directory =
            file.directory == 0 ? "" : directories_[file.directory].name;
        file.path = join_path(join_path(root, directory), file.name);
    }
    return file.path;
}

std::string_view LineTable::checksum_of(std::string_view path) {
    for (size_t number = 0; number < files_.size(); ++number) {
        // Assemblers write zeros for a file that they were given no checksum for.
        const std::string_view checksum = files_[number].checksum;
        const bool is_given = checksum.find_first_not_of('\0') != checksum.npos;
        if (is_given && file(number) == path) return checksum;
    }
    return {};
}

void LineTable::run_standard(uint8_t opcode, ByteReader& program, State& row) const {
    switch (opcode) {
        case DW_LNS_negate_stmt:
            row.is_statement = !row.is_statement;
            break;
        case DW_LNS_set_prologue_end:
            row.ends_prologue = true;
            break;
        case DW_LNS_advance_pc:
            row.address += program.uleb() * instruction_size_;
            break;
        case DW_LNS_advance_line:
            row.line += static_cast<uint32_t>(program.sleb());
            break;
        case DW_LNS_set_file:
            row.file = program.uleb();
            break;
        case DW_LNS_const_add_pc:
            row.address += uint64_t{instruction_size_} * ((UINT8_MAX - opcode_base_) / line_range_);
            break;
        case DW_LNS_fixed_advance_pc:
            row.address += program.read<uint16_t>();
            break;
        default:
            for (int left = operand_counts_.data[opcode - 1]; left > 0; --left) program.uleb();
    }
}

// Of several rows at one address, the last describes the instruction.
void LineTable::add_row(const Row& row, size_t first_row) {
    if (rows_.size() > first_row) {
        Row& last = rows_.back();
        if (row.address == last.address) last = row;
        if (row.address <= last.address || (row.file == last.file && row.line == last.line)) return;
    }
    rows_.push_back(row);
}

// Calls `add(row)` and `end(address)`, but not for code that the linker discarded.
template <class AddRow, class EndSequence>
void LineTable::run_program(AddRow add, EndSequence end) const {
    ByteReader program(program_);
    const State first{{}, starts_as_statement_};
    State row = first;
    bool has_rows = false;
    bool is_live = false;
    const auto emit = [&] {
        if (is_live) add(row);
        has_rows = true;
        row.ends_prologue = false;
    };
    while (!program.at_end()) {
        const auto opcode = program.read<uint8_t>();
        if (opcode >= opcode_base_) {
            const int advance = opcode - opcode_base_;
            row.address += uint64_t{instruction_size_} * (advance / line_range_);
            row.line += line_base_ + advance % line_range_;
            emit();
        } else if (opcode == DW_LNS_copy) {
            emit();
        } else if (opcode != 0) {
            run_standard(opcode, program, row);
        } else {
            ByteReader operands(program.take(program.uleb()));
            const auto extended = operands.read<uint8_t>();
            if (extended == DW_LNE_set_address) {
                row.address = operands.read<uint64_t>();
                if (!has_rows) is_live = unit_.file->image->code_section_at(row.address) != nullptr;
            } else if (extended == DW_LNE_end_sequence) {
                if (is_live && has_rows) end(row.address);
                row = first;
                has_rows = is_live = false;
            }
        }
    }
    if (program.failed()) unit_.file->has_bad_data = true;
}

void LineTable::read_rows() {
    std::vector<RangeMap::Entry> ranges;
    size_t first_row = 0;
    run_program([&](const Row& row) { add_row(row, first_row); },
                [&](uint64_t end) {
                    ranges.push_back({{rows_[first_row].address, end},
                                      static_cast<uint32_t>(sequences_.size())});
                    sequences_.push_back({first_row, rows_.size()});
                    first_row = rows_.size();
                });
    sequence_map_.emplace(std::move(ranges));
}

const std::vector<LineTable::Statement>& LineTable::statements() {
    if (statements_) return *statements_;
    std::vector<Statement>& all = statements_.emplace();
    run_program(
        [&](const State& row) {
            if (!row.is_statement && !row.ends_prologue) return;
            all.push_back({row.address, row.file, row.line, row.ends_prologue});
        },
        [&](uint64_t end) {
            // A row at the end describes no instruction of its sequence.
            while (!all.empty() && all.back().address == end) all.pop_back();
        });
    std::ranges::stable_sort(all, {}, &Statement::address);
    return all;
}

LineTable::Position LineTable::find(uint64_t address) {
    if (!sequence_map_) read_rows();
    const auto number = sequence_map_->find(address);
    if (!number) return {};
    const auto [first, end] = sequences_[*number];
    const std::span rows(rows_.data() + first, end - first);
    const Row& row = std::ranges::upper_bound(rows, address, {}, &Row::address)[-1];
    return row.line == 0 ? Position{} : Position{file(row.file), row.line};
}

uint64_t LineTable::same_until(uint64_t address) {
    if (!sequence_map_) read_rows();
    const uint64_t limit = sequence_map_->same_until(address);
    const auto number = sequence_map_->find(address);
    if (!number) return limit;
    const auto [first, end] = sequences_[*number];
    const std::span rows(rows_.data() + first, end - first);
    const auto next = std::ranges::upper_bound(rows, address, {}, &Row::address);
    return next != rows.end() ? std::min(next->address, limit) : limit;
}

}  // namespace sonde::symbols
