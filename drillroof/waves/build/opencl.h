// What OpenCL's own header declares, in terms that the engine can run. Clang declares the rest of
// the library itself, and the engine knows those functions by name.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t, uintptr_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t, intptr_t;
typedef uint cl_mem_fence_flags;
#define __VECTOR(T, N) typedef T T##N __attribute__((ext_vector_type(N)));
#define __VECTORS(T) __VECTOR(T, 2) __VECTOR(T, 3) __VECTOR(T, 4) __VECTOR(T, 8) __VECTOR(T, 16)
__VECTORS(char) __VECTORS(uchar) __VECTORS(short) __VECTORS(ushort) __VECTORS(int) __VECTORS(uint)
__VECTORS(long) __VECTORS(ulong) __VECTORS(half) __VECTORS(float) __VECTORS(double)
#define __CAST(x, T) ((T)(x))
#define __INLINE static inline __attribute__((always_inline))
// The engine needs every function inlined, and its lines known.
#define noinline unused
#define optnone unused
#define nodebug unused

#define NULL ((void*)0)
#define INFINITY __builtin_inff()
#define HUGE_VALF INFINITY
#define NAN __builtin_nanf("")
#define MAXFLOAT __FLT_MAX__
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_MAX __DBL_MAX__
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX (~0u)
#define M_PI 3.141592653589793
#define M_PI_F 3.14159265f
#define M_E_F 2.71828183f
#define M_LN2_F 0.693147181f
#define M_LOG2E_F 1.44269504f
#define M_SQRT2_F 1.41421356f
#define M_SQRT1_2_F 0.707106781f
#define printf(...) 0

// Where a lane is. The launch's sizes lie where AMD's runtime puts them.
#define __LAUNCH(T) ((__constant T*)__builtin_amdgcn_implicitarg_ptr())
#define __AXIS(id, d) (d == 0 ? id##_x() : d == 1 ? id##_y() : d == 2 ? id##_z() : 0)
__INLINE size_t get_local_id(uint d) { return __AXIS(__builtin_amdgcn_workitem_id, d); }
__INLINE size_t get_group_id(uint d) { return __AXIS(__builtin_amdgcn_workgroup_id, d); }
__INLINE size_t get_num_groups(uint d) { return d < 3 ? __LAUNCH(uint)[d] : 1; }
__INLINE size_t get_local_size(uint d) { return d < 3 ? __LAUNCH(ushort)[6 + d] : 1; }
__INLINE size_t get_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
__INLINE size_t get_global_id(uint d) { return get_group_id(d) * get_local_size(d) + get_local_id(d); }
__INLINE size_t get_global_offset(uint d) { return 0; }
__INLINE size_t get_local_linear_id() { return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0); }
#define get_sub_group_local_id() __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0))
#define get_sub_group_id() ((uint)get_local_linear_id() / __WAVE_LANES)
#define get_max_sub_group_size() __WAVE_LANES
#define get_num_sub_groups() ((uint)(get_local_size(0) * get_local_size(1) * get_local_size(2) + __WAVE_LANES - 1) / __WAVE_LANES)

// Barriers and shuffles
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define __FENCED(scope, wait) (__builtin_amdgcn_fence(__ATOMIC_RELEASE, scope), wait, __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope))
#define barrier(...) __FENCED("workgroup", __builtin_amdgcn_s_barrier())
#define work_group_barrier barrier
#define sub_group_barrier(...) __FENCED("wavefront", __builtin_amdgcn_wave_barrier())
#define mem_fence(flags) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent")
#define read_mem_fence mem_fence
#define write_mem_fence mem_fence
#define sub_group_shuffle(v, lane) __builtin_astype(__builtin_amdgcn_ds_bpermute(4 * (lane), as_int(v)), __VALUE(v))
#define sub_group_broadcast sub_group_shuffle
#define sub_group_shuffle_xor(v, by) sub_group_shuffle(v, get_sub_group_local_id() ^ (by))

