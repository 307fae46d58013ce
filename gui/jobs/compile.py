"""The child process that compiles the kernels: numba holds the GIL, which would freeze the window."""

import json

from posecore.warmup import compile_kernels

if __name__ == "__main__":
    compile_kernels(lambda *progress: print(json.dumps(progress), flush=True), everyone=True)
