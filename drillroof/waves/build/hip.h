// What the HIP and CUDA headers declare for device code, in terms that the engine can run.
// Functions are templates, so that a file's own function of the same name wins.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__
// The engine needs every function inlined, and its lines known.
#define noinline unused
#define optnone unused
#define nodebug unused
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(lanes, ...) __attribute__((amdgpu_flat_work_group_size(1, lanes)))
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define __DEVICE __device__ __forceinline__
#define __BOTH __host__ __DEVICE
#define __WEAK template <int = 0> __BOTH
#define __ANY template <class T> __DEVICE

#define NULL nullptr
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#define INFINITY __builtin_inff()
#define HUGE_VALF INFINITY
#define CUDART_INF_F INFINITY
#define NAN __builtin_nanf("")
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_MAX __DBL_MAX__
#define DBL_MIN __DBL_MIN__
#define DBL_EPSILON __DBL_EPSILON__
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX (~0u)
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define LLONG_MAX __LONG_LONG_MAX__
#define ULLONG_MAX (~0ull)
#define CHAR_BIT 8
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LN2 0.6931471805599453
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476

typedef __SIZE_TYPE__ size_t, uintptr_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t, intptr_t, ssize_t;
typedef signed char int8_t;
typedef unsigned char uint8_t, uchar;
typedef short int16_t;
typedef unsigned short uint16_t, ushort;
typedef int int32_t;
typedef unsigned uint32_t, uint;
typedef __INT64_TYPE__ int64_t;
typedef __UINT64_TYPE__ uint64_t;
typedef unsigned long ulong;
typedef _Float16 __half, half;
typedef __bf16 __nv_bfloat16, nv_bfloat16, __hip_bfloat16, hip_bfloat16;

// Vectors

template <class T, int N> struct __vector;
template <class T> struct __vector<T, 1> { T x; };
template <class T> struct alignas(2 * sizeof(T)) __vector<T, 2> { T x, y; };
template <class T> struct __vector<T, 3> { T x, y, z; };
template <class T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) __vector<T, 4> { T x, y, z, w; };
#define __VECTORS(name, T)                                                \
    typedef __vector<T, 1> name##1; typedef __vector<T, 2> name##2;       \
    typedef __vector<T, 3> name##3; typedef __vector<T, 4> name##4;       \
    __WEAK name##2 make_##name##2(T x, T y) { return {x, y}; }            \
    __WEAK name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }    \
    __WEAK name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__VECTORS(char, signed char) __VECTORS(uchar, uchar) __VECTORS(short, short) __VECTORS(ushort, ushort)
__VECTORS(int, int) __VECTORS(uint, uint) __VECTORS(long, long) __VECTORS(ulong, ulong)
__VECTORS(longlong, long long) __VECTORS(ulonglong, unsigned long long)
__VECTORS(float, float) __VECTORS(double, double)
typedef __vector<half, 2> __half2, half2;
typedef __vector<__bf16, 2> __nv_bfloat162, nv_bfloat162, __hip_bfloat162;

