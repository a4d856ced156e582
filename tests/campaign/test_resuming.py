"""A record of many files and many calls."""

import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import strainwise
from logged_plate import HOLE, json_lines, logged, outline
from strainwise import InputError


def judged(*files, **options):
    return [verdict.as_json() for verdict in strainwise.monitor("run", *files, **options)]


@pytest.fixture
def days(plate):
    """Three days with their own zeros. The hole comes at row 40 of the second."""
    rows = [plate.rows(90, 1), plate.rows(90, 2), plate.rows(90, 3, change=plate.hole)]
    rows[1][40:] = plate.rows(90, 2, change=plate.hole)[40:]
    return [plate.write(f"day-{day}.csv", own, day=day) for day, own in enumerate(rows)]


def test_files_are_one_record_with_dates_and_findings(days, command):
    lines = json_lines(command(f"monitor run {' '.join(days)} --json").out)
    assert [line["file"] for line in lines] == np.repeat(days, 5).tolist()
    assert [line["row"] for line in lines[::5]] == [0, 0, 0]
    assert lines[1]["timestamp"] == "2026-03-01T08:00:20"
    assert [line["record"]["state"] for line in lines] == ["healthy"] * 7 + ["damaged"] * 8
    record = lines[-1]["record"]
    row = lines[7]["row"]
    since = {"file": "day-1.csv", "row": row, "timestamp": f"2026-03-02T08:00:{row}"}
    assert since.items() <= record["since"].items()
    (finding,) = record["findings"]
    assert (finding["kind"], finding["kinds"]) == ("hole", {"hole": 1.0})
    assert finding["location"] == record["location"] == pytest.approx(HOLE, abs=6)
    assert finding["size"] == record["diameter"] == pytest.approx(8, rel=0.25)
    assert max(map(abs, record["residuals"].values())) > 5
    assert not Path("run/record").exists()


def test_day_by_day_is_as_in_one_call(days):
    whole = judged(days)
    daily = [verdict for day in days for verdict in judged(day, resume=True)]
    assert outline(daily) == outline(logged()) == outline(whole)


@pytest.mark.parametrize("history", ["varied", "sine", "holds"])
def test_a_file_cut_anywhere_and_resumed_gives_the_same_verdicts(plate, history):
    count = {"varied": 70, "sine": 400, "holds": 1500}[history]
    text = plate.text(plate.rows(count, 4, history=history))
    (log := Path("log.csv")).write_text(text)
    whole = outline(judged(log))
    ends = [index + 1 for index, letter in enumerate(text) if letter == "\n"]
    rows = {2, 3, 20, 21, *np.random.default_rng(0).integers(4, count, 4).tolist()}
    for end in sorted({*(ends[row] - back for row in rows for back in (0, 4, 20)), len(text)}):
        log.write_text(text[:end])
        judged(log, resume=True)
    assert len(whole) > 2
    assert outline(logged()) == whole


def test_a_full_window_at_the_cut_is_given_once(plate):
    rows = plate.rows(60, 1)
    given = [
        judged(plate.write("log.csv", rows[:end]), resume=True) for end in (20, 21, 21, 50, 60)
    ]
    assert [[(v["row"], v["rows"]) for v in call] for call in given] == [
        [(0, 20)],
        [(20, 1)],
        [],
        [(20, 20), (40, 10)],
        [(40, 20)],
    ]


def test_repeated_renamed_and_overlapping_files_count_each_row_once(plate):
    rows = plate.rows(200, 1)
    cuts = {"morning": (0, 70), "again": (0, 70), "later": (63, 100), "evening": (150, 200)}
    for name, (start, end) in (cuts | {"day": (0, 200), "part": (13, 170)}).items():
        judged(plate.write(f"{name}.csv", rows[start:end]), resume=True)
    assert sum(verdict["rows"] for verdict in logged()) == 200
    assert min(verdict["row"] for verdict in logged()) == 0
    assert sum(v["rows"] for v in judged([f"{name}.csv" for name in (*cuts, "day")])) == 200


def test_equal_readings_on_another_date_are_new(plate):
    files = [plate.write(f"{day}.csv", plate.rows(40, 1), day=day) for day in (0, 1)]
    assert len(judged(files)) == 4


def test_without_new_rows_a_script_still_learns_the_verdict(days, command):
    command(f"monitor run {' '.join(days)} --resume")
    before, printed = logged(), command("monitor run day-0.csv --resume --json")
    (line,) = json_lines(printed.out)
    assert (line["rows"], line["reason"], line["record"]["state"]) == (0, "no new rows", "damaged")
    assert "judged before" in printed.err
    assert logged() == before


