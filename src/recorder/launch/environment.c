#include "recorder/launch/environment.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/memory.h"

enum { FOLDER_BYTES = JD_SETTING_BYTES - 64 };

static __attribute__((format(printf, 3, 4))) void require(struct jd_settings *settings, const char *name,
                                                          const char *format, ...) {
    struct jd_variable *variable = &settings->variables[settings->variable_count++];
    snprintf(variable->name, sizeof variable->name, "%s", name);
    va_list values;
    va_start(values, format);
    vsnprintf(variable->entry, sizeof variable->entry, format, values);
    va_end(values);
}

static bool find_agent_folder(char *folder, struct error *error) {
    char prefix[PATH_MAX];
    if (!realpath("/proc/self/exe", prefix))
        return fail(error, "cannot find the judder executable through /proc: %s", strerror(errno));
    for (int level = 0; level < 2 && strrchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = '\0';
    if (snprintf(folder, FOLDER_BYTES, "%s/lib/judder", prefix) >= FOLDER_BYTES)
        return fail(error, "%s: judder must be installed at a path of under %d bytes", prefix, FOLDER_BYTES - 12);
    return true;
}

bool environment_has_i386_agent(void) {
    char folder[FOLDER_BYTES];
    char path[JD_SETTING_BYTES];
    struct error ignored;
    if (!find_agent_folder(folder, &ignored))
        return false;
    snprintf(path, sizeof path, "%s/i386/" JD_AGENT_FILE, folder);
    return !access(path, R_OK);
}

bool environment_prepare(struct session *session, struct error *error) {
    struct jd_settings *settings = &session->settings;
    char folder[FOLDER_BYTES];
    if (!find_agent_folder(folder, error))
        return false;
    snprintf(settings->agent_path, sizeof settings->agent_path, "%s" JD_NATIVE_AGENT, folder);
    if (access(settings->agent_path, R_OK))
        return fail(error, "cannot read %s: %s", settings->agent_path, strerror(errno));
    /* LD_PRELOAD has no way to quote these, so such a folder is reached through a link. Its path must be secret:
     * a program may outlive the link, and another user could then put a library of their own in its place. */
    if (strpbrk(folder, " :$")) {
        char link[sizeof session->folder + 8];
        snprintf(link, sizeof link, "%s-link", session->folder);
        if (symlink(folder, link))
            return fail(error, "cannot make %s: %s", link, strerror(errno));
        snprintf(folder, sizeof folder, "%s", link);
        snprintf(settings->agent_path, sizeof settings->agent_path, "%s" JD_NATIVE_AGENT, folder);
    }
    require(settings, JD_SESSION_VARIABLE, "%s", session->folder);
    require(settings, "LD_PRELOAD", "%s/$LIB/" JD_AGENT_FILE, folder);
    require(settings, "ASAN_OPTIONS", "verify_asan_link_order=0");
    /* Every Vulkan loader looks for implicit layers under XDG_DATA_DIRS, whatever VK_LAYER_PATH says. The same layer
     * is also asked for by name, for a launcher that turns implicit layers off or sets VK_IMPLICIT_LAYER_PATH. */
    require(settings, "XDG_DATA_DIRS", "%s", folder);
    require(settings, "VK_INSTANCE_LAYERS", "VK_LAYER_JUDDER_frames");
    require(settings, "VK_ADD_LAYER_PATH", "%s/vulkan/implicit_layer.d", folder);
    return true;
}

static char *assignment_for(const struct jd_variable *variable) {
    const char *own = strcmp(variable->name, JD_SESSION_VARIABLE) != 0 ? getenv(variable->name) : NULL;
    if (own && strstr(own, variable->entry))
        return format_string("%s=%s", variable->name, own);
    own = jd_value_or_default(variable, own);
    return format_string("%s=%s%s%s", variable->name, own, *own ? ":" : "", variable->entry);
}

static bool is_replaced(const struct jd_settings *settings, const char *assignment) {
    for (uint32_t index = 0; index < settings->variable_count; index++) {
        size_t length = strlen(settings->variables[index].name);
        if (!strncmp(assignment, settings->variables[index].name, length) && assignment[length] == '=')
            return true;
    }
    return false;
}

char **environment_build(const struct session *session) {
    ARRAY(char *) assignments = {0};
    for (char **own = environ; *own; own++)
        if (!is_replaced(&session->settings, *own))
            ARRAY_PUSH(assignments, copy_string(*own));
    for (uint32_t index = 0; index < session->settings.variable_count; index++)
        ARRAY_PUSH(assignments, assignment_for(&session->settings.variables[index]));
    ARRAY_PUSH(assignments, NULL);
    return assignments.items;
}

void environment_free(char **environment) {
    for (char **assignment = environment; *assignment; assignment++)
        free(*assignment);
    free(environment);
}
