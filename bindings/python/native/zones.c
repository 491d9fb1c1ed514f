/* A zone as a context manager. It keeps nothing between its halves, so threads and recursive calls may share one. */
#include "native.h"

struct zone {
    PyObject base;
    struct jd_site site; /* its text lies in the two below */
    PyObject *name;
    struct native_place place;
};

/* Returns a new reference to the name, or null. */
static PyObject *describe(PyObject *subject, struct native_place *place) {
    if (PyUnicode_Check(subject))
        return native_find_caller(place) ? native_encode(subject) : NULL;
    return PyErr_Format(PyExc_TypeError, "a zone's name must be a str, not %s", Py_TYPE(subject)->tp_name);
}

static PyObject *make(PyTypeObject *type, PyObject *name) {
    struct zone *zone = (struct zone *)type->tp_alloc(type, 0);
    if (!zone || !(zone->name = describe(name, &zone->place))) {
        Py_XDECREF(zone);
        return NULL;
    }
    zone->site =
        (struct jd_site){0, zone->place.line, PyBytes_AS_STRING(zone->name), PyBytes_AS_STRING(zone->place.file)};
    return &zone->base;
}

static void destroy(PyObject *self) {
    Py_XDECREF(((struct zone *)self)->name);
    native_forget_place(&((struct zone *)self)->place);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *enter(PyObject *self, PyObject *unused) {
    (void)unused;
    jd_zone_begin(&((struct zone *)self)->site);
    Py_RETURN_NONE;
}

static PyObject *leave(PyObject *self, PyObject *const *exception, Py_ssize_t count) {
    (void)exception, (void)count;
    jd_zone_end(&((struct zone *)self)->site);
    Py_RETURN_NONE;
}

/* Wrapping takes Python, for generators and coroutines. */
static PyObject *decorate(PyObject *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", NULL};
    PyObject *function;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O:Zone", names, &function))
        return NULL;
    PyObject *wrappers = PyImport_ImportModule("judder._wrappers");
    PyObject *wrapped = wrappers ? PyObject_CallMethod(wrappers, "wrap", "OO", self, function) : NULL;
    Py_XDECREF(wrappers);
    return wrapped;
}

static PyMethodDef methods[] = {
    {"__enter__", enter, METH_NOARGS, NULL},
    {"__exit__", METHOD(leave), METH_FASTCALL, NULL},
    {0},
};

static PyTypeObject zone_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "judder.Zone",
    .tp_doc = "What zone(name) returns: a context manager and a decorator.",
    .tp_basicsize = sizeof(struct zone),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = destroy,
    .tp_call = decorate,
    .tp_methods = methods,
};

static PyObject *zone(PyObject *module, PyObject *subject) {
    (void)module;
    if (!PyCallable_Check(subject))
        return make(&zone_type, subject);
    PyObject *name = PyObject_GetAttrString(subject, "__qualname__");
    PyObject *named = name ? make(&zone_type, name) : NULL;
    PyObject *wrapped = named ? PyObject_CallOneArg(named, subject) : NULL;
    Py_XDECREF(name);
    Py_XDECREF(named);
    return wrapped;
}

static PyMethodDef functions[] = {
    {"zone", zone, METH_O,
     "zone(name, /)\n--\n\nTime a block or a function: `with zone(\"draw\"):`, `@zone(\"draw\")` or `@zone`."},
    {0},
};

int native_add_zones(PyObject *module) {
    return PyModule_AddType(module, &zone_type) ? -1 : PyModule_AddFunctions(module, functions);
}
