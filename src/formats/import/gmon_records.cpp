#include "formats/import/gmon_records.h"

#include <algorithm>

#include "base/error.h"
#include "symbols/bytes.h"

namespace sonde::formats {
namespace {

enum class GmonTag : uint8_t { histogram, call, block_counts };

struct [[gnu::packed]] GmonHistogram {
    uint64_t low;
    uint64_t high;
    uint32_t bins;
    uint32_t frequency;
    char dimension[15];
    char abbreviation;
};

struct [[gnu::packed]] GmonCall {
    uint64_t from;
    uint64_t to;
    uint32_t count;
};

// The first address of a bin. profil(3) divides the distance from `low` by two and multiplies it by
// a factor with 16 binary places, which monstartup computes in single precision.
uint64_t gmon_bin_start(const GmonHistogram& histogram, uint64_t bin) {
    constexpr uint64_t one = 1 << 16;
    const uint64_t size = histogram.high - histogram.low;
    const float ratio = static_cast<float>(2.0 * histogram.bins) / static_cast<float>(size);
    const auto factor = static_cast<uint64_t>(std::clamp<float>(ratio * one, 1, one));
    return histogram.low + 2 * ((bin * one + factor - 1) / factor);
}

class GmonParser {
public:
    explicit GmonParser(Input& input) : name_(input.name()), text_(input.read_all()) {}

    GmonRecords parse() && {
        constexpr size_t header_size = 20;
        if (text_.size() < header_size) fail("the file ends within its header");
        at_ = 4;
        const uint32_t version = *symbols::read_at<uint32_t>(bytes_, at_);
        if (version == __builtin_bswap32(1)) fail_foreign();
        if (version != 1) fail(fmt::format("its version is {}, and Sonde knows only 1", version));
        for (at_ = header_size; at_ < text_.size() && !records_.cut_at;) {
            if (!read_record()) records_.cut_at = text_.size();
        }
        if (records_.high == 0 && records_.calls.empty()) {
            fail("the file ends before its first record");
        }
        return std::move(records_);
    }

private:
    [[noreturn]] void fail(std::string_view cause) const {
        base::fail("cannot read {}: offset {}: {}", name_, at_, cause);
    }

    [[noreturn]] void fail_foreign() const {
        fail(
            "it is not from an x86-64 program. Run that machine's gprof on it, and give Sonde "
            "the text");
    }

    // False if the file ends within it.
    bool read_record() {
        switch (static_cast<GmonTag>(bytes_.data[at_])) {
            case GmonTag::histogram:
                return read_histogram();
            case GmonTag::call: {
                const auto call = symbols::read_at<GmonCall>(bytes_, at_ + 1);
                if (!call) return false;
                records_.calls.push_back({call->from, call->to, call->count});
                at_ += 1 + sizeof(GmonCall);
                return true;
            }
            case GmonTag::block_counts: {
                const auto count = symbols::read_at<uint32_t>(bytes_, at_ + 1);
                if (!count) return false;
                at_ += 1 + sizeof(uint32_t) + 2 * sizeof(uint64_t) * *count;
                return at_ <= text_.size();
            }
        }
        fail(fmt::format("{} is no kind of record in a gmon.out", bytes_.data[at_]));
    }

    bool read_histogram() {
        constexpr size_t dimension_if_32_bit = 17;
        if (std::string_view(text_).substr(at_).find("seconds") == dimension_if_32_bit) {
            fail_foreign();
        }
        const auto histogram = symbols::read_at<GmonHistogram>(bytes_, at_ + 1);
        if (!histogram) return false;
        if (histogram->high <= histogram->low) fail("the histogram covers no addresses");
        if (histogram->frequency == 0) fail("the histogram's sampling rate is 0");
        if (records_.frequency == 0) {
            records_.low = histogram->low;
            records_.high = histogram->high;
            records_.frequency = histogram->frequency;
            const std::string_view dimension(histogram->dimension, sizeof histogram->dimension);
            records_.dimension = dimension.substr(0, dimension.find('\0'));
        }
        if (records_.frequency != histogram->frequency) fail("the histograms' rates differ");
        at_ += 1 + sizeof(GmonHistogram);
        for (uint64_t bin = 0; bin < histogram->bins; ++bin, at_ += sizeof(uint16_t)) {
            const auto count = symbols::read_at<uint16_t>(bytes_, at_);
            if (!count) return false;
            if (*count == 0) continue;
            records_.bins.push_back(
                {gmon_bin_start(*histogram, bin), gmon_bin_start(*histogram, bin + 1), *count});
        }
        return true;
    }

    std::string name_;
    std::string text_;
    symbols::Region bytes_ = symbols::as_region(text_);
    size_t at_ = 0;
    GmonRecords records_;
};

}  // namespace

GmonRecords read_gmon_records(Input& input) { return GmonParser(input).parse(); }

}  // namespace sonde::formats
