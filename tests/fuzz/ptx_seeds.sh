#!/bin/sh
# Fills a folder with small PTX modules for the fuzzer to start from: one for each kind of instruction in the test
# kernels and the instruction tests, and one with each kind of declaration.
set -eu
folder=$1
mkdir -p "$folder"
header='.version 9.0 .target sm_90 .address_size 64'
registers='.reg .pred p,q,r,%p<999>; .reg .b16 a16,b16,c16,d16,t16,%rs<999>;
.reg .b32 a32,b32,c32,d32,t32,%r<9999>,%f<9999>; .reg .b64 a64,b64,c64,d64,at,%rd<9999>,%fd<9999>;'

{
    sed -n 's/^[^"]*"\([a-z0-9]*\.[^"%]* [a-z{][^"%]*\)".*/\1;/p' tests/test_sim_integers.c tests/test_sim_floats.c
    for name in matrices orderings programs; do
        "$(realpath build/cuda)/bin/nvcc" -arch=sm_90 -ptx "tests/sim/$name.cu" -o - |
            awk '/^[ \t{]*[a-z].*%.*;/ && !seen[$1]++ { sub(/^[ \t{]*/, ""); sub(/;.*/, ";"); print }'
    done
} | while read -r instruction; do
    echo "$header .entry k() { $registers $instruction }" >"$folder/$(echo "$instruction" | cksum | tr ' ' -)"
done

cat >"$folder/declarations" <<END
$header .file 1 "a.cu"
.extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 a);
.func (.param .b32 r) f(.param .align 8 .b8 x[8]) { .local .b8 d[16]; st.param.b32 [r+0], 1; ret; }
.const .f32 c[2] = {0f3F800000, -1.5}; .global .u64 g[] = {generic(c)+4, f}; .extern .shared .align 16 .b8 e[];
.visible .entry k(.param .u64 .ptr .align 1 a) .maxntid 32, 1, 1 {
.reg .b32 %r<4>; .reg .b64 %rd<2>; .reg .pred p; .shared .u32 s[4];
.loc 1 2 3
.loc 1 4 5, function_name L, inlined_at 1 2 3
ld.param.u64 %rd1, [a]; mov.u32 %r1, %tid.x; T: .branchtargets A, B; brx.idx %r1, T;
A: { .param .b32 v; .param .b64 w; call (v), f, (w); call (v), vprintf, (w, w); call (v), %rd1, (w), P; }
B: ld.shared.u32 %r2, [s+4]; setp.lt.s32 p, %r2, %r1; @!p bra A; bar.sync 0; @p bra B; exit; }
END
