#: precedence, with bitwise operators above addition
.byte 1+2*3, 1+2&4, 1<<2+1, 2<3, 1||0&&0, 0?1:2?3:4, -7/2, -7%2, 5!-2, !5, ~0
#= bytes 07 01 05 ff 00 03 fd ff 05 00 ff

#: signed and unsigned operators
.byte -1<0, -1<@0, -16>>>60, -16>>60, (-16//2)>>56, -1%%10
#= bytes ff 00 ff 0f 7f 05

#: division by zero
n = 0
.int 8/n
#= error 2: division by zero

#: a late division by zero points at its expression
.int 8/n
n = 0
#= error 1: division by zero

#: shifts that leave nothing
.byte 1<<64
#= bytes 00
#= warning 1: shift count

#: forward references through a chain
.byte a, end-start
a = b+1
start: b = c*2
.byte 0
end: c = 3
#= bytes 070100

#: a use sees the assignment before it, even one that is still pending
x = later+1
.byte x
x = 9
.byte x
later = 4
.byte x
#= bytes 050909

#: an undefined symbol, with a suggestion
counter = 1
.int conter
#= error 2: did you mean `counter`?

#: a circular definition
a = b+1
b = a+1
#= error 2: circular

#: eqv is evaluated at each use
.byte twice
n = 1
.eqv twice, n+n
n = 4
.byte twice
.eqv sum, twice+later
.byte sum
n = 0
later = 1
#= bytes 020809

#: an eqv of itself
.eqv a, a+1
.int a
#= error 2: in terms of itself

#: labels and constants are defined once
.equiv limit, 1
limit = 2
#= error 2: already defined

#: undef frees a name
.equiv limit, 1
.undef limit
limit = 2
.byte limit
#= bytes 02

#: numbered labels
1: .byte 1f-1b
1: .byte 1f-1b, 0
1:
#= bytes 010200

#: a label is not a number
here: .int here
#= error 1: found a place

#: labels in linear combinations
a: .byte 0
b: .byte 2*b-a-b, a<b
#= bytes 0001ff

#: scopes, paths and using
x = 1
.scope outer
    x = 2
    .scope inner
        y = 3
        .byte x, ::x
    .ends
.ends
.using outer::inner
.byte y, outer::x
.scope
    x = 4
    .byte x
.endscope
.byte x
#= bytes 0201 0302 04 01

#: a forward reference belongs to its scope
.scope s
    .byte later
.ends
later = 1
#= error 2: `::later`

#: each scope counts its own enumeration
.enum A, B
.scope s
    .enum >8, C, D
.ends
.enum E
.byte A, B, s::C, s::D, E
#= bytes 0001080902

#: register symbols
pool = %v[16:31]
pair = %s[2:3]
i = 1
v_xor_b32 pool[4], pair[i], pool[i+6]
#= bytes 032e282a

#: a register is not a number
r = %v1
.int r
#= error 2: is a register

#: branches and literals are fixed up
back: s_branch ahead
s_mov_b32 s0, size
ahead: s_cbranch_scc0 back
size = ahead-back
#= bytes 020082bf ff0080be0c000000 fcff84bf

#: a branch that is too far points at the branch
s_branch far
.skip 1<<17
far:
#= error 1:

#: the target can be asked about
.gpu gfx906
.get_arch arch
.get_gpu gpu
.get_format format
.byte arch, gpu, format
.ifarch gfx9
    .byte 1
.endif
.ifngpu fiji
    .byte 2
.endif
#= bytes 041c02 01 02

#: the format is chosen before any output
s_nop 0
.rocm
#= error 2: too late
