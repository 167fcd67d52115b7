"""Measures a copying screen on Karnalim's IR-Plag data set of Java programs; see docs/measurements.md."""

import argparse
import csv
import shutil
from pathlib import Path
from statistics import mean

from similarity import Ranking, average_precision


def stage(data: Path, target: Path) -> None:
    """Makes a class of each task: its original, the copies of that, and the independent solutions."""
    for file in sorted(data.glob("case-*/**/*.java")):
        task, *folders, _ = file.relative_to(data).parts
        student = target / task / "-".join(folders)
        student.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, student)


def read_ranking(path: Path) -> Ranking:
    """The data set labels each program only against its task's original."""
    with path.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if "original" in (row["a"], row["b"])]
    return [(float(row["similarity"]), any(row[side].startswith("plagiarized") for side in "ab")) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["stage", "score"])
    parser.add_argument("data", type=Path, help="the folder with case-01 to case-07")
    parser.add_argument("folder", type=Path, help="stage writes FOLDER/TASK/; score reads FOLDER/TASK/pairs.csv")
    args = parser.parse_args()
    if args.step == "stage":
        stage(args.data, args.folder)
        return
    rankings = [read_ranking(args.folder / task.name / "pairs.csv") for task in sorted(args.data.glob("case-*"))]
    print(f"{len(rankings)} tasks, {sum(map(len, rankings))} pairs")
    print(f"average precision, mean of tasks: {mean(map(average_precision, rankings)):.3f}")


if __name__ == "__main__":
    main()
