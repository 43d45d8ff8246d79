"""Runs a Felucca plan on Spark, which schedules, shuffles and retries. Felucca's own binary does the work.

usage: spark-submit driver.py JOB_FOLDER LIFELINE_PORT

A task's output is a few large frames, which are moved as they are: no row ever passes through Python.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

from pyspark import RDD, AccumulatorParam, Broadcast, SparkContext, SparkFiles, StorageLevel, TaskContext

# A frame's header is a shuffle or one of these kinds, a bucket and a length. Its twin is in src/cluster/frames.rs.
HEADER = "<IIQ"
RECEIPT, FAILURE, END = 2**32 - 1, 2**32 - 2, 2**32 - 3
Frame = tuple[int, int, bytes]
# A receipt's frame for each share. Its bucket says whether the share rejected a line.
Receipts = dict[int, Frame]

# Spark passes on only the text of a task's exception, in which Felucca's error follows this, as a line of JSON.
MARK = "Felucca reports "
# How much of a result is fetched in one go, well within spark.driver.maxResultSize.
COLLECTED_BYTES = 128 << 20
PATIENCE = "spark.scheduler.maxRegisteredResourcesWaitingTime"


class OnePerShare(AccumulatorParam[Receipts]):
    """A task that runs twice writes one key twice, so counts stay exact under retries and speculation."""

    def zero(self, value: Receipts) -> Receipts:
        return {}

    def addInPlace(self, value1: Receipts, value2: Receipts) -> Receipts:
        value1.update(value2)
        return value1


def error(message: str, advice: str | None = None) -> str:
    return json.dumps({"fault": "Run", "message": message, "help": advice})


def unstartable(cause: str) -> str:
    return error(
        f"Spark's workers cannot start this binary: {cause}",
        "build this version for their platform with `cargo build --release --no-default-features`, "
        "and name it in FELUCCA_WORKER",
    )


def write_frames(out: IO[bytes], frames: Iterable[Frame]) -> None:
    for kind, bucket, payload in frames:
        out.write(struct.pack(HEADER, kind, bucket, len(payload)))
        out.write(payload)
    out.flush()


def read_frames(source: IO[bytes]) -> Iterator[Frame]:
    while len(header := source.read(struct.calcsize(HEADER))) == struct.calcsize(HEADER):
        kind, bucket, size = struct.unpack(HEADER, header)
        yield kind, bucket, source.read(size)


def run_share(share: int, inputs: Iterable[Frame], receipts: Any) -> Iterator[Frame]:
    """Runs on an executor. No signal reaches the child: it clears up and stops when its input closes."""
    task, receipt, pipe = TaskContext.get(), None, subprocess.PIPE
    assert task
    worker, job = SparkFiles.get("felucca-worker"), SparkFiles.get("felucca-job")
    command = [worker, "task", job, str(share), str(task.attemptNumber())]
    with tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, start_new_session=True)
        except OSError as cause:
            raise RuntimeError(MARK + unstartable(str(cause.strerror))) from None
        assert child.stdin and child.stdout
        try:
            with contextlib.suppress(BrokenPipeError):
                write_frames(child.stdin, chain(inputs, [(END, 0, b"")]))
            for frame in read_frames(child.stdout):
                if frame[0] == FAILURE:
                    raise RuntimeError(MARK + frame[2].decode())
                if frame[0] == RECEIPT:
                    receipt = frame
                else:
                    yield frame
        finally:
            child.stdout.close()
            with contextlib.suppress(BrokenPipeError):
                child.stdin.close()
            status = child.wait()
        if status or not receipt:
            errors.seek(0)
            words = errors.read(500).decode(errors="replace").strip() or f"status {abs(status)}"
            died = error(f"a task on Spark was ended by signal {-status}", "if the workers lack memory, lower --memory")
            raise RuntimeError(MARK + (died if status < 0 else unstartable(words)))
        receipts.add({share: receipt})


class Job:
    def __init__(self, context: SparkContext, schedule: dict[str, Any]) -> None:
        self.context, self.schedule = context, schedule
        self.receipts = context.accumulator(Receipts(), OnePerShare())
        self.outputs: list[tuple[set[int], RDD[Frame]]] = []
        self.sides: dict[int, Broadcast[list[Frame]]] = {}

    def frames(self, shuffles: list[int]) -> RDD[Frame]:
        wanted = set(shuffles)
        parts = [rdd.filter(lambda frame: frame[0] in wanted) for feeds, rdd in self.outputs if feeds & wanted]
        # A union would cost each task another trip through Python.
        return parts[0] if len(parts) == 1 else self.context.union(parts)

    def inputs(self, stage: dict[str, Any]) -> RDD[Frame]:
        """A partition for each of the stage's shares."""
        count = stage["shares"]["end"] - stage["shares"]["start"]
        if not stage["reads"]:
            return self.context.parallelize([], count)
        return self.frames(stage["reads"]).keyBy(lambda frame: frame[1]).partitionBy(count, int).values()

    def output(self, stage: dict[str, Any], inputs: RDD[Frame]) -> RDD[Frame]:
        for side in set(stage["sides"]) - set(self.sides):
            self.sides[side] = self.context.broadcast(list(fetched(self.frames([side]))))
        first, sides, receipts = stage["shares"]["start"], [self.sides[side] for side in stage["sides"]], self.receipts
        return inputs.mapPartitionsWithIndex(
            lambda task, frames: run_share(first + task, chain(frames, *(side.value for side in sides)), receipts)
        )

    def results(self) -> Iterator[Frame]:
        for stage in self.schedule["stages"]:
            output = self.output(stage, self.inputs(stage))
            kept = output.persist(StorageLevel.DISK_ONLY) if stage["is_read_again"] else output
            self.outputs.append((set(stage["feeds"]), kept))
        if self.schedule["returned"]:
            yield from fetched(self.frames(self.schedule["returned"]))
        if writer := self.schedule["writer"]:
            inputs = self.inputs(writer)
            if self.schedule["strict"]:
                # Spark keeps the shuffle, so this only learns of rejected lines before anything is written.
                inputs.foreachPartition(lambda _: None)
            if not (self.schedule["strict"] and any(rejected for _, rejected, _ in self.receipts.value.values())):
                self.output(writer, inputs).collect()
        yield from self.receipts.value.values()


