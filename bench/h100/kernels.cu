// The CUDA kernels of loops.py. Each has one hot loop, which makes `trips` trips.
#include <cuda_fp16.h>
#include <mma.h>

#define KERNEL(name, In, Out) \
  extern "C" __global__ void __launch_bounds__(256) name(const In* a, const In* b, Out* out, int trips, int width)
#define HOT_LOOP _Pragma("unroll 1") for (int trip = 0; trip < trips; ++trip)
#define THREAD (blockIdx.x * 256 + threadIdx.x)
#define THREADS (gridDim.x * 256)

KERNEL(triad, float4, float4) {
  HOT_LOOP {
    int at = trip * THREADS + THREAD;
    float4 x = a[at], y = b[at];
    out[at] = make_float4(x.x + 3 * y.x, x.y + 3 * y.y, x.z + 3 * y.z, x.w + 3 * y.w);
  }
}

KERNEL(reduction, float, float) {
  float sum = 0;
  HOT_LOOP sum += a[trip * THREADS + THREAD];
  out[THREAD] = sum;
}

KERNEL(dot_product, double2, double) {
  double sum = 0;
  HOT_LOOP {
    double2 x = a[trip * THREADS + THREAD], y = b[trip * THREADS + THREAD];
    sum += x.x * y.x + x.y * y.y;
  }
  out[THREAD] = sum;
}

KERNEL(stencil_1d, float, float) {
  HOT_LOOP {
    const float* x = a + 32 + trip * THREADS + THREAD;
    out[trip * THREADS + THREAD] = 0.4f * x[0] + 0.2f * (x[-1] + x[1]) + 0.1f * (x[-2] + x[2]);
  }
}

// Marches down the rows, and keeps those above and at the point in registers.
KERNEL(stencil_2d, double, double) {
  const double* x = a + 32 + THREAD;
  double above = x[0], here = x[THREADS];
  HOT_LOOP {
    x += THREADS;
    double below = x[THREADS];
    out[trip * THREADS + THREAD] = 0.25 * (above + below + x[-1] + x[1]) - here;
    above = here, here = below;
  }
}

KERNEL(transpose, float, float) {
  __shared__ float tile[32][33];
  int x = threadIdx.x % 32, y = threadIdx.x / 32;
  HOT_LOOP {
    int first = (trip * gridDim.x + blockIdx.x) * 1024;
    for (int row = y; row < 32 + y; row += 8) tile[row][x] = a[first + row * 32 + x];
    __syncthreads();
    for (int row = y; row < 32 + y; row += 8) out[first + row * 32 + x] = tile[x][row];
    __syncthreads();
  }
}

template <int SIZE> __device__ void tiled_matmul(const float* a, const float* b, float* out, int trips, int width) {
  __shared__ float left[16][16 * SIZE + 4], right[16][16 * SIZE];
  int x = threadIdx.x % 16, y = threadIdx.x / 16;
  a += (blockIdx.x / 12 * 16 * SIZE + y) * width + x, b += y * width + blockIdx.x % 12 * 16 * SIZE + x;
  float sum[SIZE][SIZE] = {};
  HOT_LOOP {
    for (int i = 0; i < SIZE; ++i) left[x][y + 16 * i] = a[16 * i * width], right[y][x + 16 * i] = b[16 * i];
    a += 16, b += 16 * width;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < SIZE; ++i)
        for (int j = 0; j < SIZE; ++j)
          sum[i][j] += left[k][i / 4 * 64 + y * 4 + i % 4] * right[k][j / 4 * 64 + x * 4 + j % 4];
    __syncthreads();
  }
  for (int i = 0; i < SIZE * SIZE; ++i) out[i * THREADS + THREAD] = sum[i / SIZE][i % SIZE];
}
KERNEL(sgemm_4x4, float, float) { tiled_matmul<4>(a, b, out, trips, width); }
KERNEL(sgemm_8x8, float, float) { tiled_matmul<8>(a, b, out, trips, width); }

