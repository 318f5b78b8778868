// The viewer's page: the bundle of viewer/, in one HTML document.
#pragma once

#include <string>
#include <string_view>

namespace sonde::server {

struct Page {
    std::string html;
    std::string policy;  // Its Content-Security-Policy, which it also holds in a <meta>.
};

// The page of `sonde view`, which may ask its own server.
Page served_page(std::string_view title);

// A page that can connect to nothing. `data` is HTML that goes before the script, as it is: such as
// <script type="application/octet-stream" id="...">BASE64</script>.
Page exported_page(std::string_view title, std::string_view data);

}  // namespace sonde::server
