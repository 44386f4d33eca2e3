# $mark, as a native module for MicroPython.
# `make MPY_DIR=path/to/micropython ARCH=armv7emsp` writes onert.mpy.
ifeq ($$(and $$(MPY_DIR),$$(ARCH)),)
$$(error Set MPY_DIR to MicroPython's source, and ARCH to your board's architecture, such as armv7emsp)
endif

MOD = onert
SRC = modonert.c
# picolibc's math library is its whole C library.
RUNTIME_O = $$(BUILD)/onert.o $$(if $$(USE_PICOLIBC),,$$(BUILD)/modonert_libc.o)
# modonert.o comes first, because the linker looks for mpy_init in the first object.
SRC_O = $$(BUILD)/modonert.o $$(if $$(filter armv%,$$(ARCH)),$$(BUILD)/with_libm.o,$$(RUNTIME_O))

# The compiler's helpers, such as division and soft floats, and the math library.
LINK_RUNTIME = 1

include $$(MPY_DIR)/py/dynruntime.mk

$$(BUILD)/onert.o: CFLAGS += -O2 -ffp-contract=off
$$(BUILD)/modonert.o $$(RUNTIME_O): $$(wildcard *.h)

# Or the compiler would turn the loop in strlen into a call of strlen.
$$(BUILD)/modonert_libc.o: CFLAGS += -ffreestanding

# MicroPython's linker would take newlib's __fdlib_version in place of ours, and then refuse it.
$$(BUILD)/with_libm.o: $$(RUNTIME_O)
	$$(CROSS)ld -r -o $$@ $$^ $$(LIBM_PATH)

# glibc's math library needs its dynamic loader, so on a PC the module takes MicroPython's own.
ifeq ($$(ARCH),x64)
LIBM_PATH = $$(BUILD)/libm.a
LIBM_C = $$(filter-out %/thumb_vfp_sqrtf.c,$$(wildcard $$(MPY_DIR)/lib/libm/*.c))
LIBM_C += $$(patsubst %,$$(MPY_DIR)/lib/libm_dbl/%.c,exp log pow round floor scalbn sqrt)
$$(BUILD)/$$(MOD).mpy: | $$(LIBM_PATH)
$$(LIBM_PATH): $$(patsubst $$(MPY_DIR)/%.c,$$(BUILD)/%.o,$$(LIBM_C))
	$$(AR) rcs $$@ $$^
$$(BUILD)/lib/%.o: $$(MPY_DIR)/lib/%.c
	@mkdir -p $$(@D)
	$$(Q)$$(CC) $$(CFLAGS) -w -include modonert_libm.h -c -o $$@ $$<
endif
