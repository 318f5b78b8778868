#pragma once

#include <cstddef>
#include <cstdint>

namespace sonde::unwind {

// Bytes of a module, with the address that the module's own pointers give to the first of them.
struct Region {
    const uint8_t* data = nullptr;
    size_t size = 0;
    uint64_t address = 0;

    bool contains(uint64_t at) const { return at - address < size; }
};

// Reads DWARF's encodings. A read past the end gives zero and marks the reader as failed.
class ByteReader {
public:
    ByteReader() = default;
    explicit ByteReader(Region region) : rest_(region) {}

    bool failed() const { return failed_; }
    bool at_end() const { return rest_.size == 0; }
    uint64_t address() const { return rest_.address; }
    Region rest() const { return rest_; }

    void fail() {
        failed_ = true;
        rest_.size = 0;
    }

    Region take(uint64_t count) {
        if (count > rest_.size) {
            fail();
            return {};
        }
        const Region taken{rest_.data, count, rest_.address};
        rest_ = {rest_.data + count, rest_.size - count, rest_.address + count};
        return taken;
    }

    template <class Value>
    Value read() {
        Value value{};
        const Region bytes = take(sizeof value);
        if (bytes.size != 0) __builtin_memcpy(&value, bytes.data, sizeof value);
        return value;
    }

    uint64_t uleb() { return leb(false); }
    int64_t sleb() { return static_cast<int64_t>(leb(true)); }

    // A pointer in one of the DW_EH_PE encodings. Indirect ones are left unfollowed.
    uint64_t pointer(uint8_t encoding) {
        constexpr uint8_t relative_to_itself = 0x10;
        const uint64_t base = (encoding & 0x70) == relative_to_itself ? address() : 0;
        switch (encoding & 0x0f) {
            case 0x0:
            case 0x4:
            case 0xc:
                return base + read<uint64_t>();
            case 0x1:
                return base + uleb();
            case 0x2:
                return base + read<uint16_t>();
            case 0x3:
                return base + read<uint32_t>();
            case 0x9:
                return base + sleb();
            case 0xa:
                return base + read<int16_t>();
            case 0xb:
                return base + read<int32_t>();
            default:
                fail();
                return 0;
        }
    }

private:
    uint64_t leb(bool is_signed) {
        uint64_t value = 0;
        unsigned shift = 0;
        uint8_t byte = 0;
        do {
            byte = read<uint8_t>();
            if (shift < 64) value |= uint64_t{byte & 0x7fU} << shift;
            shift += 7;
        } while ((byte & 0x80) != 0);
        if (is_signed && shift < 64 && (byte & 0x40) != 0) value |= ~uint64_t{0} << shift;
        return value;
    }

    Region rest_;
    bool failed_ = false;
};

}  // namespace sonde::unwind
