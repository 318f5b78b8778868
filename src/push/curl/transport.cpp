#include "transport.h"

#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

namespace sonde::push {
namespace {

constexpr long connect_seconds = 10;
constexpr long request_seconds = 30;
constexpr int poll_milliseconds = 50;
constexpr size_t longest_body = 16 << 10;

// Those of Debian and Arch, RHEL and Fedora, SUSE, and Alpine.
constexpr std::array usual_bundles = {"/etc/ssl/certs/ca-certificates.crt",
                                      "/etc/pki/tls/certs/ca-bundle.crt",
                                      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                      "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

template <class Handle, auto Release>
using Owned = std::unique_ptr<Handle, decltype([](Handle* handle) { Release(handle); })>;

const char* variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? value : nullptr;
}

// A libcurl that was built on another machine names a bundle that this one may lack.
const char* bundle_of_host([[maybe_unused]] CURL* easy) {
    for (const char* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
        if (const char* path = variable(name)) return path;
    }
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    char* built_in = nullptr;
    curl_easy_getinfo(easy, CURLINFO_CAINFO, &built_in);
    if (built_in != nullptr && access(built_in, R_OK) == 0) return built_in;
#endif
    for (const char* path : usual_bundles) {
        if (access(path, R_OK) == 0) return path;
    }
    return nullptr;
}

void choose_authorities(CURL* easy, const std::string& ca_file) {
    const bool is_chosen = !ca_file.empty();
    curl_easy_setopt(easy, CURLOPT_CAINFO, is_chosen ? ca_file.c_str() : bundle_of_host(easy));
    const char* folder = is_chosen ? nullptr : variable("SSL_CERT_DIR");
    if (is_chosen || folder != nullptr) curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
}

size_t keep_start(char* bytes, size_t /*one*/, size_t size, void* text) {
    std::string& body = *static_cast<std::string*>(text);
    body.append(bytes, std::min(size, longest_body - body.size()));
    return size;
}

void describe_answer(CURL* easy, Reply& reply) {
    long status = 0;
    curl_off_t retry_after = 0;
    char* type = nullptr;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &retry_after);
    curl_easy_getinfo(easy, CURLINFO_CONTENT_TYPE, &type);
    constexpr long first_final_status = 200;
    if (status >= first_final_status) reply.status = static_cast<int>(status);
    reply.retry_after = std::chrono::seconds(retry_after);
    if (type != nullptr) reply.content_type = type;
}

class CurlTransport final : public Transport {
public:
    std::string host_of(const std::string& url) override {
        const Owned<CURLU, curl_url_cleanup> parts(curl_url());
        char* host = nullptr;
        if (!parts || curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
            curl_url_get(parts.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK) {
            return "";
        }
        return Owned<char, curl_free>(host).get();
    }

    Reply post(const Post& post) override {
        // It keeps the connection between posts.
        if (!multi_) multi_.reset(curl_multi_init());
        Reply reply;
        std::array<char, CURL_ERROR_SIZE> error{};
        Owned<curl_slist, curl_slist_free_all> headers;
        const Owned<CURL, curl_easy_cleanup> owner(curl_easy_init());
        CURL* easy = owner.get();
        if (!multi_ || easy == nullptr) return {.error = "libcurl cannot start"};
        for (const std::string& header : post.headers) {
            headers.reset(curl_slist_append(headers.release(), header.c_str()));
        }
        curl_easy_setopt(easy, CURLOPT_URL, post.url.c_str());
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers.get());
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, post.body.data());
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, static_cast<long>(post.body.size()));
        curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_start);
        curl_easy_setopt(easy, CURLOPT_WRITEDATA, &reply.body);
        curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, error.data());
        curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, connect_seconds);
        curl_easy_setopt(easy, CURLOPT_TIMEOUT, request_seconds);
        curl_easy_setopt(easy, CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
#if CURL_AT_LEAST_VERSION(7, 87, 0)
        curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);  // Do not wait for a name server.
#endif
        if (post.avoids_proxy) curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
        choose_authorities(easy, post.ca_file);

        const CURLcode result = perform(easy, post.is_cancelled);
        // A status counts even if the rest of the answer is lost: the server has decided.
        describe_answer(easy, reply);
        if (reply.status == 0) {
            reply.error = error[0] != '\0' ? error.data() : curl_easy_strerror(result);
            reply.is_untrusted =
                result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
        }
        return reply;
    }

private:
    CURLcode perform(CURL* easy, const std::function<bool()>& is_cancelled) {
        CURLM* multi = multi_.get();
        CURLcode result = CURLE_OPERATION_TIMEDOUT;
        curl_multi_add_handle(multi, easy);
        int running = 1;
        while (curl_multi_perform(multi, &running) == CURLM_OK && running != 0 && !is_cancelled()) {
            curl_multi_poll(multi, nullptr, 0, poll_milliseconds, nullptr);
        }
        int left = 0;
        if (const CURLMsg* news = curl_multi_info_read(multi, &left)) result = news->data.result;
        curl_multi_remove_handle(multi, easy);
        return result;
    }

    Owned<CURLM, curl_multi_cleanup> multi_;
};

}  // namespace

Transport* sonde_make_transport() {
    return curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? new CurlTransport : nullptr;
}

}  // namespace sonde::push
