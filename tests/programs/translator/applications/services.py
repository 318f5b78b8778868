"""Threads, processes, signals, extension modules and a callback from C."""

import ctypes
import hashlib
import json
import multiprocessing
import signal
import subprocess
import threading
import zlib


def digest(count):
    text = json.dumps([{"n": n, "root": n**0.5} for n in range(count)])
    return hashlib.sha256(zlib.compress(text.encode())).hexdigest()


results = {}
threads = [threading.Thread(target=lambda n=n: results.update({n: digest(2000 * n)})) for n in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(sorted(results.items()))

with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(digest, [10, 100, 1000]))
print(subprocess.run(["tr", "a-z", "A-Z"], input=b"child", capture_output=True).stdout)

pointer = ctypes.POINTER(ctypes.c_int)
numbers = (ctypes.c_int * 100)(*(n * 37 % 100 for n in range(100)))
ctypes.CDLL(None).qsort(numbers, 100, 4, ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(lambda a, b: a[0] - b[0]))
print(list(numbers))

signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    while True:
        pass
except KeyboardInterrupt:
    print("interrupted")
