// build: -O2 -g
// Usage: live_blocks list|tree|graph COUNT. Links that many 32-byte blocks, all reachable, has Sonde
// scan them, and prints three numbers: the seconds that it waited, and the most memory that its
// parent, the recorder, has had before and after the scan, in bytes.
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct node {
    struct node* links[4];
};

static struct node* volatile root;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static long parents_peak(void) {
    char line[256];
    long kilobytes = 0;
    snprintf(line, sizeof line, "/proc/%d/status", getppid());
    FILE* status = fopen(line, "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &kilobytes);
    fclose(status);
    return 1024 * kilobytes;
}

static void link_nodes(struct node** nodes, long count, const char* shape) {
    const int is_tree = strcmp(shape, "tree") == 0, is_graph = strcmp(shape, "graph") == 0;
    for (long i = count - 1; is_graph && i > 0; i--) {
        const long other = random() % (i + 1);
        struct node* moved = nodes[i];
        nodes[i] = nodes[other];
        nodes[other] = moved;
    }
    for (long i = 1; i < count; i++) {
        if (is_tree) {
            nodes[(i - 1) / 2]->links[i % 2] = nodes[i];
        } else {
            nodes[i - 1]->links[0] = nodes[i];
        }
        if (is_graph) nodes[i]->links[1] = nodes[random() % count];
    }
}

int main(int argc, char** argv) {
    const long count = argc > 2 ? atol(argv[2]) : 0;
    if (count < 1) return 2;
    struct node** nodes = malloc(count * sizeof *nodes);
    for (long i = 0; i < count; i++) nodes[i] = calloc(1, sizeof(struct node));
    link_nodes(nodes, count, argv[1]);
    root = nodes[0];
    free(nodes);
    usleep(200000);  // The recorder catches up.
    const long before = parents_peak();
    const double start = now();
    sonde_scan_leaks();
    const double seconds = now() - start;
    printf("%f %ld %ld\n", seconds, before, parents_peak());
}
