/* Every language runtime that judder knows. Each has a row here and a folder beside this file; see runtime.h. */
#pragma once

/* Segments store each row's number, so new rows go last. The columns are: the identifier, the folder, whether the
 * folder has a reader, and the note for a version that judder cannot read: its key in JSON, and the words that follow
 * the program's name. */
// clang-format off
#define JD_RUNTIME_TABLE(ROW)                                                                     \
    ROW(CPYTHON, cpython, READER, "python_unseen",                                                \
        " ran a Python that judder has no module for, so only its native side was recorded. "     \
        "For CPython 3.11 to 3.14, run that Python's pip install on judder's bindings/python. "   \
        "Other versions and free-threaded builds cannot have one.")                               \
    ROW(BOEHM, boehm, NO_READER, NULL, NULL)                                                      \
    ROW(LUA, lua, READER, "lua_unseen",                                                           \
        " ran a Lua that judder cannot read, so only its native side was recorded. "              \
        "It reads Lua 5.1 to 5.4 on 64-bit processors, and LuaJIT 2.0 and 2.1 on x86-64.")        \
    ROW(V8, v8, NO_READER, "node_unseen",                                                         \
        " has a Node or Electron whose scripts judder cannot see. They show as native frames. "   \
        "judder reads Node 16 to 25 in 64-bit programs.")                                         \
    ROW(CORECLR, coreclr, NO_READER, "dotnet_unseen",                                             \
        " is a single-file or 32-bit .NET program, whose collections judder cannot see. "         \
        "For the names of its methods, set DOTNET_PerfMapEnabled=3.")                             \
    ROW(GUILE, guile, READER, "guile_unseen",                                                     \
        " ran a Guile whose scripts judder cannot see. It reads Guile 3.0 in 64-bit programs.")   \
    ROW(HOTSPOT, hotspot, READER, "java_unseen",                                                  \
        " ran a Java VM that judder cannot read, so its methods have no names. "                  \
        "judder reads HotSpot, the VM of OpenJDK, from Java 8 on x86-64.")                        \
    ROW(MONO, mono, NO_READER, "mono_unseen",                                                     \
        " ran a Mono that judder cannot read, so its methods have no names. "                     \
        "judder needs the profiler API of Mono 5.6 or later.")
// clang-format on

#define JD_RUNTIME_IDENTIFIER(id, ...) JD_RUNTIME_##id,
enum jd_runtime_id { JD_RUNTIME_NONE, JD_RUNTIME_TABLE(JD_RUNTIME_IDENTIFIER) JD_RUNTIMES, JD_FIRST_RUNTIME = 1 };
