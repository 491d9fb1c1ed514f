#include "inprocess/agent/graphics/gl_timer.h"

#include <string.h>

/* The agent is built without OpenGL's headers. */
enum {
    GL_RENDERER = 0x1F01,
    GL_VERSION = 0x1F02,
    GL_EXTENSIONS = 0x1F03,
    GL_NUM_EXTENSIONS = 0x821D,
    GL_QUERY_COUNTER_BITS = 0x8864,
    GL_QUERY_RESULT = 0x8866,
    GL_QUERY_RESULT_AVAILABLE = 0x8867,
    GL_TIMESTAMP = 0x8E28,
    GL_QUERY_BUFFER = 0x9192,
    GL_QUERY_BUFFER_BINDING = 0x9193,
};

enum { MOST_FLUSHES_IN_FRAME = 7, SPARED_NAMES = 256 };

/* ---- What the context offers ---- */

struct offer {
    jd_gl_lookup *lookup;
    const char *(*GetString)(uint32_t name);
    void (*GetIntegerv)(uint32_t name, int32_t *value);
    bool is_es;
    int version; /* 33 for 3.3 */
};

static bool lists(const char *names, const char *name) {
    size_t length = strlen(name);
    for (const char *found = names; found && (found = strstr(found, name)); found += length)
        if ((found == names || found[-1] == ' ') && (!found[length] || found[length] == ' '))
            return true;
    return false;
}

/* A core profile refuses to give its extensions as one string. */
static bool has_extension(const struct offer *offer, const char *name) {
    if (offer->is_es || offer->version < 30)
        return lists(offer->GetString(GL_EXTENSIONS), name);
    const char *(*GetStringi)(uint32_t, uint32_t) = offer->lookup("glGetStringi");
    int32_t count = 0;
    offer->GetIntegerv(GL_NUM_EXTENSIONS, &count);
    for (int32_t index = 0; GetStringi && index < count; index++)
        if (lists(GetStringi(GL_EXTENSIONS, (uint32_t)index), name))
            return true;
    return false;
}

/* The text is "4.5 ..." or "OpenGL ES 3.2 ...". OpenGL ES 1 gets no version. */
static bool read_offer(struct offer *offer, jd_gl_lookup *lookup) {
    static const char ES[] = "OpenGL ES ";
    *offer = (struct offer){lookup, lookup("glGetString"), .GetIntegerv = lookup("glGetIntegerv")};
    const char *text = offer->GetString && offer->GetIntegerv ? offer->GetString(GL_VERSION) : NULL;
    if (!text)
        return false;
    offer->is_es = !strncmp(text, ES, strlen(ES));
    text += offer->is_es ? strlen(ES) : 0;
    if (text[0] < '1' || text[0] > '9' || text[1] != '.' || text[2] < '0' || text[2] > '9')
        return false;
    offer->version = (text[0] - '0') * 10 + text[2] - '0';
    return offer->is_es ? has_extension(offer, "GL_EXT_disjoint_timer_query")
                        : offer->version >= 33 || has_extension(offer, "GL_ARB_timer_query");
}

#define QUERY_FUNCTION(offer, name) (offer).lookup((offer).is_es ? "gl" name "EXT" : "gl" name)

/* A compatibility profile lets a program use query names that it never generated, and such names are low numbers. */
static bool make_queries(struct jd_gl_timer *timer, const struct offer *offer) {
    void (*GenQueries)(int32_t, uint32_t *) = QUERY_FUNCTION(*offer, "GenQueries");
    timer->DeleteQueries = QUERY_FUNCTION(*offer, "DeleteQueries");
    if (!GenQueries || !timer->DeleteQueries)
        return false;
    uint32_t spared[SPARED_NAMES] = {0};
    GenQueries(SPARED_NAMES, spared);
    GenQueries(2 * JD_GL_SLOTS, timer->queries);
    timer->DeleteQueries(SPARED_NAMES, spared);
    return timer->queries[0];
}

