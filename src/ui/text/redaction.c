#include "ui/text/redaction.h"

#include <ctype.h>
#include <stdbool.h>
#include <strings.h>

#include "base/memory.h"
#include "ui/text/printer.h"

enum { MAX_NAMES = 64, LONGEST_NAME = 64 };

/* A user's name follows each. They match in any case, and with either kind of slash, for Wine and for Windows' logs. */
static const struct {
    const char *start;
    bool is_home;
} USER_FOLDERS[] = {
    {"/var/home/", true}, {"/home/", true}, {"/users/", true}, {"/run/media/", false}, {"/media/", false}};

static bool is_slash(char character) {
    return character == '/' || character == '\\';
}

static bool is_in_word(char character) {
    return isalnum((unsigned char)character) || character & 0x80;
}

static bool starts_with_folder(const char *text, const char *start) {
    for (; *start; start++, text++)
        if (*start == '/' ? !is_slash(*text) : tolower((unsigned char)*text) != *start)
            return false;
    return true;
}

/* Only a name from Windows may have a space, and then only the next slash shows where it ends. Where no slash follows,
 * a last dot or quote belongs to the sentence. */
static size_t name_length(const char *folder, const char *name) {
    size_t length = strcspn(name, "/\\:;,\"<>|()");
    bool is_from_windows = name[-1] == '\\' || starts_with_folder(folder, "/users/");
    if (is_from_windows && name[length] == name[-1] && length <= LONGEST_NAME && length && name[length - 1] != ' ')
        return length;
    length = strcspn(name, "/\\:;,\"<>|() ");
    while (length && !is_slash(name[length]) && strchr(".!?'`]}", name[length - 1]))
        length--;
    return length;
}

struct user_folder {
    const char *name; /* null if the text starts with no such folder */
    size_t length;
    bool is_home;
};

/* `previous` is the character before the text. A game may well have a folder "media" of its own. */
static struct user_folder user_folder_at(const char *text, char previous) {
    for (size_t index = 0; index < COUNT_OF(USER_FOLDERS); index++) {
        if (!starts_with_folder(text, USER_FOLDERS[index].start) ||
            (!USER_FOLDERS[index].is_home && is_in_word(previous)))
            continue;
        const char *name = text + strlen(USER_FOLDERS[index].start);
        if (name_length(text, name))
            return (struct user_folder){name, name_length(text, name), USER_FOLDERS[index].is_home};
    }
    return (struct user_folder){NULL, 0, false};
}

void redaction_add_name(struct redaction *redaction, const char *name) {
    static const char *const IMPERSONAL[] = {"root", "nobody", "user", "public", "steamuser"};
    if (!name || strlen(name) < 2 || redaction->names.count == MAX_NAMES)
        return;
    for (size_t index = 0; index < COUNT_OF(IMPERSONAL); index++)
        if (!strcasecmp(name, IMPERSONAL[index]))
            return;
    ARRAY_EACH (known, redaction->names)
        if (!strcasecmp(name, *known))
            return;
    ARRAY_PUSH(redaction->names, copy_string(name));
}

void redaction_learn(struct redaction *redaction, const char *text) {
    for (const char *at = text; *at; at++) {
        struct user_folder folder = user_folder_at(at, at == text ? ' ' : at[-1]);
        if (!folder.name)
            continue;
        char *name = format_string("%.*s", (int)folder.length, folder.name);
        redaction_add_name(redaction, name);
        free(name);
    }
}

/* The length of the longest known name that the text starts with as a whole word, or 0. */
static size_t name_at(const struct redaction *redaction, const char *text) {
    size_t longest = 0;
    ARRAY_EACH (name, redaction->names) {
        size_t length = strlen(*name);
        if (length > longest && !strncasecmp(text, *name, length) && !is_in_word(text[length]))
            longest = length;
    }
    return longest;
}

static size_t home_at(const char *home, const char *text) {
    size_t length = home ? strlen(home) : 0;
    while (length && home[length - 1] == '/')
        length--;
    return length && !strncmp(text, home, length) && (!text[length] || strchr("/ ,;:)]'\"`", text[length])) ? length
                                                                                                            : 0;
}

char *redact(const struct redaction *redaction, const char *text) {
    struct text_buffer buffer;
    FILE *out = text_buffer_open(&buffer)->out;
    for (const char *at = text; *at;) {
        char previous = at == text ? ' ' : at[-1];
        struct user_folder folder = user_folder_at(at, previous);
        size_t home_length = is_in_word(previous) ? 0 : home_at(redaction->home, at);
        size_t word_length = is_in_word(previous) ? 0 : name_at(redaction, at);
        if (home_length) {
            fputc('~', out);
            at += home_length;
        } else if (folder.name) {
            if (folder.is_home && previous != ':' && !is_in_word(previous))
                fputc('~', out);
            else
                fprintf(out, "%.*sUSER", (int)(folder.name - at), at);
            at = folder.name + folder.length;
        } else if (word_length) {
            fputs("USER", out);
            at += word_length;
        } else {
            fputc(*at++, out);
        }
    }
    return text_buffer_close(&buffer);
}

void redaction_free(struct redaction *redaction) {
    ARRAY_EACH (name, redaction->names)
        free(*name);
    ARRAY_FREE(redaction->names);
}