KERNEL(nbody, float4, float4) {
  __shared__ float4 bodies[256];
  bodies[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  float4 self = a[THREAD], force = {};
  HOT_LOOP {
    for (int i = 0; i < 8; ++i) {
      float4 other = bodies[trip % 32 * 8 + i];
      float x = other.x - self.x, y = other.y - self.y, z = other.z - self.z;
      float inverse = rsqrtf(x * x + y * y + z * z + 0.01f), pull = other.w * inverse * inverse * inverse;
      force.x += pull * x, force.y += pull * y, force.z += pull * z;
    }
  }
  out[THREAD] = force;
}

KERNEL(mandelbrot, double, double) {
  double x = 0, y = 0, cx = 1e-9 * THREAD, cy = 1e-3;
  HOT_LOOP {
    for (int i = 0; i < 4; ++i) {
      double next = x * x - y * y + cx;
      y = 2 * x * y + cy, x = next;
    }
  }
  out[THREAD] = x + y;
}

KERNEL(chacha, uint4, uint4) {
  uint4 s = a[THREAD];
  HOT_LOOP {
    for (int i = 0; i < 4; ++i) {
      s.x += s.y, s.w = __funnelshift_l(s.w ^ s.x, s.w ^ s.x, 16);
      s.z += s.w, s.y = __funnelshift_l(s.y ^ s.z, s.y ^ s.z, 12);
      s.x += s.y, s.w = __funnelshift_l(s.w ^ s.x, s.w ^ s.x, 8);
      s.z += s.w, s.y = __funnelshift_l(s.y ^ s.z, s.y ^ s.z, 7);
    }
  }
  out[THREAD] = s;
}

KERNEL(fourier_sum, float, float2) {
  float frequency = a[THREAD], real = 0, imaginary = 0, angle = 0;
  HOT_LOOP {
    angle += frequency;
    float fade = __expf(-angle);
    real += fade * __cosf(angle), imaginary += fade * __sinf(angle);
  }
  out[THREAD] = make_float2(real, imaginary);
}

KERNEL(warp_scan, float, float) {
  float x = a[THREAD];
  HOT_LOOP {
    for (int step = 1; step < 32; step *= 2) {
      float below = __shfl_up_sync(~0u, x, step);
      if (threadIdx.x % 32 >= step) x += below;
    }
    x *= 0.03f;
  }
  out[THREAD] = x;
}

KERNEL(fir_filter, float, float) {
  __shared__ float signal[2048];
  for (int i = threadIdx.x; i < 2048; i += 256) signal[i] = a[i];
  __syncthreads();
  float taps[16], sum = 0;
  for (int i = 0; i < 16; ++i) taps[i] = b[i];
  HOT_LOOP for (int i = 0; i < 16; ++i) sum += taps[i] * signal[trip % 64 * 16 + threadIdx.x + i];
  out[THREAD] = sum;
}

// A warp multiplies 32 x 16 by 16 x 64 from shared memory, with mma.sync.
KERNEL(wmma_tile, half, float) {
  using namespace nvcuda::wmma;
  __shared__ half tiles[96][136];
  for (int i = threadIdx.x; i < 96 * 136; i += 256) tiles[i / 136][i % 136] = a[i];
  __syncthreads();
  fragment<accumulator, 16, 16, 16, float> sum[8];
  for (auto& part : sum) fill_fragment(part, 0);
  HOT_LOOP {
    fragment<matrix_a, 16, 16, 16, half, row_major> left[2];
    fragment<matrix_b, 16, 16, 16, half, col_major> right[4];
    for (int i = 0; i < 2; ++i) load_matrix_sync(left[i], &tiles[16 * i][trip % 8 * 16], 136);
    for (int j = 0; j < 4; ++j) load_matrix_sync(right[j], &tiles[32 + 16 * j][trip % 8 * 16], 136);
    for (int i = 0; i < 8; ++i) mma_sync(sum[i], left[i / 4], right[i % 4], sum[i]);
  }
  for (int i = 0; i < 8; ++i) store_matrix_sync(out + (THREAD / 32 * 8 + i) * 256, sum[i], 16, mem_row_major);
}

KERNEL(saxpy, float, float) {
  HOT_LOOP {
    int at = trip * THREADS + THREAD;
    out[at] += 3 * a[at];
  }
}

KERNEL(block_maximum, float4, float) {
  __shared__ float partial[8];
  HOT_LOOP {
    float4 x = a[trip * THREADS + THREAD];
    float most = fmaxf(fmaxf(x.x, x.y), fmaxf(x.z, x.w));
    for (int step = 16; step; step /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, step));
    partial[threadIdx.x / 32] = most;
    __syncthreads();
    for (int warp = 0; warp < 8; ++warp) most = fmaxf(most, partial[warp]);
    if (threadIdx.x == 0) out[trip * gridDim.x + blockIdx.x] = most;
    __syncthreads();
  }
}

// Relaxes a tile in shared memory, with two sweeps in a trip.
KERNEL(jacobi_tile, float, float) {
  __shared__ float tile[2][10][34];
  int x = threadIdx.x % 32 + 1, y = threadIdx.x / 32 + 1;
  for (int i = threadIdx.x; i < 680; i += 256) tile[i / 340][i / 34 % 10][i % 34] = a[i];
  __syncthreads();
  HOT_LOOP {
    for (int side = 0; side < 2; ++side) {
      auto& from = tile[side];
      tile[1 - side][y][x] = 0.25f * (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]);
      __syncthreads();
    }
  }
  out[THREAD] = tile[0][y][x];
}

