#include "ui/text/screen_text.h"

#include <math.h>

#include "ui/text/outsider_text.h"

enum { LABEL_WIDTH = 10 };

static const double PERCENTS[] = {50, 95, 99};

static const struct {
    const char *key, *name;
} APIS[DISPLAY_APIS] = {
    {"log", "the log"}, {"wayland", "Wayland"}, {"x11", "X11"}, {"drm", "DRM"}, {"vulkan", "Vulkan"}};

/* "60" or "59.9" */
static struct words rate_words(double hz) {
    struct words words;
    snprintf(words.text, sizeof words.text, "%.*f", fabs(hz - round(hz)) > hz / 400, hz);
    return words;
}

static void print_display(const struct printer *printer, const struct screen *screen) {
    const struct display_entry *display = &screen->display;
    print(printer, FAINT, "%-*s", LABEL_WIDTH, "Display");
    print(printer, PLAIN, "%s%.2f Hz", display->may_vary ? "up to " : "", display->refresh_hz);
    if (display->api < DISPLAY_APIS)
        print(printer, PLAIN, ", as %s says", APIS[display->api].name);
    if (display->server)
        print(printer, FAINT, " (%s)", display->server);
    if (screen->rates.count > 1 && screen->rates.items[0].hz > 0 && screen->rates.items[0].hz != display->refresh_hz)
        print(printer, PLAIN, "; %.2f Hz at first", screen->rates.items[0].hz);
    end_line(printer);
}

void print_screen_counts(const struct printer *printer, const struct screen *screen) {
    if (screen->display.refresh_hz > 0)
        print_display(printer, screen);
    if (!screen_has_fates(screen))
        return;
    print(printer, FAINT, "%-*s", LABEL_WIDTH, "Screen");
    print(printer, PLAIN, "%s shown, %s discarded", counted_words(screen->shown, "picture").text,
          screen->discarded ? count_words(screen->discarded).text : "none");
    if (screen->refreshes)
        print(printer, PLAIN, ", %s", screen->repeated ? counted_words(screen->repeated, "repeat").text : "no repeats");
    if (screen->held.count)
        print(printer, PLAIN, ", %s", counted_words(screen->held.count, "holdup").text);
    if (screen->hidden_ns)
        print(printer, PLAIN, "; the window seemed hidden for %s", duration_words(screen->hidden_ns).text);
    end_line(printer);
}

void print_screen_times(const struct printer *printer, const struct screen *screen) {
    static const char *const LABELS[SCREEN_MEASURES] = {"on screen", "latency", "error"};
    static const char *const MEANINGS[SCREEN_MEASURES] = {"how long each picture stayed", "from present to screen",
                                                          "of the animation, between two pictures"};
    for (enum screen_measure measure = 0; measure < SCREEN_MEASURES; measure++) {
        const struct distribution *distribution = &screen->distributions[measure];
        if (!distribution->count)
            continue;
        print(printer, FAINT, "%-*s", LABEL_WIDTH, LABELS[measure]);
        for (size_t index = 0; index < COUNT_OF(PERCENTS); index++)
            print(printer, PLAIN, "%8.2f  ", distribution_percentile_ns(distribution, PERCENTS[index]) / 1e6);
        print(printer, PLAIN, "%8.2f  ", to_ms(distribution->max_ns));
        print(printer, FAINT, "%s", MEANINGS[measure]);
        end_line(printer);
    }
}

/* "10 times a second", "every 1.3 s" */
static void print_frequency(const struct printer *printer, double per_second) {
    if (per_second < 1.5)
        print(printer, PLAIN, "every %.1f s", 1 / per_second);
    else
        print(printer, PLAIN, "%.0f times a second", per_second);
}

void print_rate_finding(const struct printer *printer, const struct report *report, const struct finding *finding) {
    (void)report;
    const struct rate_finding *rate = &finding->rate;
    double refreshes = rate->display_hz / rate->fps;
    print(printer, WARNING, "ran at %s fps on a %s Hz display", rate_words(rate->fps).text,
          rate_words(rate->display_hz).text);
    if (!rate->is_whole_run)
        print(printer, PLAIN, ", for %s", duration_words(rate->duration_ns).text);
    if (refreshes < 1) {
        print(printer, PLAIN, ": %.*f of its pictures a second cannot be shown, so motion jumps",
              rate->fps - rate->display_hz < 1.5, rate->fps - rate->display_hz);
    } else if (refreshes < 1.4) {
        print(printer, PLAIN, ": a picture is repeated ");
        print_frequency(printer, rate->slips_per_second);
    } else {
        print(printer, PLAIN, ": pictures stay for %.0f or %.0f refreshes, so motion is uneven ", floor(refreshes),
              ceil(refreshes));
        print_frequency(printer, rate->slips_per_second);
    }
    print(printer, PLAIN, "; run it at %s fps, or the display at a multiple of %s Hz",
          rate_words(rate->display_hz / fmax(round(refreshes), 1)).text, rate_words(rate->fps).text);
}

