/* A JIT compiler that puts three functions in one place, one after the other, and names each before it runs for 150 ms.
 *
 *     recompiler map     in /tmp/perf-PID.map
 *     recompiler dump    in a jitdump file in the folder "deep"; the last function has then been moved, and is a leaf
 *                        that makes no frame
 *
 * It prints the file's path. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Both count down from their argument. */
#ifdef __x86_64__
static const uint8_t WITH_FRAME[] = {0x55, 0x48, 0x89, 0xE5, 0x48, 0xFF, 0xCF, 0x75, 0xFB, 0x5D, 0xC3};
static const uint8_t FRAMELESS[] = {0x48, 0xFF, 0xCF, 0x75, 0xFB, 0xC3};
#else
static const uint32_t WITH_FRAME[] = {0xA9BF7BFD, 0x910003FD, 0xF1000400, 0x54FFFFE1, 0xA8C17BFD, 0xD65F03C0};
static const uint32_t FRAMELESS[] = {0xF1000400, 0x54FFFFE1, 0xD65F03C0};
#endif

static FILE *file;
static int is_dump;

static uint64_t now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#define WRITE_WORDS(...) fwrite((uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__}, 1, file)

static void begin_record(uint64_t type, uint64_t size) {
    WRITE_WORDS(type | (16 + size) << 32, now_ns(CLOCK_MONOTONIC));
}

static void compile(char *place, const void *code, size_t size, const char *name) {
    memcpy(place, code, size);
    __builtin___clear_cache(place, place + size);
    if (is_dump) {
        begin_record(2, 32 + sizeof "rom.s");
        WRITE_WORDS((uintptr_t)place, 1, (uintptr_t)place, 12);
        fwrite("rom.s", sizeof "rom.s", 1, file);
        begin_record(0, 40 + strlen(name) + 1 + size);
        WRITE_WORDS(getpid(), (uintptr_t)place, (uintptr_t)place, size, 0);
        fwrite(name, strlen(name) + 1, 1, file);
        fwrite(code, size, 1, file);
    } else {
        fprintf(file, "%lx %zx %s\n", (long)place, size, name);
    }
    fflush(file);
}

static __attribute__((noinline)) void dispatch(char *place) {
    for (uint64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + 150000000; now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        ((void (*)(long))(void *)place)(2000000);
}

int main(int count, char **words) {
    is_dump = count > 1 && !strcmp(words[1], "dump");
    char path[64];
    mkdir("deep", 0700);
    snprintf(path, sizeof path, is_dump ? "deep/jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    puts(path);
    fflush(stdout);
    file = fopen(path, "w");
    if (is_dump)
        WRITE_WORDS(0x4A695444 | 1ull << 32, 40, (uint64_t)getpid() << 32, now_ns(CLOCK_MONOTONIC), 0);
    char *place = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    compile(place, WITH_FRAME, sizeof WITH_FRAME, "first");
    dispatch(place);

    /* The recorder learns of the file from a sample in JIT code. The test says when it has. */
    getchar();
    compile(place, WITH_FRAME, sizeof WITH_FRAME, "second");
    dispatch(place);
    compile(place, is_dump ? FRAMELESS : WITH_FRAME, is_dump ? sizeof FRAMELESS : sizeof WITH_FRAME, "third");
    if (is_dump) {
        memcpy(place + 64, place, sizeof FRAMELESS);
        __builtin___clear_cache(place, place + 128);
        begin_record(1, 48);
        WRITE_WORDS(getpid(), (uintptr_t)place + 64, (uintptr_t)place, (uintptr_t)place + 64, sizeof FRAMELESS, 0);
        fflush(file);
    }
    dispatch(place + (is_dump ? 64 : 0));
    return 0;
}
