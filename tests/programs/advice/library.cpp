// build: -O2 -g -std=c++17
// Costly uses of C++ and its library. See habits.h.
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "habits.h"

NOINLINE void fill() {
    for (int round = 0; round < 200; ++round) {
        std::vector<int> squares;
        if (mended) squares.reserve(100);
        for (int i = 0; i < 100; ++i) squares.push_back(i * i);  // <- reserve
        sink += squares.back();
        work(400);
    }
}

NOINLINE void fill_table() {
    std::unordered_map<int, int> table;
    if (mended) table.reserve(100000);
    for (int i = 0; i < 100000; ++i) table[i * 7919] = i;  // <- rehash
    sink += table.size();
}

// Most of these lists stay at one element, so there is little to reserve.
NOINLINE void fill_short_lists() {
    for (int round = 0; round < 1000; ++round) {
        std::vector<int> list;
        for (int i = 0; i < 1 + (round % 16 == 0); ++i) list.push_back(i);
        sink += list.back();
    }
}

NOINLINE size_t by_value(std::string text) { return text[sink % text.size()]; }
NOINLINE size_t by_reference(const std::string& text) { return text[sink % text.size()]; }

NOINLINE void pass_strings() {
    static const std::string path(100, 'x');
    for (int i = 0; i < 2000; ++i) {
        sink += mended ? by_reference(path) : by_value(path);  // <- temporaries
        work(10);
    }
}

NOINLINE int first_of_copy(std::vector<int> list) { return list[sink % list.size()]; }

NOINLINE void pass_vectors() {
    static const std::vector<int> list(5000, 1);
    for (int i = 0; i < 2000; ++i) {
        sink += mended ? list[sink % list.size()] : first_of_copy(list);  // <- copy
        work(50);
    }
}

NOINLINE void reserve_each_time() {
    std::vector<long> list;
    for (int i = 0; i < 4000; ++i) {
        list.reserve(mended ? 4000 : list.size() + 1);  // <- one-more
        list.push_back(i);
        work(50);
    }
    sink += list.back();
}

NOINLINE int parse_or_throw(int digit) {
    if (digit % 2) throw std::invalid_argument("odd");  // <- exceptions
    return digit;
}
NOINLINE int parse_or_fail(int digit) { return digit % 2 ? -1 : digit; }

NOINLINE void parse() {
    for (int i = 0; i < 1000; ++i) {
        try {
            sink += mended && i > 0 ? parse_or_fail(i) : parse_or_throw(i);
        } catch (const std::invalid_argument&) {
            sink += 1;
        }
        work(200);
    }
}

struct Shape {
    virtual ~Shape() = default;
    virtual bool is_round() const { return false; }
};
struct Polygon : Shape {};
struct Square : Polygon {};
struct Circle : Shape {
    bool is_round() const override { return true; }
};

NOINLINE bool is_circle(const Shape* shape) {
    return mended ? shape->is_round() : dynamic_cast<const Circle*>(shape) != nullptr;  // <- cast
}

NOINLINE void count_circles() {
    static const Square square;
    static const Circle circle;
    static const Shape* volatile shapes[] = {&square, &square, &circle};
    for (int i = 0; i < 30000; ++i) sink += is_circle(shapes[i % 3]);
}

NOINLINE void format_numbers() {
    std::ostringstream kept;
    for (int i = 0; i < 2000; ++i) {
        if (mended) {
            kept.str("");
            sink += (kept << i).good();
        } else {
            std::ostringstream fresh;  // <- stream
            sink += (fresh << i).good();
        }
        work(50);
    }
}

std::vector<std::string> long_keys() {
    std::vector<std::string> keys;
    keys.reserve(500);
    for (int i = 0; i < 500; ++i)
        keys.push_back(std::string(400, 'k') + std::to_string(i * 7 % 500));
    return keys;
}

template <class Table>
NOINLINE void look_up() {
    static const std::vector<std::string> keys = long_keys();
    static Table by_name;
    static std::vector<int> by_index(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) {
        sink += mended ? ++by_index[i] : ++by_name[keys[i]];  // <- keys
        work(50);
    }
}

NOINLINE void write_lines() {
    static std::ofstream out("/dev/null");
    for (int i = 0; i < 2000; ++i) {
        work(100);
        if (mended) {
            out << "a line" << '\n';
        } else {
            out << "a line" << std::endl;  // <- flush
        }
    }
}

int main(int argc, char** argv) {
    const habit habits[] = {{"reserve", fill},
                            {"rehash", fill_table},
                            {"short-lists", fill_short_lists},
                            {"temporaries", pass_strings},
                            {"copy", pass_vectors},
                            {"one-more", reserve_each_time},
                            {"exceptions", parse},
                            {"cast", count_circles},
                            {"stream", format_numbers},
                            {"hashing", look_up<std::unordered_map<std::string, int>>},
                            {"comparison", look_up<std::map<std::string, int>>},
                            {"flush", write_lines},
                            {}};
    return run_habit(habits, argc, argv);
}
