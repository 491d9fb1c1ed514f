#include "wire/trace/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool is_name_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
           letter == '_' || letter == '*' || letter == '?' || (unsigned char)letter >= 0x80;
}

/* Not strtol, which skips spaces and sets errno. */
static int read_number(const char *text, const char *end, int32_t *value) {
    bool negative = text < end && *text == '-';
    text += negative;
    if (text == end)
        return -EINVAL;
    int64_t number = 0;
    for (; text < end; text++) {
        if (*text < '0' || *text > '9')
            return -EINVAL;
        number = number * 10 + (*text - '0');
        if (number > (int64_t)INT32_MAX + negative)
            return -ERANGE;
    }
    *value = (int32_t)(negative ? -number : number);
    return 0;
}

int jd_setting_next(const char **text, struct jd_setting *setting) {
    const char *start = *text += strspn(*text, ":");
    const char *end = start + strcspn(start, ":");
    if (start == end)
        return 0;
    const char *rest = start;
    while (is_name_letter(*rest))
        rest++;
    if (rest == start || (rest != end && *rest != '='))
        return -EINVAL;
    if (rest - start >= JD_SWITCH_NAME_BYTES)
        return -ENAMETOOLONG;
    *setting = (struct jd_setting){.action = JD_ACTION_SET, .value = 1};
    memcpy(setting->pattern, start, (size_t)(rest - start));

    int failure = 0;
    if (rest == end && (!strcmp(setting->pattern, "help") || !strcmp(setting->pattern, "list")))
        setting->action = JD_ACTION_LIST;
    else if ((size_t)(end - rest) == strlen("=record") && !memcmp(rest, "=record", strlen("=record")))
        setting->action = JD_ACTION_RECORD;
    else if (rest != end)
        failure = read_number(rest + 1, end, &setting->value);
    if (failure)
        return failure;
    *text = end;
    return 1;
}

int jd_settings_check(const char *text, char *error, size_t capacity) {
    struct jd_setting setting;
    int result;
    while ((result = jd_setting_next(&text, &setting)) > 0) {
    }
    if (!result)
        return 0;
    char item[JD_SWITCH_NAME_BYTES + 16] = "";
    for (size_t at = 0; at + 1 < sizeof item && text[at] && text[at] != ':'; at++)
        item[at] = (char)(text[at] >= ' ' && text[at] <= '~' ? text[at] : '?');
    snprintf(error, capacity, "\"%s\" %s", item,
             result == -ERANGE         ? "has a number that does not fit in 32 bits"
             : result == -ENAMETOOLONG ? "has a name of over 63 bytes"
                                       : "is not NAME, NAME=NUMBER or NAME=record");
    return result;
}

bool jd_setting_is_pattern(const struct jd_setting *setting) {
    return strpbrk(setting->pattern, "*?") || !strcmp(setting->pattern, "all");
}

/* Only the last star is ever tried again, so no pattern takes more than quadratic time. */
static bool fits(const char *pattern, const char *name) {
    const char *after_star = NULL;
    const char *star_took_until = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_took_until = name;
        } else if (*pattern == '?' || *pattern == *name) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++star_took_until;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

bool jd_setting_matches(const struct jd_setting *setting, const char *name, bool is_tweak) {
    if (!jd_setting_is_pattern(setting))
        return !strcmp(setting->pattern, name);
    return !is_tweak && (!strcmp(setting->pattern, "all") || fits(setting->pattern, name));
}

size_t jd_name_distance(const char *first, const char *second) {
    size_t length = strnlen(second, JD_SWITCH_NAME_BYTES);
    size_t row[JD_SWITCH_NAME_BYTES + 1];
    for (size_t column = 0; column <= length; column++)
        row[column] = column;
    for (; *first; first++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= length; column++) {
            size_t changed = diagonal + (*first != second[column - 1]);
            size_t shifted = 1 + (row[column] < row[column - 1] ? row[column] : row[column - 1]);
            diagonal = row[column];
            row[column] = changed < shifted ? changed : shifted;
        }
    }
    return row[length];
}
