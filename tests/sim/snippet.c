#include "tests/sim/snippet.h"

enum { THREADS = 128 };

#define KERNEL_FORMAT                                                               \
    ".version 9.0\n.target sm_%d\n.address_size 64\n"                               \
    ".entry snippet(.param .u64 samples, .param .u32 count) {\n"                    \
    ".reg .b16 a16, b16, c16, d16, t16; .reg .b32 a32, b32, c32, d32, t32, u32;\n"  \
    ".reg .b64 a64, b64, c64, d64, at, wide; .reg .pred p, q, r;\n"                 \
    "mov.u32 t32, %%ctaid.x; mov.u32 u32, %%tid.x; mad.lo.s32 t32, t32, %d, u32;\n" \
    "ld.param.u32 u32, [count]; setp.ge.u32 p, t32, u32; @p ret;\n"                 \
    "ld.param.u64 at, [samples]; mad.wide.u32 at, t32, 32, at;\n"                   \
    "ld.v2.b64 {a64, b64}, [at]; ld.b64 c64, [at+16];\n"                            \
    "cvt.u32.u64 a32, a64; cvt.u32.u64 b32, b64; cvt.u32.u64 c32, c64;\n"           \
    "cvt.u16.u64 a16, a64; cvt.u16.u64 b16, b64; cvt.u16.u64 c16, c64;\n"           \
    "mov.b16 d16, 0; mov.b32 d32, 0; mov.b64 d64, 0;\n"                             \
    "%s;\n"                                                                         \
    "cvt.u64.u16 wide, d16; or.b64 d64, d64, wide;\n"                               \
    "cvt.u64.u32 wide, d32; or.b64 d64, d64, wide;\n"                               \
    "@p or.b64 d64, d64, 1; st.b64 [at+24], d64; }\n"

void snippet_run(const char *snippet, Sample *samples, size_t count) {
    g_autofree char *text = g_strdup_printf(KERNEL_FORMAT, rig_arch(), THREADS, snippet);
    CUlibrary library = rig_load_ptx(text);
    CUdeviceptr pointer = rig_upload(samples, count * sizeof *samples);
    const Shape shape = {(count + THREADS - 1) / THREADS, THREADS, 0};
    unsigned narrow_count = count;
    rig_assert_result(RUN(rig_kernel(library, "snippet"), shape, &pointer, &narrow_count), CUDA_SUCCESS, snippet);
    rig_download(samples, pointer, count * sizeof *samples);
    assert_cuda(CU(cuMemFree)(pointer));
    assert_cuda(CU(cuLibraryUnload)(library));
}

uint64_t random_bits(GRand *random) {
    const uint64_t high = g_rand_int(random);
    return high << 32 | g_rand_int(random);
}
