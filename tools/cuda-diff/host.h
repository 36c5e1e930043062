// Runs test kernels on the host, a coroutine to a thread, and compares their results with an emulator's.
#pragma once

#include <ucontext.h>

#include <cmath>
#include <cstdio>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

#undef __shared__
#define __shared__ static
#define SINCE(sm) 1
#define ON(device, host) (host)
#define NOINLINE static
#define NEAR(ulps, absolute, ...) note_result(slot++, item, #__VA_ARGS__, ulps, absolute, (__VA_ARGS__))
#define ENTRY(name, body, by_group) static auto name##_entry = kernels[#name] = body;

using Body = void (*)(u64, u64, u64, u32, int, const u64 *, u64 *, u64 *);
static std::map<std::string, Body> kernels;

struct Expected {
    const char *text;
    u64 bits;
    double ulps, absolute;
    bool (*accepts)(const Expected &, u64);
};
static std::vector<Expected> expected(SLOTS * ITEMS);

template <class T> static bool accepts(const Expected &wanted, u64 bits) {
    if constexpr (std::is_same_v<T, half2> || std::is_same_v<T, bf162>) {
        Expected low = wanted, high = wanted;
        low.bits &= 0xffff, high.bits >>= 16;
        return accepts<decltype(T::x)>(low, bits & 0xffff) && accepts<decltype(T::x)>(high, bits >> 16);
    } else if constexpr (std::is_integral_v<T>) {
        return bits == wanted.bits;
    } else {
        using Wide = std::conditional_t<sizeof(T) == 8, double, float>;
        double x = (Wide)as<T>(wanted.bits), y = (Wide)as<T>(bits);
        if (x != x || y != y) return x != x && y != y;
        u64 steps = bits > wanted.bits ? bits - wanted.bits : wanted.bits - bits;
        return steps <= wanted.ulps || (wanted.absolute > 0 && std::fabs(x - y) <= wanted.absolute);
    }
}

template <class T> static void note_result(int slot, u32 item, const char *text, double ulps, double absolute, T value) {
    expected.at(slot * ITEMS + item) = {text, as<u64>(value), ulps, absolute, accepts<T>};
}

static struct { u32 x; } threadIdx, blockIdx, blockDim{BLOCK};
static ucontext_t scheduler, threads[BLOCK];
static bool finished[BLOCK];
static u64 group_mask[BLOCK], mailbox[BLOCK];
static bool waiting[BLOCK];

// Waits for the live threads that share `key`, for which `named` holds.
template <class Named> static void meet(u64 key, Named named) {
    u32 self = threadIdx.x;
    waiting[self] = true, group_mask[self] = key;
    while (waiting[self]) {
        bool all = true;
        for (u32 t = 0; t < BLOCK; t++) all &= !named(t) || finished[t] || (waiting[t] && group_mask[t] == key);
        if (!all) swapcontext(&threads[self], &scheduler);
        for (u32 t = 0; all && t < BLOCK; t++) waiting[t] &= !named(t);
    }
}

static void __syncthreads() { meet(~0ull, [](u32) { return true; }); }

static void __syncwarp(u32 mask = ~0u) {
    u32 warp = threadIdx.x / 32;
    meet(mask, [=](u32 t) { return t / 32 == warp && mask >> t % 32 & 1; });
}

// Gives `read` the values that the warp's lanes have posted.
template <class Read> static auto exchange(u32 mask, u64 value, Read read) {
    mailbox[threadIdx.x] = value;
    __syncwarp(mask);
    auto result = read(mailbox + threadIdx.x / 32 * 32, threadIdx.x % 32);
    __syncwarp(mask);
    return result;
}

#include "intrinsics.h"

static Body running;
static u64 zeros[ITEMS * 4];

static void run_thread() {
    u32 item = blockIdx.x * BLOCK + threadIdx.x;
    running(INPUTS[3 * item], INPUTS[3 * item + 1], INPUTS[3 * item + 2], item, 0, INPUTS, nullptr, zeros);
    finished[threadIdx.x] = true;
}

static void run_group() {
    static char stacks[BLOCK][1 << 16];
    for (u32 t = 0; t < BLOCK; t++) {
        getcontext(&threads[t]);
        threads[t].uc_stack = {stacks[t], 0, sizeof stacks[t]}, threads[t].uc_link = &scheduler, finished[t] = false;
        makecontext(&threads[t], run_thread, 0);
    }
    for (bool any = true; any;) {
        any = false;
        for (threadIdx.x = 0; threadIdx.x < BLOCK; threadIdx.x++)
            if (!finished[threadIdx.x]) any = true, swapcontext(&scheduler, &threads[threadIdx.x]);
    }
}

// Prints the first wrong value of each result, and gives the number of results that have one.
static int compare(const char *path) {
    std::vector<u64> got(SLOTS * ITEMS);
    FILE *file = fopen(path, "rb");
    if (!file || fread(got.data(), 8, got.size(), file) != got.size()) return printf("%s: cannot be read\n", path), 1;
    fclose(file);
    int faults = 0;
    for (size_t first = 0; first < got.size(); first += ITEMS) {
        std::vector<size_t> wrong;
        for (size_t at = first; at < first + ITEMS; at++)
            if (expected[at].text ? !expected[at].accepts(expected[at], got[at]) : got[at]) wrong.push_back(at);
        if (wrong.empty()) continue;
        size_t at = wrong[0];
        const u64 *own = INPUTS + 3 * (at - first);
        printf("%s: %s: %zu wrong; thread %zu (%llx, %llx, %llx) has %llx, not %llx\n", path,
               expected[at].text ? expected[at].text : "nothing", wrong.size(), at - first, own[0], own[1], own[2],
               got[at], expected[at].bits);
        faults++;
    }
    return faults;
}

// With no arguments, lists the kernels. Otherwise takes a kernel's name and the files that should hold its results.
int main(int count, char **arguments) {
    if (count == 1) {
        for (auto &kernel : kernels) puts(kernel.first.c_str());
        return 0;
    }
    running = kernels.at(arguments[1]);
    for (blockIdx.x = 0; blockIdx.x < GROUPS; blockIdx.x++) run_group();
    int faults = 0;
    for (int at = 2; at < count; at++) faults += compare(arguments[at]);
    return faults != 0;
}
