// The source of calls.o and calls.hsaco, which were made with LLVM 19:
//
//   clang -target amdgcn-amd-amdhsa -mcpu=gfx906 -nogpulib -cl-std=CL2.0 -fno-ident -O2 -c calls.cl -o calls.o
//   ld.lld -shared calls.o -o calls.hsaco

constant uint steps[4] = {11, 22, 33, 44};
global uint start[2] = {5, 6};
global uint *global chosen = &start[1];
global uint zeros[64];

__attribute__((noinline)) uint step(uint x) { return 3 * x + steps[x % 4]; }
__attribute__((noinline)) static uint twice(uint x) { return step(step(x)); }

kernel void walk(global uint *out) {
    uint i = __builtin_amdgcn_workitem_id_x();
    out[i] = (i % 2 ? twice(i) : step(i)) + *chosen + zeros[i];
}

kernel void pick(global uint *out) { out[0] = steps[out[0]]; }