KERNEL(option_price, float, float) {
  float spot = a[THREAD], years = 0.5f, sum = 0;
  HOT_LOOP {
    years += 0.01f;
    float d = (__logf(spot + years) + 0.07f * years) * rsqrtf(0.09f * years), k = __fdividef(1, 1 + 0.23f * fabsf(d));
    float tail = 0.4f * __expf(-0.5f * d * d) * k * (0.32f + k * (-0.36f + k * (1.78f + k * (-1.82f + k * 1.33f))));
    sum += spot * (d > 0 ? 1 - tail : tail);
  }
  out[THREAD] = sum;
}

KERNEL(half_polynomial, half2, half2) {
  half2 x[4], scale = b[THREAD], offset = b[THREAD + 1];
  for (int i = 0; i < 4; ++i) x[i] = a[i * THREADS + THREAD];
  HOT_LOOP for (int i = 0; i < 32; ++i) x[i % 4] = __hfma2(x[i % 4], scale, offset);
  out[THREAD] = x[0] + x[1] + x[2] + x[3];
}

KERNEL(hash_bits, unsigned, unsigned) {
  unsigned hash = a[THREAD], ones = 0;
  HOT_LOOP {
    for (int i = 0; i < 4; ++i) {
      hash = (hash ^ hash >> 15) * 0x2c1b3c6du + trip;
      hash = (hash ^ hash >> 12) * 0x297a2d39u;
      ones += __popc(hash);
    }
  }
  out[THREAD] = ones;
}

KERNEL(pendulum, double, double) {
  double angle = 1e-7 * THREAD, speed = 0;
  HOT_LOOP {
    double square = angle * angle;
    speed -= 0.01 * angle * (1 - square * (1. / 6 - square * (1. / 120 - square * (1. / 5040))));
    angle += 0.01 * speed;
  }
  out[THREAD] = angle;
}

// Each warp multiplies a row by a vector.
KERNEL(matrix_vector, float4, float) {
  float4 x = b[threadIdx.x % 32];
  HOT_LOOP {
    float4 row = a[trip * THREADS + THREAD];
    float sum = row.x * x.x + row.y * x.y + row.z * x.z + row.w * x.w;
    for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0) out[(trip * THREADS + THREAD) / 32] = sum;
  }
}

KERNEL(stencil_wave, double, double) {
  HOT_LOOP {
    int at = 32 + trip * THREADS + THREAD;
    out[at] = 2 * a[at] - b[at] + 0.1 * (a[at - 1] - 2 * a[at] + a[at + 1]);
  }
}

KERNEL(quantise, float4, char4) {
  HOT_LOOP {
    float4 x = a[trip * THREADS + THREAD];
    out[trip * THREADS + THREAD] = make_char4(rintf(9 * x.x), rintf(9 * x.y), rintf(9 * x.z), rintf(9 * x.w));
  }
}

