/* $mark, as the MicroPython module `onert`. This file builds as a user C module and as a native .mpy. */
#include <string.h>

#ifdef MICROPY_ENABLE_DYNRUNTIME
#include "py/dynruntime.h"
#else
#include "py/binary.h"
#include "py/runtime.h"
#endif

#include "modonert_values.h"

typedef struct {
  mp_obj_base_t base;
  onert_model model;
  void *arena;
  /* The collector only follows a pointer to the start of a block, so these keep the image and the arena alive. */
  mp_obj_t image_owner;
  void *image_block, *arena_block;
} interpreter_object;

typedef struct {
  mp_obj_base_t base;
  interpreter_object *interpreter; /* It keeps the image alive, into which the tensor points. */
  onert_tensor tensor;
} spec_object;

#if MICROPY_ENABLE_DYNRUNTIME
/* A native module's variables cannot be static or have initial values. mpy_init fills these in. */
mp_obj_full_type_t onert_interpreter_type, onert_spec_type;
#else
extern const mp_obj_type_t onert_interpreter_type, onert_spec_type;
#endif

static mp_obj_t new_text(const char *text) { return mp_obj_new_str(text, strlen(text)); }

static mp_obj_t call(mp_obj_t owner, qstr name, size_t count, const mp_obj_t *arguments) {
  return mp_call_function_n_kw(mp_load_attr(owner, name), count, 0, arguments);
}

static mp_obj_t imported(qstr name) { return mp_import_name(name, mp_const_none, MP_OBJ_NEW_SMALL_INT(0)); }

/* A native module has no printf for exceptions, so the message goes through str.format. */
#define RAISE(type, format, ...)                                                                          \
  do {                                                                                                    \
    const mp_obj_t values[] = {__VA_ARGS__};                                                              \
    mp_raise_type_arg(&type, call(new_text(format), MP_QSTR_format, MP_ARRAY_SIZE(values), values));      \
  } while (0)

static void *allocate_aligned(size_t bytes, void **block) {
  *block = m_malloc(bytes + ONERT_ALIGNMENT);
  return (uint8_t *)*block + -(uintptr_t)*block % ONERT_ALIGNMENT;
}

/* Loading */

/* A buffer that can be written could also change or move after it was checked, so that is copied. */
static int load_buffer(interpreter_object *self, mp_obj_t source) {
  mp_buffer_info_t image, writable;
  mp_get_buffer_raise(source, &image, MP_BUFFER_READ);
  if ((uintptr_t)image.buf % ONERT_ALIGNMENT || mp_get_buffer(source, &writable, MP_BUFFER_WRITE)) {
    image.buf = memcpy(allocate_aligned(image.len, &self->image_block), image.buf, image.len);
  } else {
    self->image_owner = source;
  }
  return onert_load(&self->model, image.buf, image.len);
}

static size_t seek(mp_obj_t file, int whence) {
  const mp_obj_t arguments[] = {MP_OBJ_NEW_SMALL_INT(0), MP_OBJ_NEW_SMALL_INT(whence)};
  return (size_t)mp_obj_get_int(call(file, MP_QSTR_seek, 2, arguments));
}

/* It reads into one block of the file's size, since read() would grow its result piece by piece. */
static int load_stream(interpreter_object *self, mp_obj_t file) {
  const size_t bytes = seek(file, 2);
  void *image = allocate_aligned(bytes, &self->image_block);
  const mp_obj_t view = mp_obj_new_bytearray_by_ref(bytes, image);
  seek(file, 0);
  return onert_load(&self->model, image, (size_t)mp_obj_get_int(call(file, MP_QSTR_readinto, 1, &view)));
}

static int load_file(interpreter_object *self, mp_obj_t path) {
  const mp_obj_t arguments[] = {path, new_text("rb")};
  const mp_obj_t file = call(imported(MP_QSTR_builtins), MP_QSTR_open, 2, arguments);
  mp_buffer_info_t mapped; /* A file of ROMFS is also a buffer, in flash. */
  const int status = mp_get_buffer(file, &mapped, MP_BUFFER_READ) ? load_buffer(self, file) : load_stream(self, file);
  call(file, MP_QSTR_close, 0, NULL);
  return status;
}

