/* The extension module: runs tables of calls that Python has prepared, without the GIL. */
#include <Python.h>
#include <fenv.h>
#include <stdint.h>
#include <string.h>

#include "compiler/bytecode.h"
#include "cores/host/cpu.h"
#include "kernels/portable/kernel.h"

/* What call_table.py writes. All its addresses are absolute, so there is one region, at 0. */
typedef struct {
  om_word *counters;
  void **io;
  om_word code[];
} Table;

static inline int om_call(const uintptr_t *regions, om_word kernel, om_word params, void *const *io) {
  (void)regions;
  return ((int (*)(const void *, void *const *))kernel)((const void *)params, io);
}

/* Shared with the loops that Python runs, so that nested loops have one limit. */
typedef struct {
  int64_t count, is_in_python_loop;
} Iterations;

OM_KERNEL int om_enter_while(const void *unused, void *const *io) {
  Iterations *iterations = io[0];
  (void)unused;
  if (!iterations->is_in_python_loop) iterations->count = 0;
  return 0;
}

OM_KERNEL int om_count_iteration(const int64_t *limit, void *const *io) {
  Iterations *iterations = io[0];
  return ++iterations->count > *limit;
}

/* About a twentieth of a second of portable C. Signals are looked at after this much work. */
#define WORK_BETWEEN_SIGNALS ((om_word)1 << 26)
#define INTERRUPTED (-1)

typedef struct {
  PyThreadState *thread;
  om_word work;
  int restores_rounding;
  fenv_t callers_rounding;
} Runner;

/* A copy made once per sample. Each address moves on by its step. */
typedef struct {
  char *to;
  size_t to_step;
  const char *from;
  size_t from_step;
  size_t bytes;
} Transfer;

/* By arithmetic, because on x86 `fegetround` may read only the x87's mode, which the kernels do not use. */
static int rounds_to_nearest(void) {
  static const volatile float tiny = 1e-30f;
  const volatile float above = 1.0f + tiny, below = 1.0f - tiny;
  return above == below;
}

/* Kernels run without the GIL, and round to nearest whatever mode the caller has set. */
static void enter_kernels(Runner *runner) {
  runner->thread = PyEval_SaveThread();
  runner->work = 0;
  runner->restores_rounding = !rounds_to_nearest();
  if (runner->restores_rounding) {
    fegetenv(&runner->callers_rounding);
    fesetround(FE_TONEAREST);
  }
}

static void leave_kernels(Runner *runner) {
  if (runner->restores_rounding) fesetenv(&runner->callers_rounding);
  PyEval_RestoreThread(runner->thread);
}

static int is_interrupted(Runner *runner) {
  leave_kernels(runner);
  const int raised = PyErr_CheckSignals();
  enter_kernels(runner);
  return raised;
}

/* Returns 0, INTERRUPTED with an exception set, or one more than the position of the call that failed. */
static Py_ssize_t run_table(const Py_buffer *buffer, Runner *runner) {
  static const om_word regions[] = {0};
  const Table *table = buffer->buf;
  om_runner state = {0, runner->work, regions, table->counters, table->io};
  om_outcome outcome;
  while ((outcome = om_run(table->code, &state, WORK_BETWEEN_SIGNALS)) == OM_PAUSED) {
    if (is_interrupted(runner)) return INTERRUPTED;
    state.work = 0;
  }
  runner->work = state.work;
  return outcome == OM_FAILED ? (Py_ssize_t)state.next + 1 : 0;
}

static void transfer(const Py_buffer *table, size_t sample) {
  const Transfer *t = table->buf;
  for (size_t left = (size_t)table->len / sizeof(Transfer); left > 0; --left, ++t)
    memcpy(t->to + sample * t->to_step, t->from + sample * t->from_step, t->bytes);
}

static PyObject *run(PyObject *module, PyObject *table) {
  (void)module;
  Py_buffer calls;
  if (PyObject_GetBuffer(table, &calls, PyBUF_SIMPLE) != 0) return NULL;
  Runner runner;
  enter_kernels(&runner);
  const Py_ssize_t failed = run_table(&calls, &runner);
  leave_kernels(&runner);
  PyBuffer_Release(&calls);
  return failed == INTERRUPTED ? NULL : PyLong_FromSsize_t(failed);
}

/* Whether two arrays have the very same attribute, as their dtypes do when they are the usual ones. */
static int share(PyObject *a, PyObject *b, PyObject *name) {
  PyObject *first = PyObject_GetAttr(a, name), *second = first ? PyObject_GetAttr(b, name) : NULL;
  const int same = second && first == second;
  Py_XDECREF(first);
  Py_XDECREF(second);
  return same;
}

/* Copies a contiguous array of the view's own class, dtype and shape. Any other is left to Python. */
static int copy_in(PyObject *view, PyObject *value, PyObject *dtype_name) {
  Py_buffer to, from;
  int copied = 0;
  if (Py_TYPE(value) == Py_TYPE(view) && share(view, value, dtype_name) &&
      PyObject_GetBuffer(value, &from, PyBUF_ND) == 0) {
    if (PyObject_GetBuffer(view, &to, PyBUF_CONTIG) == 0) {
      copied = from.ndim == to.ndim;
      for (int axis = 0; copied && axis < to.ndim; ++axis) copied = from.shape[axis] == to.shape[axis];
      if (copied) memmove(to.buf, from.buf, (size_t)to.len);
      PyBuffer_Release(&to);
    }
    PyBuffer_Release(&from);
  }
  if (!copied) PyErr_Clear();
  return copied;
}