KERNEL(nearest_centre, float4, int) {
  __shared__ float4 centres[256];
  centres[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  float4 point = a[THREAD];
  float least = 1e30f;
  int nearest = 0;
  HOT_LOOP {
    for (int i = 0; i < 4; ++i) {
      float4 c = centres[trip % 64 * 4 + i];
      float x = c.x - point.x, y = c.y - point.y, z = c.z - point.z, w = c.w - point.w;
      float distance = x * x + y * y + z * z + w * w;
      if (distance < least) least = distance, nearest = 4 * trip + i;
    }
  }
  out[THREAD] = nearest;
}

KERNEL(lorenz, float, float) {
  float x = a[THREAD], y = 1, z = 1;
  HOT_LOOP {
    for (int i = 0; i < 8; ++i) {
      float dx = 10 * (y - x), dy = x * (28 - z) - y, dz = x * y - 2.67f * z;
      x += 0.001f * dx, y += 0.001f * dy, z += 0.001f * dz;
    }
  }
  out[THREAD] = x + y + z;
}

KERNEL(bitonic_sort, int, int) {
  int key = a[THREAD];
  HOT_LOOP {
    key = key * 1664525 + trip;
    for (int size = 2; size <= 8; size *= 2)
      for (int step = size / 2; step; step /= 2) {
        int other = __shfl_xor_sync(~0u, key, step);
        key = !(threadIdx.x & size) == !(threadIdx.x & step) ? min(key, other) : max(key, other);
      }
  }
  out[THREAD] = key;
}

// Sums absolute differences, with Kahan's compensation.
KERNEL(manhattan_distance, float2, float) {
  float sum = 0, lost = 0;
  HOT_LOOP {
    float2 x = a[trip * THREADS + THREAD], y = b[trip * THREADS + THREAD];
    float term = fabsf(x.x - y.x) + fabsf(x.y - y.y) - lost, next = sum + term;
    lost = next - sum - term, sum = next;
  }
  out[THREAD] = sum;
}

// A block filters a strip of an image, 256 columns by `trips` rows.
KERNEL(stencil_sobel, float, float) {
  int at = (blockIdx.x / 16 * trips + 1) * width + 32 + blockIdx.x % 16 * 256 + threadIdx.x;
  HOT_LOOP {
    const float *above = a + at - width, *here = a + at, *below = a + at + width;
    float across = above[1] - above[-1] + 2 * (here[1] - here[-1]) + below[1] - below[-1];
    float down = below[-1] - above[-1] + 2 * (below[0] - above[0]) + below[1] - above[1];
    out[at] = fabsf(across) + fabsf(down);
    at += width;
  }
}

// An eighth-order derivative, from a tile and its halo in shared memory.
KERNEL(stencil_derivative, double, double) {
  __shared__ double tile[256 + 8];
  const double* x = tile + 4 + threadIdx.x;
  HOT_LOOP {
    int at = trip * THREADS + THREAD;
    tile[threadIdx.x] = a[at];
    if (threadIdx.x < 8) tile[256 + threadIdx.x] = a[at + 256];
    __syncthreads();
    out[at] = 0.8 * (x[1] - x[-1]) - 0.2 * (x[2] - x[-2]) + 4. / 105 * (x[3] - x[-3]) - 1. / 280 * (x[4] - x[-4]);
    __syncthreads();
  }
}

// Updates a weight and its two moments in place.
KERNEL(adam_step, float, float) {
  float2* moments = (float2*)(out + (1 << 28));
  HOT_LOOP {
    int at = trip * THREADS + THREAD;
    float gradient = a[at], weight = out[at];
    float2 m = moments[at];
    m.x = 0.9f * m.x + 0.1f * gradient, m.y = 0.999f * m.y + 0.001f * gradient * gradient;
    moments[at] = m;
    out[at] = weight - 0.001f * m.x * rsqrtf(m.y + 1e-12f);
  }
}

// A thread multiplies 4 x 16 by 16 x 4 bytes from shared memory.
KERNEL(dp4a_tile, int4, int) {
  __shared__ int4 left[16][64], right[16][64];
  for (int i = threadIdx.x; i < 1024; i += 256) left[i / 64][i % 64] = a[i], right[i / 64][i % 64] = b[i];
  __syncthreads();
  int x = threadIdx.x % 16, y = threadIdx.x / 16, sum[16] = {};
  HOT_LOOP {
    for (int i = 0; i < 16; ++i) {
      int4 p = left[trip % 16][i / 4 * 16 + y], q = right[trip % 16][i % 4 * 16 + x];
      sum[i] = __dp4a(p.w, q.w, __dp4a(p.z, q.z, __dp4a(p.y, q.y, __dp4a(p.x, q.x, sum[i]))));
    }
  }
  for (int i = 0; i < 16; ++i) out[i * THREADS + THREAD] = sum[i];
}

// Two stages of a number-theoretic transform, with Montgomery's multiplication.
KERNEL(ntt_butterflies, unsigned, unsigned) {
  const unsigned PRIME = 998244353, MINUS_INVERSE = 998244351;
  unsigned x[4], twiddle[4];
  for (int i = 0; i < 4; ++i) x[i] = a[i * THREADS + THREAD] % PRIME, twiddle[i] = b[i * 256 + threadIdx.x] % PRIME;
  HOT_LOOP {
    for (int i = 0; i < 4; ++i) {
      int low = i < 2 ? 2 * i : i - 2, high = low + 1 + i / 2;
      unsigned long long wide = 1ull * x[high] * twiddle[i];
      unsigned turned = (wide + 1ull * (unsigned(wide) * MINUS_INVERSE) * PRIME) >> 32;
      turned = min(turned, turned - PRIME);
      unsigned sum = x[low] + turned, difference = x[low] - turned;
      x[low] = min(sum, sum - PRIME), x[high] = min(difference, difference + PRIME);
    }
  }
  for (int i = 0; i < 4; ++i) out[i * THREADS + THREAD] = x[i];
}

// The box around points that are stored as x, y, z.
KERNEL(bounding_box, float, float2) {
  float low[3] = {1e30f, 1e30f, 1e30f}, high[3] = {-1e30f, -1e30f, -1e30f};
  HOT_LOOP {
    const float* point = a + 3 * (trip * THREADS + THREAD);
    for (int i = 0; i < 3; ++i) low[i] = fminf(low[i], point[i]), high[i] = fmaxf(high[i], point[i]);
  }
  for (int i = 0; i < 3; ++i) out[i * THREADS + THREAD] = make_float2(low[i], high[i]);
}

// A 5 x 5 Gaussian. A block marches down 256 columns, and keeps five rows, blurred across, in registers.
KERNEL(stencil_blur, float, float) {
  int at = blockIdx.x / 16 * (trips + 4) * width + 32 + blockIdx.x % 16 * 256 + threadIdx.x;
  auto across = [](const float* x) { return x[-2] + x[2] + 4 * (x[-1] + x[1]) + 6 * x[0]; };
  float rows[5];
  for (int i = 0; i < 4; ++i) rows[i] = across(a + at + i * width);
  HOT_LOOP {
    rows[4] = across(a + at + 4 * width);
    out[at] = (rows[0] + rows[4] + 4 * (rows[1] + rows[3]) + 6 * rows[2]) * (1.f / 256);
    for (int i = 0; i < 4; ++i) rows[i] = rows[i + 1];
    at += width;
  }
}

// Seven points in three dimensions. A block marches 32 x 8 of them through planes that are 512 wide.
KERNEL(stencil_heat_3d, double, double) {
  const int ROW = 512 + 32;
  int plane = (gridDim.x / 16 * 8 + 10) * ROW;
  int at = plane + (blockIdx.x / 16 * 8 + threadIdx.x / 32 + 1) * ROW + 16 + blockIdx.x % 16 * 32 + threadIdx.x % 32;
  double behind = a[at - plane], here = a[at];
  HOT_LOOP {
    double ahead = a[at + plane], around = a[at - 1] + a[at + 1] + a[at - ROW] + a[at + ROW];
    out[at] = here + b[at] * (behind + ahead + around - 6 * here);
    behind = here, here = ahead, at += plane;
  }
}

// Each thread multiplies a row of 4-bit weights, with a scale for every 32, by a vector in shared memory.
KERNEL(int4_matvec, uint4, float) {
  __shared__ float vector[2048];
  for (int i = threadIdx.x; i < 2048; i += 256) vector[i] = ((const float*)b)[i];
  __syncthreads();
  const half* scales = (const half*)(b + 512);
  float sum = 0;
  HOT_LOOP {
    uint4 packed = a[trip * THREADS + THREAD];
    unsigned words[4] = {packed.x, packed.y, packed.z, packed.w};
    float part = 0;
#pragma unroll
    for (int i = 0; i < 32; ++i) part += (int(words[i / 8] >> i % 8 * 4 & 15) - 8) * vector[trip % 64 * 32 + i];
    sum += part * __half2float(scales[trip * THREADS + THREAD]);
  }
  out[THREAD] = sum;
}

// The nearest box that a ray enters, by the slab test.
KERNEL(ray_boxes, float4, float) {
  __shared__ float4 corners[512];
  for (int i = threadIdx.x; i < 512; i += 256) corners[i] = b[i];
  __syncthreads();
  float4 from = a[2 * THREAD], inverse = a[2 * THREAD + 1];
  float nearest = 1e30f;
  HOT_LOOP {
    for (int i = 0; i < 2; ++i) {
      float4 low = corners[trip % 128 * 4 + 2 * i], high = corners[trip % 128 * 4 + 2 * i + 1];
      float x0 = (low.x - from.x) * inverse.x, x1 = (high.x - from.x) * inverse.x;
      float y0 = (low.y - from.y) * inverse.y, y1 = (high.y - from.y) * inverse.y;
      float z0 = (low.z - from.z) * inverse.z, z1 = (high.z - from.z) * inverse.z;
      float enter = fmaxf(fmaxf(fminf(x0, x1), fminf(y0, y1)), fmaxf(fminf(z0, z1), 0));
      float leave = fminf(fminf(fmaxf(x0, x1), fmaxf(y0, y1)), fmaxf(z0, z1));
      nearest = enter <= leave ? fminf(nearest, enter) : nearest;
    }
  }
  out[THREAD] = nearest;
}

// Smith and Waterman's local alignment. A lane holds four letters of the query, and runs a step behind its neighbour.
KERNEL(local_alignment, int, int) {
  __shared__ int text[1024];
  for (int i = threadIdx.x; i < 1024; i += 256) text[i] = b[i] & 3;
  __syncthreads();
  int lane = threadIdx.x % 32, query[4], score[4] = {}, corner = 0, best = 0;
  for (int i = 0; i < 4; ++i) query[i] = a[4 * THREAD + i] >> 4 & 3;
  HOT_LOOP {
    int letter = text[(trip - lane) & 1023], above = __shfl_up_sync(~0u, score[3], 1), diagonal = corner;
    corner = above = lane ? above : 0;
    for (int i = 0; i < 4; ++i) {
      above = max(max(diagonal + (query[i] == letter ? 2 : -1), 0), max(above, score[i]) - 1);
      diagonal = score[i], score[i] = above, best = max(best, above);
    }
  }
  out[THREAD] = best;
}

// Evaluates a complex polynomial and its derivative, by Horner's rule.
KERNEL(complex_horner, double2, double2) {
  __shared__ double2 terms[256];
  terms[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  double2 z = a[THREAD], value = {}, slope = {};
  auto step = [z](double2 p, double2 c) {
    return make_double2(c.x + p.x * z.x - p.y * z.y, c.y + p.x * z.y + p.y * z.x);
  };
  HOT_LOOP {
    for (int i = 0; i < 4; ++i) slope = step(slope, value), value = step(value, terms[trip % 64 * 4 + i]);
  }
  out[2 * THREAD] = value, out[2 * THREAD + 1] = slope;
}

// The sums for a least-squares line, kept in double precision.
KERNEL(line_fit, float2, double) {
  double sums[4] = {};
  HOT_LOOP {
    float2 xs = a[trip * THREADS + THREAD], ys = b[trip * THREADS + THREAD];
    double x[2] = {xs.x, xs.y}, y[2] = {ys.x, ys.y};
    for (int i = 0; i < 2; ++i) sums[0] += x[i], sums[1] += y[i], sums[2] += x[i] * x[i], sums[3] += x[i] * y[i];
  }
  for (int i = 0; i < 4; ++i) out[i * THREADS + THREAD] = sums[i];
}

// Gray and Scott's two chemicals react and diffuse. A block takes 32 x 8 points at a time, along eight rows.
KERNEL(stencil_reaction, float2, float2) {
  int at = (blockIdx.x / 2 * 8 + threadIdx.x / 32 + 1) * width + 32 + blockIdx.x % 2 * 2048 + threadIdx.x % 32;
  HOT_LOOP {
    float2 c = a[at], n = a[at - width], s = a[at + width], w = a[at - 1], e = a[at + 1];
    float rate = c.x * c.y * c.y;
    float du = 0.16f * (n.x + s.x + w.x + e.x - 4 * c.x) - rate + 0.035f * (1 - c.x);
    float dv = 0.08f * (n.y + s.y + w.y + e.y - 4 * c.y) + rate - 0.1f * c.y;
    out[at] = make_float2(c.x + du, c.y + dv);
    at += 32;
  }
}

// The value at a cell's face, by fifth-order WENO.
KERNEL(stencil_weno, float, float) {
  auto weight = [](float ideal, float curve, float slope) {
    float rough = 1e-6f + 13.f / 12 * curve * curve + 0.25f * slope * slope;
    return __fdividef(ideal, rough * rough);
  };
  HOT_LOOP {
    int at = 32 + trip * THREADS + THREAD;
    float p = a[at - 2], q = a[at - 1], r = a[at], s = a[at + 1], t = a[at + 2];
    float left = weight(0.1f, p - 2 * q + r, p - 4 * q + 3 * r), middle = weight(0.6f, q - 2 * r + s, q - s);
    float right = weight(0.3f, r - 2 * s + t, 3 * r - 4 * s + t);
    float sum = left * (2 * p - 7 * q + 11 * r) + middle * (5 * r + 2 * s - q) + right * (2 * r + 5 * s - t);
    out[at] = __fdividef(sum, 6 * (left + middle + right));
  }
}

// Lays one image of 8-bit RGBA over another.
KERNEL(alpha_blend, uchar4, uchar4) {
  HOT_LOOP {
    int at = trip * THREADS + THREAD;
    uchar4 top = a[at], under = b[at];
    auto mix = [top](unsigned x, unsigned y) { return (x * top.w + y * (255 - top.w) + 127) / 255; };
    out[at] = make_uchar4(mix(top.x, under.x), mix(top.y, under.y), mix(top.z, under.z), mix(255, under.w));
  }
}

// A block blends Gaussians, front to back, into 16 x 16 pixels.
KERNEL(gaussian_splats, float4, float4) {
  __shared__ float2 centres[256];
  __shared__ float4 conics[256], colours[256];
  centres[threadIdx.x] = ((const float2*)b)[THREAD];
  conics[threadIdx.x] = a[2 * THREAD], colours[threadIdx.x] = a[2 * THREAD + 1];
  __syncthreads();
  float column = threadIdx.x % 16, row = threadIdx.x / 16;
  float4 pixel = {0, 0, 0, 1};
  HOT_LOOP {
    for (int i = 0; i < 4; ++i) {
      int at = trip % 64 * 4 + i;
      float4 conic = conics[at], colour = colours[at];
      float x = centres[at].x - column, y = centres[at].y - row;
      float power = -0.5f * (conic.x * x * x + conic.z * y * y) - conic.y * x * y;
      float share = fminf(0.99f, conic.w * __expf(power)) * pixel.w;
      pixel.x += share * colour.x, pixel.y += share * colour.y, pixel.z += share * colour.z, pixel.w -= share;
    }
  }
  out[THREAD] = pixel;
}

// Floyd and Warshall's min-plus product. A thread holds 4 x 4 distances, and tries four waypoints in a trip.
KERNEL(shortest_paths, float4, float) {
  __shared__ float4 to[64][16], from[64][16];
  for (int i = threadIdx.x; i < 1024; i += 256) to[i / 16][i % 16] = a[i], from[i / 16][i % 16] = b[i];
  __syncthreads();
  float least[16];
  for (int i = 0; i < 16; ++i) least[i] = out[i * THREADS + THREAD];
  HOT_LOOP {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      float4 p = to[trip % 16 * 4 + k][threadIdx.x / 16], q = from[trip % 16 * 4 + k][threadIdx.x % 16];
      float first[4] = {p.x, p.y, p.z, p.w}, second[4] = {q.x, q.y, q.z, q.w};
      for (int i = 0; i < 16; ++i) least[i] = fminf(least[i], first[i / 4] + second[i % 4]);
    }
  }
  for (int i = 0; i < 16; ++i) out[i * THREADS + THREAD] = least[i];
}

// Paths of an interest rate that reverts to its mean. The noise is the sum of two uniforms from PCG32.
KERNEL(rate_paths, float, double) {
  unsigned long long state = THREAD * 0x9e3779b97f4a7c15ull;
  auto uniform = [&state] {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    unsigned bits = (state ^ state >> 18) >> 27;
    return __funnelshift_r(bits, bits, state >> 59) * 0x1p-32;
  };
  double rate = a[THREAD], discount = 1;
  HOT_LOOP {
    double noise = uniform() - 1;
    noise += uniform();
    rate += 0.002 * (0.04 - rate) + 0.0015 * noise;
    discount *= 1 - 0.004 * rate;
  }
  out[THREAD] = discount;
}

// The sum of squares and the largest magnitude of half-precision gradients, for clipping them.
KERNEL(gradient_norm, uint4, float2) {
  float sum = 0;
  half2 most = __float2half2_rn(0);
  HOT_LOOP {
    uint4 packed = a[trip * THREADS + THREAD];
    const half2* pairs = (const half2*)&packed;
    for (int i = 0; i < 4; ++i) {
      float2 x = __half22float2(pairs[i]);
      sum += x.x * x.x + x.y * x.y, most = __hmax2(most, __habs2(pairs[i]));
    }
  }
  out[THREAD] = make_float2(sum, __hmax(most.x, most.y));
}

// A 3 x 3 median of 16-bit pixels. A block marches down 256 columns, and keeps three sorted rows in registers.
KERNEL(stencil_median, unsigned short, unsigned short) {
  int at = blockIdx.x / 16 * (trips + 2) * width + 32 + blockIdx.x % 16 * 256 + threadIdx.x;
  auto middle = [](int p, int q, int r) { return max(min(p, q), min(max(p, q), r)); };
  auto sorted = [middle](const unsigned short* x) {
    int p = x[-1], q = x[0], r = x[1];
    return make_int3(min(min(p, q), r), middle(p, q, r), max(max(p, q), r));
  };
  int3 above = sorted(a + at), here = sorted(a + at + width);
  HOT_LOOP {
    int3 below = sorted(a + at + 2 * width);
    int low = max(max(above.x, here.x), below.x), high = min(min(above.z, here.z), below.z);
    out[at] = middle(low, middle(above.y, here.y, below.y), high);
    above = here, here = below, at += width;
  }
}

// Maxwell's equations on Yee's grid: the magnetic field from the curl of the electric, two cells to a thread.
KERNEL(stencil_maxwell, float2, float4) {
  int row = width / 2, at = blockIdx.x / 8 * trips * row + blockIdx.x % 8 * 256 + threadIdx.x;
  HOT_LOOP {
    float2 here = a[at], below = a[at + row], medium = b[at];
    float beside = a[at + 1].x;
    float4 h = out[at];
    h.x -= medium.x * (below.x - here.x), h.y += medium.x * (here.y - here.x);
    h.z -= medium.y * (below.y - here.y), h.w += medium.y * (beside - here.y);
    out[at] = h;
    at += row;
  }
}

// A warp takes a weighted sum of rows, picked by hashed ids from a table of 128 columns.
KERNEL(embedding_bag, float4, float4) {
  const unsigned ROWS = 4000037;
  const unsigned* ids = (const unsigned*)b + THREAD / 32 * trips;
  const float* weights = (const float*)b + (THREADS + THREAD) / 32 * trips;
  float4 sum = {};
  HOT_LOOP {
    float4 x = a[ids[trip] % ROWS * 32 + threadIdx.x % 32];
    float weight = weights[trip];
    sum.x += weight * x.x, sum.y += weight * x.y, sum.z += weight * x.z, sum.w += weight * x.w;
  }
  out[THREAD] = sum;
}

// Sixteen rounds of SHA-256 in a trip, with their message schedule.
KERNEL(sha256_rounds, unsigned, unsigned) {
  __shared__ unsigned constants[64];
  if (threadIdx.x < 64) constants[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  auto turn = [](unsigned x, int by) { return __funnelshift_r(x, x, by); };
  unsigned s[8], w[16];
  for (int i = 0; i < 8; ++i) s[i] = b[64 + i];
  for (int i = 0; i < 16; ++i) w[i] = a[i * THREADS + THREAD];
  HOT_LOOP {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      unsigned p = w[(i + 1) % 16], q = w[(i + 14) % 16];
      w[i] += (turn(p, 7) ^ turn(p, 18) ^ p >> 3) + w[(i + 9) % 16] + (turn(q, 17) ^ turn(q, 19) ^ q >> 10);
      unsigned first = s[7] + (turn(s[4], 6) ^ turn(s[4], 11) ^ turn(s[4], 25)) + (s[4] & s[5] ^ ~s[4] & s[6]);
      unsigned second = (turn(s[0], 2) ^ turn(s[0], 13) ^ turn(s[0], 22)) + (s[0] & s[1] | s[2] & (s[0] | s[1]));
      first += constants[trip % 4 * 16 + i] + w[i];
      for (int j = 7; j; --j) s[j] = s[j - 1];
      s[4] += first, s[0] = first + second;
    }
  }
  for (int i = 0; i < 8; ++i) out[i * THREADS + THREAD] = s[i];
}

// A warp takes a Fourier transform of 64 points, two to a lane.
KERNEL(warp_fft, float2, float2) {
  auto times = [](float2 p, float2 q) { return make_float2(p.x * q.x - p.y * q.y, p.x * q.y + p.y * q.x); };
  int lane = threadIdx.x % 32;
  float2 x[2] = {a[THREAD], a[THREADS + THREAD]}, twiddle[5];
  for (int i = 0; i < 5; ++i) twiddle[i] = b[i * 32 + lane];
  HOT_LOOP {
    float2 difference = make_float2(0.125f * (x[0].x - x[1].x), 0.125f * (x[0].y - x[1].y));
    x[0] = make_float2(0.125f * (x[0].x + x[1].x), 0.125f * (x[0].y + x[1].y)), x[1] = times(difference, twiddle[0]);
#pragma unroll
    for (int stage = 1; stage <= 5; ++stage) {
      int step = 32 >> stage;
      float sign = lane & step ? -1 : 1;
      for (auto& p : x) {
        p.x = sign * p.x + __shfl_xor_sync(~0u, p.x, step), p.y = sign * p.y + __shfl_xor_sync(~0u, p.y, step);
        if (stage < 5) p = times(p, twiddle[stage]);
      }
    }
  }
  out[THREAD] = x[0], out[THREADS + THREAD] = x[1];
}

// Boris's push of a charged particle, through a magnetic mirror in a uniform electric field.
KERNEL(boris_push, double, double) {
  double x[3], v[3], kick[3];
  for (int i = 0; i < 3; ++i) x[i] = a[i * THREADS + THREAD], v[i] = a[(3 + i) * THREADS + THREAD], kick[i] = b[i];
  HOT_LOOP {
    double t[3] = {-1e-4 * x[0] * x[2], -1e-4 * x[1] * x[2], 0.02 + 1e-4 * x[2] * x[2]}, turned[3];
    double square = t[0] * t[0] + t[1] * t[1] + t[2] * t[2], scale = 2 - square * (2 - 2 * square);
    for (int i = 0; i < 3; ++i) v[i] += kick[i];
    for (int i = 0; i < 3; ++i) turned[i] = v[i] + v[(i + 1) % 3] * t[(i + 2) % 3] - v[(i + 2) % 3] * t[(i + 1) % 3];
    for (int i = 0; i < 3; ++i) {
      v[i] += kick[i] + scale * (turned[(i + 1) % 3] * t[(i + 2) % 3] - turned[(i + 2) % 3] * t[(i + 1) % 3]);
      x[i] += 0.01 * v[i];
    }
  }
  for (int i = 0; i < 3; ++i) out[i * THREADS + THREAD] = x[i], out[(3 + i) * THREADS + THREAD] = v[i];
}