static mp_obj_t interpreter_new(const mp_obj_type_t *type, size_t count, size_t keywords, const mp_obj_t *arguments) {
  mp_arg_check_num(count, keywords, 1, 1, false);
  interpreter_object *self = m_malloc(sizeof *self);
  *self = (interpreter_object){.base = {type}};
  const mp_obj_t source = arguments[0];
  const int status = mp_obj_get_type(source) == &mp_type_str ? load_file(self, source) : load_buffer(self, source);
  if (status != ONERT_OK) RAISE(mp_type_ValueError, "{}", new_text(onert_status_text(status)));
  self->arena = allocate_aligned(onert_arena_bytes(&self->model), &self->arena_block);
  onert_reset(&self->model, self->arena);
  return MP_OBJ_FROM_PTR(self);
}

/* Running */

static void require_success(int status) {
  if (status == ONERT_OK) return;
  const mp_obj_t cause = new_text(onert_status_text(status));
  if (status < 0) RAISE(mp_type_RuntimeError, "{}", cause);
  RAISE(mp_type_ValueError, "operator {}: {}", mp_obj_new_int(status - 1), cause);
}

static void require_real_values(const onert_tensor *tensor) {
  if (has_real_values(tensor)) return;
  RAISE(mp_type_TypeError, "predict cannot scale '{}': use run", new_text(tensor->name));
}

static bool is_pushed(const onert_model *model, int index) { return index == 0 && onert_input_rows(model); }

static const void *checked_input(const onert_model *model, int index, mp_obj_t value, bool is_real) {
  const onert_tensor tensor = onert_input_tensor(model, index);
  size_t bytes = is_pushed(model, index) ? (size_t)onert_input_rows(model) * onert_row_bytes(model)
                                         : onert_input_bytes(model, index);
  if (is_real) require_real_values(&tensor);
  is_real = is_real && is_quantized(&tensor);
  if (is_real) bytes = value_count(&tensor) * sizeof(float);
  const element_type *type = element_of(is_real ? ONERT_FLOAT32 : tensor.type);

  mp_buffer_info_t buffer;
  const bool is_buffer = mp_obj_get_type(value) != &mp_type_str && mp_get_buffer(value, &buffer, MP_BUFFER_READ);
  const char typecode = !is_buffer ? 0 : buffer.typecode == BYTEARRAY_TYPECODE ? 'B' : (char)buffer.typecode;
  if (is_real ? typecode != 'f' : !holds(typecode, tensor.type)) {
    RAISE(mp_type_TypeError, "input '{}' takes {} values, as in array('{}')", new_text(tensor.name),
          new_text(type->name), mp_obj_new_str(&type->typecode, 1));
  }
  if (buffer.len != bytes) {
    RAISE(mp_type_ValueError, "input '{}' takes {} values in {} bytes, and got {} bytes", new_text(tensor.name),
          mp_obj_new_int_from_uint(value_count(&tensor)), mp_obj_new_int_from_uint(bytes),
          mp_obj_new_int_from_uint(buffer.len));
  }
  if (is_real && is_mostly_clipped(&tensor, buffer.buf)) {
    RAISE(mp_type_ValueError, "most values for '{}' would be clipped: scale them as in training",
          new_text(tensor.name));
  }
  return buffer.buf;
}

/* With a tensor in `quantize_for`, the frame holds real values. */
static void push_rows(interpreter_object *self, const void *frame, const onert_tensor *quantize_for) {
  const size_t rows = (size_t)onert_input_rows(&self->model), bytes = onert_row_bytes(&self->model);
  const size_t count = quantize_for ? value_count(quantize_for) / rows : 0;
  void *scratch = quantize_for ? m_malloc(bytes) : NULL;
  for (size_t y = 0; y < rows; y++) {
    if (quantize_for) quantize_values(quantize_for, (const float *)frame + y * count, count, scratch);
    const void *row = quantize_for ? scratch : (const uint8_t *)frame + y * bytes;
    require_success(onert_push_row(&self->model, self->arena, row));
  }
}

static void write_input(interpreter_object *self, int index, const void *values, bool is_real) {
  const onert_tensor tensor = onert_input_tensor(&self->model, index);
  void *place = onert_input(&self->model, self->arena, index);
  is_real = is_real && is_quantized(&tensor);
  if (is_pushed(&self->model, index)) {
    push_rows(self, values, is_real ? &tensor : NULL);
  } else if (is_real) {
    quantize_values(&tensor, values, value_count(&tensor), place);
  } else {
    memcpy(place, values, onert_input_bytes(&self->model, index));
  }
}

