// An entry with all its attributes and its children. Slower than `Entry`, which naming uses.
#pragma once

#include <utility>
#include <vector>

#include "symbols/dwarf_file.h"

namespace sonde::symbols {

class Node {
public:
    Node() = default;
    // Has no tag and no attributes if it cannot be read.
    explicit Node(EntryRef ref);

    explicit operator bool() const { return tag_ != 0; }
    EntryRef ref() const { return ref_; }
    Unit& unit() const { return *ref_.unit; }
    uint32_t tag() const { return tag_; }

    Value operator[](uint32_t attribute) const;
    // The entry that an attribute refers to.
    Node follow(uint32_t attribute) const;
    // This entry if it has the attribute, or else the origin or declaration that has.
    Node holder_of(uint32_t attribute) const;
    // The entry for the thing as it was written, of which this can be a copy.
    Node origin() const;
    std::string_view name() const;
    std::vector<Node> children() const;

    // The bytes of a block or expression, or nothing if the value has another form.
    std::optional<Region> block(Value value) const;

private:
    EntryRef ref_;
    uint32_t tag_ = 0;
    uint64_t first_child_ = 0;  // 0 if it has none.
    std::vector<std::pair<uint32_t, Value>> attributes_;
};

// A function's or inlined call's own parameter entries, with those of its packs.
std::vector<Node> parameters_of(const Node& function);

}  // namespace sonde::symbols
