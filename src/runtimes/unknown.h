/* Runtimes whose scripts judder cannot see. A process that has one gets native frames, and a note that says so. */
#pragma once

/* Segments and recordings store each row's number, so new rows go last. The columns are the runtime's name, and a
 * function that its library or executable exports. */
// clang-format off
#define JD_UNKNOWN_RUNTIME_TABLE(ROW)              \
    ROW("Perl", "perl_run")                        \
    ROW("Ruby", "ruby_init")                       \
    ROW("mruby", "mrb_open")                       \
    ROW("PHP", "zend_execute")                     \
    ROW("Tcl", "Tcl_EvalObjEx")                    \
    ROW("R", "Rf_initEmbeddedR")                   \
    ROW("Julia", "ijl_apply_generic")              \
    ROW("Erlang", "enif_make_atom")                \
    ROW("PyPy", "pypy_main_startup")               \
    ROW("JavaScriptCore", "JSEvaluateScript")      \
    ROW("QuickJS", "JS_NewRuntime")                \
    ROW("Duktape", "duk_create_heap")              \
    ROW("MuJS", "js_newstate")                     \
    ROW("Squirrel", "sq_open")                     \
    ROW("AngelScript", "asCreateScriptEngine")     \
    ROW("Wren", "wrenNewVM")                       \
    ROW("HashLink", "hl_dyn_call")                 \
    ROW("Neko", "neko_vm_alloc")                   \
    ROW("Janet", "janet_init")                     \
    ROW("Chibi Scheme", "sexp_make_eval_context")  \
    ROW("Chez Scheme", "Sscheme_init")             \
    ROW("OCaml bytecode", "caml_interprete")
// clang-format on

#define JD_UNKNOWN_RUNTIME_BYTE(name, function) 0,
enum { JD_UNKNOWN_RUNTIMES = sizeof((char[]){JD_UNKNOWN_RUNTIME_TABLE(JD_UNKNOWN_RUNTIME_BYTE)}) };

_Static_assert(JD_UNKNOWN_RUNTIMES <= 32, "a segment has one bit for each");