def test_exit_on_damage(days, command):
    command("monitor run day-0.csv --resume --exit-on-damage")
    lines = command("monitor run day-1.csv --resume --exit-on-damage", 4).out.splitlines()
    assert [line.split(": ")[1].split()[0] for line in lines] == ["healthy,"] * 2 + ["damaged"] * 2
    for rest in ("day-0.csv", "day-0.csv --follow", "missing.csv", "day-2.csv"):
        printed = command(f"monitor run {rest} --resume --exit-on-damage", 4)
        assert printed.out.splitlines()[-1].startswith("whole record: damaged")
    assert sum(verdict["rows"] for verdict in logged()) == 270


def test_damage_from_an_open_window_is_not_taken_back(plate):
    rows = plate.rows(60, 1)
    rows[:3] = plate.rows(60, 1, change=3 * plate.hole)[:3]
    assert judged(plate.write("log.csv", rows[:3]), resume=True)[-1]["record"]["state"] == "damaged"
    later = judged(plate.write("log.csv", rows), resume=True)
    assert {verdict["record"]["state"] for verdict in later} == {"damaged"}


def test_restart_keeps_the_old_record(days):
    old = judged(days, resume=True)
    assert judged("day-0.csv", restart=True)[-1]["record"]["state"] == "healthy"
    assert json_lines(Path("run/earlier-records/0001/verdicts.jsonl").read_text()) == old
    assert len(logged()) == 5


@pytest.mark.parametrize("files", ["day-9.csv", "day-0.csv day-9.csv", "gauges.csv", "run"])
def test_a_wrong_file_does_not_set_the_record_aside(days, command, files):
    old = judged(days, resume=True)
    assert files.split()[-1] in command(f"monitor run {files} --restart", 2).err
    assert logged() == old
    assert not Path("run/earlier-records").exists()


def test_two_monitors_cannot_share_a_record(days):
    first = strainwise.monitor("run", "day-0.csv", resume=True)
    for option in ("resume", "restart"):
        with pytest.raises(InputError, match="Another monitor"):
            judged("day-1.csv", **{option: True})
    assert len(judged("day-1.csv")) == 5
    next(first)
    first.close()
    assert first.record.state == "undecided"
    judged(days, resume=True)
    assert outline(logged()) == outline(judged(days))


def test_a_rerun_or_a_calibration_never_forgets_damage(plate, days, command):
    since = judged(days, resume=True)[-1]["record"]["since"]
    Path("study.toml").write_text(Path("study.toml").read_text() + "seed = 1\n")
    changes = ["run study.toml -o run", "calibrate run other.csv", "calibrate run --restore"]
    plate.write("other.csv", plate.rows(200, 9))
    for seed, change in enumerate(changes, 10):
        assert ("still damaged" in command(change).out) == ("other.csv" in change)
        assert judged(days, resume=True) == []
        record = judged(plate.write(f"{seed}.csv", plate.rows(30, seed)), resume=True)[-1]["record"]
        assert (record["state"], record["since"]) == ("damaged", since)
    assert sum(verdict["rows"] for verdict in logged()) == 270 + 90


@pytest.mark.parametrize("file", ["state.npz", "rows.bin"])
@pytest.mark.parametrize("harm", ["cut", "deleted"])
def test_a_damaged_record_is_refused_and_kept(days, command, file, harm):
    old, path = judged(days, resume=True), Path("run/record", file)
    path.write_bytes(path.read_bytes()[:-50]) if harm == "cut" else path.unlink()
    said = command("monitor run day-0.csv --resume", 2).err
    assert f"{file} is missing or damaged. Use --restart" in said
    assert logged() == old
    assert len(judged("day-0.csv", restart=True)) == 5


def test_a_copied_folder_goes_on_with_its_record(days):
    judged("day-0.csv", resume=True)
    shutil.move("run", "moved")
    assert len(list(strainwise.monitor("moved", days, resume=True))) == 10


def test_memory_stays_flat(plate):
    hold, rng, peaks = plate.rows(1, 1), np.random.default_rng(0), []
    header = plate.text(hold).partition("\n")[0]
    for day in range(4):
        rows = hold + rng.normal(0, 2, (30_000, 9))
        np.savetxt(f"{day}.csv", rows, "%.1f", ",", header=header, comments="")
        tracemalloc.start()
        assert sum(v.rows for v in strainwise.monitor("run", f"{day}.csv", resume=True)) == 30_000
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[-1] < 1.1 * peaks[1]