template <class T> struct __same { typedef T type; };
#define __LIKE(T) typename __same<T>::type
#define __OPERATOR(op)                                                                            \
    template <class T, int N> __BOTH __vector<T, N>& operator op##=(__vector<T, N>& a, __vector<T, N> b) { \
        a.x op##= b.x;                                                                            \
        if constexpr (N > 1) a.y op##= b.y;                                                       \
        if constexpr (N > 2) a.z op##= b.z;                                                       \
        if constexpr (N > 3) a.w op##= b.w;                                                       \
        return a;                                                                                 \
    }                                                                                             \
    template <class T, int N> __BOTH __vector<T, N>& operator op##=(__vector<T, N>& a, __LIKE(T) b) { return a op##= __splat<T, N>(b); } \
    template <class T, int N> __BOTH __vector<T, N> operator op(__vector<T, N> a, __vector<T, N> b) { return a op##= b; } \
    template <class T, int N> __BOTH __vector<T, N> operator op(__vector<T, N> a, __LIKE(T) b) { return a op##= b; } \
    template <class T, int N> __BOTH __vector<T, N> operator op(__LIKE(T) a, __vector<T, N> b) { return __splat<T, N>(a) op b; }
template <class T, int N> __BOTH __vector<T, N> __splat(T v) {
    if constexpr (N == 1) return {v};
    else if constexpr (N == 2) return {v, v};
    else if constexpr (N == 3) return {v, v, v};
    else return {v, v, v, v};
}
__OPERATOR(+) __OPERATOR(-) __OPERATOR(*) __OPERATOR(/)

// Where a lane is. The launch's sizes lie where AMD's runtime puts them.

struct dim3 {
    uint x, y, z;
    __host__ __device__ constexpr dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
};
#define __LAUNCH(T, at) ((const __attribute__((address_space(4))) T*)__builtin_amdgcn_implicitarg_ptr())[at]
#define __AXIS(axis, value) \
    __declspec(property(get = get_##axis)) uint axis; static __DEVICE uint get_##axis() { return value; }
#define __TRIPLE(name, X, Y, Z)                                  \
    struct __##name {                                            \
        __AXIS(x, X) __AXIS(y, Y) __AXIS(z, Z)                   \
        __DEVICE operator dim3() const { return {x, y, z}; }     \
        __DEVICE operator uint3() const { return {x, y, z}; }    \
    };                                                           \
    extern const __device__ __attribute__((weak)) __##name name;
__TRIPLE(threadIdx, __builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(), __builtin_amdgcn_workitem_id_z())
__TRIPLE(blockIdx, __builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(), __builtin_amdgcn_workgroup_id_z())
__TRIPLE(gridDim, __LAUNCH(uint, 0), __LAUNCH(uint, 1), __LAUNCH(uint, 2))
__TRIPLE(blockDim, __LAUNCH(ushort, 6), __LAUNCH(ushort, 7), __LAUNCH(ushort, 8))
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
constexpr int warpSize = __WAVE_LANES;
__DEVICE uint __lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

// Barriers, shuffles and votes. A mask is taken to name the lanes that are active.

#define __FENCED(scope, wait) __builtin_amdgcn_fence(__ATOMIC_RELEASE, scope); wait; __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope);
__DEVICE void __syncthreads() { __FENCED("workgroup", __builtin_amdgcn_s_barrier()) }
__DEVICE void __syncwarp(uint64_t = 0) { __FENCED("wavefront", __builtin_amdgcn_wave_barrier()) }
__DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }
extern "C" __device__ int __block_count(int) __attribute__((convergent));
__DEVICE int __syncthreads_count(int p) { __syncthreads(); return __block_count(p != 0); }
__DEVICE int __syncthreads_or(int p) { return __syncthreads_count(p) != 0; }
__DEVICE int __syncthreads_and(int p) { return __syncthreads_count(!p) == 0; }

__ANY T __from_lane(T value, int lane) {
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
    words[0] = __builtin_amdgcn_ds_bpermute(4 * lane, words[0]);
    if constexpr (sizeof(T) > 4) words[1] = __builtin_amdgcn_ds_bpermute(4 * lane, words[1]);
    static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
}
#define __SHUFFLE(name, source)                                         \
    __ANY T name(T value, int by, int width = warpSize) {               \
        int me = __lane_id(), first = me & -width;                      \
        return __from_lane(value, source);                              \
    }                                                                   \
    __ANY T name##_sync(uint64_t, T value, int by, int width = warpSize) { return name(value, by, width); }
__SHUFFLE(__shfl, first + (by & (width - 1)))
__SHUFFLE(__shfl_up, me - by < first ? me : me - by)
__SHUFFLE(__shfl_down, me + by >= first + width ? me : me + by)
__SHUFFLE(__shfl_xor, (me ^ by) >= first + width ? me : me ^ by)
#if __WAVE_LANES == 64
__DEVICE unsigned long long __ballot(int p) { return __builtin_amdgcn_ballot_w64(p); }
#else
__DEVICE uint __ballot(int p) { return __builtin_amdgcn_ballot_w32(p); }
#endif
__DEVICE auto __activemask() { return __ballot(1); }
__DEVICE int __any(int p) { return __ballot(p) != 0; }
__DEVICE int __all(int p) { return __ballot(!p) == 0; }
__DEVICE auto __ballot_sync(uint64_t, int p) { return __ballot(p); }
__DEVICE int __any_sync(uint64_t, int p) { return __any(p); }
__DEVICE int __all_sync(uint64_t, int p) { return __all(p); }
#define __REDUCE(name, combined)                                        \
    __ANY T __reduce_##name##_sync(uint64_t, T value) {                 \
        auto active = __activemask();                                   \
        T a = __shfl(value, __builtin_ctzll(active));                   \
        while (active &= active - 1) { T b = __shfl(value, __builtin_ctzll(active)); a = combined; } \
        return a;                                                       \
    }
__REDUCE(add, a + b) __REDUCE(min, a < b ? a : b) __REDUCE(max, a < b ? b : a)
__REDUCE(and, a & b) __REDUCE(or, a | b) __REDUCE(xor, a ^ b)

// Atomics

#define __RELAXED __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT
#define __ATOMIC(name, call)                                     \
    __ANY T name(T* at, __LIKE(T) v) { return call; }            \
    __ANY T name##_block(T* at, __LIKE(T) v) { return call; }    \
    __ANY T name##_system(T* at, __LIKE(T) v) { return call; }
__ATOMIC(atomicAdd, __hip_atomic_fetch_add(at, v, __RELAXED))
__ATOMIC(unsafeAtomicAdd, __hip_atomic_fetch_add(at, v, __RELAXED))
__ATOMIC(atomicSub, __hip_atomic_fetch_sub(at, v, __RELAXED))
__ATOMIC(atomicMin, __hip_atomic_fetch_min(at, v, __RELAXED))
__ATOMIC(atomicMax, __hip_atomic_fetch_max(at, v, __RELAXED))
__ATOMIC(atomicAnd, __hip_atomic_fetch_and(at, v, __RELAXED))
__ATOMIC(atomicOr, __hip_atomic_fetch_or(at, v, __RELAXED))
__ATOMIC(atomicXor, __hip_atomic_fetch_xor(at, v, __RELAXED))
__ATOMIC(atomicExch, __hip_atomic_exchange(at, v, __RELAXED))
__ATOMIC(atomicInc, __builtin_amdgcn_atomic_inc32(at, v, __ATOMIC_RELAXED, "agent"))
__ATOMIC(atomicDec, __builtin_amdgcn_atomic_dec32(at, v, __ATOMIC_RELAXED, "agent"))
__ANY __vector<T, 2> atomicAdd(__vector<T, 2>* at, __vector<T, 2> v) { return {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y)}; }
__ANY T atomicCAS(T* at, __LIKE(T) expected, __LIKE(T) v) {
    __hip_atomic_compare_exchange_strong(at, &expected, v, __ATOMIC_RELAXED, __RELAXED);
    return expected;
}

