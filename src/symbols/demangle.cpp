#include "symbols/demangle.h"

#include <csetjmp>

#define HAVE_DECL_BASENAME 1  // Or libiberty.h declares it again, differently from glibc.
#include <libiberty/demangle.h>

namespace sonde::symbols {
namespace {

// libiberty keeps its work on the stack: about 90 bytes for each byte of a C++ symbol, and a few
// frames for each level of nesting. This bound keeps both within a thread's usual 8 MB.
constexpr size_t longest_symbol = 16 * 1024;
// Back references let a short symbol stand for an exponentially long name.
constexpr size_t longest_name = 256 * 1024;

struct Output {
    std::string text;
    std::jmp_buf give_up;
};

void append(const char* text, size_t size, void* opaque) {
    auto& output = *static_cast<Output*>(opaque);
    // A callback has no other way to stop the demangler, which owns nothing while it prints.
    if (output.text.size() + size > longest_name) std::longjmp(output.give_up, 1);
    output.text.append(text, size);
}

using Demangler = int (*)(const char*, int, demangle_callbackref, void*);

[[gnu::noinline]] bool run(Demangler demangler, const char* symbol, int options, Output& output) {
    output.text.clear();
    if (setjmp(output.give_up) != 0) return false;
    return demangler(symbol, options, append, &output) != 0;
}

}  // namespace

std::string demangle(std::string_view symbol) {
    const bool is_itanium = symbol.starts_with("_Z");
    if ((!is_itanium && !symbol.starts_with("_R")) || symbol.size() > longest_symbol ||
        symbol.find('\0') != std::string_view::npos) {
        return std::string(symbol);
    }
    const std::string mangled(symbol.substr(0, symbol.find('@')));  // Before "@plt" or a version.
    // Rust's legacy symbols are valid C++ symbols too, so Rust goes first. Without the last
    // option, libiberty refuses C++ symbols of over 1,024 bytes, which templates often make.
    constexpr int cpp_options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    Output output;
    if (run(rust_demangle_callback, mangled.c_str(), DMGL_NO_OPTS, output) ||
        (is_itanium && run(cplus_demangle_v3_callback, mangled.c_str(), cpp_options, output))) {
        return std::move(output.text.append(symbol.substr(mangled.size())));
    }
    return std::string(symbol);
}

}  // namespace sonde::symbols
