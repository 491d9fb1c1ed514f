#include "inprocess/agent/sandbox/environment.h"

#include <alloca.h>
#include <string.h>

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/agent/sandbox/bubblewrap.h"
#include "inprocess/writer/process.h"
#include "inprocess/writer/session.h"

/* An environment that needs more than this to rebuild is passed on as it is. Any thread's stack may be small, but
 * bubblewrap has only its main thread. */
enum { MAX_REBUILD_BYTES = 8 << 10, MAX_BUBBLEWRAP_REBUILD_BYTES = 64 << 10 };

/* What one of judder's variables is, and should be. */
struct correction {
    const struct jd_variable *variable;
    const char *value; /* null if it is not set */
    size_t place;      /* in the environment */
    bool is_needed;
};

/* The value, if `assignment` sets this variable. */
static const char *value_in(const char *assignment, const struct jd_variable *variable) {
    size_t length = strlen(variable->name);
    return !strncmp(assignment, variable->name, length) && assignment[length] == '=' ? assignment + length + 1 : NULL;
}

static bool is_session(const struct jd_variable *variable) {
    return jd_same_text(variable->name, JD_SESSION_VARIABLE);
}

static const char *entry_of(const struct jd_variable *variable) {
    return is_session(variable) ? jd_session_value() : variable->entry;
}

/* A recorder may have been started under this one. */
static bool names_other_recorder(const struct correction *correction) {
    return is_session(correction->variable) && correction->value && correction->value[0] &&
           !strstr(correction->value, correction->variable->entry);
}

/* Steam's container lists the agent again, by a path that may lead nowhere. Finds such an entry, and its length. */
static const char *find_other_path_to_agent(const struct jd_variable *variable, const char *value, size_t *length) {
    size_t name_length = strlen("/" JD_AGENT_FILE);
    if (jd_process.settings.sandbox != JD_SANDBOX_INSIDE || !jd_same_text(variable->name, "LD_PRELOAD"))
        return NULL;
    for (; value && *value; value += *length + (value[*length] != '\0')) {
        *length = strcspn(value, ": ");
        if (*length >= name_length && !strncmp(value + *length - name_length, "/" JD_AGENT_FILE, name_length) &&
            strncmp(value, variable->entry, *length) != 0)
            return value;
    }
    return NULL;
}

static bool is_right(const struct correction *correction, bool wants_agent, bool keeps_other_agents) {
    const struct jd_variable *variable = correction->variable;
    const char *value = correction->value;
    if (names_other_recorder(correction))
        return true;
    if (is_session(variable) && wants_agent)
        return value && jd_same_text(value, jd_session_value());
    return (value && strstr(value, variable->entry)) == wants_agent &&
           (keeps_other_agents || !find_other_path_to_agent(variable, value, &(size_t){0}));
}

static size_t corrected_size(const struct correction *correction) {
    const struct jd_variable *variable = correction->variable;
    size_t entry_size = is_session(variable) ? JD_PATH_BYTES : strlen(variable->entry);
    return strlen(variable->name) + strlen(jd_value_or_default(variable, correction->value)) + entry_size + sizeof "=:";
}

/* Takes one separator along. */
static void cut_entry(char *list, const char *entry, size_t length) {
    const char *rest = entry + length;
    char *to = list + (entry - list) - (entry > list && !*rest);
    rest += *rest != '\0';
    memmove(to, rest, strlen(rest) + 1);
}

/* Returns false if nothing is left of the value. */
static bool write_assignment(char *assignment, const struct correction *correction, bool wants_agent,
                             bool keeps_other_agents) {
    const struct jd_variable *variable = correction->variable;
    char *list = stpcpy(stpcpy(assignment, variable->name), "=");
    if (!is_session(variable))
        stpcpy(list, jd_value_or_default(variable, correction->value));
    size_t length = 0;
    for (const char *other; !keeps_other_agents && (other = find_other_path_to_agent(variable, list, &length));)
        cut_entry(list, other, length);
    const char *found = strstr(list, variable->entry);
    if (found && !wants_agent)
        cut_entry(list, found, strlen(variable->entry));
    if (!found && wants_agent)
        stpcpy(stpcpy(list + strlen(list), *list ? ":" : ""), entry_of(variable));
    return *list;
}

int jd_with_environment(char *const *environment, bool wants_agent, jd_environment_user *use, const void *context) {
    struct correction corrections[JD_MAX_VARIABLES] = {{0}};
    struct correction *end = corrections + jd_process.settings.variable_count;
    for (struct correction *each = corrections; each < end; each++)
        each->variable = &jd_process.settings.variables[each - corrections];
    size_t count = 0;
    for (; environment && environment[count]; count++)
        for (struct correction *each = corrections; each < end; each++)
            if (value_in(environment[count], each->variable))
                *each = (struct correction){each->variable, value_in(environment[count], each->variable), count, false};
    bool keeps_other_agents = false;
    for (struct correction *each = corrections; each < end; each++)
        keeps_other_agents |= names_other_recorder(each);
    size_t text_size = 0;
    for (struct correction *each = corrections; each < end; each++) {
        each->is_needed = !is_right(each, wants_agent, keeps_other_agents);
        text_size += each->is_needed ? corrected_size(each) : 0;
    }
    size_t list_size = (count + JD_MAX_VARIABLES + 1) * sizeof(char *);
    if (!text_size || list_size + text_size > (jd_is_bubblewrap() ? MAX_BUBBLEWRAP_REBUILD_BYTES : MAX_REBUILD_BYTES))
        return use(context, environment);

    char **corrected = alloca(list_size + text_size);
    char *text = (char *)corrected + list_size;
    for (size_t index = 0; index < count; index++)
        corrected[index] = environment[index];
    for (struct correction *each = corrections; each < end; each++) {
        if (!each->is_needed)
            continue;
        bool has_value = write_assignment(text, each, wants_agent, keeps_other_agents);
        corrected[each->value ? each->place : count++] = has_value ? text : NULL;
        text += corrected_size(each);
    }
    size_t kept = 0;
    for (size_t index = 0; index < count; index++)
        if (corrected[index])
            corrected[kept++] = corrected[index];
    corrected[kept] = NULL;
    return use(context, corrected);
}
