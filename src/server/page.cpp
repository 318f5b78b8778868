#include "server/page.h"

#include <fmt/core.h>
#include <sha2.h>

#include "base/base64.h"
#include "render/text.h"
#include "server/bundle.h"

namespace sonde::server {
namespace {

std::string source_hash(std::string_view text) {
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, reinterpret_cast<const uint8_t*>(text.data()), text.size());
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256Final(reinterpret_cast<uint8_t*>(digest.data()), &context);
    return fmt::format("'sha256-{}'", base::to_base64(digest));
}

Page make_page(std::string_view title, std::string_view data, std::string_view connections) {
    std::string policy = fmt::format(
        "default-src 'none'; script-src {}; style-src {}; img-src data:; connect-src {}; "
        "base-uri 'none'; form-action 'none'",
        source_hash(bundled_script()), source_hash(bundled_style()), connections);
    std::string html = fmt::format(
        R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{}</style>
</head>
<body>
<noscript>Sonde's viewer needs JavaScript.</noscript>
<div id="app"></div>
{}<script>{}</script>
</body>
</html>
)",
        policy, render::xml_text(title), bundled_style(), data, bundled_script());
    return {std::move(html), std::move(policy)};
}

}  // namespace

Page served_page(std::string_view title) { return make_page(title, "", "'self'"); }

Page exported_page(std::string_view title, std::string_view data) {
    return make_page(title, data, "'none'");
}

}  // namespace sonde::server
