"""Small files that ask for much, each given to its command. `limits.py` runs this."""

import gzip
import io
import json
import random
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from synreason.files.row_writing import write_rows

MEMORY_CAP = 2_000_000_000
MAX_GROWTH = 12
ROW = {"target": "BaTiO3", "references": "BaCO3 + TiO2", "completion": "CELL"}
SOURCES = [m + a for m in ("Ba", "Sr", "Ca") for a in ("O", "CO3", "(NO3)2", "(OH)2", "Cl2")]

# Runs the command on an ordinary file first, so that start-up is left out of the second run.
TIMED = f"""
import json, re, resource, sys, time
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_CAP}, {MEMORY_CAP}))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from click.testing import CliRunner
from synreason.cli.main import main
for words in json.loads(sys.argv[1]):
    start = time.process_time()
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    spent = time.process_time() - start
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
print(json.dumps([spent, peak / 1e6, result.exit_code, result.output[-2000:]]))
"""


def parquet(path, rows, length, in_one_row=False):
    texts = pa.DictionaryArray.from_arrays(pa.array([0] * rows, pa.int32()), ["x" * length])
    columns = {name: [cell] * (1 if in_one_row else rows) for name, cell in ROW.items()}
    if in_one_row:
        columns["notes"] = pa.ListArray.from_arrays([0, rows], texts)
    else:
        columns["completion"] = texts
    pq.write_table(pa.table(columns), path, compression="zstd", store_schema=False)


def workbook(path, old, piece, times=1):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(list(ROW))
    book.active.append(list(ROW.values()))
    book.save(saved)
    with zipfile.ZipFile(saved) as plain, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in plain.namelist():
            before, found, after = plain.read(name).partition(old)
            with new.open(name, "w") as part:
                part.writelines([before, *[piece] * (times if found else 0), after])


def merged(path, count):
    """Each covers most of the sheet."""
    cells = b"".join(b'<mergeCell ref="E%d:XFD1048576"/>' % (n + 2) for n in range(count))
    workbook(path, b"</sheetData>", b"</sheetData><mergeCells>%b</mergeCells>" % cells)


def aliases(path, levels):
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(levels)]
    path.write_text("\n".join(["a0: &a0 [O2]", *lines, f"ignore: *a{levels}"]))


def gzip_line(path, megabytes):
    path.write_bytes(gzip.compress(b"x" * 1_000_000) * megabytes)


def noted(path, note):
    path.write_text(json.dumps(ROW | {"note": note}))


def own_references(path, count):
    sets = [[f"BaO1.{number:05}1", "TiO2"] for number in range(count)]
    answers = [f"```python\n{[SOURCES[:2], each]}\n```" for each in reversed(sets)]
    pairs = zip(sets, answers, strict=True)
    write_rows(path, (ROW | {"references": [s], "completion": a} for s, a in pairs))


def one_group(path, count):
    """As verl dumps it. No two logged rewards are equal."""
    chance = random.Random(0)

    def rollout():
        answer = [[chance.choice(SOURCES), "TiO2"] for _ in range(3)]
        terms = {"first": chance.random(), "second": chance.random()}
        dumped = {"input": "Make BaTiO3.", "gts": ROW["references"], "step": 1}
        return (
            dumped | terms | {"output": f"```python\n{answer}\n```", "score": sum(terms.values())}
        )

    write_rows(path, (rollout() for _ in range(count)))


# A job: the command, its file's suffix and maker, and the maker's arguments for an ordinary one.
PARQUET = ("score", "parquet", parquet, [1, 1])
WORKBOOK = ("score", "xlsx", workbook, [b"CELL", b"x"])
MERGED = ("score", "xlsx", merged, [1])
CONFIG = "score --example --config"
# Name, job, the maker's arguments, and what the refusal says (None if the file must be read).
CASES = [
    ("Parquet, 128 rows of 8M characters", PARQUET, [128, 8_000_000], None),
    ("Parquet, the same in one row", PARQUET, [128, 8_000_000, True], "cap"),
    ("xlsx, a cell of 300M characters", WORKBOOK, [b"CELL", b"x" * 10**6, 300], "cap"),
    ("xlsx, row 2,000,000,000", WORKBOOK, [b'row r="2"', b'row r="2000000000"'], "Excel's last"),
    ("xlsx, 30,000 merged ranges", MERGED, [30_000], None),
    ("xlsx, 1M merged ranges", MERGED, [1_000_000], "cap"),
    ("YAML, nested aliases", (CONFIG, "yaml", aliases, [0]), [10], "cap"),
    ("a config, gzip of 1 GB", (CONFIG, "toml", gzip_line, [0]), [1000], "cap"),
    ("explain, a gzip line of 1 GB", ("explain -r BaO", "gz", gzip_line, [1]), [1000], "cap"),
    ("score, a gzip line of 1 GB", ("score", "gz", gzip_line, [1]), [1000], "cap"),
]
# Name, command, maker and size, for jobs that must grow no faster than their input.
GROWING = [
    ("evaluate, {:,} references of one target", "evaluate", own_references, 1000),
    ("audit, {:,} rollouts in one group", "audit", one_group, 5000),
]


def timed(command, suffix, make, ordinary, hard):
    """CPU seconds beyond start-up, peak MB, the exit status and the end of the output."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.{suffix}") for name in ("ordinary", "hard")]
        for path, arguments in zip(paths, (ordinary, hard), strict=True):
            make(path, *arguments)
        commands = json.dumps([[*command.split(), str(path)] for path in paths])
        done = subprocess.run([sys.executable, "-c", TIMED, commands], capture_output=True)
    return json.loads(done.stdout) if done.returncode == 0 else [float("inf"), 0, None, ""]


def measure():
    """For each case: its name, CPU seconds, peak MB, the outcome, and whether that is right."""
    for name, job, arguments, refusal in CASES:
        spent, peak, status, output = timed(*job, arguments)
        right = status == 1 and refusal in output if refusal else status == 0
        yield name, spent, peak, {0: "read", 1: "refused"}.get(status, "crashed"), right
    for name, command, make, size in GROWING:
        tenth, whole = (
            min(timed(command, "jsonl", make, [4], [rows]) for _ in range(2))
            for rows in (size // 10, size)
        )
        growth = whole[0] / tenth[0]
        right = tenth[2] == whole[2] == 0 and growth <= MAX_GROWTH
        yield name.format(size), *whole[:2], f"{growth:.1f} times a tenth's time", right
    spent, peak, _, output = timed("score --keep note --out -", "jsonl", noted, [""], ["\x9b2J"])
    yield "--out -, a control code", spent, peak, "escaped", r"\u009b2J" in output
