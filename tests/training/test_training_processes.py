import os
import socket
import subprocess
import sys
import time

import psutil
import pytest
import torch

from ghostbench.models.cards import read_card
from ghostbench.training import TrainingProcess, can_resume
from ghostbench.training.hardware import Hardware
from ghostbench.training.setup import prepare


def test_a_child_process_reports_and_saves_when_cancelled(tiny, out):
    process = TrainingProcess(tiny.replace(minutes=30), out)
    while process.state == "running" and not process.report.seconds_left:
        time.sleep(0.05)
    process.cancel()
    assert process.wait() == "cancelled", process.error
    assert 0 < process.report.seconds_left < 1800
    assert process.report.history and process.report.pictures.ndim == 4
    assert can_resume(out) and read_card(out).network == "decoder"


def test_a_child_process_hands_back_its_error(out):
    process = TrainingProcess(None, out)
    assert process.wait() == "failed"
    assert "no unfinished training" in str(process.error)


@pytest.mark.parametrize(
    "changes",
    [
        *({"network": network} for network in ("hed", "dnn", "unrolled", "decoder")),
        *({"network": network, "published": True} for network in ("hed", "dnn")),
        {"patterns": "learned"},
    ],
)
def test_a_step_reaches_every_trained_weight_as_torchrun_requires(tiny, changes):
    plan = tiny.replace(objects=8, batch=2, **changes)
    task, _ = prepare(plan, Hardware(torch.device("cpu")), None, lambda *_: None)
    task(task.variants[0]).backward()
    assert all(w.grad is not None for w in task.parameters() if w.requires_grad)


def test_two_processes_share_a_training_under_torchrun(out):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    launcher = f"--nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    options = "--size 8 --count 12 --objects 20 --batch 4 --steps 8 --device cpu"
    command = f"-m torch.distributed.run {launcher} -m ghostbench.app train {options} --out".split()
    loopback = next(
        name
        for name, addresses in psutil.net_if_addrs().items()
        if "127.0.0.1" in (address.address for address in addresses)
    )
    # Torch's Windows builds have no libuv for the rendezvous.
    environment = os.environ | {"GLOO_SOCKET_IFNAME": loopback, "USE_LIBUV": "0"}
    result = subprocess.run(
        [sys.executable, *command, out], capture_output=True, text=True, env=environment
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == [str(out)]
    (training,) = read_card(out).training
    assert (training["processes"], training["batch"]) == (2, 8)
    assert training["steps"] > 0
