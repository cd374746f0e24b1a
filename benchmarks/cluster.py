"""A build on Dask workers in network namespaces, one killed midway, beside the local build.

Needs root and iproute2. The namespaces and their links exist only while it runs.
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from common import parser, print_table
from distributed import Client

import spembed

DASK, HUB, PORT = [sys.executable, "-m", "dask"], "10.231.0.1", 8786


def ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


def within(namespace: str, command: list[str]) -> list[str]:
    return ["ip", "netns", "exec", namespace, *command]


def start(stack: ExitStack, command: list[str]) -> subprocess.Popen:
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)
    return process


def lay_network(stack: ExitStack, names: list[str]) -> None:
    ip("link add spembed-hub type bridge")
    stack.callback(ip, "link delete spembed-hub")
    ip(f"address add {HUB}/24 dev spembed-hub")
    ip("link set spembed-hub up")
    for number, name in enumerate(names, 2):
        ip(f"netns add {name}")
        stack.callback(ip, f"netns delete {name}")
        ip(f"link add {name} type veth peer name wire netns {name}")
        ip(f"link set {name} master spembed-hub up")
        ip(f"-n {name} address add 10.231.0.{number}/24 dev wire")
        ip(f"-n {name} link set wire up")


def main() -> None:
    given, names, address = (
        parser(__doc__).parse_args(),
        ["spembed-a", "spembed-b"],
        f"tcp://{HUB}:{PORT}",
    )
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=given.cache))).absolute()
        lay_network(stack, names)
        hub = [
            "--host",
            HUB,
            "--port",
            str(PORT),
            "--no-dashboard",
            "--dashboard-address",
            f"{HUB}:0",
        ]
        start(stack, [*DASK, "scheduler", *hub])
        worker = [*DASK, "worker", address, "--no-nanny", "--no-dashboard", "--nthreads", "1"]
        doomed, _ = (start(stack, within(name, worker)) for name in names)
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        shared = spembed.Workspace(folder / "shared", scheduler=address)
        building = ThreadPoolExecutor(1).submit(shared.build, given.corpus, recipe="hybrid")
        while not (list(folder.glob("shared/*/*-vocabulary-*")) or building.done()):
            time.sleep(0.01)
        time.sleep(0.5)
        doomed.kill()
        far, near = (
            building.result(),
            spembed.Workspace(folder / "local").build(given.corpus, recipe="hybrid"),
        )
        same = list(far) == list(near) and np.array_equal(far[list(far)], near[list(near)])
        print_table("Dask", ["workers left", "the same vectors"], [[len(client.nthreads()), same]])


if __name__ == "__main__":
    main()
