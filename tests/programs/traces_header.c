/* Every form of the trace macros, as C and as C++, with judder and without. It uses nothing but the header. */
#include <judder.h>

#include <errno.h>
#include <stdio.h>

JD_TRACE(words, "A name that the header uses too");
JD_TRACE_RECORDED(net, "Connections");
JD_TWEAK(limit, 7, "A number");

enum colour { RED, GREEN };

struct sample {
    signed char small;
    unsigned long long large;
    float ratio;
    char tag[4];
    const char *label;
    void *nothing;
    unsigned char raw[2];
    enum colour colour;
};

int main(void) {
    JD_ZONE("main");
    struct {
        unsigned low : 3;
    } bits = {5};
    const struct sample sample = {-3, 18446744073709551615ULL, 0.5f, {'P', 'I', 'N', 'G'}, "first", 0, {1, 255}, GREEN};
    int evaluated = 0;
    for (int round = 0; round < 2; round++) {
        jd_trace(words, "none");
        jd_trace(words, "%d %u %c %d %d %ld\n", ++evaluated, bits.low, 'x', GREEN, sample.small, -1L);
        jd_trace(words, "%d %d %d %d %d %d %d", 1, 2, 3, 4, 5, 6, 7);
        jd_trace(words, "%s %.1f %p", sample.label, 0.5, sample.nothing);
    }
    errno = ENOENT;
#ifndef PEDANTIC
    jd_trace(net, "%d %lld %*d %lc %m", 2, 1LL << 40, 3, 4, (unsigned)'z');
#endif
    jd_trace_hex(words, sample.tag, sizeof sample.tag);
    jd_trace_fields(words, struct sample, &sample, small, large, ratio, tag, label, nothing, raw, colour);
    jd_profile_start();
    jd_frame();
    jd_profile_stop();
    printf("evaluated=%d limit=%ld on=%d errno=%d\n", evaluated, jd_value(limit), jd_trace_on(words), errno == ENOENT);
    return jd_traces_set("");
}