static void print_holder(const struct printer *printer, uint64_t count, uint64_t all, const char *words) {
    if (count)
        print(printer, PLAIN, "; %s", words);
    if (count && count < all)
        print(printer, PLAIN, " in %s of them", count_words(count).text);
}

void print_screen_finding(const struct printer *printer, const struct report *report, const struct finding *finding) {
    const struct screen_finding *held = &finding->screen;
    const char *state = peer_state_words(&held->server);
    print(printer, BAD, "had pictures held up after it presented them");
    print(printer, PLAIN, ": the screen stood still ");
    if (held->count > 1)
        print(printer, PLAIN, "%s, at worst ", counted_words(held->count, "time").text);
    print(printer, PLAIN, "for %s (%s in)", duration_words(held->worst_ns).text,
          duration_words(max_ns(held->worst_start_ns - report->start_ns, 0)).text);
    print_holder(printer, held->by_gpu, held->count, "the GPU had not finished the picture");
    print_holder(printer, held->though_ready, held->count, "the compositor or the display held a finished picture");
    if (!held->server.name)
        return;
    /* A server that is idle meanwhile may be waiting for the GPU to finish the picture. */
    bool is_at_fault = state && held->server.kind != OUTSIDER_WAITING_PEER;
    print(printer, PLAIN, is_at_fault ? ", while " : ", waiting for the GPU or for ");
    print_outsider(printer, &held->server);
    if (state)
        print(printer, PLAIN, is_at_fault ? " was %s" : ", which was %s", state);
    if (state && held->count_in_state < held->count)
        print(printer, PLAIN, " in %s of them", count_words(held->count_in_state).text);
}

static json_t *times_json(const struct distribution *distribution) {
    if (!distribution->count)
        return json_null();
    return json_pack("{s:f, s:f, s:f, s:f}", "p50", distribution_percentile_ns(distribution, 50) / 1e6, "p95",
                     distribution_percentile_ns(distribution, 95) / 1e6, "p99",
                     distribution_percentile_ns(distribution, 99) / 1e6, "max", to_ms(distribution->max_ns));
}

static json_t *holdups_json(const struct screen *screen) {
    json_t *all = json_array();
    ARRAY_EACH (holdup, screen->holdups)
        json_array_append_new(
            all, json_pack("{s:I, s:I, s:I, s:s?}", "start_ns", (json_int_t)holdup->start_ns, "end_ns",
                           (json_int_t)holdup->end_ns, "lost_ns", (json_int_t)holdup->lost_ns, "server_was",
                           peer_state_words(&(struct outsider){.kind = (uint8_t)holdup->server_state})));
    return all;
}

json_t *screen_json(const struct screen *screen) {
    if (!screen_is_known(screen))
        return json_null();
    const struct display_entry *display = &screen->display;
    const struct distribution *stays = &screen->distributions[SCREEN_ON_SCREEN];
    bool has_fates = screen_has_fates(screen);
    json_t *timing = json_object();
    for (enum screen_measure measure = 0; measure < SCREEN_MEASURES; measure++)
        json_object_set_new(timing, SCREEN_MEASURE_NAMES[measure], times_json(&screen->distributions[measure]));
    return json_pack("{s:o, s:b, s:s?, s:s?, s:o?, s:o?, s:o?, s:o?, s:o?, s:o?, s:o?, s:o, s:o}", "refresh_hz",
                     json_rate(display->refresh_hz), "may_vary", display->may_vary, "api",
                     display->api < DISPLAY_APIS ? APIS[display->api].key : NULL, "server", display->server, "shown",
                     has_fates ? json_count(screen->shown) : NULL, "discarded",
                     has_fates ? json_count(screen->discarded) : NULL, "repeated",
                     screen->refreshes ? json_count(screen->repeated) : NULL, "worst_ms",
                     stays->count ? json_real(to_ms(stays->max_ns)) : NULL, "held",
                     has_fates ? json_count(screen->held.count) : NULL, "held_seconds",
                     has_fates ? json_real(to_seconds(screen->held.lost_ns)) : NULL, "hidden_seconds",
                     has_fates ? json_real(to_seconds(screen->hidden_ns)) : NULL, "timing_ms", timing, "holdups",
                     holdups_json(screen));
}