// Memory, and what has no effect here

#define __LOAD(name) __ANY T name(const T* at) { return *at; }
#define __STORE(name) __ANY void name(T* at, __LIKE(T) v) { *at = v; }
__LOAD(__ldg) __LOAD(__ldca) __LOAD(__ldcg) __LOAD(__ldcs) __LOAD(__ldlu) __LOAD(__ldcv)
__STORE(__stcg) __STORE(__stcs) __STORE(__stwb) __STORE(__stwt)
#define memcpy __builtin_memcpy
#define memset __builtin_memset
template <class... T> __BOTH int printf(const char*, T...) { return 0; }
__DEVICE void __nanosleep(uint) {}
__DEVICE void __trap() { __builtin_trap(); }

// Maths

template <class T> struct __real_ { typedef double type; };
template <> struct __real_<float> { typedef float type; };
template <> struct __real_<half> { typedef float type; };
template <> struct __real_<__bf16> { typedef float type; };
#define __REAL(T) typename __real_<T>::type
#define __UNARY(name, call)                                             \
    __WEAK float name##f(float x) { return call(x); }                   \
    template <class T> __BOTH __REAL(T) name(T x) { return call((__REAL(T))x); }
#define __BINARY(name, call)                                            \
    __WEAK float name##f(float x, float y) { return call(x, y); }       \
    template <class T, class U, class R = __REAL(decltype(T() + U()))> __BOTH R name(T x, U y) { return call((R)x, (R)y); }
