// Keeps a table of scores. It seems to work, but has two faults:
//   a use after free        add_guest holds a reference while the vector moves;
//   an uninitialised value  a new Player's `banned` is never set.
#include <cstdio>
#include <memory>
#include <vector>

struct Player {
    int score;
    bool banned;
};

void add_guest(std::vector<int>& scores) {
    const int& best = scores.front();
    scores.push_back(0);
    scores.back() = best / 2;
}

std::unique_ptr<Player> make_player(int score) {
    std::unique_ptr<Player> player(new Player);
    player->score = score;
    return player;
}

void greet(const Player& player) {
    if (player.banned) return;
    std::printf("Welcome! You start with %d points.\n", player.score);
}

int main() {
    std::vector<int> scores = {90, 70, 40};
    add_guest(scores);
    greet(*make_player(scores.front()));
}
