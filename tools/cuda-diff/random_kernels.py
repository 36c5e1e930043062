"""Random CUDA kernels with no undefined behaviour: arithmetic, branches, loops, calls, arrays and warp exchanges."""

import random
import re

INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i32", "u32", "i64", "u64"]
FLOATS = ["float", "float", "double"]
VARIABLES = 10

PRELUDE = """#include "harness.h"
template <class T> DEVICE T quotient(T a, T b) { return b == 0 || b == (T)-1 ? a : a / b; }
template <class T> DEVICE T rest(T a, T b) { return b == 0 || b == (T)-1 ? a : a % b; }
template <class T> DEVICE T lesser(T a, T b) { return a < b ? a : b; }
template <class T> DEVICE T greater(T a, T b) { return a > b ? a : b; }
NOINLINE u64 mix(u64 a, u32 b) { while (b % 4) a = a * 3 + b--; return a; }
"""

# `T` is the type, `U` one in which it wraps and `M` its highest shift count. Each other capital is a new expression:
# `X` of this type, `I` of any integer type, `F` a float, `D` a double and `P` a truth value.
ON_INTEGERS = [
    *(f"(U)X {sign} (U)X" for sign in "+-*&|^+-"),
    *("(U)X * (U)X + (U)X", "(U)X + (U)X - (U)X", "-(U)X", "~X", "(U)X << (I & M)", "X >> (I & M)", "P ? X : X"),
    *("((U)X << 3) + (U)X", "(U)(X >> 5) + (U)X", "quotient(X, X)", "rest(X, X)", "lesser(X, X)", "greater(X, X)"),
    *(
        "lesser(greater(X, X), X)",
        "greater((T)((U)X + (U)X), X)",
        "I",
        "I",
        "P",
        "(U)X + P",
        "(u64)(i32)I * (u64)(i32)I",
    ),
    *("__popc(I)", "__clz(I)", "__ffsll(I)", "__umulhi(I, I)", "__mul64hi(I, I)", "__byte_perm(I, I, I)"),
    *("__funnelshift_r(I, I, I)", "__float2int_rz(F)", "__float2uint_rn(F)", "__double2ll_rd(D)", "mix(I, I)"),
    *("own[I & 7]", "in[I & 255]", "INPUTS[I & 255]", "__vminu2(I, I)", "__viaddmax_s16x2(I, I, I)"),
]
ON_FLOATS = [
    *("X + X", "X - X", "-X", "P ? X : X", "I", "F", "D", "X / X", "fabs(X)", "floor(X)", "sqrt(X)"),
    *("fma(X, X, X)", "__fmul_rn(F, F)", "__dmul_rn(D, D)", "__saturatef(F)", "__half2float(__float2half(F))"),
]
TRUTHS = ["X < X", "X >= X", "X == X", "X != X", "X > X", "P && P", "P || P", "P != P", "!(X <= X)", "I & 4"]


class Kernel:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.types = [self.rng.choice(INTEGERS * 2 + FLOATS) for _ in range(VARIABLES - 2)] + ["u32", "float"]

    def leaf(self, kind: str) -> str:
        rng = self.rng
        if rng.random() < 0.2:
            if kind in FLOATS:
                return rng.choice(["0.5", "-3", "1", "1e-3", "1e30", "4"])
            return f"{rng.choice([rng.randint(0, 40), 2 ** rng.randrange(64) - 1, rng.getrandbits(64)])}ull"
        if rng.random() < 0.15:
            return rng.choice(["blockIdx.x", "INPUTS[blockIdx.x]", f"INPUTS[{rng.randrange(99)}]", "threadIdx.x"])
        # C++ leaves a float that is out of an integer's range undefined.
        return f"v{rng.choice([at for at, own in enumerate(self.types) if kind in FLOATS or own not in FLOATS])}"

    def fill(self, form: str, kind: str, depth: int) -> str:
        bits = 64 if kind.endswith("64") else 32
        parts = {
            "T": lambda: kind,
            "U": lambda: f"u{bits}",
            "M": lambda: str(bits - 1),
            "X": lambda: self.value(kind, depth),
            "I": lambda: self.value(self.rng.choice(INTEGERS), depth),
            "F": lambda: self.value("float", depth),
            "D": lambda: self.value("double", depth),
            "P": lambda: self.truth(depth),
        }
        return re.sub(r"\b[A-Z]\b", lambda letter: parts[letter[0]](), form)

    def value(self, kind: str, depth: int) -> str:
        if depth <= 0 or self.rng.random() < 0.2:
            return f"({kind}){self.leaf(kind)}"
        return f"({kind})({self.fill(self.rng.choice(ON_FLOATS if kind in FLOATS else ON_INTEGERS), kind, depth - 1)})"

    def truth(self, depth: int) -> str:
        return f"(bool)({self.fill(self.rng.choice(TRUTHS), self.rng.choice(INTEGERS + FLOATS), depth - 1)})"

    def block(self, depth: int, in_loop: bool) -> str:
        return "{ " + " ".join(self.statement(depth, in_loop) for _ in range(self.rng.randint(1, 3))) + " }"

    def statement(self, depth: int, in_loop: bool) -> str:
        roll, word = self.rng.random(), self.value("u32", 1)
        if depth and roll < 0.2:
            return f"if ({self.truth(2)}) {self.block(depth - 1, in_loop)} else {self.block(depth - 1, in_loop)}"
        if depth and roll < 0.35:
            return f"for (u32 n{depth} = {word} % 6; n{depth}--;) {self.block(depth - 1, True)}"
        if depth and roll < 0.42:
            cases = (f"case {at}: {self.statement(0, in_loop)} {'break;' * (at != 2)}" for at in range(7))
            return f"switch ({word} % 8) {{ {' '.join(cases)} }}"
        if in_loop and roll < 0.5:
            return f"if ({self.truth(1)}) {self.rng.choice(['break', 'continue'])};"
        if roll > 0.93:
            return f"own[{word} & 7] = {self.value('u32', 2)};"
        at = self.rng.randrange(VARIABLES)
        kind = self.types[at]
        return f"v{at} {'+=' if kind in FLOATS else '^='} {self.value(kind, 2)};"

    def exchange(self) -> str:
        forms = [
            "v8 += __shfl_xor_sync(~0u, (u32)I, 5);",
            "v8 ^= __ballot_sync(~0u, P);",
            "v8 += __syncthreads_count(P);",
            "__syncthreads(); common[threadIdx.x] = I; __syncthreads(); v8 += common[(u32)I % BLOCK];",
            "v8 += __shfl_sync(~0u, (u32)I, (u32)I, 8);",
        ]
        return self.fill(self.rng.choice(forms), "u32", 1)

    def lines(self) -> list[str]:
        lines = ["__shared__ u32 common[BLOCK];", "u32 own[8] = {1, 2, 3, (u32)A, (u32)B, (u32)C};"]
        lines += [
            f"{kind} v{at} = as<{kind}>(in[(3 * item + {at}) % (3 * ITEMS)]);" for at, kind in enumerate(self.types)
        ]
        for _ in range(4):
            lines += [self.block(2, False), self.exchange()]
        return lines + [f"PUT(v{at});" for at in range(VARIABLES)]


def source(seeds: range) -> str:
    bodies = ((seed, "\n    ".join(Kernel(seed).lines())) for seed in seeds)
    return PRELUDE + "".join(f"\nKERNEL(random_{seed}) {{\n    {body}\n}}\n" for seed, body in bodies)
