// Kernels with a planted fault, and honest ones that look as if they had one. A comment that names
// a kind of fault marks the line where it must be found; nothing else may be.
// Each runs as 4 blocks of 128 threads with n = 500, on buffers of n elements.
#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define T threadIdx.x
#define KERNEL(name) __global__ void name(const float* x, float* y, int* counts, int n)

KERNEL(no_guard) {
    float v = x[I];  // out-of-bounds
    if (I < n) y[I] = v;
}
KERNEL(guard_off_by_one) {
    if (I <= n) y[I] = 1;  // out-of-bounds
}
KERNEL(before_the_start) {
    int i = I;
    if (i < n) y[i] = x[i - 1];  // out-of-bounds
}
KERNEL(unused_stray_read) {
    float unused = x[n];  // out-of-bounds
}
KERNEL(past_a_shared_array) {
    __shared__ float s[128], next[128];
    s[T] = next[T] = 1;
    __syncthreads();
    if (I < n) y[I] = s[T + 1] + next[T];  // out-of-bounds
}
KERNEL(past_a_private_array) {
    float own[4] = {};
    for (int k = 0; k <= 4; k++) own[k] = k;  // out-of-bounds
    if (I < n) y[I] = own[T % 4];
}
KERNEL(wide_load_past_the_end) {
    if (I * 4 < n + 2) y[I] = ((const float4*)x)[I].w;  // out-of-bounds
}
KERNEL(tree_without_barriers) {
    __shared__ float s[128];
    s[T] = x[T];
    __syncthreads();
    for (int gap = 64; gap; gap /= 2)
        if (T < gap) s[T] += s[T + gap];  // race
    if (T == 0) y[blockIdx.x] = s[0];
}
KERNEL(no_barrier_after_the_write) {
    __shared__ float s[128];
    s[T] = x[T];
    if (I < n) y[I] = s[127 - T];  // race
}
KERNEL(no_barrier_before_the_next_tile) {
    __shared__ float s[128];
    float sum = 0;
    for (int tile = 0; tile < 3; tile++) {
        s[T] = x[tile * 128 + T];  // race
        __syncthreads();
        for (int k = 0; k < 4; k++) sum += s[(T + k * 32) % 128];
    }
    if (I < n) y[I] = sum;
}
KERNEL(race_inside_one_wave) {
    __shared__ float s[128];
    s[T] = x[T];
    if (I < n) y[I] = s[T ^ 1];  // race
}
KERNEL(scan_in_place) {
    __shared__ float s[128];
    s[T] = x[T];
    __syncthreads();
    for (int gap = 1; gap < 128; gap *= 2) {
        if (T >= gap) s[T] += s[T - gap];  // race
        __syncthreads();
    }
}
KERNEL(sum_without_an_atomic) {
    if (I < n) y[0] += x[I];  // race
}
KERNEL(count_without_an_atomic) {
    counts[0]++;  // race
}
KERNEL(blocks_share_an_output) {
    if (T == 0) y[0] = x[blockIdx.x];  // race
}
KERNEL(barrier_does_not_join_blocks) {
    if (I < n) y[I] = x[I];
    __syncthreads();
    if (I < n) counts[I] = y[n - 1 - I];  // race
}
KERNEL(shift_in_place) {
    if (I + 1 < n) y[I] = y[I + 1];  // race
}
KERNEL(cleared_by_one_block) {
    if (I == 0) y[0] = 0;
    __syncthreads();
    atomicAdd(y, 1.0f);  // race
}
KERNEL(bins_read_too_soon) {
    __shared__ int bins[128];
    bins[T] = 0;
    __syncthreads();
    atomicAdd(&bins[T * 7 % 128], 1);
    atomicAdd(&counts[T], bins[T]);  // race
}
KERNEL(one_wave_agrees_and_others_read) {
    __shared__ float top;
    if (T < 32) top = x[0];
    if (I < n) y[I] = top;  // race
}
KERNEL(reader_between_two_of_the_writer) {
    __shared__ float s;
    if (T == 0) s = x[0];
    __syncthreads();
    float v = 0;
    if (T == 0) v += s;
    if (T == 100) v += s;
    if (T == 0) v += s;
    if (T == 0) s = v + 1;  // race
}
KERNEL(volatile_across_waves) {
    __shared__ volatile float s[128];
    s[T] = x[T];
    if (I < n) y[I] = s[127 - T];  // race
}
KERNEL(barrier_in_a_branch) {
    if (T < 16) __syncthreads();  // divergent-barrier
    if (I < n) y[I] = 1;
}
KERNEL(barrier_under_the_guard) {
    if (I < n) {
        __syncthreads();  // divergent-barrier
        y[I] = 1;
    }
}
KERNEL(barrier_in_each_branch) {
    if (T % 2)
        __syncthreads();  // divergent-barrier
    else
        __syncthreads();  // divergent-barrier
}
KERNEL(barrier_in_a_ragged_loop) {
    for (int k = T; k < 200; k += 128) __syncthreads();  // divergent-barrier
}
KERNEL(return_leaves_a_hole) {
    __shared__ float s[128];
    if (I >= n) return;
    s[T] = x[I];
    __syncthreads();  // divergent-barrier
    y[I] = s[127 - T];  // uninitialised
}
KERNEL(never_written) {
    __shared__ float s[128];
    if (I < n) y[I] = s[T];  // uninitialised
}
KERNEL(padding_not_filled) {
    __shared__ float s[128];
    if (I < n) s[T] = x[I];
    __syncthreads();
    if (T == 0) for (int k = 0; k < 128; k++) y[blockIdx.x] += s[k];  // uninitialised
}
KERNEL(bins_not_cleared) {
    __shared__ int bins[8];
    atomicAdd(&bins[T % 8], 1);  // uninitialised
}
KERNEL(loop_with_no_effect) {
    for (unsigned k = 0; k >= 0; k++) {}  // endless
}
KERNEL(gap_never_grows) {
    for (int gap = 0; gap < n; gap *= 2)  // endless
        for (int k = 0; k < 3; k++) n += k - 1;
}
KERNEL(flag_never_set) {
    while (atomicAdd(counts, 0) != -1) {}  // endless
}

