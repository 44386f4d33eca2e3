/* The measuring firmware's layout. The harness comes first, so that what follows is the model's own cost:
 * its code, its constants, and whatever it takes from the C library. */
MEMORY {
    VECTORS (rx) : ORIGIN = $vectors, LENGTH = 256
    FLASH (rx) : ORIGIN = $flash + 256, LENGTH = $length - 256
    RAM (rw) : ORIGIN = $ram, LENGTH = $length
}

ENTRY(start)

SECTIONS {
    .vectors : { KEEP(*(.vectors)) } > VECTORS
    .harness : { *firmware.o(.text* .rodata* .srodata*) } > FLASH
    .text : { *(.literal* .text*) } > FLASH
    .rodata : { *(.rodata* .srodata*) . = ALIGN(4); } > FLASH
    .harness_bss (NOLOAD) : { *firmware.o(.bss* .sbss*) } > RAM
    .data : ALIGN(4) { *(.data* .sdata*) . = ALIGN(4); } > RAM AT > FLASH
    .bss (NOLOAD) : { *(.bss* .sbss* COMMON) } > RAM
    .stack (NOLOAD) : ALIGN(16) { stack_bottom = .; . += 16K; stack_top = .; } > RAM
    /DISCARD/ : { *(.ARM.exidx* .eh_frame*) }

    data_image = LOADADDR(.data);
    data_start = ADDR(.data);
    data_end = ADDR(.data) + SIZEOF(.data);
}
