#include "server/bundle.h"

// The assembler reads the files, which is far quicker than compiling them as literals.
asm(".pushsection .rodata\n"
    "sonde_viewer_script: .incbin \"" SONDE_BUNDLE_FOLDER
    "/viewer.js\"\n"
    ".byte 0\n"
    "sonde_viewer_style: .incbin \"" SONDE_BUNDLE_FOLDER
    "/viewer.css\"\n"
    ".byte 0\n"
    ".popsection\n");

extern "C" [[gnu::visibility("hidden")]] const char sonde_viewer_script[];
extern "C" [[gnu::visibility("hidden")]] const char sonde_viewer_style[];

namespace sonde::server {

std::string_view bundled_script() { return sonde_viewer_script; }
std::string_view bundled_style() { return sonde_viewer_style; }

}  // namespace sonde::server