void jd_gl_timer_start(struct jd_gl_timer *timer, jd_gl_lookup *lookup) {
    struct offer offer;
    memset(timer, 0, sizeof *timer);
    if (!read_offer(&offer, lookup))
        return;
    void (*GetQueryiv)(uint32_t, uint32_t, int32_t *) = QUERY_FUNCTION(offer, "GetQueryiv");
    timer->QueryCounter = QUERY_FUNCTION(offer, "QueryCounter");
    timer->GetQueryObjectuiv = QUERY_FUNCTION(offer, "GetQueryObjectuiv");
    timer->GetQueryObjectui64v = QUERY_FUNCTION(offer, "GetQueryObjectui64v");
    timer->GetIntegerv = offer.GetIntegerv;
    timer->GetInteger64v = offer.version >= (offer.is_es ? 30 : 32) ? lookup("glGetInteger64v") : NULL;
    timer->BindBuffer = lookup("glBindBuffer");
    if (!GetQueryiv || !timer->QueryCounter || !timer->GetQueryObjectuiv || !timer->GetQueryObjectui64v ||
        !timer->BindBuffer)
        return;
    int32_t bits = 0;
    GetQueryiv(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    if (bits <= 0 || !make_queries(timer, &offer))
        return;
    timer->counter_mask = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
    timer->has_query_buffers =
        !offer.is_es && (offer.version >= 44 || has_extension(&offer, "GL_ARB_query_buffer_object") ||
                         has_extension(&offer, "GL_AMD_query_buffer_object"));
    const char *renderer = offer.GetString(GL_RENDERER);
    timer->flags = renderer && !strncmp(renderer, "llvmpipe", strlen("llvmpipe")) ? JD_GPU_STAMPS_LATE : 0;
    timer->id = jd_gpu_new_timer();
}

/* ---- Timing ---- */

static const uint32_t *queries_of(const struct jd_gl_timer *timer, uint32_t slot) {
    return &timer->queries[(size_t)(slot % JD_GL_SLOTS) * 2];
}

void jd_gl_timer_begin(struct jd_gl_timer *timer) {
    if (timer->is_open || timer->ended - timer->read == JD_GL_SLOTS)
        return;
    timer->slots[timer->ended % JD_GL_SLOTS] =
        (struct jd_record_gpu_work){.earliest_ticks = jd_ticks(), .flags = timer->flags};
    timer->QueryCounter(queries_of(timer, timer->ended)[0], GL_TIMESTAMP);
    timer->is_open = true;
}

void jd_gl_timer_end(struct jd_gl_timer *timer, bool is_swap) {
    if (!timer->is_open) {
        if (timer->ended)
            jd_gpu_write_untimed(timer->id);
    } else if (is_swap || timer->ended_in_frame < MOST_FLUSHES_IN_FRAME) {
        /* Mesa holds back what glBegin and glEnd drew, and would draw it after the timestamp. This has it drawn now. */
        timer->DeleteQueries(0, timer->queries);
        timer->QueryCounter(queries_of(timer, timer->ended)[1], GL_TIMESTAMP);
        jd_gpu_note_submit(&timer->slots[timer->ended++ % JD_GL_SLOTS], true);
        timer->is_open = false;
        timer->ended_in_frame++;
    }
}

/* A context's queries finish in order. */
static bool read_oldest(struct jd_gl_timer *timer) {
    const uint32_t *queries = queries_of(timer, timer->read);
    struct jd_record_gpu_work *work = &timer->slots[timer->read % JD_GL_SLOTS];
    uint32_t is_available = 0;
    uint64_t end_ns = 0;
    timer->GetQueryObjectuiv(queries[1], GL_QUERY_RESULT_AVAILABLE, &is_available);
    if (!is_available)
        return false;
    timer->GetQueryObjectui64v(queries[0], GL_QUERY_RESULT, &work->start_ns);
    timer->GetQueryObjectui64v(queries[1], GL_QUERY_RESULT, &end_ns);
    work->length_ns = (end_ns - work->start_ns) & timer->counter_mask;
    work->flags |= work->start_ns && end_ns ? 0 : JD_GPU_UNTIMED;
    jd_gpu_write_work(timer->id, work);
    return true;
}

void jd_gl_timer_read(struct jd_gl_timer *timer) {
    if (timer->GetInteger64v && jd_gpu_clock_is_due(&timer->clock_ticks)) {
        int64_t gpu_ns = 0;
        timer->GetInteger64v(GL_TIMESTAMP, &gpu_ns);
        jd_gpu_write_clock(timer->id, timer->clock_ticks, (uint64_t)gpu_ns);
    }
    /* While a query buffer is bound, results would go into the program's buffer. */
    int32_t buffer = 0;
    if (timer->has_query_buffers)
        timer->GetIntegerv(GL_QUERY_BUFFER_BINDING, &buffer);
    if (buffer)
        timer->BindBuffer(GL_QUERY_BUFFER, 0);
    while (timer->read != timer->ended && read_oldest(timer))
        timer->read++;
    if (buffer)
        timer->BindBuffer(GL_QUERY_BUFFER, (uint32_t)buffer);
    timer->ended_in_frame = 0;
    jd_gpu_write_progress(
        timer->id, timer->read == timer->ended ? jd_ticks() : timer->slots[timer->read % JD_GL_SLOTS].submit_ticks);
}
