"""Each command and its Python call, on the examples and on unrelated models of three sizes."""

import polars
from clock import STRAINWISE, process, python
from models import write_beam, write_boom
from records import write_record

import strainwise

MODELS = [
    "spoiler",
    "panel",
    *(f"{m}-{size}" for m in ("beam", "boom") for size in ("10k", "100k", "1M")),
]
# The command's arguments, the same in Python, and what it leaves behind that would spare it work.
_SMALL_AND_LARGE = [
    ("inspect {deck}", "inspect('{deck}')", ""),
    ("init {deck} -o new.toml", "init('{deck}', 'new.toml')", "new.toml"),
    ("solve {deck} -o u.csv", "solve('{deck}', output='u.csv')", ""),
    ("strains study.toml -o s.csv", "strains('study.toml', 's.csv')", ""),
    ("run study.toml -o run", "run('study.toml', 'run')", "run"),
    ("calibrate run baseline.csv", "calibrate('run', 'baseline.csv')", ""),
    ("monitor run minute.csv --json", "monitor('run', 'minute.csv')", ""),
    ("export run --format c -o c", "export('run', 'c')", ""),
]
_TRACK = (
    "track run minute.csv -o t.csv --no-count",
    "track('run', 'minute.csv', 't.csv', count=False)",
    "",
)
_MANY_SOLVES = [
    ("place study.toml --count 9 -o p.csv", "place('study.toml', 9, 'p.csv')", ""),
    (
        "update study.toml hold.csv --step {step}",
        "update('study.toml', 'hold.csv', step='{step}')",
        "",
    ),
    ("validate run --specimens 1", "validate('run', specimens=1)", ""),
]
_CALL = """
import collections.abc, time, strainwise
strainwise.{name}
start = time.perf_counter()
result = strainwise.{call}
for _ in result if isinstance(result, collections.abc.Iterator) else ():
    pass
print(time.perf_counter() - start)
"""


def timed(name, folder):
    """Print a table. The Python call's time leaves out the interpreter's start and the import."""
    kind, _, size = name.partition("-")
    if size:
        {"beam": write_beam, "boom": write_boom}[kind](folder, size)
    else:
        strainwise.write_example(name, folder)
    tasks = _SMALL_AND_LARGE + [_TRACK] * (name == "panel") + _MANY_SOLVES * (size != "1M")
    values = {"deck": "model.inp" if size else f"{name}.inp"}
    print(f"{name:<12}{'command':>10}{'Python':>10}{'memory':>10}", flush=True)
    for arguments, call, leftover in tasks:
        title = arguments.split()[0]
        values |= _inputs(title, folder)
        whole = process([*STRAINWISE, *arguments.format(**values).split()], folder)
        if leftover:
            (folder / leftover).rename(folder / f"first-{leftover}")
        inner = float(python(_CALL.format(name=title, call=call.format(**values)), folder).printed)
        print(
            f"  {title:<10}{whole.seconds:8.2f} s{inner:8.2f} s{whole.gigabytes:7.2f} GB",
            flush=True,
        )


def _inputs(command, folder):
    """Write the readings that a command needs, and give the name of their step."""
    if command == "calibrate":
        write_record(folder / "baseline.csv", folder / "run", 400)
        write_record(folder / "minute.csv", folder / "run", 60_000)
    if command != "update":
        return {}
    strains = polars.read_csv(folder / "s.csv").head(1)
    readings = 1.05 * strains.drop("case", "isf", strict=False)
    readings.rename(lambda gauge: f"{gauge} [um/m]").write_csv(folder / "hold.csv")
    return {"step": strains["case"][0]}