#define __BUILTIN(name) __UNARY(name, __builtin_elementwise_##name)
#define __LIBRARY(name, kind) template <class T, class... U> __host__ __device__ T __library_##name(T, U...) __attribute__((const)); kind(name, __library_##name)
__BUILTIN(sqrt) __BUILTIN(exp) __BUILTIN(exp2) __BUILTIN(exp10) __BUILTIN(log) __BUILTIN(log2) __BUILTIN(log10)
__BUILTIN(sin) __BUILTIN(cos) __BUILTIN(tan) __BUILTIN(asin) __BUILTIN(acos) __BUILTIN(atan)
__BUILTIN(sinh) __BUILTIN(cosh) __BUILTIN(tanh) __BUILTIN(floor) __BUILTIN(ceil) __BUILTIN(trunc)
__BUILTIN(round) __BUILTIN(rint) __BUILTIN(nearbyint) __UNARY(fabs, __builtin_elementwise_abs)
__LIBRARY(erf, __UNARY) __LIBRARY(erfc, __UNARY) __LIBRARY(expm1, __UNARY) __LIBRARY(log1p, __UNARY)
__LIBRARY(cbrt, __UNARY) __LIBRARY(asinh, __UNARY) __LIBRARY(acosh, __UNARY) __LIBRARY(atanh, __UNARY)
__LIBRARY(tgamma, __UNARY) __LIBRARY(lgamma, __UNARY) __LIBRARY(sinpi, __UNARY) __LIBRARY(cospi, __UNARY)
__LIBRARY(normcdf, __UNARY) __LIBRARY(hypot, __BINARY) __LIBRARY(remainder, __BINARY) __LIBRARY(fdim, __BINARY)
__BINARY(pow, __builtin_elementwise_pow) __BINARY(atan2, __builtin_elementwise_atan2)
__BINARY(fmod, __builtin_elementwise_fmod) __BINARY(copysign, __builtin_elementwise_copysign)
__BINARY(fmin, __builtin_elementwise_minnum) __BINARY(fmax, __builtin_elementwise_maxnum)
__DEVICE float __rsqrt(float x) { return __builtin_amdgcn_rsqf(x); }
__DEVICE double __rsqrt(double x) { return __builtin_amdgcn_rsq(x); }
__UNARY(rsqrt, __rsqrt)
template <class T, class U, class V, class R = decltype(T() + U() + V())> __BOTH R fma(T a, U b, V c) { return __builtin_elementwise_fma((R)a, (R)b, (R)c); }
#define __EXTREME(name, test)                                                                  \
    template <class T, class U, class R = decltype(T() + U())> __BOTH constexpr R name(T a, U b) { \
        if constexpr (__is_floating_point(R)) return __builtin_elementwise_##name##num((R)a, (R)b); \
        else return (R)a test (R)b ? a : b;                                                    \
    }
__EXTREME(min, <) __EXTREME(max, >)
template <class T> __BOTH T abs(T x) { if constexpr (__is_unsigned(T)) return x; else return __builtin_elementwise_abs(x); }
template <class T> __BOTH bool isnan(T x) { return x != x; }
template <class T> __BOTH bool isinf(T x) { return __builtin_isinf(x); }
template <class T> __BOTH bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> __BOTH bool signbit(T x) { return __builtin_signbit(x); }
template <class T> __BOTH void sincos(__LIKE(T) x, T* s, T* c) { *s = sin(x); *c = cos(x); }

