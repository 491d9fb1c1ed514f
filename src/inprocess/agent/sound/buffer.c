/* Goal: judge each cycle as the server does, with no further call that would take the library's lock.
 *
 * Method: the time at which the buffer runs dry is estimated from what was written, and corrected whenever the program
 * learns how much room there is. That gives the slack. But only the library's report of an xrun makes a cycle late, and
 * PulseAudio's comes after the next few writes. So a cycle that came close is held back for a moment, with those after
 * it, and an xrun is blamed on the held cycle that had the least slack.
 *
 *     writes     w   w   w . . . . . . . . w w w   w   w
 *     held                                 [-----]
 *     xrun                                      x           is blamed on the first of the three
 *
 * An xrun that no write follows is the end of the sound, and is not counted. */
#include "inprocess/agent/sound/buffer.h"

#include <stdlib.h>

/* A busy machine delays the report too, so a cycle that seems to have run dry waits longer for it. */
static const int64_t HOLD_NS = 10000000, DRY_HOLD_NS = 300000000;

static THREAD_LOCAL struct {
    int64_t start_ns, end_ns; /* `end_ns` is 0 once a write has ended that cycle */
    bool exists;
} layer_above;

void jd_buffer_note_prepared(int64_t start_ns) {
    layer_above.start_ns = layer_above.end_ns ? layer_above.start_ns : start_ns;
    layer_above.end_ns = jd_sound_now_ns();
    layer_above.exists = true;
}

void jd_buffer_forget_layer_above(void) {
    layer_above.end_ns = 0;
    layer_above.exists = false;
}

static void write_cycle(const struct jd_sound *sound, const struct jd_held_cycle *held) {
    struct jd_cycle cycle = {sound->source,     jd_sound_key(sound),    held->due_ns,
                             held->deadline_ns, sound->buffer.cycle_ns, held->flags};
    /* The estimate was wrong, as when a server takes its time to start. */
    if (held->end_ns > held->deadline_ns && !(held->flags & JD_CYCLE_MISSED))
        cycle.flags |= JD_CYCLE_RESUMED;
    jd_cycle_add(&cycle, held->start_ns, held->end_ns);
}

static uint32_t held_count(const struct jd_buffer *buffer) {
    uint32_t count = LOAD(buffer->held_count);
    return count < JD_HELD_CYCLES ? count : JD_HELD_CYCLES;
}

static void release_held(struct jd_sound *sound, uint32_t xruns) {
    struct jd_buffer *buffer = &sound->buffer;
    struct jd_held_cycle *end = buffer->held + held_count(buffer), *worst = buffer->held;
    STORE(buffer->held_count, 0);
    for (struct jd_held_cycle *held = buffer->held; held < end; held++)
        worst = held->deadline_ns - held->end_ns < worst->deadline_ns - worst->end_ns ? held : worst;
    if (xruns) {
        worst->flags = JD_CYCLE_MISSED;
        worst->deadline_ns = jd_earlier(worst->deadline_ns, worst->end_ns - 1);
    }
    for (const struct jd_held_cycle *held = buffer->held; held < end; held++)
        write_cycle(sound, held);
    for (uint32_t xrun = 0; xrun < xruns; xrun++)
        jd_sound_write_xrun(sound, worst->end_ns);
}

static void release_held_if_due(struct jd_sound *sound, int64_t now_ns) {
    struct jd_buffer *buffer = &sound->buffer;
    uint32_t count = held_count(buffer);
    uint32_t xruns = count && LOAD(buffer->xruns) ? __atomic_exchange_n(&buffer->xruns, 0, __ATOMIC_RELAXED) : 0;
    if (xruns || count == JD_HELD_CYCLES || (count && now_ns > buffer->held_until_ns))
        release_held(sound, xruns);
}

/* A program that does not block in its write waits for room in some other call, which is no work. */
static int64_t start_of_work(const struct jd_buffer *buffer, int64_t now_ns) {
    if (!buffer->write_end_ns)
        return now_ns;
    uint64_t ticks = jd_ticks(), woke_ticks = jd_thread.woke_ticks;
    if (buffer->has_blocked || woke_ticks > ticks)
        return buffer->write_end_ns;
    return jd_later(buffer->write_end_ns, now_ns - (int64_t)jd_ticks_to_ns(ticks - woke_ticks));
}

/* A program need not write one period at a time. */
static void measure_cycle(struct jd_sound *sound, bool is_playing) {
    struct jd_buffer *buffer = &sound->buffer;
    int64_t written_ns = jd_samples_ns(buffer->written, sound->rate);
    if (!buffer->cycle_ns)
        buffer->cycle_ns = buffer->mean_cycle_ns = buffer->period_ns;
    if (is_playing && written_ns) {
        buffer->mean_cycle_ns += (written_ns - buffer->mean_cycle_ns) / 8;
        if (buffer->written == buffer->last_written)
            buffer->cycle_ns = written_ns;
        else if (llabs(buffer->mean_cycle_ns - buffer->cycle_ns) > buffer->cycle_ns / 4)
            buffer->cycle_ns = buffer->mean_cycle_ns;
    }
    buffer->last_written = buffer->written;
    buffer->written = 0;
}

