"""Kills, full disks, pipes and bad lines."""

import json
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import strainwise
from logged_plate import json_lines, logged, outline


def killed_copies(line):
    """Copies of `run` in which the command was killed at each of its changes, and one where not."""
    script = Path(__file__).with_name("killed_commands.py")
    done = subprocess.run([sys.executable, script, *line.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return sorted(Path().glob("run-*"))


@contextmanager
def started(line):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    program = [sys.executable, "-m", "strainwise", *line.split()]
    with subprocess.Popen(program, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def undisturbed(*files):
    return outline(verdict.as_json() for verdict in strainwise.monitor("run", files))


def test_a_kill_at_any_step_loses_nothing_and_counts_nothing_twice(plate):
    rows = plate.rows(70, 1)
    list(strainwise.monitor("run", plate.write("a.csv", rows[:30]), resume=True))
    files = plate.write("a.csv", rows), plate.write("b.csv", plate.rows(30, 2, change=plate.hole))
    expected, copies = undisturbed(*files), killed_copies("monitor run a.csv b.csv --resume")
    assert len(copies) > 10
    for copy in copies:
        list(strainwise.monitor(copy, files, resume=True))
        assert outline(logged(copy)) == expected, copy


@pytest.mark.parametrize("option", ["--restore", "--redo", "baseline.csv"])
def test_a_kill_loses_no_calibration(plate, option):
    def calibrations(run):
        return {path.read_bytes() for path in run.rglob("*.npz") if "calibration" in str(path)}

    for seed in (1, 2):
        strainwise.calibrate("run", plate.write("more.csv", plate.rows(100, seed)))
    strainwise.restore_calibration("run")
    before, copies = calibrations(Path("run")), killed_copies(f"calibrate run {option}")
    assert len(before) == len(copies) == 3
    for copy in copies:
        assert calibrations(copy) >= before
        assert (copy / "calibration.npz").read_bytes() in before


@pytest.mark.parametrize("room", [0, 300, 3000, 20_000])
def test_a_full_disk_loses_nothing(plate, command, room):
    files = plate.write("a.csv", plate.rows(30, 1)), plate.write("b.csv", plate.rows(900, 2))
    command("monitor run a.csv --resume")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        printed = command("monitor run b.csv --resume", 2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "run/record" in printed.err and "free space" in printed.err
    assert "whole record: healthy" not in printed.out
    command("monitor run b.csv --resume")
    assert outline(logged()) == undisturbed(*files)


def test_a_followed_monitor_ends_in_order_on_sigterm(plate, command):
    lines = plate.text(plate.rows(90, 1)).splitlines(keepends=True)
    (log := Path("log.csv")).write_text("".join(lines[:31]))
    command("monitor run log.csv --resume")
    with started("monitor run log.csv --resume --follow --json --page page.html") as process:
        with log.open("a") as file:
            file.write("".join(lines[31:71]))
        assert [json.loads(process.stdout.readline())["row"] for _ in range(2)] == [20, 40]
        process.send_signal(signal.SIGTERM)
        out, err, status = process.stdout.read(), process.stderr.read(), process.wait()
    assert (status, json_lines(out)[-1]["rows"]) == (143, 10), err
    assert err.startswith("whole record: healthy")
    assert "The whole record is healthy" in Path("page.html").read_text()
    assert sum(verdict["rows"] for verdict in logged()) == 70
    log.write_text("".join(lines))
    command("monitor run log.csv --resume")
    assert outline(logged()) == undisturbed(log)


def test_rows_from_a_pipe_outlast_a_kill(plate, command):
    with started("monitor run - --resume --json") as process:
        process.stdin.write(plate.text(plate.rows(30, 1)))
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["file"] == "-"
    command(f"monitor run {plate.write('next.csv', plate.rows(20, 2))} --resume")
    assert [verdict["rows"] for verdict in logged()] == [20, 10, 20]


@pytest.mark.parametrize("file", ["bad.csv", "missing.csv"])
@pytest.mark.parametrize("option", ["", "--resume"])
def test_after_an_error_nothing_says_healthy(plate, command, file, option):
    plate.write("good.csv", plate.rows(40, 1))
    Path("bad.csv").write_text(plate.text(plate.rows(40, 2)) + "1,2,3,oops,5,6,7,8,9\n")
    line = f"monitor run good.csv {file} --page page.html {option}"
    printed = command(line, 2)
    assert printed.out.splitlines()[-1] == "whole record: undecided (stopped by an error)"
    assert file in printed.err
    page = Path("page.html").read_text()
    assert "record is undecided: stopped by an error" in page and f"<p>{file}" in page
    last = json_lines(command(f"{line} --json", 2).out)[-1]
    assert (last["state"], last["record"]["state"], last["rows"]) == ("undecided", "undecided", 0)


def test_a_stored_record_stays_undecided_until_its_bad_file_is_mended(plate, command):
    plate.write("good.csv", plate.rows(40, 1))
    Path("bad.csv").write_text(plate.text(plate.rows(40, 2)) + "1,2,3,oops,5,6,7,8,9\n")
    command("monitor run good.csv bad.csv --resume", 2)
    assert "record: undecided" in command("monitor run good.csv --resume").out
    plate.write("bad.csv", plate.rows(40, 2))
    assert "record: healthy" in command("monitor run bad.csv --resume").out
