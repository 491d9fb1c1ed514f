#include "recorder/launch/tasks.h"

#include <ctype.h>
#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>

#include "recorder/launch/proc.h"

enum { KERNEL_THREAD_FLAG = 0x200000 };
/* As proc(5) numbers them. */
enum { STATE_FIELD = 3, PARENT_FIELD, FLAGS_FIELD = 9, NICE_FIELD = 19, CPU_FIELD = 39, POLICY_FIELD = 41 };

bool parse_task_stat(const char *text, struct task_stat *stat) {
    /* The name may hold brackets and spaces of its own. */
    const char *name = strchr(text, '(');
    const char *at = strrchr(text, ')');
    if (!name || !at || at < name || at[1] != ' ' || !at[2])
        return false;
    *stat = (struct task_stat){.state = at[2]};
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(at - name - 1), name + 1);
    long long fields[POLICY_FIELD + 1];
    at += 3;
    for (int field = STATE_FIELD + 1; field <= POLICY_FIELD; field++) {
        char *end;
        fields[field] = strtoll(at, &end, 10);
        if (end == at)
            return false;
        at = end;
    }
    stat->parent = (uint32_t)fields[PARENT_FIELD];
    stat->is_kernel_thread = fields[FLAGS_FIELD] & KERNEL_THREAD_FLAG;
    stat->nice = (int)fields[NICE_FIELD];
    stat->cpu = (uint32_t)fields[CPU_FIELD];
    stat->policy = (int)fields[POLICY_FIELD];
    return true;
}

bool read_task_stat(uint32_t pid, uint32_t tid, struct task_stat *stat) {
    char text[1024];
    return proc_read(text, sizeof text, "/proc/%u/task/%u/stat", pid, tid) && parse_task_stat(text, stat);
}

char read_task_state(uint32_t pid, uint32_t tid) {
    struct task_stat stat;
    return (char)(read_task_stat(pid, tid, &stat) ? stat.state : '?');
}

bool process_is_stopped(uint32_t pid) {
    char state = read_task_state(pid, pid);
    return state == 'T' || state == 't';
}

int64_t read_task_cpu_ns(uint32_t pid, uint32_t tid) {
    char text[96];
    return proc_read(text, sizeof text, "/proc/%u/task/%u/schedstat", pid, tid) ? strtoll(text, NULL, 10) : -1;
}

void list_ids(id_array *ids, size_t most, const char *format, ...) {
    char path[128];
    va_list values;
    va_start(values, format);
    vsnprintf(path, sizeof path, format, values);
    va_end(values);
    ids->count = 0;
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && ids->count < most && (entry = readdir(folder));)
        if (isdigit((unsigned char)entry->d_name[0]))
            ARRAY_PUSH(*ids, (uint32_t)strtoul(entry->d_name, NULL, 10));
    if (folder)
        closedir(folder);
}

int64_t number_after(const char *text, const char *key) {
    size_t length = strlen(key);
    for (const char *found = text; (found = strstr(found, key)); found++)
        if ((found == text || found[-1] == '\n') && isblank((unsigned char)found[length]))
            return strtoll(found + length, NULL, 10);
    return -1;
}
