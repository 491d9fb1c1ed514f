/* Presents through OpenGL, Direct3D 9 or Direct3D 11. Link with -lopengl32 -lgdi32 -ld3d9 -ld3d11. */
#pragma once

#define COBJMACROS
#include "window.h"

#include <d3d11.h>
#include <d3d9.h>
#include <string.h>

struct screen {
    HDC gl;
    IDirect3DDevice9 *device9;
    IDXGISwapChain *chain;
};

/* `api` is gl, d3d9 or d3d11. */
static inline struct screen open_screen(const char *api) {
    struct screen screen = {0};
    HRESULT result = S_OK;
    if (!strcmp(api, "gl")) {
        screen.gl = open_gl_window();
    } else if (!strcmp(api, "d3d9")) {
        D3DPRESENT_PARAMETERS parameters = {.Windowed = TRUE,
                                            .SwapEffect = D3DSWAPEFFECT_DISCARD,
                                            .PresentationInterval = D3DPRESENT_INTERVAL_IMMEDIATE};
        result = IDirect3D9_CreateDevice(Direct3DCreate9(D3D_SDK_VERSION), 0, D3DDEVTYPE_HAL, open_window(),
                                         D3DCREATE_HARDWARE_VERTEXPROCESSING, &parameters, &screen.device9);
    } else {
        DXGI_SWAP_CHAIN_DESC chain = {.BufferDesc = {64, 64, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
                                      .SampleDesc = {.Count = 1},
                                      .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                      .BufferCount = 1,
                                      .OutputWindow = open_window(),
                                      .Windowed = TRUE};
        ID3D11Device *device;
        result = D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION,
                                               &chain, &screen.chain, &device, NULL, NULL);
    }
    if (FAILED(result))
        ExitProcess(2);
    return screen;
}

static inline void present(const struct screen *screen) {
    if (screen->gl) {
        glClear(GL_COLOR_BUFFER_BIT);
        SwapBuffers(screen->gl);
    } else if (screen->device9) {
        IDirect3DDevice9_Clear(screen->device9, 0, NULL, D3DCLEAR_TARGET, 0, 1, 0);
        IDirect3DDevice9_Present(screen->device9, NULL, NULL, NULL, NULL);
    } else {
        IDXGISwapChain_Present(screen->chain, 0, 0);
    }
}
