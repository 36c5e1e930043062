#: defaults, required and variadic parameters
.macro put first=9, second:req, rest:vararg
    .byte \first, \second, \rest
.endm
put , 2, 3, 4
PUT 1 + 1 5 6
#= bytes 09020304 020506

#: a required parameter
.macro put value:req
.endm
put
#= error 3: `value` needs a value

#: too many arguments
.macro put value
.endm
put 1, 2
#= error 3: takes 1 argument

#: joined names, the call counter and evaluated arguments
.macro name stem, number
    \stem\()_\number = \@
.endm
name x, 1
name x, \%1+2
.byte x_1, x_3
#= bytes 0001

#: a macro defines a macro
.macro adder name, amount
    .macro \name value
        .byte \value+\amount
    .endmacro
.endm
adder plus3, 3
plus3 4
#= bytes 07

#: recursion and exitm
.macro down n
    .if \n == 0
        .exitm
    .endif
    .byte \n
    down \%\n-1
.endm
down 3
#= bytes 030201

#: the alternate syntax
.altmacro
.macro text what, count
    local here
here: .ascii "what"
    .byte count, .-here
.endm
text <a!>>, %2*3
text "b", 1
#= bytes 613e0603 620102

#: letter case of macro names, and purgem
.nomacrocase
.macro Up
    .byte 1
.endm
.macro up
    .byte 2
.endm
Up; up
.purgem up
.macro up
    .byte 3
.endm
up
#= bytes 010203

#: an error in a macro names the line in the body and the call
.macro load register
    v_mov_b32 \register, missing[0]
.endm
s_nop 0
load v0
#= error 2: test.s:5:1: note: in this macro call

#: a misspelt macro
.macro prologue
.endm
prolouge
#= error 3: did you mean `prologue`?

#: a misspelt directive
.btye 1
#= error 1: did you mean `.byte`?

#: every kind of loop
.rept 2; .byte 1; .endrept
.rept 0; .byte 2; .endr
.irp n, 3, 4 5; .byte \n; .endr
.irpc n, 67; .byte \n; .endr
.for i = 8, i < 10, i+1; .byte i; .endr
.while i < 12; .byte i; i = i+1; .endr
#= bytes 0101 030405 0607 0809 0a0b

#: the condition of a loop is tested after each pass
.while 0
    .byte 1
.endr
#= bytes 01
#= warning 1: still makes one pass

#: a late error names its pass
.irp divisor, 1, 0, 2
    .int later/\divisor
.endr
later = 1
#= error 2: in pass 2 of this loop

#: conditions
defined = -1
.iflt defined; .byte 1; .else; .byte 0; .endif
.ifndef defined; .byte 0; .elseifb; .byte 2; .elseif 1; .byte 0; .endif
.ifc a + b, a+b; .byte 3; .endif
.ifnc a b, ab; .byte 4; .endif
.ifeqs "\x41", "A"; .byte 5; .endif
.if 0
    .if 1; .byte 0; .else; .byte 0; .endif
    .macro unbalanced; .if 1; .endm
.elseifge 0
    .byte 6
.endif
#= bytes 010203040506

#: two elses
.if 1
.else
.else
.endif
#= error 3: no branch can follow

#: blocks close in order
.rept 2
.endm
#= error 2: expected `.endr`

#: an open condition
s_nop 0
.if 1
#= error 2: has no `.endif`

#: comments and continued lines
.byte 1, /* two, */ \
      3 # four; .byte 5
/* .byte 6
   .byte 7 */ .byte 8
.end
.byte 9
#= bytes 010308

#: printing and failing on purpose
.print "so far"
.fail 500
.error "no further"
#= printed so far
#= warning 2: `.fail 500`
#= error 3: no further

#: a name after the end of a macro
.macro one
.byte 1
.endm one
one
#= bytes 01
#= warning 3: expected the end of the statement

#: skipped conditions are still checked
.if 0
.if 1
.else
.else
.endif 1
.endif
#= error 4: no branch can follow
#= error 5: expected the end of the statement
