// What users' kernels expect of the headers that the lab does not read. Only what a kernel mentions is compiled,
// and a program's own declaration of a name replaces the one here.

#define __cplusplus 201703L
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDA_ARCH__ 750
#define __CUDA_RUNTIME_H__
#define CUDART_VERSION 12000

#define M_E 2.7182818284590452354
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_LN2 0.69314718055994530942
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define CV_PI M_PI
#define CUDART_PI M_PI
#define CUDART_PI_F 3.141592654f
#define INFINITY __int_as_float(0x7f800000)
#define HUGE_VALF INFINITY
#define CUDART_INF_F INFINITY
#define NAN __int_as_float(0x7fffffff)
#define FLT_MAX 3.402823466e+38f
#define FLT_MIN 1.175494351e-38f
#define FLT_EPSILON 1.192092896e-7f
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
#define CHAR_BIT 8
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-2147483647 - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295u
#define UINT8_MAX UCHAR_MAX
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef signed char int8_t;
typedef signed char schar;
typedef unsigned char uint8_t;
typedef unsigned char uchar;
typedef unsigned char u_char;
typedef unsigned char BYTE;
typedef unsigned char Npp8u;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef unsigned short ushort;
typedef int int32_t;
typedef unsigned uint32_t;
typedef unsigned uint;
typedef long long int64_t;
typedef long long intptr_t;
typedef long long ssize_t;
typedef unsigned long long uint64_t;
typedef unsigned long long uintptr_t;

// A texture reference, which CUDA 12 no longer has. The lab puts a texture object in it.
template <class T, int DIMENSIONS = 1, int MODE = 0> struct TextureReference { cudaTextureObject_t handle; };
template <class T, int MODE> struct Texel { typedef T Type; };
template <class T> struct Texel<T, 1> { typedef float Type; };
template <> struct Texel<uchar2, 1> { typedef float2 Type; };
template <> struct Texel<uchar4, 1> { typedef float4 Type; };
template <> struct Texel<ushort4, 1> { typedef float4 Type; };
template <class T, int DIMENSIONS, int MODE>
__device__ typename Texel<T, MODE>::Type tex2D(TextureReference<T, DIMENSIONS, MODE> from, float x, float y) {
    return tex2D<typename Texel<T, MODE>::Type>(from.handle, x, y);
}
template <class T, int DIMENSIONS, int MODE>
__device__ typename Texel<T, MODE>::Type tex1Dfetch(TextureReference<T, DIMENSIONS, MODE> from, int x) {
    return tex1Dfetch<typename Texel<T, MODE>::Type>(from.handle, x);
}

namespace std {
using ::size_t;
typedef signed char int8_t; typedef unsigned char uint8_t; typedef short int16_t; typedef unsigned short uint16_t;
typedef int int32_t; typedef unsigned uint32_t; typedef long long int64_t; typedef unsigned long long uint64_t;
using ::abs; using ::fabs; using ::fabsf; using ::fmin; using ::fmax; using ::fmod; using ::fma;
using ::floor; using ::floorf; using ::ceil; using ::ceilf; using ::round; using ::roundf; using ::lround; using ::trunc; using ::rint;
using ::sqrt; using ::sqrtf; using ::hypot; using ::pow; using ::powf; using ::exp; using ::expf; using ::log; using ::log2; using ::log10;
using ::sin; using ::cos; using ::tan; using ::asin; using ::acos; using ::atan; using ::atan2; using ::tanh;
using ::isnan; using ::isinf; using ::isfinite; using ::printf;

template <class T> __device__ constexpr T min(T a, T b) { return b < a ? b : a; }
template <class T> __device__ constexpr T max(T a, T b) { return a < b ? b : a; }
template <class T> __device__ constexpr T clamp(T value, T low, T high) { return value < low ? low : high < value ? high : value; }

template <class A, class B> struct is_same { static constexpr bool value = false; };
template <class A> struct is_same<A, A> { static constexpr bool value = true; };
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;

template <class T> struct numeric_limits {
    __device__ static constexpr T max() { return T(-1) > 0 ? T(-1) : T((1ull << (8 * sizeof(T) - 1)) - 1); }
    __device__ static constexpr T min() { return T(~max()); }
    __device__ static constexpr T lowest() { return min(); }
};
template <> struct numeric_limits<float> {
    __device__ static constexpr float max() { return FLT_MAX; }
    __device__ static constexpr float min() { return FLT_MIN; }
    __device__ static constexpr float lowest() { return -FLT_MAX; }
    __device__ static constexpr float epsilon() { return FLT_EPSILON; }
    __device__ static float infinity() { return INFINITY; }
};
}