KERNEL(honest_guard_in_a_conditional) {
    int i = I;
    if (i < n) y[i] = (i > 0 ? x[i - 1] : 0) + (i + 1 < n && x[i + 1] > 0);
}
KERNEL(honest_same_value) {
    if (I < n && x[I] > 0) counts[0] = 1;
}
KERNEL(honest_all_write_then_read) {
    __shared__ float scale;
    scale = x[blockIdx.x];
    if (I < n) y[I] = scale;
}
KERNEL(honest_every_block_writes_the_table) {
    y[T] = x[T];
    if (I < n) counts[I] = y[T];
}
KERNEL(honest_in_place) {
    if (I < n) y[I] = y[I] * y[I] + x[I];
}
KERNEL(honest_bytes_side_by_side) {
    __shared__ char s[128];
    s[T] = T;
    __syncthreads();
    ((char*)counts)[I] = ((int*)s)[T / 4];
}
KERNEL(honest_atomics) {
    __shared__ int bins[8];
    if (T < 8) bins[T] = 0;
    __syncthreads();
    atomicAdd(&bins[T % 8], 1);
    __syncthreads();
    if (T < 8) atomicAdd(&counts[T], bins[T]);
}
KERNEL(honest_compare_and_swap) {
    if (T % 16) return;
    int old = *counts, seen;
    do {
        seen = old;
        old = atomicCAS(counts, seen, seen + 1);
    } while (old != seen);
}
KERNEL(honest_look_before_a_maximum) {
    if ((int)I > *counts) atomicMax(counts, (int)I);
}
__device__ int lock;
KERNEL(honest_lock) {
    if (T % 64) return;
    while (atomicCAS(&lock, 0, 1)) {}
    y[0] += 1;
    __threadfence();
    atomicExch(&lock, 0);
}
__device__ unsigned finished;
KERNEL(honest_last_block_sums) {
    __shared__ bool last;
    if (T == 0) {
        y[1 + blockIdx.x] = x[blockIdx.x];
        __threadfence();
        last = atomicInc(&finished, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (last && T < gridDim.x) atomicAdd(y, y[1 + T]);
}
KERNEL(honest_return_before_a_barrier) {
    __shared__ float s[128];
    if (I >= n) return;
    s[T] = x[I];
    __syncthreads();
    y[I] = s[T] + s[0];
}
KERNEL(honest_barrier_for_some_blocks) {
    __shared__ float s[128];
    for (int k = 0; k < blockIdx.x; k++) {
        s[T] = x[T + k];
        __syncthreads();
        if (I < n) y[I] += s[127 - T];
        __syncthreads();
    }
}
KERNEL(honest_syncwarp) {
    __shared__ float s[128];
    s[T] = x[T];
    __syncwarp();
    if (I < n) y[I] = s[T ^ 1];
}
KERNEL(honest_volatile_last_wave) {
    __shared__ float s[128];
    s[T] = x[T];
    __syncthreads();
    if (T < 64) s[T] += s[T + 64];
    __syncthreads();
    if (T < 32) {
        volatile float* v = s;
        for (int gap = 32; gap; gap /= 2) v[T] += v[T + gap];
    }
    if (T == 0) y[blockIdx.x] = s[0];
}
KERNEL(honest_two_buffers) {
    __shared__ float a[128], b[128];
    float *from = a, *to = b;
    from[T] = x[T];
    for (int gap = 1; gap < 128; gap *= 2) {
        __syncthreads();
        to[T] = from[T] + (T >= gap ? from[T - gap] : 0);
        float* was = from;
        from = to;
        to = was;
    }
    if (I < n) y[I] = from[T];
}
KERNEL(honest_global_memory_in_a_block) {
    if (I < 384) y[I] = x[I];
    __syncthreads();
    if (I < 384) counts[I] = y[blockIdx.x * 128 + 127 - T];
}
KERNEL(honest_long_loop) {
    int sum = 0;
    for (int k = 0; k < 700 + blockIdx.x; k++) sum += k;
    if (I < n) counts[I] = sum;
}
