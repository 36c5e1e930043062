"""Seeded random OpenCL kernels whose every output bit is defined."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

BLOCK = 96  # A wave and a half of 64 lanes.
INPUTS = 16  # Words of 64 bits for each work-item.

INTEGERS = {"char": 8, "uchar": 8, "short": 16, "ushort": 16, "int": 32, "uint": 32, "long": 64, "ulong": 64}
TYPES = [*INTEGERS, "uint", "int", "float", "float", "double", "f16"]
VARIABLES = [(f"x{index}", kind) for index, kind in enumerate(TYPES)]
OUTPUTS = len(VARIABLES)

# In a form, <T> is an expression of the result's type, <uint> one of that type, and <?> a condition. @T names the
# result's type, @U an unsigned type that is wide enough not to be promoted, @M the largest shift and @K a small number.
# A float's minuend is OPAQUE because LLVM 19 turns 0 - x into -x, which is wrong for a zero.
INTEGER_FORMS = [
    *(f"(@U)<T> {op} (@U)<T>" for op in "+-*&|^+-"),
    *(f"{name}_@T(<T>, <T>)" for name in ("div", "rem", "min", "max")),
    "(@U)<T> * (@U)<T> + (@U)<T>",
    "(@U)<T> << (<uint> & @M)",
    "<T> >> (<uint> & @M)",
    "<T> >> (@K & @M)",
    "((@U)<T> << (@K & @M)) + (@U)<T>",
    "<T> / (@T)(@K + 2)",
    "~<T>",
    "max_@T(min_@T(<T>, 100), @K)",
    "min_@T(min_@T(<T>, <T>), <T>)",
    "<?> ? <T> : <T>",
    "(@U)<T> + (<?> ? 1 : 0)",
    *(f"<{kind}>" for kind in INTEGERS),
]
FLOAT_FORMS = [
    *(f"<T> {op} <T>" if op != "-" else "OPAQUE(<T>) - <T>" for op in "+-*/+*"),
    *(f"__builtin_{name}@F(<T>)" for name in ("sqrt", "fabs", "floor", "ceil", "trunc", "rint")),
    # Which zero is the smaller is not specified, so adding zero makes both positive.
    *(f"__builtin_{name}@F(<T>, <T>) + (@T)0" for name in ("fmin", "fmax")),
    "__builtin_fma@F(<T>, <T>, <T>)",
    "__builtin_copysign@F(<T>, (@T)<short>)",
    "-<T>",
    "<T> * (@T)2",
    "<?> ? <T> : <T>",
    *(f"<{kind}>" for kind in ("float", "double", "uchar", "short", "int", "uint", "long", "ulong")),
]
MORE_FORMS = {
    "uint": [
        "(ulong)<uint> * <uint> >> 32",
        "(<uint> & 0xffffff) * (<uint> & 0xffffff) + <uint>",
        "__builtin_popcount(<uint>)",
        "__builtin_bswap32(<uint>)",
        "__builtin_bitreverse32(<uint>)",
        "__builtin_rotateleft32(<uint>, <uint>)",
        "leading_zeros(<ulong>)",
        "trailing_zeros(<uint>)",
        "add_saturated(<uint>, <uint>)",
        "sub_saturated(<uint>, <uint>)",
        "<uint> >> (@K & 31) & 0xff",
        "float_bits(<float>)",
        "uint_float(<float>)",
        "uint_double(<double>)",
        "array[<uint> & 7]",
        *(f"AS(uint, AS(ushort2, <uint>) {op} AS(ushort2, <uint>).yx)" for op in ("+", "-", "*", "<<")),
        *(f"AS(uint, AS(uchar4, <uint>).zxwy {op} AS(uchar4, <uint>))" for op in ("+", "^", ">>")),
        "AS(uint, AS(short2, <uint>) >> AS(short2, <uint>))",
    ],
    "int": ["(long)<int> * <int> >> 32", "<short> * <short>", "int_float(<float>)", "int_double(<double>)"],
    "long": ["(long)<int> * <int>", "long_float(<float>)", "long_double(<double>)"],
    "ulong": [
        "(ulong)<uint> * <uint> + <ulong>",
        "double_bits(<double>)",
        "ulong_float(<float>)",
        "ulong_double(<double>)",
        "called(<ulong>, <float>, <uchar>)",
        "in[<uint> % 1024]",
    ],
    "float": ["to_float(<uint>)", "widen(<f16>)", "widen(<f16>) * <float>"],
    "double": ["to_double(<ulong>)"],
    "f16": [
        "HALF(<f16>, +, <f16>)",
        "HALF(OPAQUE(<f16>), -, <f16>)",
        "HALF(<f16>, *, <f16>)",
        "-<f16>",
        "narrow(<float>)",
        "<?> ? <f16> : <f16>",
    ],
}
COMPARISONS = ["<", "<=", "==", "!=", ">=", ">"]


def forms(kind: str) -> list[str]:
    common = INTEGER_FORMS if kind in INTEGERS else [] if kind == "f16" else FLOAT_FORMS
    return common + MORE_FORMS.get(kind, [])


def as_bits(value: str, kind: str) -> str:
    templates = {"float": "float_bits({})", "double": "double_bits({})", "f16": "float_bits(widen({}))"}
    return templates.get(kind, "{}").format(value)


class Writer:
    """Writes one kernel."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def constant(self, kind: str) -> str:
        if kind in INTEGERS:
            bits = self.random.choice([3, 6, 16, 32, 64])
            return f"(({kind}){self.random.choice([1, -1]) * self.random.getrandbits(bits) % 2**64}ul)"
        value = self.random.choice([0.0, 0.5, -1.0, 2.0, 4.0, self.random.randint(-999, 999) / 8])
        return f"(({kind}){value}f)"

    def expression(self, kind: str, depth: int) -> str:
        if depth == 0 or self.random.random() < 0.15:
            if self.random.random() < 0.15:
                return self.constant(kind)
            return self.random.choice([name for name, its_kind in VARIABLES if its_kind == kind])
        fills = {
            "@T": kind,
            "@U": "ulong" if INTEGERS.get(kind) == 64 else "uint",
            "@M": str(INTEGERS.get(kind, 1) - 1),
            "@K": str(self.random.randrange(64)),
            "@F": "f" if kind == "float" else "",
        }

        def fill(hole: re.Match[str]) -> str:
            if hole[1] is None:
                return fills[hole[0]]
            if hole[1] == "?":
                return self.condition(depth - 1)
            return self.expression(kind if hole[1] == "T" else hole[1], depth - 1)

        body = re.sub(r"<(\w+|\?)>|@[A-Z]", fill, self.random.choice(forms(kind)))
        return f"(({kind})({body}))"

    def condition(self, depth: int) -> str:
        if depth > 0 and self.random.random() < 0.3:
            return f"({self.condition(depth - 1)} {self.random.choice(['&&', '||', '^'])} {self.condition(depth - 1)})"
        if self.random.random() < 0.1:
            return f"((n + GROUP_ID) >> {self.random.randrange(8)} & 1)"  # The same for a whole wave.
        kind = self.random.choice(TYPES)
        return f"({self.expression(kind, depth)} {self.random.choice(COMPARISONS)} {self.expression(kind, depth)})"

    def block(self, count: int, depth: int, in_loop: bool) -> str:
        return "{\n" + "".join(self.statement(depth, in_loop) + "\n" for _ in range(count)) + "}"

    def statement(self, depth: int, in_loop: bool) -> str:
        pick = self.random.random()
        if depth > 0 and pick < 0.14:
            return (
                f"if {self.condition(1)} {self.block(2, depth - 1, in_loop)} else {self.block(1, depth - 1, in_loop)}"
            )
        if depth > 0 and pick < 0.24:
            count = self.random.choice([f"{self.expression('uint', 1)} % 6", "n % 5"])
            return f"for (uint left = {count}; left > 0; left--) {self.block(3, depth - 1, True)}"
        if depth > 0 and pick < 0.27:
            cases = "".join(f"case {case}: {self.block(1, 0, False)} break;\n" for case in (0, 1, 3))
            return f"switch ({self.expression('uint', 1)} & 3) {{\n{cases}}}"
        if in_loop and pick < 0.36:
            return f"if {self.condition(1)} {self.random.choice(['break', 'continue'])};"
        if pick > 0.95:
            return f"array[{self.expression('uint', 1)} & 7] = {self.expression('uint', 1)};"
        name, kind = self.random.choice(VARIABLES)
        # An integer keeps a trace of its old value, so that no earlier mistake is lost.
        return f"{name} {'^=' if kind in INTEGERS else '='} {self.expression(kind, self.random.randint(1, 3))};"

    def exchange(self) -> str:
        """Data crosses the work-group through local memory."""
        name, kind = self.random.choice([variable for variable in VARIABLES if variable[1] in INTEGERS])
        cells = f"((local {kind} *)shared)"
        other = f"{cells}[{self.expression('uint', 1)} % {BLOCK}]"
        text = f"{cells}[id] = {self.expression(kind, 1)}; BARRIER\n"
        if kind in ("int", "uint"):
            update = self.random.choice(["add", "sub", "and", "or", "xor"])
            text += f"__sync_fetch_and_{update}(&{other}, {self.expression(kind, 1)}); BARRIER\n"
        return text + f"{name} ^= {other}; BARRIER"

    def declarations(self) -> Iterator[str]:
        for index, (name, kind) in enumerate(VARIABLES):
            word = f"in[item * {INPUTS} + {index}]"
            starts = {
                "float": [f"to_float({word})", f"(short){word} / 64.0f"],
                "double": [f"to_double({word})", f"(int){word} / 1024.0"],
                "f16": [f"narrow((short){word} / 256.0f)"],
            }
            yield f"{kind} {name} = {self.random.choice(starts.get(kind, [word]))};"

    def kernel(self, name: str) -> str:
        steps = [self.statement(2, False) for _ in range(20)] + [self.exchange()]
        self.random.shuffle(steps)
        results = (f"out[item * {OUTPUTS} + {at}] = {as_bits(*variable)};" for at, variable in enumerate(VARIABLES))
        lines = [
            f"kernel void {name}(global const ulong *in, global ulong *out, uint n) {{",
            f"local ulong shared[{BLOCK}];",
            f"uint id = LOCAL_ID, item = GROUP_ID * {BLOCK} + id;",
            "uint array[8] = {id, n, item, 3, 4, 5, 6, 7};",
            *self.declarations(),
            *steps,
            *results,
            "}\n",
        ]
        return "\n".join(lines)


def source(seeds: range) -> str:
    """A program with the kernel `kN` for each seed N."""
    prelude = Path(__file__).with_name("prelude.cl").read_text()
    return "\n".join([prelude, *(Writer(seed).kernel(f"k{seed}") for seed in seeds)])
