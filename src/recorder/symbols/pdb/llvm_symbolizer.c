/* llvm-symbolizer takes a PE file, and opens the PDB that the file names. The user's folder may hold the PDB alone, and
 * under any name, so the tool gets a PE file that has nothing but a CodeView record. Both come as descriptors. */
#include "recorder/symbols/pdb/llvm_symbolizer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STUB_FD = 3, PDB_FD = 4, CHILD_FDS };
#define STUB_PATH "/proc/self/fd/3"
#define PDB_PATH "/proc/self/fd/4"

/* A 64-bit image, whose one section is the whole file. */
struct stub {
    char dos_magic[0x3C];
    uint32_t header_offset;
    struct pe_header header;
    uint16_t magic, unused[53];
    uint32_t directory_count;
    struct pe_extent directories[16];
    struct pe_section_header section;
    struct debug_entry debug;
    struct {
        char magic[4];
        uint8_t id[CODEVIEW_ID_BYTES];
        char path[sizeof PDB_PATH];
    } codeview;
};

static int make_stub(const struct pdb_header *header) {
    enum { BASE = 0x1000 };
    struct stub stub = {"MZ",
                        offsetof(struct stub, header),
                        {"PE", PE_MACHINE_AMD64, 1,
                         .optional_header_bytes = offsetof(struct stub, section) - offsetof(struct stub, magic)},
                        PE_MAGIC_64BIT,
                        .directory_count = COUNT_OF(stub.directories),
                        .directories[PE_DEBUG] = {BASE + offsetof(struct stub, debug), sizeof stub.debug},
                        .section = {".rdata", sizeof stub, BASE, .stored_size = sizeof stub},
                        .debug = {.type = DEBUG_TYPE_CODEVIEW,
                                  sizeof stub.codeview,
                                  BASE + offsetof(struct stub, codeview),
                                  offsetof(struct stub, codeview)},
                        .codeview = {{'R', 'S', 'D', 'S'}, .path = PDB_PATH}};
    memcpy(stub.codeview.id, header->id, sizeof header->id);
    int fd = memfd_create("stub", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, &stub, sizeof stub) != sizeof stub) {
        close(fd);
        return -1;
    }
    return fd;
}

/* With no environment, the tool has no options from there, and no server to ask. */
static bool spawn(pid_t *pid, const int fds[CHILD_FDS]) {
    char *const words[] = {LLVM_SYMBOLIZER,       "--obj",         STUB_PATH, "--relative-address", "--inlines",
                           "--functions=linkage", "--no-demangle", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int copies[CHILD_FDS]; /* above the numbers that they will get */
    bool is_ready = true;
    for (int number = 0; number < CHILD_FDS; number++) {
        copies[number] = fcntl(fds[number], F_DUPFD_CLOEXEC, CHILD_FDS);
        is_ready &= !posix_spawn_file_actions_adddup2(&actions, copies[number], number);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, CHILD_FDS);
    bool started = is_ready && !posix_spawnp(pid, *words, &actions, &attributes, words, (char *const[]){NULL});
    for (int number = 0; number < CHILD_FDS; number++)
        close(copies[number]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return started;
}

bool llvm_symbolizer_start(struct llvm_symbolizer *tool, const struct binary *pdb, const struct pdb_header *header) {
    int ends[2];
    *tool = (struct llvm_symbolizer){0};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return false;
    int fds[CHILD_FDS] = {ends[1], ends[1], open("/dev/null", O_WRONLY | O_CLOEXEC), make_stub(header), pdb->fd};
    if (spawn(&tool->pid, fds))
        tool->answers = fdopen(ends[0], "r");
    for (int number = STDOUT_FILENO; number < PDB_FD; number++)
        close(fds[number]);
    if (!tool->answers) {
        close(ends[0]);
        llvm_symbolizer_stop(tool);
    }
    return tool->answers;
}

void llvm_symbolizer_stop(struct llvm_symbolizer *tool) {
    if (tool->answers)
        fclose(tool->answers);
    if (tool->pid > 0 && !kill(tool->pid, SIGKILL))
        waitpid(tool->pid, NULL, 0);
    *tool = (struct llvm_symbolizer){0};
}

bool llvm_symbolizer_ask(struct llvm_symbolizer *tool, uint64_t address) {
    char question[32];
    int length = snprintf(question, sizeof question, "0x%" PRIx64 "\n", address);
    return tool->answers && send(fileno(tool->answers), question, (size_t)length, MSG_NOSIGNAL) == length;
}
