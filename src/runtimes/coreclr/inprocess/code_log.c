#include "runtimes/coreclr/inprocess/code_log.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "inprocess/agent/runtimes/jit_code.h"
#include "inprocess/writer/system.h"
#include "runtimes/coreclr/method_name.h"
#include "wire/jit.h"

/* The runtime writes this, the name and the code as the three parts of one writev. */
struct code_load {
    uint32_t type, record_bytes;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t virtual_address, start, size, index;
};

static bool user_wants_dump, user_wants_map;
static int dump_fd = -1;

void jd_clr_code_log_start(const char *setting) {
    const char *digit = setting ? setting + strspn(setting, "0x") : "";
    user_wants_dump = !strcmp(digit, "1") || !strcmp(digit, "2");
    user_wants_map = !strcmp(digit, "1") || !strcmp(digit, "3");
}

static bool is_own_file(const char *path, const char *prefix, const char *suffix) {
    char name[64] = "/";
    jd_append_text(name, sizeof name, prefix);
    jd_append_number(name, sizeof name, (uint64_t)SYSTEM_CALL(SYS_getpid));
    jd_append_text(name, sizeof name, suffix);
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash && !strcmp(slash, name);
}

/* .NET 7 and earlier write jitdump only along with the two maps. */
uintptr_t jd_clr_fopen(const struct jd_call *call) {
    struct jd_call changed = *call;
    const char *path = (const char *)call->arguments[0];
    if (!user_wants_map && (is_own_file(path, "perf-", ".map") || is_own_file(path, "perfinfo-", ".map")))
        changed.arguments[0] = (uintptr_t) "/dev/null";
    return jd_call_real(&changed);
}

/* The runtime maps the start of its jitdump file, which /dev/null does not allow. */
uintptr_t jd_clr_open(const struct jd_call *call) {
    if (!is_own_file((const char *)call->arguments[0], "jit-", ".dump"))
        return jd_clr_fopen(call);
    long fd = user_wants_dump ? (int)jd_call_real(call) : SYSTEM_CALL(SYS_memfd_create, "jitdump", MFD_CLOEXEC);
    if (fd < 0 && !user_wants_dump)
        errno = (int)-fd;
    STORE(dump_fd, fd < 0 ? -1 : (int)fd);
    return (uintptr_t)LOAD(dump_fd);
}

static bool is_code_load(const struct iovec *parts, int count) {
    const struct code_load *load = count == 3 && parts[0].iov_len == sizeof *load ? parts[0].iov_base : NULL;
    return load && !load->type && parts[1].iov_len && !((const char *)parts[1].iov_base)[parts[1].iov_len - 1];
}

/* A block of stubs may not be readable yet, but no stub makes a frame. */
static void announce(const struct code_load *load, const char *full_name) {
    char name[JD_JIT_TEXT_MAX + 1];
    if (jd_clr_method_name(full_name, name, sizeof name) == JD_CLR_STUB)
        jd_jit_frameless_code_added((uintptr_t)load->start, (size_t)load->size, name);
    else
        jd_jit_readable_code_added((uintptr_t)load->start, (size_t)load->size, name);
}

/* After a write that fails, the runtime would report no more code. So only the user's file ends there. The runtime
 * writes under a lock. */
uintptr_t jd_clr_writev(const struct jd_call *call) {
    const struct iovec *parts = (const struct iovec *)call->arguments[1];
    if ((int)call->arguments[0] != LOAD(dump_fd) || !is_code_load(parts, (int)call->arguments[2]))
        return jd_call_real(call);
    announce(parts[0].iov_base, parts[1].iov_base);
    size_t size = parts[0].iov_len + parts[1].iov_len + parts[2].iov_len;
    user_wants_dump = user_wants_dump && jd_call_real(call) == size;
    return size;
}
