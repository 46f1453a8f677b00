// How a global atomic's latency and rate depend on its address, from one SM.
// nvcc -arch=native atomic_places.cu && ./a.out
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

using u64 = unsigned long long;
constexpr int THREADS = 1024, TRIPS = 128, PLACES = 512, FAR_CYCLES = 420;
constexpr size_t STEP = (1 << 20) + 4608;

enum Kind { ADD_32, ADD_64, CAS_32 };

template <Kind KIND, int CHAINS>
__global__ void __launch_bounds__(THREADS) atomics(char* base, u64* cycles) {
    for (int place = 0; place < PLACES; ++place) {
        char* word = base + place * STEP + threadIdx.x % 32 * (KIND == ADD_64 ? 8 : 4);
        u64 wide[CHAINS] = {}, start = 0, sum = 0;
        unsigned narrow[CHAINS] = {};
        for (int trip = -4; trip < TRIPS; ++trip) {
            if (trip == 0) __syncthreads(), start = clock64();
#pragma unroll
            for (int i = 0; i < CHAINS; ++i) {
                if (KIND == ADD_32) asm volatile("atom.global.add.u32 %0, [%1], %0;" : "+r"(narrow[i]) : "l"(word));
                if (KIND == ADD_64) asm volatile("atom.global.add.u64 %0, [%1], %0;" : "+l"(wide[i]) : "l"(word));
                if (KIND == CAS_32) asm volatile("atom.global.cas.b32 %0, [%1], %0, 1;" : "+r"(narrow[i]) : "l"(word));
            }
        }
        __syncthreads();
        if (threadIdx.x == 0) cycles[place] = clock64() - start;
        for (int i = 0; i < CHAINS; ++i) sum += wide[i] + narrow[i];
        cycles[PLACES + threadIdx.x] = sum;
    }
}

void check(cudaError_t error) {
    if (error) fprintf(stderr, "%s\n", cudaGetErrorString(error)), exit(1);
}

// At each place.
template <Kind KIND, int CHAINS> std::vector<double> ipc(int threads, char* base, u64* out) {
    u64 cycles[PLACES];
    atomics<KIND, CHAINS><<<1, threads>>>(base, out);
    check(cudaMemcpy(cycles, out, sizeof cycles, cudaMemcpyDeviceToHost));
    std::vector<double> found;
    for (u64 total : cycles) found.push_back(threads / 32.0 * CHAINS * TRIPS / total);
    return found;
}

template <Kind KIND> void sweep(const char* name, char* base, u64* out) {
    const auto lone = ipc<KIND, 1>(32, base, out);
    const auto one = ipc<KIND, 1>(THREADS, base, out), eight = ipc<KIND, 8>(THREADS, base, out);
    for (bool far : {false, true}) {
        std::vector<double> figures[3];
        for (int place = 0; place < PLACES; ++place)
            if ((1 / lone[place] > FAR_CYCLES) == far)
                figures[0].push_back(1 / lone[place]), figures[1].push_back(one[place]), figures[2].push_back(eight[place]);
        printf("%s, %zu %s places", name, figures[0].size(), far ? "far" : "near");
        const char* titles[] = {"latency", "IPC of 32 warps with one chain", "with eight"};
        for (int i = 0; i < 3 && !figures[i].empty(); ++i) {
            std::sort(figures[i].begin(), figures[i].end());
            printf("; %s %.3g to %.3g", titles[i], figures[i].front(), figures[i].back());
        }
        printf("\n");
    }
}

int main() {
    char* room;
    u64* out;
    check(cudaMalloc(&room, PLACES * STEP));
    check(cudaMemset(room, 0, PLACES * STEP));
    check(cudaMalloc(&out, 8 * (PLACES + THREADS)));
    sweep<ADD_32>("add.u32", room, out);
    sweep<ADD_64>("add.u64", room, out);
    sweep<CAS_32>("cas.b32", room, out);
}
