#include "symbols/arguments.h"

#include <fmt/core.h>

#include <algorithm>

#include "symbols/dwarf_values.h"
#include "symbols/module_tables.h"

namespace sonde::symbols {
namespace {

constexpr size_t longest_string = 60;

Node without_qualifiers(Node type) {
    constexpr int most_layers = 32;  // A damaged type can be a circle.
    for (int layer = 0; layer < most_layers; ++layer) {
        const uint32_t tag = type.tag();
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
            tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type) {
            break;
        }
        type = type.follow(DW_AT_type);
    }
    return type;
}

Node type_of(const Node& node) {
    return without_qualifiers(node.holder_of(DW_AT_type).follow(DW_AT_type));
}

// Signed and unsigned char are more often numbers.
bool is_char(const Node& type) { return type.tag() == DW_TAG_base_type && type.name() == "char"; }

bool is_pointer(const Node& type) {
    return type.tag() == DW_TAG_pointer_type || type.tag() == DW_TAG_reference_type ||
           type.tag() == DW_TAG_rvalue_reference_type;
}

// 0 for a type that is not shown.
size_t shown_size(const Node& type) {
    if (is_pointer(type)) return sizeof(uint64_t);
    if (type.tag() != DW_TAG_base_type && type.tag() != DW_TAG_enumeration_type) return 0;
    const uint64_t size = type[DW_AT_byte_size].number;
    const uint64_t encoding = type[DW_AT_encoding].number;
    if (encoding == DW_ATE_float) {
        const bool is_long = size == sizeof(long double) && type.name() == "long double";
        return size == sizeof(float) || size == sizeof(double) || is_long ? size : 0;
    }
    const bool is_integer = encoding != DW_ATE_complex_float && encoding != DW_ATE_decimal_float;
    return is_integer && size <= sizeof(uint64_t) ? size : 0;
}

bool is_text(char letter) {
    return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\t' || letter == '\r';
}

std::string in_quotes(std::string_view bytes, char quote) {
    std::string text(1, quote);
    for (const char letter : bytes) {
        if (const size_t kind = std::string_view("\n\t\r\\").find(letter); kind != bytes.npos) {
            text += {'\\', "ntr\\"[kind]};
        } else if (letter == quote) {
            text += {'\\', quote};
        } else if (is_text(letter)) {
            text += letter;
        } else {
            text += fmt::format("\\x{:02x}", static_cast<uint8_t>(letter));
        }
    }
    return text + quote;
}

// Empty unless the bytes look like text: a `char*` often points to a buffer of something else.
std::string string_behind(uint64_t address, unwind::Memory& memory) {
    const std::string bytes = read_bytes(memory, address, longest_string + 1);
    const size_t end = bytes.find('\0');
    const std::string_view text = std::string_view(bytes).substr(0, std::min(end, longest_string));
    if (bytes.empty() || !std::ranges::all_of(text, is_text)) return "";
    return ' ' + in_quotes(text, '"') + (end == bytes.npos ? "..." : "");
}

std::string format_integer(uint64_t bits, size_t size, const Node& type) {
    const uint64_t encoding = type[DW_AT_encoding].number;
    if (encoding == DW_ATE_boolean && bits <= 1) return bits != 0 ? "true" : "false";
    if (is_char(type) || (encoding == DW_ATE_UTF && bits < 0x80)) {
        return in_quotes(std::string(1, static_cast<char>(bits)), '\'');
    }
    if (encoding != DW_ATE_signed && encoding != DW_ATE_signed_char) return std::to_string(bits);
    const size_t spare = 64 - 8 * size;
    return std::to_string(static_cast<int64_t>(bits << spare) >> spare);
}

std::string format_enumerator(uint64_t bits, size_t size, const Node& type) {
    for (const Node& enumerator : type.children()) {
        const Value value = enumerator[DW_AT_const_value];
        if (value && (value.number ^ bits) << (64 - 8 * size) == 0) {
            return std::string(enumerator.name());
        }
    }
    return format_integer(bits, size, type[DW_AT_type] ? type_of(type) : type);
}

std::string format_value(Region bytes, const Node& type, unwind::Memory& memory) {
    if (type[DW_AT_encoding].number == DW_ATE_float) {
        if (bytes.size == sizeof(float)) return fmt::format("{}", *read_at<float>(bytes, 0));
        if (bytes.size == sizeof(double)) return fmt::format("{}", *read_at<double>(bytes, 0));
        return fmt::format("{}", *read_at<long double>(bytes, 0));
    }
    ByteReader reader(bytes);
    const uint64_t bits = read_number(reader, bytes.size);
    if (type.tag() == DW_TAG_enumeration_type) return format_enumerator(bits, bytes.size, type);
    if (!is_pointer(type)) return format_integer(bits, bytes.size, type);
    if (type.tag() != DW_TAG_pointer_type) return fmt::format("@{:#x}", bits);
    const bool is_string = bits != 0 && is_char(type_of(type));
    return fmt::format("{:#x}{}", bits, is_string ? string_behind(bits, memory) : "");
}

// A copy of a function can list its parameters in another order, and leave some out.
std::vector<Node> parameters_as_written(const Node& function) {
    std::vector<Node> own = parameters_of(function);
    const Node origin = function.origin();
    if (origin.ref() == function.ref()) return own;
    std::vector<Node> written = parameters_of(origin);
    for (const Node& parameter : own) {
        const auto found = std::ranges::find(written, parameter.origin().ref(), &Node::ref);
        if (found != written.end()) *found = parameter;
    }
    return written;
}

std::vector<Argument> arguments_of(const Node& function, bool is_at_entry,
                                   const FrameValues& values, unwind::Memory& memory) {
    std::vector<Argument> arguments;
    for (const Node& parameter : parameters_as_written(function)) {
        const std::string_view name = parameter.name();
        if (name.empty() || name == "__in_chrg" || name == "__vtt_parm") continue;  // GCC's own.
        const Node type = type_of(parameter);
        std::string text = "...";
        if (const size_t size = shown_size(type); size != 0) {
            const auto bytes = values.read(parameter, size, is_at_entry);
            text = bytes ? format_value(as_region(*bytes), type, memory) : "<optimized out>";
        }
        arguments.push_back({std::string(name), std::move(text)});
    }
    return arguments;
}

}  // namespace

std::vector<std::vector<Argument>> read_arguments(Symbolizer& module, uint64_t file_offset,
                                                  const StoppedFrame& frame,
                                                  unwind::Memory& memory) {
    std::vector<std::vector<Argument>> lists(module.resolve(file_offset).size());
    ModuleTables& tables = module.tables();
    const auto address = tables.module->address_of(file_offset);
    if (!address || !tables.debug_info || !tables.is_readable()) return lists;
    DebugInfo::Scopes scopes;
    tables.debug_info->resolve(*address, &scopes);
    if (scopes.frames.size() != lists.size()) return lists;

    const Node function(scopes.function);
    const AddressRange prologue = tables.debug_info->prologue_of(function);
    const FrameValues values(function, *address, prologue.contains(*address), frame, memory);
    for (size_t i = 0; i < lists.size(); ++i) {
        const Node node(scopes.frames[i]);
        const bool is_at_entry = node.ref() == function.ref()
                                     ? prologue.start == *address
                                     : node.unit().address(node[DW_AT_entry_pc]) == address;
        lists[i] = arguments_of(node, is_at_entry, values, memory);
    }
    return lists;
}

}  // namespace sonde::symbols
