#include "runtimes/lua/inprocess/function_sites.h"

#include "inprocess/writer/runtime.h"
#include "inprocess/writer/system.h"
#include "runtimes/hash.h"
#include "wire/segment.h"

enum { RECENT_ENTRIES = 4096, DEFINITION_ENTRIES = 16384, MOST_PROBES = 32, SITE_BITS = 20, HASHED_NAME_BYTES = 16 };

_Static_assert(JD_SITE_BYTES <= 1 << SITE_BITS, "an entry has no room for a site");

/* An entry is one word, so that no reader sees half of a change: the upper bits of a hash, and then a site. */
static uint64_t recent[RECENT_ENTRIES], definitions[DEFINITION_ENTRIES];

static uint64_t entry_for(uint64_t key, uint32_t site) {
    return (key >> SITE_BITS | 1) << SITE_BITS | site;
}

static uint32_t site_in(uint64_t entry, uint64_t key) {
    uint32_t site = entry % (1 << SITE_BITS);
    return entry == entry_for(key, site) ? site : JD_LUA_NOT_SEEN;
}

static uint64_t key_of_shape(const struct jd_lua_function *function) {
    uint64_t lines = (uint64_t)function->first_line << 32 | function->last_line;
    return jd_hash_add(jd_hash_add(jd_hash_add(jd_hash_add(1, lines), function->instruction_count), function->code),
                       function->binding);
}

/* A chunk that was freed may be followed by another at the very same addresses. So the key has the bytes before the
 * text of the chunk's name too, which hold its hash and its length. */
static uint64_t key_of_address(struct jd_lua_reader *reader, const struct jd_lua_function *function) {
    uint64_t header[HASHED_NAME_BYTES / sizeof(uint64_t)] = {0};
    reader->memory.failed = false;
    if (function->source)
        jd_memory_copy(&reader->memory, function->source - sizeof header, header, sizeof header);
    uint64_t key = jd_hash_add(jd_hash_add(key_of_shape(function), function->prototype), function->source);
    return jd_hash_add(jd_hash_add(key, header[0] >> 32), header[1]);
}

/* Leaves the function's file in the buffer. With no lines, only its address tells a function from the others. */
static uint64_t key_of_definition(struct jd_lua_buffer *buffer, const struct jd_lua_function *function) {
    uint64_t key = jd_hash_add(key_of_shape(function), function->has_lines ? 0 : function->prototype);
    jd_lua_file_of(&buffer->walk.reader, function, buffer->file);
    for (const char *letter = buffer->file; *letter; letter++)
        key = jd_hash_add(key, (unsigned char)*letter);
    return key;
}

/* Each iterator is a closure of its own. Once one has no name, none with the same code is searched for. */
static uint64_t key_of_nameless(const struct jd_lua_function *function) {
    return jd_hash_add(jd_hash_add(2, function->code), function->resumes);
}

/* Enters `site` if the key is new, unless that is JD_LUA_NOT_SEEN. Returns the key's site. */
static uint32_t look_up(uint64_t key, uint32_t site) {
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        uint64_t *entry = &definitions[(key + probe) % DEFINITION_ENTRIES];
        if (!LOAD(*entry) && (site == JD_LUA_NOT_SEEN || SWAP_IF(*entry, 0, entry_for(key, site))))
            break;
        if (site_in(LOAD(*entry), key) != JD_LUA_NOT_SEEN)
            return site_in(LOAD(*entry), key);
    }
    return site;
}

static uint32_t remember(struct jd_lua_reader *reader, const struct jd_lua_function *function, uint32_t site) {
    uint64_t key = key_of_address(reader, function);
    STORE(recent[key % RECENT_ENTRIES], entry_for(key, site));
    return site;
}

uint32_t jd_lua_recent_site(struct jd_lua_reader *reader, const struct jd_lua_function *function) {
    uint64_t key = key_of_address(reader, function);
    uint32_t site = site_in(LOAD(recent[key % RECENT_ENTRIES]), key);
    if (site == JD_LUA_NOT_SEEN && !function->prototype)
        site = look_up(key_of_shape(function), JD_LUA_NOT_SEEN);
    if (site == JD_LUA_NOT_SEEN && !function->prototype)
        site = look_up(key_of_nameless(function), JD_LUA_NOT_SEEN);
    return site;
}

uint32_t jd_lua_find_site(struct jd_lua_buffer *buffer, const struct jd_lua_function *function) {
    uint32_t site = jd_lua_recent_site(&buffer->walk.reader, function);
    if (site != JD_LUA_NOT_SEEN)
        return site;
    site = look_up(key_of_definition(buffer, function), JD_LUA_NOT_SEEN);
    if (site != JD_LUA_NOT_SEEN)
        return remember(&buffer->walk.reader, function, site);
    jd_lua_names_want(&buffer->names, function);
    return site;
}

uint32_t jd_lua_add_site(struct jd_lua_buffer *buffer, const struct jd_lua_function *function) {
    jd_lua_name_of(&buffer->names, function, buffer->name);
    if (!buffer->name[0])
        return look_up(key_of_nameless(function), JD_LUA_NAMELESS);
    uint64_t key = key_of_definition(buffer, function);
    uint32_t site = jd_own_runtime.site(buffer->name, buffer->file, jd_lua_first_line_of(function));
    return remember(&buffer->walk.reader, function, look_up(function->prototype ? key : key_of_shape(function), site));
}
