#include "analysis/cause/activities.h"

#include <fnmatch.h>
#include <string.h>

#include "base/array.h"

#define ANY_OF(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const GRAPHICS_DRIVERS[] = {
    "*_dri.so",        "libgallium*",     "libvulkan_*", "libnvidia-*core.so*",
    "libGLX_nvidia*",  "libEGL_nvidia*",  "amdvlk*",     "libmali*",
    "libGLX_mesa.so*", "libEGL_mesa.so*", NULL};

/* The first row that fits wins, so an activity comes before those that it uses: loading a font unpacks data. */
static const struct known_activity KNOWN[] = {
    {"garbage collection", "collected garbage", "waited for garbage collection",
     .functions = ANY_OF("GC_try_to_collect*", "GC_gcollect", "GC_collect_*", "GC_mark_*", "gc_collect_main",
                         "gc_collect_generations", "_PyGC_Collect*", "luaC_step", "luaC_fullgc", "lua_gc",
                         "lj_gc_step*", "lj_gc_fullgc", "sgen_perform_collection*", "WKS::gc_heap::garbage_collect*",
                         "v8::internal::Heap::CollectGarbage", "runtime.gcDrain*", "sq_collectgarbage"),
     .threads = ANY_OF("GC Thread#*", "GC-marker-*", "SGen worker")},
    {"shader compilation", "compiled a shader", "waited for a shader to compile", TRAIT_WORKS_FOR_CALLER,
     .functions =
         ANY_OF("glCompileShader*", "glLinkProgram*", "_mesa_CompileShader*", "_mesa_LinkProgram*",
                "vkCreate*Pipelines", "aco_compile_shader", "gallivm_compile_module", "nir_opt_*", "D3DCompile*"),
     .modules = ANY_OF("libnvidia-gpucomp*", "libnvidia-glvkspirv*", "libshaderc*", "libglslang*", "libdxcompiler*",
                       "libvkd3d-shader*", "d3dcompiler_*"),
     .threads = ANY_OF("*:sh[0-9]*", "*:shlo[0-9]*", "dxvk-shader*"), .driver_modules = ANY_OF("libLLVM*")},
    {"JIT compilation", "compiled JIT code", "waited for the JIT compiler", TRAIT_WORKS_FOR_CALLER,
     .functions = ANY_OF("mono_jit_compile_method*", "mini_method_compile", "CompileBroker::invoke_compiler_on_method",
                         "v8::internal::Compiler::Compile*", "lj_asm_trace", "llvm::MCJIT::*", "llvm::orc::*Compile*",
                         "pcre2_jit_compile*", "*stub] JIT trampoline"),
     .modules = ANY_OF("libclrjit.so"), .threads = ANY_OF("C[12] CompilerThre*")},
    {"library loading", "loaded a library", "waited for a library to load", TRAIT_NAMES_CALL,
     .functions = ANY_OF("dlopen", "dlmopen", "_dl_open", "__libc_dlopen_mode", "LdrLoadDll", "LoadLibrary*")},
    {"class loading", "loaded a Java class", "waited for a Java class to load", TRAIT_WORKS_FOR_CALLER,
     .functions = ANY_OF("ClassLoader.loadClass")},
    {"font lookup", "looked up a font", "waited for a font lookup",
     .functions = ANY_OF("FcFontMatch", "FcFontSort", "FcFontList", "FcInit*", "FcConfigBuildFonts"),
     .modules = ANY_OF("libfontconfig.so*")},
    {"font loading", "loaded a font or its glyphs", "waited for a font to load",
     .functions = ANY_OF("FT_Open_Face", "FT_New_*Face", "FT_Load_*", "FT_Render_Glyph", "TTF_OpenFont*", "stbtt_*"),
     .modules = ANY_OF("libfreetype.so*")},
    {"host lookup", "looked up a host name", "waited for a host name", TRAIT_NAMES_CALL | TRAIT_IS_WAIT,
     .functions = ANY_OF("getaddrinfo", "gethostbyname*", "gethostbyaddr*", "getnameinfo")},
    {"image decoding", "decoded an image", "waited for an image to be decoded", TRAIT_NAMES_CALL,
     .functions = ANY_OF("png_read_*", "png_image_finish_read", "jpeg_read_*", "jpeg_start_decompress", "WebPDecode*",
                         "stbi_load*", "IMG_Load*")},
    {"image encoding", "encoded an image", "waited for an image to be encoded", TRAIT_NAMES_CALL,
     .functions =
         ANY_OF("png_write_*", "png_image_write_*", "jpeg_write_*", "WebPEncode*", "stbi_write_*", "IMG_Save*")},
    {"media decoding", "decoded sound or video", "waited for sound or video to be decoded", TRAIT_NAMES_CALL,
     .functions = ANY_OF("ov_read*", "vorbis_synthesis*", "stb_vorbis_*", "opus_decode*", "op_read*", "mpg123_read",
                         "mpg123_decode*", "FLAC__stream_decoder_*", "avcodec_send_packet", "avcodec_receive_frame",
                         "vpx_codec_decode", "th_decode_*"),
     .modules = ANY_OF("libdav1d.so*")},
    {"decompression", "unpacked data", "waited for data to be unpacked", TRAIT_NAMES_CALL,
     .functions = ANY_OF("inflate", "uncompress", "uncompress2", "gzread", "ZSTD_decompress*", "LZ4_decompress*",
                         "LZ4F_decompress", "BZ2_bzDecompress", "BrotliDecoderDecompress*")},
    {"compression", "compressed data", "waited for data to be compressed", TRAIT_NAMES_CALL,
     .functions = ANY_OF("deflate", "compress2", "gzwrite", "ZSTD_compress*", "LZ4_compress*", "BZ2_bzCompress",
                         "BrotliEncoderCompress*")},
    {"database", "used an SQLite database", "waited for an SQLite database", TRAIT_NAMES_CALL,
     .functions = ANY_OF("sqlite3_step", "sqlite3_exec"), .modules = ANY_OF("libsqlite3.so*")},
    {"software rendering", "rendered in software (llvmpipe, on the CPU)", "waited for rendering (llvmpipe, on the CPU)",
     .functions = ANY_OF("lp_rast_*", "lp_setup_*"), .threads = ANY_OF("llvmpipe-*")},
    {"display round trip", "waited for the display server's reply", "waited for the display server's reply",
     TRAIT_NAMES_CALL | TRAIT_IS_WAIT,
     .functions = ANY_OF("_XReply", "XSync", "xcb_wait_for_reply*", "xcb_request_check", "wl_display_roundtrip*")},
    {"returning memory", "returned memory to the system", "waited for memory to be returned to the system",
     TRAIT_NAMES_CALL,
     .functions = ANY_OF("munmap", "__munmap", "malloc_trim", "__malloc_trim", "systrim", "heap_trim")},
    {"fork", "forked the process", "waited for a fork", .functions = ANY_OF("fork", "_Fork", "__libc_fork")},
    {"graphics driver", "ran the graphics driver", "waited for the graphics driver",
     TRAIT_WORKS_FOR_CALLER | TRAIT_IS_BROAD, .modules = GRAPHICS_DRIVERS},
};

