"""Runs a Felucca plan on Spark, which schedules, shuffles and retries. Felucca's own binary does the work.

usage: spark-submit driver.py JOB_FOLDER LIFELINE_PORT

A task's output is a few large frames, which are moved as they are: no row ever passes through Python.
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from pyspark import RDD, AccumulatorParam, SparkContext, SparkFiles, StorageLevel

# A shuffle, a bucket and a length. Its twin is in src/cluster/frames.rs.
HEADER = struct.Struct("<IIQ")
RECEIPT, FAILURE, END = 2**32 - 1, 2**32 - 2, 2**32 - 3
Frame = tuple[int, int, bytes]
# By stage and task: how many lines the task rejected, and its receipt.
Receipts = dict[tuple[int, int], tuple[int, bytes]]


class OnePerTask(AccumulatorParam[Receipts]):
    """A task that runs twice writes one key twice, so counts stay exact under retries and speculation."""

    def zero(self, value: Receipts) -> Receipts:
        return {}

    def addInPlace(self, value1: Receipts, value2: Receipts) -> Receipts:
        value1.update(value2)
        return value1


def write_frame(out: IO[bytes], frame: Frame) -> None:
    out.write(HEADER.pack(frame[0], frame[1], len(frame[2])))
    out.write(frame[2])


def read_frames(source: IO[bytes]) -> Iterator[Frame]:
    while len(header := source.read(HEADER.size)) == HEADER.size:
        shuffle, bucket, size = HEADER.unpack(header)
        yield shuffle, bucket, source.read(size)


def run_task(stage: int, task: int, inputs: Iterable[Frame], receipts: Any) -> Iterator[Frame]:
    """Runs on an executor. The child's input stays open, so that it stops by itself if this process is killed."""
    command = [SparkFiles.get("felucca-worker"), "task", SparkFiles.get("felucca-job"), str(stage), str(task)]
    with tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
        except OSError as cause:
            raise RuntimeError(f"<felucca-unstartable>{cause}</felucca>") from None
        with child:
            assert child.stdin and child.stdout
            with contextlib.suppress(BrokenPipeError):
                for frame in inputs:
                    write_frame(child.stdin, frame)
                write_frame(child.stdin, (END, 0, b""))
                child.stdin.flush()
            for shuffle, bucket, payload in read_frames(child.stdout):
                if shuffle == FAILURE:
                    raise RuntimeError(f"<felucca-failure>{payload.decode()}</felucca>")
                if shuffle == RECEIPT:
                    receipts.add({(stage, task): (bucket, payload)})
                else:
                    yield shuffle, bucket, payload
            if status := child.wait():
                errors.seek(0)
                kind = "unstartable" if status in (1, 126, 127) else "crash"
                raise RuntimeError(f"<felucca-{kind}>status {status}: {errors.read(500)!r}</felucca>")


class Job:
    def __init__(self, context: SparkContext, plan: dict[str, Any]) -> None:
        self.context, self.plan = context, plan
        self.receipts = context.accumulator(Receipts(), OnePerTask())
        self.outputs: dict[int, RDD[Frame]] = {}

    def frames(self, shuffle: int) -> RDD[Frame]:
        feeders = [self.outputs[stage["number"]] for stage in self.plan["stages"] if shuffle in stage["feeds"]]
        return self.context.union([feeder.filter(lambda frame: frame[0] == shuffle) for feeder in feeders])

    def inputs(self, stage: dict[str, Any]) -> RDD[Frame]:
        """A partition for each of the stage's tasks."""
        if stage["reads"] is None:
            return self.context.parallelize([], stage["tasks"])
        by_bucket = self.frames(stage["reads"]).keyBy(lambda frame: frame[1])
        return by_bucket.partitionBy(stage["tasks"], int).values()

    def runner(self, stage: dict[str, Any]) -> Callable[[int, Iterable[Frame]], Iterator[Frame]]:
        number, receipts = stage["number"], self.receipts
        sides = [self.context.broadcast(self.frames(side).collect()) for side in stage["sides"]]

        def run(task: int, frames: Iterable[Frame]) -> Iterator[Frame]:
            parts = [frames, *(side.value for side in sides)]
            return run_task(number, task, (frame for part in parts for frame in part), receipts)

        return run

    def run(self, result: IO[bytes]) -> None:
        writers = []
        for stage in self.plan["stages"]:
            inputs = self.inputs(stage)
            output = self.outputs[stage["number"]] = inputs.mapPartitionsWithIndex(self.runner(stage))
            if len(stage["feeds"]) > 1:
                output.persist(StorageLevel.DISK_ONLY)
            if not stage["feeds"]:
                writers.append((inputs, output))
        for shuffle in self.plan["views"]:
            for frame in self.frames(shuffle).repartition(1).toLocalIterator():
                write_frame(result, frame)
        # Nothing is written until all else has succeeded. Spark keeps these shuffles for the writers.
        for inputs, _ in writers:
            inputs.foreachPartition(lambda _: None)
        if not (self.plan["strict"] and any(rejected for rejected, _ in self.receipts.value.values())):
            for _, output in writers:
                output.count()
        for _, receipt in self.receipts.value.values():
            write_frame(result, (RECEIPT, 0, receipt))


def replace(path: Path, text: str) -> None:
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


def report_progress(job: Job, folder: Path) -> None:
    while True:
        replace(folder / "status.json", json.dumps({"page": job.context.uiWebUrl, "done": len(job.receipts.value)}))
        time.sleep(0.2)


def stop_when_abandoned(context: SparkContext, port: int) -> None:
    """Felucca holds this connection open for as long as it wants the job, so even a killed Felucca ends it."""
    with contextlib.suppress(OSError):
        socket.create_connection(("127.0.0.1", port)).recv(1)
    context.stop()
    os._exit(1)


def main() -> None:
    folder = Path(sys.argv[1])
    with SparkContext(appName="Felucca") as context:
        for name in ("felucca-worker", "felucca-job"):
            context.addFile(str(folder / name))
        job = Job(context, json.loads((folder / "plan.json").read_text()))
        threading.Thread(target=report_progress, args=(job, folder), daemon=True).start()
        threading.Thread(target=stop_when_abandoned, args=(context, int(sys.argv[2])), daemon=True).start()
        with open(folder / "result.new", "wb") as result:
            job.run(result)
        (folder / "result.new").replace(folder / "result")


if __name__ == "__main__":
    main()