// Vectors in memory, which need only their element's alignment
#define __VALUE(x) __typeof__(((void)0, (x)))
#define __LOOSE(N, p) typedef __VALUE(*(p)) __element; typedef __element __tight __attribute__((ext_vector_type(N)));
#define __VLOAD(N, i, p) ({ __LOOSE(N, p) __tight __got; __builtin_memcpy(&__got, (p) + N * (size_t)(i), N * sizeof(__element)); __got; })
#define __VSTORE(N, v, i, p) ({ __LOOSE(N, p) __tight __put = (v); __builtin_memcpy((p) + N * (size_t)(i), &__put, N * sizeof(__element)); })
#define vload_half(i, p) ((float)(p)[i])
#define vstore_half(v, i, p) ((void)((p)[i] = (half)(v)))
#define vload_half2(i, p) convert_float2(vload2(i, p))
#define vstore_half2(v, i, p) vstore2(convert_half2(v), i, p)
#define vload_half4(i, p) convert_float4(vload4(i, p))
#define vstore_half4(v, i, p) vstore4(convert_half4(v), i, p)
#define vload_half8(i, p) convert_float8(vload8(i, p))
#define vstore_half8(v, i, p) vstore8(convert_half8(v), i, p)

// Atomics
#define __RELAXED __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE
#define atomic_add(p, v) __scoped_atomic_fetch_add(p, v, __RELAXED)
#define atomic_sub(p, v) __scoped_atomic_fetch_sub(p, v, __RELAXED)
#define atomic_min(p, v) __scoped_atomic_fetch_min(p, v, __RELAXED)
#define atomic_max(p, v) __scoped_atomic_fetch_max(p, v, __RELAXED)
#define atomic_and(p, v) __scoped_atomic_fetch_and(p, v, __RELAXED)
#define atomic_or(p, v) __scoped_atomic_fetch_or(p, v, __RELAXED)
#define atomic_xor(p, v) __scoped_atomic_fetch_xor(p, v, __RELAXED)
#define atomic_xchg(p, v) __scoped_atomic_exchange_n(p, v, __RELAXED)
#define atomic_inc(p) atomic_add(p, 1)
#define atomic_dec(p) atomic_sub(p, 1)
#define atomic_cmpxchg(p, expected, v) __sync_val_compare_and_swap(p, expected, v)
#define atom_add atomic_add
#define atom_sub atomic_sub
#define atom_min atomic_min
#define atom_max atomic_max
#define atom_inc atomic_inc
#define atom_dec atomic_dec
#define atom_xchg atomic_xchg
#define atom_cmpxchg atomic_cmpxchg

// Maths that the compiler can lower by itself, and whatever depends on a sign
#define __BOTH(name, a, b) __builtin_elementwise_##name((__VALUE((a) + (b)))(a), (__VALUE((a) + (b)))(b))
#define min(a, b) __BOTH(min, a, b)
#define max(a, b) __BOTH(max, a, b)
#define fmin(a, b) __BOTH(minnum, a, b)
#define fmax(a, b) __BOTH(maxnum, a, b)
#define clamp(x, low, high) min(max(x, low), high)
#define fma(a, b, c) __builtin_elementwise_fma((__VALUE((a) * (b) + (c)))(a), (__VALUE((a) * (b) + (c)))(b), (__VALUE((a) * (b) + (c)))(c))
#define mad(a, b, c) fma(a, b, c)
#define mul24(a, b) ((a) * (b))
#define mad24(a, b, c) ((a) * (b) + (c))
#define select(a, b, chosen) ((chosen) ? (b) : (a))
#define isnan(x) ({ __VALUE(x) __tested = (x); __tested != __tested; })
#define isinf(x) (fabs(x) == INFINITY)
#define isfinite(x) (fabs(x) < INFINITY)
#define native_divide(a, b) ((a) / (b))
#define native_recip(x) (1 / (x))
#define abs(x) __builtin_elementwise_abs(x)
#define fabs(x) __builtin_elementwise_abs(x)
#define popcount(x) __builtin_elementwise_popcount(x)
#define sqrt(x) __builtin_elementwise_sqrt(x)
#define exp(x) __builtin_elementwise_exp(x)
#define exp2(x) __builtin_elementwise_exp2(x)
#define log(x) __builtin_elementwise_log(x)
#define log2(x) __builtin_elementwise_log2(x)
#define floor(x) __builtin_elementwise_floor(x)
#define ceil(x) __builtin_elementwise_ceil(x)
#define native_sqrt sqrt
#define native_rsqrt rsqrt
#define native_exp exp
#define native_exp2 exp2
#define native_log log
#define native_log2 log2
#define native_sin sin
#define native_cos cos
