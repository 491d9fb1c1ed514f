/* A stand-in for a graphics library: judder hooks its present by name, and it calls back as a real one may. */
void eglSwapBuffers(void (*during)(void), void *surface);

void eglSwapBuffers(void (*during)(void), void *surface) {
    (void)surface;
    if (during)
        during();
}
