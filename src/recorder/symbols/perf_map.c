#include "recorder/symbols/perf_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINES = 1 << 16, PIECE_BYTES = 1 << 16, LONGEST_NAME = 512 };

/* Names stay in the file. */
struct perf_map_line {
    uint64_t start;
    uint32_t size, name_offset;
};

/* Anyone can put a file in /tmp. */
static int open_trusted(const struct binary *binary, const char *path, struct stat *status) {
    if (lstat(path, status) || !S_ISREG(status->st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    if (fd < 0 || (!fstat(fd, status) && S_ISREG(status->st_mode) &&
                   (status->st_uid == binary->map_owner || status->st_uid == geteuid() || !status->st_uid)))
        return fd;
    close(fd);
    return -1;
}

static struct perf_map *bring_to_front(struct perf_maps *maps, const struct binary *binary) {
    size_t place = 0;
    while (place < PERF_MAPS_HELD - 1 && maps->held[place].binary != binary)
        place++;
    struct perf_map map = maps->held[place];
    if (map.binary != binary) {
        ARRAY_FREE(map.lines);
        map = (struct perf_map){.binary = binary};
    }
    memmove(maps->held + 1, maps->held, place * sizeof map);
    maps->held[0] = map;
    return maps->held;
}

static void add_line(struct perf_map *map, const char *line, uint64_t offset) {
    char *size_text;
    char *name;
    uint64_t start = strtoull(line, &size_text, 16);
    uint64_t size = strtoull(size_text, &name, 16);
    if (size_text == line || *size_text != ' ' || *name != ' ' || size > UINT32_MAX)
        return;
    if (map->lines.count == MAX_LINES)
        ARRAY_REMOVE(map->lines, 0, MAX_LINES / 4);
    ARRAY_PUSH(map->lines,
               (struct perf_map_line){start, (uint32_t)size, (uint32_t)(offset + (uint64_t)(name + 1 - line))});
}

/* A line with no end yet is left for the next time. */
static void read_news(struct perf_map *map, int fd, const struct stat *status) {
    if (status->st_ino != map->inode || (uint64_t)status->st_size < map->read_bytes)
        map->read_bytes = map->lines.count = 0;
    map->inode = status->st_ino;
    char piece[PIECE_BYTES];
    while (map->read_bytes < (uint64_t)status->st_size && map->read_bytes < UINT32_MAX - PIECE_BYTES) {
        ssize_t size = pread(fd, piece, sizeof piece, (off_t)map->read_bytes);
        char *line = piece;
        for (char *end; size > 0 && (end = memchr(line, '\n', (size_t)(piece + size - line))); line = end + 1) {
            *end = '\0';
            add_line(map, line, map->read_bytes + (uint64_t)(line - piece));
        }
        if (line == piece && size < PIECE_BYTES)
            return;
        map->read_bytes += line == piece ? PIECE_BYTES : (uint64_t)(line - piece);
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

bool perf_map_find(struct perf_maps *maps, const struct binary *binary, uint64_t address, struct name_text *name,
                   uint64_t *start) {
    /* The location goes away with the process, so the path is tried too. */
    struct stat status;
    int fd = open_trusted(binary, binary->location, &status);
    if (fd < 0 && (fd = open_trusted(binary, binary->path, &status)) < 0)
        return false;
    struct perf_map *map = bring_to_front(maps, binary);
    read_news(map, fd, &status);
    size_t count = map->lines.count;
    while (count && address - map->lines.items[count - 1].start >= map->lines.items[count - 1].size)
        count--;
    bool found = count && read_name(fd, &map->lines.items[count - 1], name);
    if (found)
        *start = map->lines.items[count - 1].start;
    close(fd);
    return found;
}

void perf_maps_free(struct perf_maps *maps) {
    for (size_t index = 0; index < PERF_MAPS_HELD; index++)
        ARRAY_FREE(maps->held[index].lines);
}
