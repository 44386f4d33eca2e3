/* Teaches Debian's ESP8266 assembler the ESP32's further instructions, for measuring. Espressif's needs none of it. */
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
.set .La\n, \n
.set .Lm\n, \n
.endr
.set .Lsp, 1
.macro rrr op2, op1, r, s, t, op0=0
.byte (\t) << 4 | \op0, (\r) << 4 | (\s), (\op2) << 4 | (\op1)
.endm
.macro three name, op2, op1
.macro \name r, s, t
rrr \op2, \op1, .L\r, .L\s, .L\t
.endm
.endm
three muluh, 10, 2; three mulsh, 11, 2; three quou, 12, 2; three quos, 13, 2; three remu, 14, 2; three rems, 15, 2
three min, 4, 3; three max, 5, 3; three minu, 6, 3; three maxu, 7, 3
.macro sext r, s, bit
rrr 2, 3, .L\r, .L\s, \bit-7
.endm
.macro clamps r, s, bit
rrr 3, 3, .L\r, .L\s, \bit-7
.endm
.macro counted name, kind
.macro \name s, end
.byte 0x76, \kind << 4 | .L\s, \end - . - 2
.endm
.endm
counted loop, 8; counted loopnez, 9; counted loopgtz, 10
.macro special name, number
.macro rsr.\name t
rrr 0, 3, \number>>4, \number&15, .L\t
.endm
.macro wsr.\name t
rrr 1, 3, \number>>4, \number&15, .L\t
.endm
.endm
special lbeg, 0; special lend, 1; special lcount, 2; special acclo, 16; special acchi, 17
special m0, 32; special m1, 33; special m2, 34; special m3, 35; special cpenable, 224
.macro products name, half, op1
.macro \name\().aa.\half s, t
rrr 7, \op1, 0, .L\s, .L\t, 4
.endm
.macro \name\().ad.\half s, y
rrr 3, \op1, 0, .L\s, (.L\y&1)<<2, 4
.endm
.macro \name\().da.\half x, t
rrr 6, \op1, .L\x<<2, 0, .L\t, 4
.endm
.macro \name\().dd.\half x, y
rrr 2, \op1, .L\x<<2, 0, (.L\y&1)<<2, 4
.endm
.endm
.macro loading half, op1, step, op2
.macro mula.dd.\half\().\step w, s, x, y
rrr \op2, \op1, .L\x<<2|.L\w, .L\s, (.L\y&1)<<2, 4
.endm
.macro mula.da.\half\().\step w, s, x, t
rrr 4+\op2, \op1, .L\x<<2|.L\w, .L\s, .L\t, 4
.endm
.endm
.macro mac16 half, code
products mul, \half, 4+\code; products mula, \half, 8+\code; products muls, \half, 12+\code
loading \half, 8+\code, ldinc, 0; loading \half, 8+\code, lddec, 1
.endm
mac16 ll, 0; mac16 hl, 1; mac16 lh, 2; mac16 hh, 3
.macro ldinc w, s
rrr 8, 0, .L\w, .L\s, 0, 4
.endm
.macro lddec w, s
rrr 9, 0, .L\w, .L\s, 0, 4
.endm

/* The five vector instructions of the ESP32-S3 that the kernels use. A step is 0 or 16. */
.irp n, 0,1,2,3,4,5,6,7
.set .Lq\n, \n
.endr
.macro word24 w
.byte (\w) & 255, ((\w) >> 8) & 255, (\w) >> 16
.endm
.macro ee.zero.accx
word24 0x250804
.endm
.macro rur.accx_0 r
word24 0xE30000+(.L\r<<12)
.endm
.macro ee.vld.128.ip q, s, step
word24 0x830004+((.L\q>>1)<<20)+((.L\q&1)<<15)+(.L\s<<4)+(\step<<4)
.endm
.macro ee.vst.128.ip q, s, step
word24 0x8A0004+((.L\q>>1)<<20)+((.L\q&1)<<15)+(.L\s<<4)+(\step<<4)
.endm
.macro ee.vmulas.s8.accx.ld.ip q, s, step, x, y
word24 0x02000E+((.L\q&1)<<19)+(.L\s<<4)+(\step<<4)+((.L\x&3)<<14)+(.L\x>>2)+((.L\y&1)<<23)+((.L\y>>1)<<12)
.byte 0xF0+(.L\q>>1)
.endm
