/* What the Windows test programs share: a clock, work, and a small window that presents through OpenGL.
 * Link with -lopengl32 -lgdi32. */
#pragma once

#include <windows.h>
// clang-format off: gl.h needs windows.h
#include <GL/gl.h>
// clang-format on

#ifdef __clang__
#define NAMED __attribute__((noinline))
#else
#define NAMED __attribute__((noinline, noclone))
#endif

static volatile double sink;

static inline double now_ms(void) {
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart * 1e3 / (double)frequency.QuadPart;
}

static inline __attribute__((always_inline)) void work_for(double ms) {
    for (double end_ms = now_ms() + ms; now_ms() < end_ms;)
        for (int step = 0; step < 50000; step++)
            sink = sink + step;
}

static inline void name_other_thread(HANDLE thread, const wchar_t *name) {
    typedef HRESULT(WINAPI * describer)(HANDLE, PCWSTR);
    ((describer)(void *)GetProcAddress(GetModuleHandleA("kernel32"), "SetThreadDescription"))(thread, name);
}

static inline void name_thread(const wchar_t *name) {
    name_other_thread(GetCurrentThread(), name);
}

static inline HWND open_window(void) {
    WNDCLASSA kind = {CS_OWNDC, DefWindowProcA, 0, 0, NULL, NULL, NULL, NULL, NULL, "game"};
    RegisterClassA(&kind);
    return CreateWindowA("game", "game", WS_POPUP | WS_VISIBLE, 0, 0, 64, 64, NULL, NULL, NULL, NULL);
}

/* Present with SwapBuffers. */
static inline HDC open_gl_window(void) {
    HDC device = GetDC(open_window());
    PIXELFORMATDESCRIPTOR format;
    ZeroMemory(&format, sizeof format);
    format.nSize = sizeof format;
    format.nVersion = 1;
    format.dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER;
    format.cColorBits = 32;
    SetPixelFormat(device, ChoosePixelFormat(device, &format), &format);
    if (!wglMakeCurrent(device, wglCreateContext(device)))
        ExitProcess(2);
    return device;
}

static inline void handle_messages(void) {
    for (MSG message; PeekMessageA(&message, NULL, 0, 0, PM_REMOVE);)
        DispatchMessageA(&message);
}

/* Sleeps until the next of 60 frames a second is due. */
static inline void wait_for_next_frame(void) {
    static double due_ms;
    due_ms += 1000.0 / 60;
    double left_ms = due_ms - now_ms();
    if (left_ms > 0)
        Sleep((DWORD)(left_ms + 0.5));
    else
        due_ms = now_ms();
}
