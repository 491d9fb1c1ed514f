#include "recorder/symbols/jit/perf_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "recorder/symbols/code/function_name.h"

enum { MAPS_HELD = 4, MAX_LINES = 1 << 16, BLOCK_BYTES = 1 << 16, LONGEST_NAME = 512 };

/* Names stay in the file. */
struct perf_map_line {
    uint64_t start;
    uint32_t size, name_offset;
};

struct perf_map {
    const struct binary *binary;
    uint64_t read_bytes, inode;
    ARRAY(struct perf_map_line) lines;
};

/* The maps that were used last, the latest first. */
static struct perf_map held[MAPS_HELD];

int open_trusted_file(const char *path, uid_t owner, struct stat *status) {
    if (lstat(path, status) || !S_ISREG(status->st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    if (fd < 0 || (!fstat(fd, status) && S_ISREG(status->st_mode) &&
                   (status->st_uid == owner || status->st_uid == geteuid() || !status->st_uid)))
        return fd;
    close(fd);
    return -1;
}

static struct perf_map *bring_to_front(const struct binary *binary) {
    size_t place = 0;
    while (place < MAPS_HELD - 1 && held[place].binary != binary)
        place++;
    struct perf_map map = held[place];
    if (map.binary != binary) {
        ARRAY_FREE(map.lines);
        map = (struct perf_map){.binary = binary};
    }
    memmove(held + 1, held, place * sizeof map);
    held[0] = map;
    return held;
}

const char *perf_map_parse_line(const char *line, uint64_t *start, uint64_t *size) {
    char *size_text;
    char *name;
    *start = strtoull(line, &size_text, 16);
    *size = strtoull(size_text, &name, 16);
    return size_text == line || *size_text != ' ' || *name != ' ' || *size > UINT32_MAX ? NULL : name + 1;
}

static void add_line(struct perf_map *map, const char *line, uint64_t offset) {
    uint64_t start, size;
    const char *name = perf_map_parse_line(line, &start, &size);
    if (!name)
        return;
    if (map->lines.count == MAX_LINES)
        ARRAY_REMOVE(map->lines, 0, MAX_LINES / 4);
    ARRAY_PUSH(map->lines, (struct perf_map_line){start, (uint32_t)size, (uint32_t)(offset + (uint64_t)(name - line))});
}

/* A line with no end yet is left for the next time. */
static void read_new_lines(struct perf_map *map, int fd, const struct stat *status) {
    if (status->st_ino != map->inode || (uint64_t)status->st_size < map->read_bytes)
        map->read_bytes = map->lines.count = 0;
    map->inode = status->st_ino;
    char block[BLOCK_BYTES];
    while (map->read_bytes < (uint64_t)status->st_size && map->read_bytes < UINT32_MAX - BLOCK_BYTES) {
        ssize_t size = pread(fd, block, sizeof block, (off_t)map->read_bytes);
        char *line = block;
        for (char *end; size > 0 && (end = memchr(line, '\n', (size_t)(block + size - line))); line = end + 1) {
            *end = '\0';
            add_line(map, line, map->read_bytes + (uint64_t)(line - block));
        }
        if (line == block && size < BLOCK_BYTES)
            return;
        map->read_bytes += line == block ? BLOCK_BYTES : (uint64_t)(line - block);
    }
}

static bool read_name(int fd, const struct perf_map_line *line, struct name_text *name) {
    char text[LONGEST_NAME + 1];
    ssize_t size = pread(fd, text, LONGEST_NAME, (off_t)line->name_offset);
    text[size > 0 ? size : 0] = '\0';
    text[strcspn(text, "\r\n")] = '\0';
    name_clear(name);
    name_append(name, text);
    return text[0];
}

static bool find(const struct binary *binary, uint64_t address, struct name_text *name, uint64_t *start) {
    /* The location goes away with the process, so the path is tried too. */
    struct stat status;
    int fd = open_trusted_file(binary->location, binary->map_owner, &status);
    if (fd < 0 && (fd = open_trusted_file(binary->path, binary->map_owner, &status)) < 0)
        return false;
    struct perf_map *map = bring_to_front(binary);
    read_new_lines(map, fd, &status);
    size_t count = map->lines.count;
    while (count && address - map->lines.items[count - 1].start >= map->lines.items[count - 1].size)
        count--;
    bool found = count && read_name(fd, &map->lines.items[count - 1], name);
    if (found)
        *start = map->lines.items[count - 1].start;
    close(fd);
    return found;
}

/* The state is the binary itself. */
static void *load(const struct binary *binary) {
    return (void *)binary;
}

static void unload(void *state) {
    struct perf_map *map = bring_to_front(state);
    ARRAY_FREE(map->lines);
    map->binary = NULL;
}

/* With no map, nothing tells where a function ends, so all unnamed code counts as one function that starts at 0. */
static size_t name_code(void *state, uint64_t address, struct debug_budget *budget,
                        struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    (void)budget;
    static struct name_text name;
    uint64_t start = 0;
    bool named = find(state, address, &name, &start);
    frames[0] = (struct source_frame){named ? name.text : "", "", start, .named = named};
    return 1;
}

const struct code_kind JIT_CODE = {.load = load, .unload = unload, .name = name_code, .unnamed = "[JIT code]"};
