// Summarises a web server's access log, with two common mistakes for a profiler to find:
//   time    find_visitor searches a list for every request;
//   memory  the whole log is read and parsed before any of it is counted.
// It makes up its own log, so it needs no input.
#include <algorithm>
#include <cstdio>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <vector>

struct Request {
    std::string client;
    std::string path;
    int status = 0;
    int milliseconds = 0;
};

struct Visitor {
    std::string client;
    int requests = 0;
};

std::vector<std::string> read_log(int line_count) {
    const std::vector<std::string> sections = {"products", "reviews", "baskets", "orders"};
    std::minstd_rand random;
    std::vector<std::string> lines;
    for (int i = 0; i < line_count; ++i) {
        std::ostringstream line;
        line << "10.0." << random() % 6 << '.' << random() % 250;
        line << " /api/v2/" << sections[random() % sections.size()] << '/' << random() % 100000;
        line << ' ' << (random() % 50 == 0 ? 500 : 200) << ' ' << 1 + random() % 400;
        lines.push_back(line.str());
    }
    return lines;
}

Request parse_request(const std::string& line) {
    Request request;
    std::istringstream fields(line);
    fields >> request.client >> request.path >> request.status >> request.milliseconds;
    return request;
}

std::vector<Request> parse_log(const std::vector<std::string>& lines) {
    std::vector<Request> requests;
    for (const std::string& line : lines) requests.push_back(parse_request(line));
    return requests;
}

Visitor& find_visitor(std::vector<Visitor>& visitors, const std::string& client) {
    for (Visitor& visitor : visitors) {
        if (visitor.client == client) return visitor;
    }
    return visitors.emplace_back(Visitor{client});
}

void report_visitors(const std::vector<Request>& requests) {
    std::vector<Visitor> visitors;
    for (const Request& request : requests) ++find_visitor(visitors, request.client).requests;
    const Visitor& busiest = *std::max_element(
        visitors.begin(), visitors.end(),
        [](const Visitor& a, const Visitor& b) { return a.requests < b.requests; });
    std::printf("%zu visitors; the busiest is %s, with %d requests\n", visitors.size(),
                busiest.client.c_str(), busiest.requests);
}

void report_latency(const std::vector<Request>& requests) {
    std::map<std::string, std::vector<int>> by_section;
    for (const Request& request : requests) {
        if (request.status != 200) continue;
        by_section[request.path.substr(0, request.path.rfind('/'))].push_back(request.milliseconds);
    }
    for (auto& [section, times] : by_section) {
        std::sort(times.begin(), times.end());
        std::printf("%-18s 99%% within %d ms\n", section.c_str(), times[times.size() * 99 / 100]);
    }
}

int main() {
    const std::vector<Request> requests = parse_log(read_log(300000));
    report_visitors(requests);
    report_latency(requests);
}
