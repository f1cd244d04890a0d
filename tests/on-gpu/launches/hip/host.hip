#include <hip/hip_runtime.h>

extern "C" hipError_t allocate(int **address, size_t bytes) { return hipMalloc(address, bytes); }

extern "C" hipError_t take_last_error() { return hipGetLastError(); }

#ifdef __HIP_PLATFORM_NVIDIA__
#define API(name) cuda##name
#else
#define API(name) hip##name
#endif

// A stream that keeps no order with the default one, and that records its work as a graph.
extern "C" hipError_t begin_graph(void **stream) {
    hipStream_t created = nullptr;
    const hipError_t status = hipStreamCreateWithFlags(&created, hipStreamNonBlocking);
    *stream = created;
    if (status != hipSuccess) return status;
    return API(StreamBeginCapture)(created, API(StreamCaptureModeGlobal));
}

extern "C" hipError_t run_graph_twice(void *raw_stream) {
    auto *stream = static_cast<hipStream_t>(raw_stream);
    API(Graph_t) graph = nullptr;
    API(GraphExec_t) runnable = nullptr;
    hipError_t status = API(StreamEndCapture)(stream, &graph);
    if (status == hipSuccess) status = API(GraphInstantiateWithFlags)(&runnable, graph, 0);
    for (int run = 0; run < 2 && status == hipSuccess; run++) {
        status = API(GraphLaunch)(runnable, stream);
        if (status == hipSuccess) status = hipStreamSynchronize(stream);
    }
    return status;
}