#define __IS(R, name, parameters, result) template <int = 0> __DEVICE R name parameters { return result; }
#define __F1(name, result) __IS(float, name, (float x), result)
#define __F2(name, result) __IS(float, name, (float x, float y), result)
__F1(__expf, exp2f(x * 1.442695041f)) __F1(__exp10f, exp10f(x)) __F1(__logf, logf(x)) __F1(__log2f, log2f(x))
__F1(__log10f, log10f(x)) __F1(__sinf, sinf(x)) __F1(__cosf, cosf(x)) __F1(__tanf, tanf(x))
__F1(__frcp_rn, 1 / x) __F1(__fsqrt_rn, sqrtf(x)) __F1(__frsqrt_rn, rsqrtf(x)) __F1(__saturatef, fminf(fmaxf(x, 0), 1))
__F2(__powf, powf(x, y)) __F2(__fdividef, x / y) __F2(fdividef, x / y) __F2(__fdiv_rn, x / y)
__F2(__fadd_rn, x + y) __F2(__fsub_rn, x - y) __F2(__fmul_rn, x * y)
__IS(float, fmaf, (float a, float b, float c), fma(a, b, c)) __IS(float, __fmaf_rn, (float a, float b, float c), fma(a, b, c))
__IS(float, ldexpf, (float x, int n), __builtin_ldexpf(x, n)) __IS(long, lroundf, (float x), roundf(x)) __IS(long, lrintf, (float x), rintf(x))
__IS(void, sincosf, (float x, float* s, float* c), sincos(x, s, c)) __IS(void, __sincosf, (float x, float* s, float* c), sincos(x, s, c))
__IS(int, __popc, (uint x), __builtin_popcount(x)) __IS(int, __popcll, (uint64_t x), __builtin_popcountll(x))
__IS(int, __clz, (uint x), __builtin_clzg(x, 32)) __IS(int, __clzll, (uint64_t x), __builtin_clzg(x, 64))
__IS(int, __ffs, (uint x), __builtin_ffs(x)) __IS(int, __ffsll, (uint64_t x), __builtin_ffsll(x))
__IS(uint, __brev, (uint x), __builtin_bitreverse32(x)) __IS(int, __mul24, (int x, int y), (x << 8 >> 8) * (y << 8 >> 8))
__IS(uint, __umul24, (uint x, uint y), (x & 0xffffff) * (y & 0xffffff)) __IS(uint, umin, (uint x, uint y), min(x, y))
__IS(int, __mulhi, (int x, int y), (int64_t)x * y >> 32) __IS(uint, __umulhi, (uint x, uint y), (uint64_t)x * y >> 32)
#define __BYTES(op) (op(0) + op(8) + op(16) + op(24))
#define __SIGNED_PRODUCT(at) (int8_t)(x >> at) * (int8_t)(y >> at)
#define __PRODUCT(at) (x >> at & 255) * (y >> at & 255)
#define __PICKED(at) ((uint)(((uint64_t)y << 32 | x) >> 8 * (s >> at / 2 & 7) & 255) << at)
__IS(int, __dp4a, (int x, int y, int sum), sum + __BYTES(__SIGNED_PRODUCT))
__IS(uint, __dp4a, (uint x, uint y, uint sum), sum + __BYTES(__PRODUCT))
__IS(int, __hadd, (int x, int y), (int64_t)x + y >> 1)  // of integers, it is their mean
__IS(uint, __byte_perm, (uint x, uint y, uint s), __BYTES(__PICKED))
#define __BITS(name, R, T) __IS(R, name, (T x), __builtin_bit_cast(R, x))
__BITS(__float_as_int, int, float) __BITS(__float_as_uint, uint, float) __BITS(__int_as_float, float, int)
__BITS(__uint_as_float, float, uint) __BITS(__double_as_longlong, long long, double) __BITS(__longlong_as_double, double, long long)
__BITS(__half_as_ushort, ushort, half) __BITS(__ushort_as_half, half, ushort)
__BITS(__bfloat16_as_ushort, ushort, __bf16) __BITS(__ushort_as_bfloat16, __bf16, ushort)
__IS(int, __float2int_rn, (float x), rintf(x)) __IS(int, __float2int_rz, (float x), x) __IS(int, __float2int_rd, (float x), floorf(x))
__IS(int, __float2int_ru, (float x), ceilf(x)) __IS(float, __int2float_rn, (int x), x) __IS(float, __uint2float_rn, (uint x), x)

