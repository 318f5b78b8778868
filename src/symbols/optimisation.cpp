#include "symbols/optimisation.h"

#include "symbols/dwarf_node.h"

namespace sonde::symbols {

bool is_unoptimised(EntryRef function) {
    Unit& unit = *function.unit;
    const std::string_view producer = unit.string(unit.producer);
    // GCC lists its switches, unless it was told not to. The last -O counts.
    if (producer.starts_with("GNU C") || producer.starts_with("GNU Fortran")) {
        const size_t last = producer.rfind(" -O");
        return last == std::string_view::npos ? producer.find(" -") != std::string_view::npos
                                              : producer.substr(last).starts_with(" -O0");
    }
    if (producer.find("clang version") == std::string_view::npos ||
        producer.find("rustc") != std::string_view::npos || unit.encoding.version < 4) {
        return false;
    }
    // Clang describes calls only when it optimises. With line tables alone there is no frame base.
    const Node node(function);
    return node[DW_AT_frame_base] && !node[DW_AT_call_all_calls] && !node[DW_AT_GNU_all_call_sites];
}

}  // namespace sonde::symbols