def fetched(frames: RDD[Frame]) -> Iterator[Frame]:
    """The small partitions come in one job. Each large one waits on its executor for a job of its own."""
    most = COLLECTED_BYTES // frames.getNumPartitions()

    def if_small(partition: Iterable[Frame]) -> list[list[Frame] | None]:
        whole = list(partition)
        return [whole if sum(len(frame[2]) for frame in whole) <= most else None]

    for number, small in enumerate(frames.persist(StorageLevel.DISK_ONLY).mapPartitions(if_small).collect()):
        yield from frames.context.runJob(frames, list, [number]) if small is None else small


def deliver(folder: Path, frames: Iterable[Frame]) -> None:
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
        write_frames(draft.file, frames)
    os.replace(draft.name, folder / "result")


def report_progress(job: Job, folder: Path) -> None:
    page = job.context.uiWebUrl
    while True:
        (folder / "status.json").write_text(json.dumps({"page": page, "done": len(job.receipts.value)}))
        time.sleep(0.2)


def stop_without_executors(context: SparkContext, folder: Path) -> None:
    """A standalone master that has no room for the job would let it wait for ever."""
    scala = context._jsc.sc()
    seconds = scala.conf().getTimeAsSeconds(PATIENCE, "30s")
    for _ in range(seconds):
        time.sleep(1)
        if not scala.getExecutorIds().isEmpty():
            return
    message = f"{context.master} gave this job no executor in {seconds} seconds"
    advice = f"see on its web page that it has workers with free cores and memory, or raise {PATIENCE}"
    deliver(folder, [(FAILURE, 0, error(message, advice).encode())])
    os._exit(1)


def stop_when_abandoned(port: int) -> None:
    """Felucca keeps this port open for as long as it wants the job. Spark ends the job when this script ends."""
    with contextlib.suppress(OSError):
        socket.create_connection(("127.0.0.1", port)).recv(1)
    os._exit(1)


def in_background(work: Any, *args: Any) -> None:
    threading.Thread(target=work, args=args, daemon=True).start()


def main() -> None:
    folder = Path(sys.argv[1])
    in_background(stop_when_abandoned, int(sys.argv[2]))
    with SparkContext() as context:
        for name in ("felucca-worker", "felucca-job"):
            context.addFile((folder / name).as_uri())
        job = Job(context, json.loads((folder / "schedule.json").read_text()))
        in_background(report_progress, job, folder)
        if str(context.master).startswith("spark://"):
            in_background(stop_without_executors, context, folder)
        try:
            deliver(folder, job.results())
        except Exception as failure:
            if not (reported := re.search(MARK + r"(\{.*\})", str(failure))):
                raise
            deliver(folder, [(FAILURE, 0, reported[1].encode())])


if __name__ == "__main__":
    main()