namespace cv {
typedef unsigned char uchar;

template <class T> __device__ T saturate_cast(double value) {
    if constexpr (T(0.5) != 0) return T(value);
    else return T(rint(fmin(fmax(value, double(std::numeric_limits<T>::min())), double(std::numeric_limits<T>::max()))));
}

namespace cuda {
template <class T> struct PtrStep {
    T* data;
    size_t step;
    __device__ T* ptr(int y = 0) const { return (T*)((char*)data + y * step); }
    __device__ T& operator()(int y, int x) const { return ptr(y)[x]; }
    __device__ operator T*() const { return data; }
};
template <class T> struct PtrStepSz : PtrStep<T> { int cols, rows; };
typedef PtrStep<unsigned char> PtrStepb;
typedef PtrStep<float> PtrStepf;
typedef PtrStepSz<unsigned char> PtrStepSzb;
typedef PtrStepSz<float> PtrStepSzf;
namespace device { using cv::saturate_cast; }
}
namespace gpu = cuda;
}
// Posts leave out their `using namespace` lines.
using cv::cuda::PtrStep; using cv::cuda::PtrStepSz; using cv::cuda::PtrStepb; using cv::cuda::PtrStepf;
using cv::cuda::PtrStepSzb; using cv::cuda::PtrStepSzf;

namespace cooperative_groups {
struct thread_block {
    __device__ static void sync() { __syncthreads(); }
    __device__ static dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    __device__ static dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    __device__ static dim3 group_dim() { return blockDim; }
    __device__ static dim3 dim_threads() { return blockDim; }
    __device__ static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    __device__ static unsigned num_threads() { return size(); }
    __device__ static unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
};
struct grid_group {
    __device__ static size_t size() { return size_t(gridDim.x) * gridDim.y * gridDim.z * thread_block::size(); }
    __device__ static size_t num_threads() { return size(); }
    __device__ static size_t thread_rank() {
        return ((size_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * thread_block::size() + thread_block::thread_rank();
    }
};
template <unsigned SIZE, class Parent = void> struct thread_block_tile {
    static_assert(SIZE <= 32, "the lab has tiles of at most a warp");
    __device__ static unsigned first_lane() { return thread_block::thread_rank() % 32 / SIZE * SIZE; }
    __device__ static unsigned lanes() { return ~0u >> (32 - SIZE) << first_lane(); }
    __device__ static void sync() { __syncwarp(lanes()); }
    __device__ static constexpr unsigned size() { return SIZE; }
    __device__ static constexpr unsigned num_threads() { return SIZE; }
    __device__ static unsigned thread_rank() { return thread_block::thread_rank() % SIZE; }
    __device__ static unsigned meta_group_rank() { return thread_block::thread_rank() / SIZE; }
    __device__ static unsigned meta_group_size() { return (thread_block::size() + SIZE - 1) / SIZE; }
    __device__ static int any(int vote) { return __any_sync(lanes(), vote); }
    __device__ static int all(int vote) { return __all_sync(lanes(), vote); }
    __device__ static unsigned ballot(int vote) { return __ballot_sync(lanes(), vote) >> first_lane(); }
    template <class T> __device__ static T shfl(T value, int from) { return __shfl_sync(lanes(), value, from, SIZE); }
    template <class T> __device__ static T shfl_up(T value, unsigned by) { return __shfl_up_sync(lanes(), value, by, SIZE); }
    template <class T> __device__ static T shfl_down(T value, unsigned by) { return __shfl_down_sync(lanes(), value, by, SIZE); }
    template <class T> __device__ static T shfl_xor(T value, unsigned by) { return __shfl_xor_sync(lanes(), value, by, SIZE); }
};
__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline grid_group this_grid() { return {}; }
template <unsigned SIZE> __device__ thread_block_tile<SIZE> tiled_partition(thread_block) { return {}; }
template <class Group> __device__ void sync(Group group) { group.sync(); }
}
