// Stands in for helper_math.h of NVIDIA's samples, which many programs include and few ship.

#define EACH_2(make, of) make(of(x), of(y))
#define EACH_3(make, of) make(of(x), of(y), of(z))
#define EACH_4(make, of) make(of(x), of(y), of(z), of(w))
#define SUM_2(of) (of(x) + of(y))
#define SUM_3(of) (SUM_2(of) + of(z))
#define SUM_4(of) (SUM_3(of) + of(w))
#define SPREAD(part) a
#define PART(part) a.part
#define PRODUCT(part) a.part * b.part
#define PLUS(part) a.part + b.part
#define MINUS(part) a.part - b.part
#define QUOTIENT(part) a.part / b.part
#define LESSER(part) min(a.part, b.part)
#define GREATER(part) max(a.part, b.part)

#define ARITHMETIC(T, N, sign, assign, of) \
    __device__ inline T##N operator sign(T##N a, T##N b) { return EACH_##N(make_##T##N, of); } \
    __device__ inline T##N operator sign(T##N a, T b) { return a sign make_##T##N(b); } \
    __device__ inline T##N operator sign(T a, T##N b) { return make_##T##N(a) sign b; } \
    __device__ inline void operator assign(T##N& a, T##N b) { a = a sign b; } \
    __device__ inline void operator assign(T##N& a, T b) { a = a sign b; }

#define VECTOR(T, N) \
    __device__ inline T##N make_##T##N(T a) { return EACH_##N(make_##T##N, SPREAD); } \
    __device__ inline T##N make_##T##N(float##N a) { return EACH_##N(make_##T##N, PART); } \
    __device__ inline T##N make_##T##N(int##N a) { return EACH_##N(make_##T##N, PART); } \
    __device__ inline T##N make_##T##N(uint##N a) { return EACH_##N(make_##T##N, PART); } \
    ARITHMETIC(T, N, +, +=, PLUS) ARITHMETIC(T, N, -, -=, MINUS) \
    ARITHMETIC(T, N, *, *=, PRODUCT) ARITHMETIC(T, N, /, /=, QUOTIENT) \
    __device__ inline T##N operator-(T##N a) { return T(0) - a; } \
    __device__ inline T##N min(T##N a, T##N b) { return EACH_##N(make_##T##N, LESSER); } \
    __device__ inline T##N max(T##N a, T##N b) { return EACH_##N(make_##T##N, GREATER); } \
    __device__ inline T##N clamp(T##N a, T##N low, T##N high) { return max(low, min(a, high)); } \
    __device__ inline T##N clamp(T##N a, T low, T high) { return clamp(a, make_##T##N(low), make_##T##N(high)); } \
    __device__ inline T dot(T##N a, T##N b) { return SUM_##N(PRODUCT); }

#define VECTORS(T) \
    __device__ inline T clamp(T a, T low, T high) { return max(low, min(a, high)); } \
    VECTOR(T, 2) VECTOR(T, 3) VECTOR(T, 4) \
    __device__ inline T##3 make_##T##3(T##4 a) { return make_##T##3(a.x, a.y, a.z); } \
    __device__ inline T##4 make_##T##4(T##3 a, T w = 0) { return make_##T##4(a.x, a.y, a.z, w); }

#define FLOATS(V) \
    __device__ inline V fminf(V a, V b) { return min(a, b); } \
    __device__ inline V fmaxf(V a, V b) { return max(a, b); } \
    __device__ inline V fabs(V a) { return max(a, -a); } \
    __device__ inline V lerp(V a, V b, float share) { return a + share * (b - a); } \
    __device__ inline float length(V a) { return sqrtf(dot(a, a)); } \
    __device__ inline V normalize(V a) { return a * rsqrtf(dot(a, a)); }

VECTORS(float) VECTORS(int) VECTORS(uint)
FLOATS(float2) FLOATS(float3) FLOATS(float4)
__device__ inline float lerp(float a, float b, float share) { return a + share * (b - a); }

// These names are the program's to use.
#undef SPREAD
#undef PART
#undef PRODUCT
#undef PLUS
#undef MINUS
#undef QUOTIENT
#undef LESSER
#undef GREATER
#undef ARITHMETIC
#undef VECTOR
#undef VECTORS
#undef FLOATS
