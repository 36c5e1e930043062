#: integers of every width
.byte 1, -1, 'a', '\n'
.short 0x1234; .hword 010
.int 0b101; .long -2; .word 7
.quad 0x1122334455667788
#= bytes 01ff610a 3412 0800 05000000 feffffff 07000000 8877665544332211

#: a missing value is zero
.byte 1,,3
#= bytes 010003
#= warning 1: a value is missing

#: a value that is too wide is truncated
.byte 0x1ff, -129
#= bytes ff7f
#= warning 1: 0x1ff is truncated to 0xff

#: 128-bit integers
.octa 0x0102030405060708090a0b0c0d0e0f10, -1
#= bytes 100f0e0d0c0b0a090807060504030201 ffffffffffffffffffffffffffffffff

#: floats
.half 1.5, -inf
.float .5, 1e3, 0x1.8p1
.double -2
#= bytes 003e 00fc 0000003f 00007a44 00004040 00000000000000c0

#: a half is rounded once, not through a single
.half 1.00048828125000001, 1.00048828125
#= bytes 013c 003c

#: a float that overflows
.half 65520
#= error 1: too large for a 16-bit float

#: strings and escapes
.ascii "a;#", "\x41\101\t\""
.asciz "b", ""
.string16 "c"
#= bytes 613b23 41410922 6200 00 63000000

#: fills keep 32 bits, and fillq 64
.fill 2, 3, 0x010203
.fill 1, 6, -1
.fillq 1, 6, -1
.skip 2, 9
#= bytes 030201030201 ffffffff0000 ffffffffffff 0909

#: alignment pads code with s_nop, unless a value is given
.byte 1
.balign 8
.byte 2
.p2align 2, 0xee
.balignw 16, 0x1234
.byte 3
.align 8, 0, 2
#= bytes 01000000 000080bf 02eeeeee 34123412 03

#: an alignment must be a power of two
.balign 12
#= error 1: not a power of two

#: the position moves forward
start: .byte 1
.org start+3, 7
. = .+1
#= bytes 01070700

#: the position cannot move back
.int 0
.org 2
#= error 2: cannot move back from 4 to 2

#: a structure gives numbers
.struct 4
first: .skip 2
.balign 8
second:
.text
.byte first, second*2
#= bytes 0410

#: a structure holds no data
.struct 0
.byte 1
#= error 2: cannot hold code or data

#: files
.include "two.inc"
.incbin "digits.bin", 2, 3
.include "two.inc"
#= bytes 02 323334 02

#: a missing file
s_nop 0
.include "three.inc"
#= error 2: cannot read `three.inc`