/* A whole `Interpreter.run`, which for a small model would otherwise be mostly Python. */
static PyObject *exchange(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  if (count != 4 || !PyTuple_Check(args[1]) || !PyTuple_Check(args[2]) || !PyTuple_Check(args[3]))
    return PyErr_Format(PyExc_TypeError, "exchange takes a table and three tuples");
  PyObject *views = args[1], *copiers = args[2], *inputs = args[3];
  PyObject *dtype_name = *(PyObject **)PyModule_GetState(module);
  if (PyTuple_Size(inputs) != PyTuple_Size(views)) Py_RETURN_NONE;
  for (Py_ssize_t i = PyTuple_Size(views) - 1; i >= 0; --i)
    if (!copy_in(PyTuple_GetItem(views, i), PyTuple_GetItem(inputs, i), dtype_name)) Py_RETURN_NONE;
  PyObject *failed = run(module, args[0]);
  if (!failed || PyObject_IsTrue(failed)) return failed;
  Py_DECREF(failed);
  PyObject *outputs = PyList_New(PyTuple_Size(copiers));
  for (Py_ssize_t i = PyTuple_Size(copiers) - 1; outputs && i >= 0; --i) {
    PyObject *output = PyObject_CallNoArgs(PyTuple_GetItem(copiers, i));
    if (!output || PyList_SetItem(outputs, i, output) != 0) Py_CLEAR(outputs);
  }
  return outputs;
}

static PyObject *run_samples(PyObject *module, PyObject *args) {
  (void)module;
  Py_buffer calls, before, after;
  Py_ssize_t sample, last, failed = 0;
  if (!PyArg_ParseTuple(args, "y*y*y*nn", &calls, &before, &after, &sample, &last)) return NULL;
  Runner runner;
  enter_kernels(&runner);
  for (; sample < last && !failed; ++sample) {
    transfer(&before, (size_t)sample);
    failed = run_table(&calls, &runner);
    transfer(&after, (size_t)sample);
  }
  leave_kernels(&runner);
  PyBuffer_Release(&calls);
  PyBuffer_Release(&before);
  PyBuffer_Release(&after);
  return failed == INTERRUPTED ? NULL : PyLong_FromSsize_t(failed);
}

static PyObject *address(PyObject *module, PyObject *array) {
  (void)module;
  Py_buffer view;
  if (PyObject_GetBuffer(array, &view, PyBUF_STRIDES) != 0) return NULL;
  PyObject *start = PyLong_FromVoidPtr(view.buf);
  PyBuffer_Release(&view);
  return start;
}

static PyObject *instruction_sets(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  const char *names[OM_MOST_INSTRUCTION_SETS];
  const int count = om_instruction_sets(names);
  PyObject *list = PyList_New(count);
  for (int i = 0; list && i < count; ++i) {
    PyObject *name = PyUnicode_FromString(names[i]);
    if (!name || PyList_SetItem(list, i, name) != 0) Py_CLEAR(list);
  }
  return list;
}

static PyObject *is_refused_amx(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  return PyBool_FromLong(om_is_refused_amx());
}

static PyObject *can_round_down(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  fenv_t saved;
  fegetenv(&saved);
  fesetround(FE_DOWNWARD);
  const volatile int is_heeded = !rounds_to_nearest();
  fesetenv(&saved);
  return PyBool_FromLong(is_heeded);
}

static PyMethodDef methods[] = {
    {"run", run, METH_O, "Run a table of calls; give 0, or one more than the position of one that failed."},
    {"exchange", (PyCFunction)(void (*)(void))exchange, METH_FASTCALL,
     "exchange(table, views, copiers, inputs): the outputs, or what `run` gives on failure, or None for odd inputs."},
    {"run_samples", run_samples, METH_VARARGS, "Run a table for each sample of a range, between transfers."},
    {"address", address, METH_O, "Where an array starts. `ctypes.data` takes ten times as long."},
    {"instruction_sets", instruction_sets, METH_NOARGS, "What this build has and this CPU runs, slowest first."},
    {"is_refused_amx", is_refused_amx, METH_NOARGS, "Ask Linux for AMX, if the processor has it."},
    {"can_round_down", can_round_down, METH_NOARGS, "Whether arithmetic follows the rounding mode."},
    {NULL, NULL, 0, NULL},
};

/* The module's only state is the name "dtype". */
static int set_up(PyObject *module) {
  PyObject **dtype_name = PyModule_GetState(module);
  return (*dtype_name = PyUnicode_InternFromString("dtype")) ? 0 : -1;
}

static void tear_down(void *module) { Py_XDECREF(*(PyObject **)PyModule_GetState(module)); }

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, set_up},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_core", .m_size = sizeof(PyObject *),
                                 .m_methods = methods,  .m_slots = slots,  .m_free = tear_down};

PyMODINIT_FUNC PyInit__core(void) { return PyModuleDef_Init(&definition); }
