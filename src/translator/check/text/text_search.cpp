#include "translator/check/text/text_search.h"

#include <algorithm>

#include "translator/check/text/text_primitives.h"

namespace sonde::translator {
namespace {

struct Suffix {
    size_t start;
    size_t period;
};

Suffix greatest_suffix(const char* part, size_t size, bool is_order_reversed) {
    Suffix best{0, 1};
    for (size_t rival = 1, same = 0; rival + same < size;) {
        const char ours = part[best.start + same];
        const char theirs = part[rival + same];
        if (ours == theirs) {
            if (++same < best.period) continue;
            rival += best.period;
        } else if ((theirs < ours) != is_order_reversed) {
            rival += same + 1;
            best.period = rival - best.start;
        } else {
            best = {rival++, 1};
        }
        same = 0;
    }
    return best;
}

}  // namespace

size_t search_in_two_ways(const char* text, const char* part, size_t part_size) {
    const Suffix ascending = greatest_suffix(part, part_size, false);
    const Suffix descending = greatest_suffix(part, part_size, true);
    const auto [cut, period] = ascending.start > descending.start ? ascending : descending;
    const bool is_periodic = find_difference(part, part + period, cut) == cut;
    const size_t shift = is_periodic ? period : std::max(cut, part_size - cut) + 1;

    size_t measured = 0;  // The text is at least this long.
    size_t matched = 0;   // So many of the part's first letters are known to match at `place`.
    for (size_t place = 0;;) {
        for (; measured < place + part_size; ++measured) {
            if (text[measured] == '\0') return measured;
        }
        size_t right = std::max(cut, matched);
        while (right < part_size && part[right] == text[place + right]) ++right;
        if (right < part_size) {
            place += right - cut + 1;
            matched = 0;
            continue;
        }
        size_t left = cut;
        while (left > matched && part[left - 1] == text[place + left - 1]) --left;
        if (left <= matched) return place;
        place += shift;
        matched = is_periodic ? part_size - period : 0;
    }
}

}  // namespace sonde::translator
