"""Calls a tuned layer_norm through ctypes: on PyTorch's tensors where it sees a GPU, else on the driver's own memory.

    fusetune sweep layer_norm --dtype f32
    fusetune dispatch layer_norm -o tuned.h
    cc -O2 -shared -fPIC -DFUSETUNE_IMPLEMENTATION -I/usr/local/cuda/include -xc tuned.h -o libtuned.so -lcuda
    python3 layer_norm.py ./libtuned.so

Without a GPU, add --modelled to dispatch and -Lbuild/sim to cc, and run with LD_LIBRARY_PATH=build/sim.
"""

import importlib
import importlib.util
import statistics
import sys
from ctypes import CDLL, byref, c_char_p, c_double, c_float, c_int64, c_size_t, c_void_p, sizeof
from types import ModuleType

ROWS, COLUMNS, EPS, TOLERANCE = 4, 768, 1e-5, 1e-4


def load(path: str) -> CDLL:
    tuned = CDLL(path)
    # The stream, then x, gamma, beta, y, mean and rstd, then R and N, then eps.
    tuned.ft_layer_norm_f32.argtypes = [c_void_p] * 7 + [c_int64] * 2 + [c_double]
    tuned.ft_explain.restype = c_char_p
    return tuned


def layer_norm(tuned: CDLL, stream: int, tensors: list[int | None]) -> None:
    result = tuned.ft_layer_norm_f32(stream, *tensors, ROWS, COLUMNS, EPS)
    if result:
        raise RuntimeError(f"CUDA error {result}: {tuned.ft_explain().decode()}")


def error_with_torch(tuned: CDLL, torch: ModuleType) -> float:
    x = torch.randn(ROWS, COLUMNS, device="cuda")
    gamma, beta = torch.randn(2, COLUMNS, device="cuda")
    mean, rstd = torch.empty(2, ROWS, device="cuda")
    y = torch.empty_like(x)
    stream = torch.cuda.current_stream().cuda_stream
    layer_norm(tuned, stream, [tensor.data_ptr() for tensor in (x, gamma, beta, y, mean, rstd)])
    return float((y - torch.nn.functional.layer_norm(x, [COLUMNS], gamma, beta, EPS)).abs().max())


def error_with_driver(tuned: CDLL) -> float:
    driver = CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if result := driver[name](*arguments):
            raise RuntimeError(f"{name} gave CUDA error {result}")

    context = c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)

    row = [float(column % 17) for column in range(COLUMNS)]
    values = (c_float * (ROWS * COLUMNS))(*(row * ROWS))
    size = c_size_t(sizeof(values))
    x, y, mean, rstd = pointers = [c_void_p() for _ in range(4)]
    for pointer in pointers:
        call("cuMemAlloc_v2", byref(pointer), size)
    call("cuMemcpyHtoD_v2", x, values, size)
    layer_norm(tuned, 0, [x.value, None, None, y.value, mean.value, rstd.value])
    call("cuMemcpyDtoH_v2", values, y, size)

    centre, spread = statistics.fmean(row), (statistics.pvariance(row) + EPS) ** 0.5
    errors = [abs(got - (value - centre) / spread) for got, value in zip(values, row * ROWS, strict=True)]
    return float(next((error for error in errors if not error <= TOLERANCE), max(errors)))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    tuned = load(sys.argv[1])
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    error = error_with_torch(tuned, torch) if torch and torch.cuda.is_available() else error_with_driver(tuned)
    if not error <= TOLERANCE:
        sys.exit(f"the result is off by {error}")
    print(f"the result is right, from {tuned.ft_explain().decode()}")


if __name__ == "__main__":
    main()