static void end_cycle(struct jd_sound *sound, int64_t start_ns, int64_t end_ns) {
    struct jd_buffer *buffer = &sound->buffer;
    struct jd_held_cycle cycle = {.start_ns = jd_later(start_ns, buffer->cycle_end_ns), .end_ns = end_ns};
    cycle.start_ns = jd_earlier(cycle.start_ns, end_ns);
    cycle.deadline_ns = buffer->dry_ns ? buffer->dry_ns : end_ns + buffer->capacity_ns;
    if (buffer->observed_dry_ns && buffer->dry_ns)
        cycle.deadline_ns = jd_earlier(cycle.deadline_ns, buffer->observed_dry_ns);
    cycle.flags = !buffer->dry_ns || end_ns < buffer->filled_ns ? JD_CYCLE_RESUMED : 0;
    measure_cycle(sound, !cycle.flags);
    int64_t slack_ns = cycle.deadline_ns - end_ns;
    buffer->has_inferred_xrun = buffer->hides_xruns && slack_ns < 0 && !cycle.flags && !LOAD(buffer->xruns);
    if (buffer->has_inferred_xrun)
        jd_buffer_note_xrun(sound);
    bool came_close = slack_ns < 0 ||
                      (slack_ns < buffer->capacity_ns / 2 && end_ns - buffer->cycle_end_ns > buffer->cycle_ns * 3 / 2);
    bool is_suspect = (came_close && buffer->dry_ns) || buffer->was_held_up || LOAD(buffer->xruns);
    /* Whatever held it up came after the cycle before. */
    cycle.due_ns = is_suspect ? buffer->cycle_end_ns : 0;
    buffer->cycle_end_ns = end_ns;
    uint32_t count = held_count(buffer);
    if (is_suspect) {
        jd_usage_read(&jd_thread, jd_ticks());
        if (!count || slack_ns < 0)
            buffer->held_until_ns = end_ns + (slack_ns < 0 ? DRY_HOLD_NS : HOLD_NS);
    }
    if ((is_suspect || count) && count < JD_HELD_CYCLES) {
        buffer->held[count] = cycle;
        STORE(buffer->held_count, count + 1);
    } else {
        write_cycle(sound, &cycle);
    }
}

int64_t jd_buffer_begin_write(struct jd_sound *sound, int64_t start_ns) {
    struct jd_buffer *buffer = &sound->buffer;
    int64_t now_ns = jd_sound_now_ns();
    if (!jd_self() || !buffer->period_ns)
        return now_ns;
    /* Neither a further piece nor a second try is a cycle, unless it came too late. */
    bool is_further_piece = layer_above.exists || buffer->was_refused;
    if (layer_above.end_ns)
        end_cycle(sound, layer_above.start_ns ? layer_above.start_ns : buffer->write_end_ns,
                  jd_later(layer_above.end_ns, buffer->was_held_up || now_ns > buffer->dry_ns ? now_ns : 0));
    else if (!is_further_piece || (buffer->dry_ns && now_ns > buffer->dry_ns) ||
             (LOAD(buffer->xruns) && !held_count(buffer)))
        end_cycle(sound, start_ns ? start_ns : start_of_work(buffer, now_ns), now_ns);
    else if (!buffer->was_held_up)
        buffer->cycle_end_ns = now_ns; /* a later dropout did not begin before this piece */
    layer_above.end_ns = 0;
    buffer->was_held_up = false;
    release_held_if_due(sound, now_ns);
    if (!held_count(buffer))
        jd_sound_check_state(sound, now_ns);
    if (!buffer->dry_ns)
        buffer->filled_ns = now_ns + buffer->period_ns;
    buffer->dry_ns = jd_later(buffer->observed_dry_ns ? buffer->observed_dry_ns : buffer->dry_ns, now_ns);
    buffer->observed_dry_ns = 0;
    return now_ns;
}

void jd_buffer_end_write(struct jd_sound *sound, int64_t began_ns, uint64_t samples) {
    struct jd_buffer *buffer = &sound->buffer;
    int64_t now_ns = jd_sound_now_ns(), written_ns = jd_samples_ns(samples, sound->rate);
    int64_t took_ns = now_ns - began_ns;
    buffer->write_end_ns = now_ns;
    buffer->written += samples;
    buffer->was_refused = !samples;
    buffer->has_blocked = took_ns > written_ns / 4 && samples;
    buffer->was_held_up =
        took_ns > jd_later(written_ns, buffer->period_ns) + (buffer->capacity_ns - buffer->period_ns) / 2;
    if (!buffer->dry_ns)
        return;
    buffer->dry_ns += written_ns;
    /* ALSA takes no more than fits, and blocks until it does. */
    if (sound->source == JD_SOURCE_ALSA &&
        (buffer->dry_ns > now_ns + buffer->capacity_ns || (buffer->has_blocked && !buffer->was_held_up)))
        buffer->dry_ns = now_ns + buffer->capacity_ns;
    release_held_if_due(sound, now_ns);
}

void jd_buffer_note_room(struct jd_sound *sound, uint64_t samples) {
    sound->buffer.observed_dry_ns = jd_sound_now_ns() + sound->buffer.capacity_ns - jd_samples_ns(samples, sound->rate);
}

void jd_buffer_note_xrun(struct jd_sound *sound) {
    FETCH_ADD(sound->buffer.xruns, 1);
}

void jd_buffer_restart(struct jd_sound *sound) {
    struct jd_buffer *buffer = &sound->buffer;
    release_held_if_due(sound, jd_sound_now_ns());
    buffer->observed_dry_ns = 0;
    /* An xrun that still awaits its cycle needs that cycle's deadline. */
    buffer->dry_ns = LOAD(buffer->xruns) ? jd_earlier(buffer->dry_ns, jd_sound_now_ns()) : 0;
}

void jd_buffer_stop(struct jd_sound *sound) {
    struct jd_buffer *buffer = &sound->buffer;
    STORE(buffer->xruns, 0);
    release_held(sound, 0);
    buffer->dry_ns = buffer->observed_dry_ns = buffer->write_end_ns = 0;
    buffer->was_held_up = buffer->was_refused = false;
}