const struct known_activity *known_activity_at(size_t index) {
    return index < COUNT_OF(KNOWN) ? &KNOWN[index] : NULL;
}

static bool matches(pattern_list patterns, const char *name) {
    for (; patterns && *patterns; patterns++)
        if ((**patterns == *name || **patterns == '*') && !fnmatch(*patterns, name, 0))
            return true;
    return false;
}

static bool is_called_by_driver(const struct stack *frame) {
    while (frame && !matches(GRAPHICS_DRIVERS, base_name(frame->location->module)))
        frame = frame->caller;
    return frame;
}

static const struct stack *outermost_match(const struct known_activity *activity, const struct stack *stack) {
    const struct stack *found = NULL;
    for (; stack && !location_is_in_script(stack->location); stack = stack->caller) {
        const char *module = base_name(stack->location->module);
        if (matches(activity->functions, stack->location->function) || matches(activity->modules, module) ||
            (matches(activity->driver_modules, module) && is_called_by_driver(stack)))
            found = stack;
    }
    return found;
}

/* Whether the time went to the program's own code, which the library at `frame` had called back. */
static bool is_in_callback(const struct stack *stack, const struct stack *frame) {
    while (stack != frame && location_is_system(stack->location))
        stack = stack->caller;
    return stack->location->module != frame->location->module && !location_is_third_party(stack->location);
}

struct activity_match find_activity(const struct stack *stack, const char *thread_name) {
    for (const struct known_activity *activity = KNOWN; activity < KNOWN + COUNT_OF(KNOWN); activity++) {
        const struct stack *frame = outermost_match(activity, stack);
        if (frame ? !is_in_callback(stack, frame) : thread_name && matches(activity->threads, thread_name))
            return (struct activity_match){activity, frame};
    }
    return (struct activity_match){0};
}

const char *injected_as(const struct location *location) {
    if (matches(ANY_OF("libVkLayer_*", "*vulkanlayer.so", "libvkbasalt.so"), base_name(location->module)))
        return "Vulkan layer";
    if (location->flags & LOCATION_PRELOADED)
        return "preloaded";
    return !strcmp(base_name(location->module), "libMangoHud.so") ? "Vulkan layer" : NULL;
}

bool location_is_third_party(const struct location *location) {
    const char *name = base_name(location->module);
    /* "[JIT code]" has no name, and is as likely a driver's as the program's. */
    if (location_is_system(location) || injected_as(location) ||
        (location->flags & LOCATION_UNNAMED && location->function[0] == '['))
        return true;
    if (location_is_jit(location))
        return !location_is_in_script(location);
    if (matches(ANY_OF("libcoreclr.so", "libclr*.so", "libSystem.*.so", "libhost*.so", "libnode.so*"), name))
        return true;
    if (matches(ANY_OF("mono", "mono-sgen", "mono-boehm", "libmono*", "mscorlib.dll.so"), name))
        return true;
    if (!strstr(name, ".so") && !strstr(name, ".dll"))
        return false;
    return matches(ANY_OF("*/usr/lib*", "/lib*", "/nix/store/*", "*/windows/sys*"), location->module) ||
           matches(ANY_OF("libSDL*", "libglfw*", "libz.so*", "libpng*", "libfreetype*", "libLLVM*"), name) ||
           matches(ANY_OF("SDL[23]*.dll", "wined3d.dll", "d3d*.dll", "dxgi.dll", "ddraw.dll", "*vkd3d*.dll",
                          "vcruntime*.dll", "msvc[pr]*.dll", "libstdc++-6.dll", "libwinpthread-1.dll"),
                   name) ||
           matches(GRAPHICS_DRIVERS, name);
}

const struct stack *frame_to_fix(const struct stack *stack, uint64_t unusual) {
    const struct stack *script = stack;
    for (; script && !location_is_in_script(script->location); script = script->caller)
        unusual >>= 1;
    if (script && unusual & 1)
        return script;
    while (stack && location_is_third_party(stack->location))
        stack = stack->caller;
    return stack;
}
