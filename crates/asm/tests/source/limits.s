#: endless recursion
.macro fork
    fork
    fork
.endm
fork
#= error 2: nested more than 50 deep

#: an argument that doubles
.macro grow text
    grow \text\text
.endm
grow x
#= error 2: --max-expansion

#: an endless loop
.while 1
.endr
#= error 1: --max-expansion

#: a huge count
.rept 1<<40
    s_nop 0
.endr
#= error 1: --max-expansion

#: a negative count
.rept -1
.endr
#= error 1: -1 times

#: each line has a budget of its own
.rept 15000; n = 1; .endr
.rept 15000; n = 2; .endr
.byte n
#= bytes 02

#: a file that includes itself
.include "self.inc"
#= error 1: includes are nested

#: scopes that are never closed
.rept 60
    .scope
.endr
#= error 2: scopes are nested

#: a fill whose size wraps
.fill 1<<61, 8, 1
#= error 1: --max-output

#: a flood of errors
.rept 1000
    .err
.endr
#= error 2: stopping after 100 errors

#: a number that is too long
.quad 18446744073709551616
#= error 1: does not fit in 64 bits

#: the most negative number divided by minus one
.quad (1<<63)/-1
#= bytes 0000000000000080