static mp_obj_t new_array(char typecode, mp_obj_t content) {
  const mp_obj_t arguments[] = {mp_obj_new_str(&typecode, 1), content};
  return call(imported(MP_QSTR_array), MP_QSTR_array, 2, arguments);
}

static mp_obj_t read_output(interpreter_object *self, int index, bool is_real) {
  const onert_tensor tensor = onert_output_tensor(&self->model, index);
  const void *place = onert_output(&self->model, self->arena, index);
  if (!is_real || !is_quantized(&tensor)) {
    const mp_obj_t view = mp_obj_new_bytearray_by_ref(onert_output_bytes(&self->model, index), (void *)place);
    return new_array(element_of(tensor.type)->typecode, view);
  }
  /* A range gives the array its length without a second buffer. */
  const mp_obj_t count = mp_obj_new_int_from_uint(value_count(&tensor));
  const mp_obj_t array = new_array('f', call(imported(MP_QSTR_builtins), MP_QSTR_range, 1, &count));
  mp_buffer_info_t real;
  mp_get_buffer_raise(array, &real, MP_BUFFER_WRITE);
  dequantize_values(&tensor, place, value_count(&tensor), real.buf);
  return array;
}

/* The arguments are the interpreter, and its inputs in order or as one dict by name. */
static mp_obj_t invoke(size_t count, const mp_obj_t *arguments, bool is_real) {
  interpreter_object *self = MP_OBJ_TO_PTR(arguments[0]);
  const onert_model *model = &self->model;
  const int inputs = onert_input_count(model), outputs = onert_output_count(model);
  const bool is_by_name = count == 2 && mp_obj_get_type(arguments[1]) == &mp_type_dict;
  const int given = is_by_name ? (int)mp_obj_get_int(call(imported(MP_QSTR_builtins), MP_QSTR_len, 1, arguments + 1))
                               : (int)count - 1;
  if (given != inputs) {
    RAISE(mp_type_TypeError, "the model takes {} inputs, and got {}", mp_obj_new_int(inputs), mp_obj_new_int(given));
  }

  /* All is checked before anything is written, so a refused call leaves the state as it was. */
  const void **buffers = m_malloc((size_t)inputs * sizeof *buffers);
  for (int i = 0; i < inputs; i++) {
    const mp_obj_t value = is_by_name
        ? mp_obj_subscr(arguments[1], new_text(onert_input_tensor(model, i).name), MP_OBJ_SENTINEL)
        : arguments[1 + i];
    buffers[i] = checked_input(model, i, value, is_real);
  }
  for (int i = 0; is_real && i < outputs; i++) {
    const onert_tensor tensor = onert_output_tensor(model, i);
    require_real_values(&tensor);
  }

  for (int i = 0; i < inputs; i++) write_input(self, i, buffers[i], is_real);
  require_success(onert_invoke(model, self->arena));
  const mp_obj_t results = mp_obj_new_list(0, NULL);
  for (int i = 0; i < outputs; i++) mp_obj_list_append(results, read_output(self, i, is_real));
  return results;
}

static mp_obj_t interpreter_run(size_t count, const mp_obj_t *arguments) { return invoke(count, arguments, false); }
static MP_DEFINE_CONST_FUN_OBJ_VAR(run_method, 1, interpreter_run);

static mp_obj_t interpreter_predict(size_t count, const mp_obj_t *arguments) { return invoke(count, arguments, true); }
static MP_DEFINE_CONST_FUN_OBJ_VAR(predict_method, 1, interpreter_predict);

