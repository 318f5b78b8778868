#include "symbols/dwarf_node.h"

namespace sonde::symbols {
namespace {

// Real chains have two or three links. Damaged ones can be circles.
constexpr int most_origins = 16;

ByteReader reader_at(const Unit& unit, uint64_t offset) {
    return ByteReader(slice(unit.entries, offset - unit.entries.address));
}

}  // namespace

Node::Node(EntryRef ref) : ref_(ref) {
    if (!ref) return;
    ByteReader reader = reader_at(unit(), ref.offset);
    const Abbreviation* abbreviation = unit().abbreviations->find(reader.uleb());
    if (abbreviation == nullptr) return;
    attributes_.reserve(abbreviation->spec_count);
    unit().abbreviations->read_values(reader, *abbreviation, [&](uint32_t name, Value value) {
        attributes_.emplace_back(name, value);
    });
    if (reader.failed()) {
        attributes_.clear();
        return;
    }
    tag_ = abbreviation->tag;
    if (abbreviation->has_children) first_child_ = reader.address();
}

Value Node::operator[](uint32_t attribute) const {
    for (const auto& [name, value] : attributes_) {
        if (name == attribute) return value;
    }
    return {};
}

Node Node::follow(uint32_t attribute) const {
    const Value value = (*this)[attribute];
    return value ? Node(symbols::follow(unit(), value)) : Node();
}

Node Node::holder_of(uint32_t attribute) const {
    Node node = *this;
    for (int link = 0; node && !node[attribute] && link < most_origins; ++link) {
        node =
            node.follow(node[DW_AT_abstract_origin] ? DW_AT_abstract_origin : DW_AT_specification);
    }
    return node;
}

Node Node::origin() const {
    Node node = *this;
    for (int link = 0; link < most_origins; ++link) {
        Node next = node.follow(DW_AT_abstract_origin);
        if (!next) break;
        node = std::move(next);
    }
    return node;
}

std::string_view Node::name() const {
    const Node holder = holder_of(DW_AT_name);
    return holder ? holder.unit().string(holder[DW_AT_name]) : "";
}

std::vector<Node> Node::children() const {
    std::vector<Node> nodes;
    if (first_child_ == 0) return nodes;
    ByteReader reader = reader_at(unit(), first_child_);
    for (int depth = 1; depth > 0 && !reader.at_end();) {
        const uint64_t offset = reader.address();
        const uint64_t code = reader.uleb();
        if (code == 0) {
            --depth;
            continue;
        }
        const Abbreviation* abbreviation = unit().abbreviations->find(code);
        if (abbreviation == nullptr) break;
        if (depth == 1) nodes.emplace_back(EntryRef{ref_.unit, offset});
        unit().abbreviations->skip_values(reader, *abbreviation);
        if (abbreviation->has_children) ++depth;
    }
    return nodes;
}

std::optional<Region> Node::block(Value value) const {
    if (!value) return std::nullopt;
    ByteReader reader = reader_at(unit(), value.number);
    switch (value.form) {
        case DW_FORM_block:
        case DW_FORM_exprloc:
            return reader.take(reader.uleb());
        case DW_FORM_block1:
            return reader.take(reader.read<uint8_t>());
        case DW_FORM_block2:
            return reader.take(reader.read<uint16_t>());
        case DW_FORM_block4:
            return reader.take(reader.read<uint32_t>());
        default:
            return std::nullopt;
    }
}

std::vector<Node> parameters_of(const Node& function) {
    std::vector<Node> parameters;
    for (const Node& child : function.children()) {
        const bool is_pack = child.tag() == DW_TAG_GNU_formal_parameter_pack;
        for (const Node& node : is_pack ? child.children() : std::vector{child}) {
            if (node.tag() == DW_TAG_formal_parameter) parameters.push_back(node);
        }
    }
    return parameters;
}

}  // namespace sonde::symbols
