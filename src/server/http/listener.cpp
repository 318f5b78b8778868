#include "listener.h"

#include <httplib.h>

namespace sonde::server {
namespace {

constexpr const char* loopback = "127.0.0.1";
// An idle connection holds a thread, and each browser keeps six.
constexpr size_t listener_threads = 24;
constexpr size_t most_requests_of_connection = 1000;

HttpRequest read_request(const httplib::Request& request) {
    const bool has_host = request.get_header_value_count("Host") == 1;
    return {request.method,      request.path,
            request.params,      has_host ? request.get_header_value("Host") : "",
            request.remote_addr, request.remote_port};
}

// httplib leaves what a provider sends as it is. It would compress a text body, slowly.
void write_response(const HttpResponse& answer, httplib::Response& response) {
    response.status = answer.status;
    response.headers.insert(answer.headers.begin(), answer.headers.end());
    response.set_content_provider(
        answer.body->size(), answer.type,
        [body = answer.body](size_t offset, size_t length, httplib::DataSink& sink) {
            const std::string_view part = std::string_view(*body).substr(offset, length);
            return sink.write(part.data(), part.size());
        });
}

class HttplibListener : public Listener {
public:
    HttplibListener() {
        server_.new_task_queue = [] { return new httplib::ThreadPool(listener_threads); };
        server_.set_tcp_nodelay(true);
        server_.set_keep_alive_max_count(most_requests_of_connection);
        server_.set_payload_max_length(0);
        // The default is SO_REUSEPORT, under which two servers would share a port's requests.
        server_.set_socket_options([](int socket) {
            const int yes = 1;
            setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
        });
    }

    int bind(uint16_t port) override {
        if (port == 0) return server_.bind_to_any_port(loopback);
        return server_.bind_to_port(loopback, port) ? port : -1;
    }

    void serve(Handler handler) override {
        // This comes before any body is read, and before httplib's own routes and files.
        server_.set_pre_routing_handler([&](const httplib::Request& request, auto& response) {
            // httplib would cut the answer to a Range header without checking its bounds.
            const_cast<httplib::Request&>(request).ranges.clear();
            write_response(handler(read_request(request)), response);
            return httplib::Server::HandlerResponse::Handled;
        });
        server_.listen_after_bind();
    }

private:
    httplib::Server server_;
};

}  // namespace

Listener* sonde_make_listener() { return new HttplibListener; }

}  // namespace sonde::server