static mp_obj_t interpreter_reset(mp_obj_t object) {
  interpreter_object *self = MP_OBJ_TO_PTR(object);
  onert_reset(&self->model, self->arena);
  return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(reset_method, interpreter_reset);

/* Attributes. They are made when asked for, so that they take no heap meanwhile. A native module learns the
 * numbers of its names at import, so a switch cannot test them. */

static mp_obj_t new_specs(interpreter_object *self, int count, onert_tensor (*tensor_at)(const onert_model *, int)) {
  const mp_obj_t specs = mp_obj_new_list(0, NULL);
  for (int i = 0; i < count; i++) {
    spec_object *spec = m_malloc(sizeof *spec);
    *spec = (spec_object){{(const mp_obj_type_t *)&onert_spec_type}, self, tensor_at(&self->model, i)};
    mp_obj_list_append(specs, MP_OBJ_FROM_PTR(spec));
  }
  return specs;
}

static void interpreter_attribute(mp_obj_t object, qstr name, mp_obj_t *found) {
  interpreter_object *self = MP_OBJ_TO_PTR(object);
  if (found[0] != MP_OBJ_NULL) return; /* A store or a delete, which then fails. */
  if (name == MP_QSTR_run) found[0] = MP_OBJ_FROM_PTR(&run_method);
  if (name == MP_QSTR_predict) found[0] = MP_OBJ_FROM_PTR(&predict_method);
  if (name == MP_QSTR_reset) found[0] = MP_OBJ_FROM_PTR(&reset_method);
  if (found[0] != MP_OBJ_NULL) found[1] = object; /* Binds the method. */
  if (name == MP_QSTR_inputs) found[0] = new_specs(self, onert_input_count(&self->model), onert_input_tensor);
  if (name == MP_QSTR_outputs) found[0] = new_specs(self, onert_output_count(&self->model), onert_output_tensor);
}

static mp_obj_t new_shape(const onert_tensor *tensor) {
  const mp_obj_t sizes = mp_obj_new_list(0, NULL);
  for (int axis = 0; axis < tensor->rank; axis++) mp_obj_list_append(sizes, mp_obj_new_int(tensor->shape[axis]));
  return call(imported(MP_QSTR_builtins), MP_QSTR_tuple, 1, &sizes);
}

static void spec_attribute(mp_obj_t object, qstr name, mp_obj_t *found) {
  const onert_tensor *tensor = &((const spec_object *)MP_OBJ_TO_PTR(object))->tensor;
  if (found[0] != MP_OBJ_NULL) return;
  if (name == MP_QSTR_name) found[0] = new_text(tensor->name);
  if (name == MP_QSTR_shape) found[0] = new_shape(tensor);
  if (name == MP_QSTR_dtype) found[0] = new_text(element_of(tensor->type)->name);
  if (name == MP_QSTR_scale) found[0] = is_quantized(tensor) ? mp_obj_new_float_from_f(tensor->scale) : mp_const_none;
  if (name == MP_QSTR_zero_point) found[0] = mp_obj_new_int(tensor->zero_point);
}

/* The module */

#if MICROPY_ENABLE_DYNRUNTIME

static void define_type(mp_obj_full_type_t *type, qstr name, mp_attr_fun_t attribute) {
  type->base.type = &mp_type_type;
  type->name = name;
  MP_OBJ_TYPE_SET_SLOT(type, attr, attribute, 0);
}

mp_obj_t mpy_init(mp_obj_fun_bc_t *self, size_t n_args, size_t n_kw, mp_obj_t *args) {
  MP_DYNRUNTIME_INIT_ENTRY
  define_type(&onert_spec_type, MP_QSTR_TensorSpec, spec_attribute);
  define_type(&onert_interpreter_type, MP_QSTR_Interpreter, interpreter_attribute);
  MP_OBJ_TYPE_SET_SLOT(&onert_interpreter_type, make_new, interpreter_new, 1);
  mp_store_global(MP_QSTR_Interpreter, MP_OBJ_FROM_PTR(&onert_interpreter_type));
  MP_DYNRUNTIME_INIT_EXIT
}

#else

MP_DEFINE_CONST_OBJ_TYPE(onert_spec_type, MP_QSTR_TensorSpec, MP_TYPE_FLAG_NONE, attr, spec_attribute);
MP_DEFINE_CONST_OBJ_TYPE(onert_interpreter_type, MP_QSTR_Interpreter, MP_TYPE_FLAG_NONE,
                         make_new, interpreter_new, attr, interpreter_attribute);

static const mp_rom_map_elem_t members[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_onert)},
    {MP_ROM_QSTR(MP_QSTR_Interpreter), MP_ROM_PTR(&onert_interpreter_type)},
};
static MP_DEFINE_CONST_DICT(globals, members);

const mp_obj_module_t onert_module = {.base = {&mp_type_module}, .globals = (mp_obj_dict_t *)&globals};
MP_REGISTER_MODULE(MP_QSTR_onert, onert_module);

#endif
