"""Campaigns on local workers, on a Dask scheduler on loopback, and on stand-ins for the queues."""

import os
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest
from distributed import Client, LocalCluster

import strip
from strainwise import InputError, SolverError, use_cluster
from strainwise.cluster import Settings, gather, study_cluster
from strainwise.model import LoadCase, Supports
from strainwise.processes import is_alive
from strainwise.solver import get_solver
from strainwise.solver.known_answers import pulled
from strainwise.solver.specimens import bar

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses shell scripts and signals")

MODEL = bar()
CASES = [LoadCase("", Supports.on(pulled(MODEL).supports.dofs, shift)) for shift in (1.0, 2, 3)]
MOCK = f"{shlex.quote(sys.executable)} -m strainwise_mock.abaqus"
SQUARES = [partial(pow, number, 2) for number in range(5)]


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def until(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    own = {"dashboard": False, "allowed_failures": 0}
    with LocalCluster(
        n_workers=3, threads_per_worker=1, scheduler_kwargs=own, **options
    ) as cluster:
        yield cluster.scheduler_address


def test_abaqus_jobs_use_the_licences_and_no_more(scheduler, tmp_path):
    log = tmp_path / "licences"
    command = script(
        tmp_path / "abaqus",
        f"""echo + >> {log}
until [ $(grep -c + {log}) -ge 2 ]; do sleep 0.05; done
{MOCK} "$@"
echo - >> {log}""",
    )
    solver = get_solver("abaqus", command=command, batch=1, folder=tmp_path, time_limit=90)
    with use_cluster(scheduler=scheduler, workers=3, licences=2):
        assert solver.solve(MODEL, CASES).displacements[:, -1, 0] == pytest.approx([1, 2, 3])
    marks = "".join(log.read_text().split())
    assert max(2 * marks[:n].count("+") - n for n in range(len(marks))) == 2
    with ThreadPoolExecutor(1) as closed:
        pass
    with use_cluster(closed):  # finished jobs need no worker
        assert solver.solve(MODEL, CASES).displacements[:, -1, 0] == pytest.approx([1, 2, 3])


def test_nested_campaigns_keep_to_the_licences():
    held, most = [], []

    def job():
        held.append(None)
        most.append(len(held))
        time.sleep(0.02)
        held.pop()

    def specimen():
        with use_cluster(threads, licences=8):
            gather([job] * 3, licensed=True)

    for keys, expected in (({}, 1), ({"licences": 2}, 2)):
        with ThreadPoolExecutor(8) as threads, use_cluster(threads, **keys):
            gather([specimen] * 4, licensed=True)
        assert 1 <= max(most) <= expected


def hanging(tmp_path, others="sleep 600"):
    """An Abaqus that notes its process and locks its job. The second one started does `others`."""
    text = f"""touch job.lck; echo $$ >> {tmp_path}/pids
mkdir {tmp_path}/first 2> /dev/null && exec sleep 600
{others}"""
    return script(tmp_path / "abaqus", text)


def noted(tmp_path):
    path = tmp_path / "pids"
    return list(map(int, path.read_text().split())) if path.exists() else []


def test_a_failed_job_reaches_the_user_and_stops_the_others(scheduler, tmp_path):
    command = hanging(tmp_path, "echo Abaqus Error: no memory")
    solver = get_solver("abaqus", command=command, batch=1, folder=tmp_path)
    with Client(scheduler, set_as_default=False) as client:
        with use_cluster(client, licences=2), pytest.raises(SolverError, match="Error: no memory"):
            solver.solve(MODEL, CASES)
        assert client.status == "running"
    assert [psutil.pid_exists(pid) for pid in noted(tmp_path)] == [False, False]
    assert not list(tmp_path.rglob("*.lck"))


@pytest.mark.parametrize("local", [True, False])
def test_order_errors_and_a_dead_worker(scheduler, local):
    with use_cluster(scheduler="local" if local else scheduler, workers=2):
        assert gather([partial(time.sleep, 0.2), *SQUARES]) == [None, 0, 1, 4, 9, 16]
        assert os.getpid() not in gather([os.getpid])
        with pytest.raises(InputError, match="No solver 'none'"):
            gather([partial(get_solver, "none")])
        with pytest.raises(SolverError, match=r"A worker .*died.*repeat the command"):
            gather([partial(os._exit, 1)])


@pytest.mark.parametrize("signal_", [signal.SIGINT, signal.SIGKILL], ids=["interrupt", "kill"])
def test_no_process_outlives_a_command(tmp_path, signal_):
    solver = f'[solver]\nname = "abaqus"\ncommand = "{hanging(tmp_path)}"\n'
    study = strip.write_study(tmp_path, strip.STUDY + solver)
    command = [sys.executable, "-m", "strainwise", "run", study, "-o", tmp_path, "--workers", "2"]
    with subprocess.Popen(
        [*command, "--licences", "2"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            until(lambda: noted(tmp_path) and list(tmp_path.rglob("*.holder")))
            family = psutil.Process(run.pid).children(recursive=True)
        finally:
            (os.killpg if signal_ == signal.SIGINT else os.kill)(run.pid, signal_)
        said = run.stderr.read()
    if signal_ == signal.SIGINT:
        assert (run.returncode, "Interrupted" in said, "Traceback" in said) == (130, True, False)
    assert set(noted(tmp_path)) < {process.pid for process in family}
    until(lambda: not any(map(is_alive, family)))
    assert not list(tmp_path.rglob("*.lck"))


@pytest.fixture
def queue(tmp_path, monkeypatch):
    """Commands that start a job's script on this computer, and end it."""
    for submit, cancel in (("sbatch", "scancel"), ("qsub", "qdel")):
        job = tmp_path / "job.sh"
        script(tmp_path / submit, f'cp "$1" {job}; setsid bash {job} > {job}.log 2>&1 & echo $!')
        # As a queue does, it kills what has not ended some seconds after it was asked to.
        ending = 'kill -TERM "-$1"; (sleep 3; kill -KILL "-$1") > /dev/null 2>&1 &'
        script(tmp_path / cancel, f'echo "$1" >> {tmp_path}/cancelled; {ending}')
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    loopback = next(name for name in psutil.net_if_addrs() if name in ("lo", "lo0"))
    return {"interface": loopback, "cores": 4, "queue": "short", "account": "wing", "wait": 90}


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("slurm", ["-p short", "-A wing", "--cpus-per-task=4", "--mem=4G", "-t 04:00:00"]),
        ("pbs", ["-q short", "-A wing", "-l select=1:ncpus=4:mem=3815MB", "-l walltime=04:00:00"]),
    ],
)
def test_a_queue_gives_workers_that_listen_only_where_told(queue, tmp_path, name, header):
    def listening():
        return {c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"}

    earlier = listening()  # such as the mock MAPDL of other tests
    options, ctrl_c = (
        {"job_script_prologue": ["export MODULE=loaded"]},
        signal.getsignal(signal.SIGINT),
    )
    with use_cluster(scheduler=name, options=options, **queue):
        tasks = [os.getpid, partial(os.getenv, "MODULE"), listening]
        pid, module, addresses = gather(tasks)
        worker = psutil.Process(pid)
        assert module == "loaded"
        for opened in (addresses, listening() - earlier):
            assert {address.ip for address in opened} == {"127.0.0.1"}
    text = (tmp_path / "job.sh").read_text()
    assert all(f" {line}\n" in text for line in header) and " tls://127.0.0.1:" in text
    assert len((tmp_path / "cancelled").read_text().split()) == 1
    until(lambda: not is_alive(worker))
    assert signal.getsignal(signal.SIGINT) is ctrl_c


@pytest.mark.parametrize(
    ("answer", "keys", "error", "message"),
    [
        ("echo invalid partition >&2; exit 1", {}, SolverError, "refused a job: invalid partition"),
        ("echo 7", {"wait": 0.5}, SolverError, "no worker for 0.5 s"),
        ("", {"options": {"colour": 1}}, InputError, "colour"),
        ("", {"interface": "none0"}, InputError, "none0"),
    ],
)
def test_a_queue_that_gives_no_worker(queue, tmp_path, answer, keys, error, message):
    script(tmp_path / "sbatch", answer)
    script(tmp_path / "scancel", "")
    with use_cluster(scheduler="slurm", **queue | keys), pytest.raises(error, match=message):
        gather(SQUARES)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"workers": 0}, "workers: .*greater than or equal to 1"),
        ({"licenses": 2}, "Did you mean 'licences'"),
        ({"scheduler": "lsf"}, "give local, slurm, pbs"),
        ({"scheduler": "slurm"}, "Say on which one"),
        ({"scheduler": "pbs", "interface": "lo"}, "'qsub' was not found"),
        ({"queue": "short\nrm x"}, "queue"),
    ],
)
def test_bad_keys_are_named_before_any_work(monkeypatch, keys, message):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=message), use_cluster(**keys), study_cluster(Settings()):
        pass


def test_a_lacking_extra_is_named(monkeypatch):
    for module in ("dask_pools", "queues"):
        monkeypatch.delitem(sys.modules, f"strainwise.cluster.{module}", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(InputError, match=r'pip install "strainwise\[cluster\]"'),
        study_cluster(Settings(scheduler="slurm")),
    ):
        pass
