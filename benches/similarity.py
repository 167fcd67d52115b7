"""Measures a copying screen on one course of Ljubovic's homework data set; see docs/similarity.md."""

import argparse
import csv
import shutil
from collections import defaultdict
from itertools import combinations, groupby
from pathlib import Path
from statistics import mean

Pair = frozenset[str]
Ranking = list[tuple[float, bool]]


def labelled_pairs(data: Path, course: str) -> dict[str, set[Pair]]:
    """The copied pairs of each task that has any, among the students whose files exist."""
    tasks: dict[str, set[Pair]] = defaultdict(set)
    task = ""
    for line in (data / "ground-truth-static-anon.txt").read_text().splitlines():
        if line.startswith("- "):
            task = line[2:].strip()
        elif task.startswith(f"{course}/"):
            present = {file.stem for file in (data / "src" / task).glob("*")}
            for pair in combinations(present.intersection(line.strip().split(",")), 2):
                tasks[task].add(frozenset(pair))
    return tasks


def stage(source: Path, pairs: set[Pair], target: Path, keep_one: bool) -> None:
    """Leaves out the unlabelled files that have a byte-identical twin, which is probably the same student."""
    labelled = {student for pair in pairs for student in pair}
    identical: dict[bytes, list[Path]] = defaultdict(list)
    for file in sorted(source.glob("student*")):
        identical[file.read_bytes()].append(file)
    target.mkdir(parents=True)
    for files in identical.values():
        unlabelled = files[:1] if keep_one or len(files) == 1 else []
        for file in [file for file in files if file.stem in labelled] or unlabelled:
            shutil.copy(file, target)


def read_ranking(path: Path, pairs: set[Pair]) -> Ranking:
    with path.open(newline="") as file:
        scores = {frozenset((row["a"], row["b"])): float(row["similarity"]) for row in csv.DictReader(file)}
    return [(scores.get(pair, 0.0), pair in pairs) for pair in scores.keys() | pairs]


def average_precision(ranking: Ranking) -> float:
    """Pairs with equal scores are taken together, so their order cannot help."""
    seen = found = 0
    total = 0.0
    for _, tied in groupby(sorted(ranking, reverse=True), key=lambda row: row[0]):
        labels = [copied for _, copied in tied]
        seen += len(labels)
        found += sum(labels)
        total += sum(labels) * found / seen
    return total / found


def report(rankings: list[Ranking]) -> None:
    pooled = [row for ranking in rankings for row in ranking]
    copies = sum(copied for _, copied in pooled)
    flagged = [copied for score, copied in pooled if score >= 0.5]
    print(f"{len(rankings)} tasks, {len(pooled)} pairs, {copies} labelled")
    print(f"average precision, mean of tasks: {mean(map(average_precision, rankings)):.3f}")
    print(f"average precision, pooled: {average_precision(pooled):.3f}")
    print(f"at 0.5: {len(flagged)} pairs flagged, {sum(flagged)} of them labelled")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["stage", "score"])
    parser.add_argument("data", type=Path, help="the folder with src/ and ground-truth-static-anon.txt")
    parser.add_argument("folder", type=Path, help="stage writes FOLDER/TASK/; score reads FOLDER/TASK/pairs.csv")
    parser.add_argument("--course", default="A2017")
    parser.add_argument("--keep-one", action="store_true", help="stage one of each set of unlabelled identical files")
    args = parser.parse_args()
    tasks = labelled_pairs(args.data, args.course)
    if not tasks:
        parser.error(f"{args.data} has no labelled pair for the course {args.course}")
    folders = {task: args.folder / task.replace("/", "-") for task in tasks}
    if args.step == "stage":
        for task, pairs in tasks.items():
            stage(args.data / "src" / task, pairs, folders[task], args.keep_one)
    else:
        report([read_ranking(folders[task] / "pairs.csv", pairs) for task, pairs in tasks.items()])


if __name__ == "__main__":
    main()