// Half and bfloat16, alone and in pairs

#define __SMALL_FLOAT(name, T)                                                                        \
    __IS(T, __float2##name, (float x), x) __IS(T, __float2##name##_rn, (float x), x)                  \
    __IS(T, __int2##name##_rn, (int x), x) __IS(float, __##name##2float, (T x), x)                    \
    typedef __vector<T, 2> __##name##_pair;                                                           \
    __IS(__##name##_pair, make_##name##2, (T x, T y), (__##name##_pair{x, y}))                        \
    __IS(__##name##_pair, __halves2##name##2, (T x, T y), (__##name##_pair{x, y}))                    \
    __IS(__##name##_pair, __##name##2##name##2, (T x), (__##name##_pair{x, x}))                       \
    __IS(__##name##_pair, __floats2##name##2_rn, (float x, float y), (__##name##_pair{x, y}))         \
    __IS(__##name##_pair, __float2##name##2_rn, (float x), (__##name##_pair{x, x}))                   \
    __IS(__##name##_pair, __float22##name##2_rn, (float2 v), (__##name##_pair{v.x, v.y}))             \
    __IS(float2, __##name##22float2, (__##name##_pair v), (float2{v.x, v.y}))                         \
    __IS(T, __low2##name, (__##name##_pair v), v.x) __IS(T, __high2##name, (__##name##_pair v), v.y)
__SMALL_FLOAT(half, half) __SMALL_FLOAT(bfloat16, __bf16)
__ANY float __low2float(T v) { return v.x; }
__ANY float __high2float(T v) { return v.y; }
#define __HALF2(name, result)                                    \
    __ANY T name(T x, __LIKE(T) y) { return result; }            \
    __ANY T name##2(T x, T y) { return {name(x.x, y.x), name(x.y, y.y)}; }
__HALF2(__hadd, x + y) __HALF2(__hsub, x - y) __HALF2(__hmul, x * y) __HALF2(__hdiv, x / y)
__HALF2(__hmax, max(x, y)) __HALF2(__hmin, min(x, y))
#define __HALF1(name, pair, result) __ANY T name(T x) { return result; } __ANY T pair(T x) { return {name(x.x), name(x.y)}; }
__HALF1(__hneg, __hneg2, -x) __HALF1(__habs, __habs2, abs(x)) __HALF1(hexp, h2exp, exp(x)) __HALF1(hlog, h2log, log(x))
__HALF1(hsqrt, h2sqrt, sqrt(x)) __HALF1(hrsqrt, h2rsqrt, rsqrt(x)) __HALF1(hrcp, h2rcp, 1 / x)
__ANY T __h2div(T x, T y) { return x / y; }
__ANY T __hfma(T a, __LIKE(T) b, __LIKE(T) c) { return fma(a, b, c); }
__ANY T __hfma2(T a, T b, T c) { return {fma(a.x, b.x, c.x), fma(a.y, b.y, c.y)}; }
#define __COMPARE(name, op) __ANY bool name(T x, __LIKE(T) y) { return x op y; }
__COMPARE(__heq, ==) __COMPARE(__hne, !=) __COMPARE(__hlt, <) __COMPARE(__hle, <=) __COMPARE(__hgt, >) __COMPARE(__hge, >=)

namespace std {
using ::size_t, ::ptrdiff_t, ::int8_t, ::uint8_t, ::int16_t, ::uint16_t, ::int32_t, ::uint32_t, ::int64_t, ::uint64_t;
using ::min, ::max, ::abs, ::fabs, ::fmin, ::fmax, ::fma, ::sqrt, ::exp, ::exp2, ::log, ::log2, ::pow, ::sin, ::cos, ::tan;
using ::tanh, ::erf, ::floor, ::ceil, ::round, ::isnan, ::isinf, ::isfinite, ::printf;
template <class T, class U> constexpr bool is_same_v = __is_same(T, U);
template <bool B> struct bool_constant { static constexpr bool value = B; constexpr operator bool() const { return B; } };
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;
template <class T, class U> struct is_same : bool_constant<__is_same(T, U)> {};
template <class T> __BOTH void swap(T& a, T& b) { T was = a; a = b; b = was; }
template <class T> struct numeric_limits {
    static constexpr bool real = __is_floating_point(T), wide = sizeof(T) == 8;
    static constexpr T infinity() { return INFINITY; }
    static constexpr T epsilon() { return wide ? DBL_EPSILON : FLT_EPSILON; }
    static constexpr T max() {
        if constexpr (real) return wide ? DBL_MAX : FLT_MAX;
        else return ~0ull >> (64 - 8 * sizeof(T) + __is_signed(T));
    }
    static constexpr T lowest() { return real ? -max() : __is_signed(T) ? -max() - 1 : 0; }
    static constexpr T min() { if constexpr (real) return wide ? DBL_MIN : FLT_MIN; else return lowest(); }
};
}

namespace cooperative_groups {
struct thread_group {
    uint rank, lanes;
    bool is_block;
    __DEVICE void sync() const { if (is_block) __syncthreads(); else __syncwarp(); }
    __DEVICE uint thread_rank() const { return rank; }
    __DEVICE uint size() const { return lanes; }
    __DEVICE uint num_threads() const { return lanes; }
};
struct thread_block {
    __DEVICE operator thread_group() const { return {thread_rank(), size(), true}; }
    static __DEVICE void sync() { __syncthreads(); }
    static __DEVICE uint thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
    static __DEVICE uint size() { return blockDim.x * blockDim.y * blockDim.z; }
    static __DEVICE uint num_threads() { return size(); }
    static __DEVICE dim3 thread_index() { return threadIdx; }
    static __DEVICE dim3 group_index() { return blockIdx; }
    static __DEVICE dim3 group_dim() { return blockDim; }
};
template <uint N, class Parent = void> struct thread_block_tile {
    static_assert(N <= warpSize, "a tile may not be wider than a wave");
    __DEVICE operator thread_group() const { return {thread_rank(), N, false}; }
    static __DEVICE void sync() { __syncwarp(); }
    static __DEVICE uint thread_rank() { return thread_block::thread_rank() % N; }
    static __DEVICE uint meta_group_rank() { return thread_block::thread_rank() / N; }
    static __DEVICE uint meta_group_size() { return (thread_block::size() + N - 1) / N; }
    static constexpr uint size() { return N; }
    static constexpr uint num_threads() { return N; }
    __ANY T shfl(T v, int lane) const { return __shfl(v, lane, N); }
    __ANY T shfl_up(T v, int by) const { return __shfl_up(v, by, N); }
    __ANY T shfl_down(T v, int by) const { return __shfl_down(v, by, N); }
    __ANY T shfl_xor(T v, int by) const { return __shfl_xor(v, by, N); }
    static __DEVICE auto ballot(int p) { return __ballot(p) >> (__lane_id() & -N) & ~0ull >> (64 - N); }
    static __DEVICE int any(int p) { return ballot(p) != 0; }
    static __DEVICE int all(int p) { return ballot(!p) == 0; }
};
__DEVICE thread_block this_thread_block() { return {}; }
template <uint N, class Parent> __DEVICE thread_block_tile<N> tiled_partition(Parent) { return {}; }
__DEVICE thread_group tiled_partition(thread_group parent, uint n) { return {parent.rank % n, n, false}; }
__ANY void sync(T group) { group.sync(); }
template <class T> struct plus { __DEVICE T operator()(T a, T b) const { return a + b; } };
template <class T> struct less { __DEVICE T operator()(T a, T b) const { return min(a, b); } };
template <class T> struct greater { __DEVICE T operator()(T a, T b) const { return max(a, b); } };
template <uint N, class T, class Combine> __DEVICE T reduce(thread_block_tile<N> tile, T v, Combine combine) {
    for (uint by = N / 2; by; by /= 2) v = combine(v, tile.shfl_xor(v, by));
    return v;
}
}
