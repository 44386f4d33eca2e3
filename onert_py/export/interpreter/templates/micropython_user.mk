# $mark, as a user C module for the ports of MicroPython that build with Make.
# Set USER_C_MODULES to the folder that holds this one.
SRC_USERMOD_C += $$(USERMOD_DIR)/modonert.c
SRC_USERMOD_LIB_C += $$(USERMOD_DIR)/onert.c

# The kernels use double where TFLM does. Ports forbid that, and some would round its constants to float.
$$(BUILD)/%/onert.o: CFLAGS += -O2 -ffp-contract=off -fno-single-precision-constant -Wno-double-promotion -Wno-error
