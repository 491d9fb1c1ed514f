#include "inprocess/agent/sandbox/bubblewrap.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "inprocess/agent/sandbox/mount_plan.h"
#include "inprocess/agent/sandbox/programs.h"
#include "inprocess/writer/lifecycle.h"
#include "inprocess/writer/process.h"
#include "inprocess/writer/session.h"

#define HOST_ROOT "/run/host"

static bool is_bubblewrap, leaves_sandbox_alone;
static char sandbox_folder[JD_PATH_BYTES], agent_mount[JD_PATH_BYTES];

static const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Flatpak and Steam's container may bring a copy of their own. */
static bool has_name_of_bubblewrap(const char *path) {
    static const char *const NAMES[] = {"bwrap", "flatpak-bwrap", "pv-bwrap", "srt-bwrap"};
    for (size_t index = 0; path && index < sizeof NAMES / sizeof *NAMES; index++)
        if (!strcmp(file_name_of(path), NAMES[index]))
            return true;
    return false;
}

/* A script of that name is not bubblewrap itself. */
static bool runs_bubblewrap(void) {
    if (!has_name_of_bubblewrap((const char *)getauxval(AT_EXECFN)))
        return false;
    char executable[PATH_MAX] = "";
    SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", executable, sizeof executable - 1);
    return has_name_of_bubblewrap(executable);
}

static void join_paths(char *path, size_t capacity, const char *start, const char *end) {
    path[0] = '\0';
    jd_append_text(path, capacity, start);
    jd_append_text(path, capacity, end);
}

/* Returns only if that failed. With "-try", a recorder that has just ended does not stop bubblewrap. */
static void start_again(char *const *arguments, int position) {
    char settings[JD_PATH_BYTES], agent_folder[JD_SETTING_BYTES] = "";
    join_paths(settings, sizeof settings, sandbox_folder, "/" JD_SETTINGS_FILE);
    jd_append_text(agent_folder, jd_agent_folder_length(&jd_process.settings) + 1, jd_process.settings.agent_path);
    char *const mounts[] = {"--bind-try", sandbox_folder,  sandbox_folder, "--ro-bind-try", settings,
                            settings,     "--ro-bind-try", agent_folder,   agent_mount};
    size_t count = 0;
    while (arguments[count])
        count++;
    size_t size = (count + 1) * sizeof *arguments + sizeof mounts;
    char **longer = jd_map_anonymous(size);
    if (!longer)
        return;
    memcpy(longer, arguments, (size_t)position * sizeof *arguments);
    memcpy(longer + position, mounts, sizeof mounts);
    memcpy(longer + position + sizeof mounts / sizeof *mounts, arguments + position,
           (count - (size_t)position) * sizeof *arguments);
    SYSTEM_CALL(SYS_execve, getauxval(AT_EXECFN), longer, environ);
    jd_unmap(longer, size);
}

void jd_bubblewrap_grant(char *const *arguments) {
    if (!jd_session_folder() || !arguments || !arguments[0] || !runs_bubblewrap())
        return;
    is_bubblewrap = true;
    /* Its children are half inside the sandbox, and have nothing to show. */
    jd_process.leaves_children_out = true;
    join_paths(sandbox_folder, sizeof sandbox_folder, jd_session_folder(),
               jd_process.settings.sandbox == JD_SANDBOX_INSIDE ? "" : JD_SANDBOX_SUFFIX);
    join_paths(agent_mount, sizeof agent_mount, sandbox_folder, JD_AGENT_MOUNT_SUFFIX);
    struct jd_mount_plan plan = jd_plan_mounts(arguments, agent_mount);
    const char *command = plan.command ? plan.command : "bwrap's command";
    /* Flatpak's proxy guards the buses against the application, and so must share no memory with it. */
    bool is_bus_proxy = !strcmp(file_name_of(command), "xdg-dbus-proxy");
    leaves_sandbox_alone = is_bus_proxy || jd_process.settings.sandbox == JD_SANDBOX_REFUSED;
    if (is_bus_proxy || plan.verdict == JD_PLAN_NOTHING)
        return;
    if (!leaves_sandbox_alone && plan.verdict == JD_PLAN_ADD)
        start_again(arguments, plan.position);
    jd_record_exec(command, false, leaves_sandbox_alone ? JD_EXEC_SANDBOX_REFUSED : JD_EXEC_SANDBOX_CLOSED);
}

bool jd_is_bubblewrap(void) {
    return is_bubblewrap;
}

static bool has_agent(const char *folder) {
    char path[JD_SETTING_BYTES];
    join_paths(path, sizeof path, folder, JD_NATIVE_AGENT);
    return jd_read_and_close(SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), &(char){0}, 1) == 1;
}

static __attribute__((noinline)) bool find_moved_agent(bool follows) {
    struct jd_settings *settings = &jd_process.settings;
    if (!jd_session_folder() || SYSTEM_CALL(SYS_faccessat, AT_FDCWD, settings->agent_path, R_OK) != -ENOENT)
        return false;
    char folder[JD_SETTING_BYTES + sizeof HOST_ROOT] = HOST_ROOT;
    jd_append_text(folder, sizeof HOST_ROOT + jd_agent_folder_length(settings), settings->agent_path);
    bool is_there = has_agent(folder);
    if (is_there && follows)
        jd_move_agent(settings, folder);
    return is_there;
}

void jd_follow_moved_agent(void) {
    find_moved_agent(true);
}

bool jd_is_entering_sandbox(void) {
    return is_bubblewrap || find_moved_agent(false);
}

/* Outside a sandbox, the agent's mount point is empty. */
bool jd_enter_sandbox(void) {
    if (leaves_sandbox_alone)
        return false;
    if (is_bubblewrap && has_agent(agent_mount))
        jd_session_move(sandbox_folder);
    else
        jd_follow_moved_agent();
    if (is_bubblewrap)
        jd_process_record_child();
    return true;
}
